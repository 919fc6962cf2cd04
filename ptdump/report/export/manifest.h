/* SPDX-License-Identifier: GPL-2.0 */
/* manifest.json: what info and the summary say, for scripts. */
#ifndef PTD_REPORT_EXPORT_MANIFEST_H
#define PTD_REPORT_EXPORT_MANIFEST_H

#include "query/summary/signature.h"

/* All but the keys that describe the folder. @signature and @states may be NULL. */
json_t *ptd_manifest_make(const struct ptd_question *question,
			  const struct ptd_signature *signature,
			  const struct ptd_final_states *states, bool is_partial);

#endif
