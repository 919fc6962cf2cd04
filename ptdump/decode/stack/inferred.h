/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Without the logger nothing says which task a switch resumes. But if a task returns through frames
 * that only one sleeping stack has, the rest of that stack is very likely its own. Frames found so
 * are always shown as inferred.
 */
#ifndef PTD_DECODE_STACK_INFERRED_H
#define PTD_DECODE_STACK_INFERRED_H

#include "decode/stack/call_stack.h"

struct ptd_past_stack {
	PTD_VEC(struct ptd_outer_frame) frames; /* innermost first*/
	enum ptd_origin origin;
};

/* Starts zeroed. */
struct ptd_past_stacks {
	PTD_VEC(struct ptd_past_stack) all; /* oldest first */
};

/*
 * Call when @stack, which is being learned into @lookahead, is left. Adds its inferred frames
 * there, and remembers its stack if it @sleeps. False when memory is short.
 */
bool ptd_past_stacks_leave(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
			   const struct ptd_stack *stack, bool sleeps);
void ptd_past_stacks_fini(struct ptd_past_stacks *past_stacks);

#endif
