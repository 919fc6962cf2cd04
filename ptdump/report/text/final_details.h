/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's call stack and last calls, as the summary gives them. */
#ifndef PTD_REPORT_TEXT_FINAL_DETAILS_H
#define PTD_REPORT_TEXT_FINAL_DETAILS_H

#include "query/final_state.h"

void ptd_write_final_details(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state);

#endif
