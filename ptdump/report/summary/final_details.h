/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's call stack and last calls, as the summary gives them. */
#ifndef PTD_REPORT_SUMMARY_FINAL_DETAILS_H
#define PTD_REPORT_SUMMARY_FINAL_DETAILS_H

#include "query/summary/final_state.h"

/* Unless -n says how many calls are wanted, it tries to fit into @room lines. */
void ptd_write_final_details(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state, size_t room);
/* Of a text that is only being collected. */
size_t ptd_count_lines(const struct ptd_out *text);

#endif
