/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a call stack. */
#ifndef PTD_REPORT_TEXT_BACKTRACE_H
#define PTD_REPORT_TEXT_BACKTRACE_H

#include "report/text/format.h"

/*
 * Writes at most @limit rows, innermost first, with recursion folded, and then says what lies
 * beyond them.
 */
void ptd_backtrace_write(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_backtrace *trace, uint64_t limit);

#endif
