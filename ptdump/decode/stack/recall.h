/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under perf, gives a woken task the outer frames that it had when it went to sleep. That takes
 * perf's word that it is the same task, and that it ran on no CPU in between.
 */
#ifndef PTD_DECODE_STACK_RECALL_H
#define PTD_DECODE_STACK_RECALL_H

#include "decode/stack/call_stack.h"

struct ptd_past_stack {
	PTD_VEC(struct ptd_outer_frame) frames; /* innermost first */
	enum ptd_origin origin;
	uint32_t slept_at; /* as in struct ptd_task_change */
};

/* Starts zeroed. */
struct ptd_past_stacks {
	PTD_VEC(struct ptd_past_stack) all; /* oldest first */
};

/*
 * Call when @stack, which is being learned into @lookahead, is left. Adds its recalled frames there,
 * and remembers it unless @sleeps_at is 0. False when memory is short.
 */
bool ptd_past_stacks_leave(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
			   const struct ptd_stack *stack, uint32_t sleeps_at);
void ptd_past_stacks_fini(struct ptd_past_stacks *past_stacks);

#endif
