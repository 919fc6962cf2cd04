/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences on how a CPU ended, which the summary and the manifest share. */
#ifndef PTD_REPORT_TEXT_FINAL_WORDS_H
#define PTD_REPORT_TEXT_FINAL_WORDS_H

#include "query/summary/signature.h"

/* One sentence, with no newline. */
void ptd_write_final_ending(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_final_state *state);
/* A line for each return near the end that did not go back to its caller. */
void ptd_write_final_returns(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state);
/* At most @limit of the last calls, each after @prefix. */
void ptd_write_final_lines(struct ptd_out *out, const struct ptd_question *question,
			   const struct ptd_final_state *state, const char *prefix, size_t limit);
/* "bad address: a < b < c", with no newline. */
void ptd_write_signature(struct ptd_out *out, const struct ptd_capture *capture,
			 const struct ptd_signature *signature);
/* For a ring that does not reach the crash: a sentence that says so, with no full stop. */
const char *ptd_reach_text(const struct ptd_scope *scope);

#endif
