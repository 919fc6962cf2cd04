/* SPDX-License-Identifier: GPL-2.0 */
/* manifest.json: what info and the summary say, for scripts. */
#ifndef PTD_REPORT_EXPORT_MANIFEST_H
#define PTD_REPORT_EXPORT_MANIFEST_H

#include "query/final_state.h"

/* All but the keys that describe the folder. @states is NULL when nothing was decoded. */
json_t *ptd_manifest_make(const struct ptd_question *question,
			  const struct ptd_final_states *states, bool is_partial);

#endif
