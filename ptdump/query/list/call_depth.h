/* SPDX-License-Identifier: GPL-2.0 */
/* -d: leaves the deeper lines out of the calls view, and gives their instructions to the next one. */
#ifndef PTD_QUERY_LIST_CALL_DEPTH_H
#define PTD_QUERY_LIST_CALL_DEPTH_H

#include "query/list/listing.h"

/* Set `lister` in a zeroed one. */
struct ptd_depth_limit {
	const struct ptd_lister *lister;
	struct ptd_call_line
		left_out; /* has the instructions of all since the last that was kept */
	bool has_left_out;
	unsigned __int128 history;
	struct ptd_call_lines kept;
};

/* Sets lister->floor. */
enum ptd_status ptd_depth_find_floor(struct ptd_lister *lister, struct ptd_error *err);
/* Replaces the next @lines with those that are to be shown. False when memory is short. */
bool ptd_depth_limit_apply(struct ptd_depth_limit *limit, struct ptd_call_lines *lines,
			   bool are_last);
void ptd_depth_limit_fini(struct ptd_depth_limit *limit);

#endif
