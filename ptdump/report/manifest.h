/* SPDX-License-Identifier: GPL-2.0 */
/* manifest.json: what info and the summary say, for scripts. */
#ifndef PTD_REPORT_MANIFEST_H
#define PTD_REPORT_MANIFEST_H

#include "report/story.h"

/* @stories is NULL when nothing was decoded. */
enum ptd_status ptd_manifest_write(struct ptd_out *out, const struct ptd_report *report,
				   const struct ptd_stories *stories, bool is_partial,
				   struct ptd_error *err);

#endif
