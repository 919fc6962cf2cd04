/* SPDX-License-Identifier: GPL-2.0 */
/* -m: one list of all the rings' entries and the kernel log, by time. */
#ifndef PTD_REPORT_LIST_MERGE_H
#define PTD_REPORT_LIST_MERGE_H

#include "query/list/listing.h"

enum ptd_status ptd_merge_show(struct ptd_listing *listing, const struct ptd_question *question,
			       struct ptd_out *out, struct ptd_error *err);

#endif
