/* SPDX-License-Identifier: GPL-2.0 */
/* A call stack as JSON. */
#ifndef PTD_REPORT_JSON_STACKS_H
#define PTD_REPORT_JSON_STACKS_H

#include "report/json/values.h"

/* The keys `stack`, with at most @limit frames, `stack_is_whole` and `task`. */
json_t *ptd_json_backtrace(const struct ptd_question *question, const struct ptd_backtrace *trace,
			   uint64_t limit);

#endif
