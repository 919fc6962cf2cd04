/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Without the logger nothing says which task a switch resumes. But if a task returns through frames
 * that only one sleeping stack has, the rest of that stack is very likely its own. Frames found so
 * are always shown as inferred.
 */
#ifndef PTD_DECODE_STACK_INFERRED_H
#define PTD_DECODE_STACK_INFERRED_H

#include "decode/stack/call_stack.h"

struct ptd_sleeper {
	PTD_VEC(struct ptd_outer_frame) frames; /* innermost first*/
	enum ptd_origin origin;
};

/* Starts zeroed. */
struct ptd_sleepers {
	PTD_VEC(struct ptd_sleeper) all; /* oldest first */
};

/*
 * Call when @context, which is being learned into @hindsight, is left. Adds its inferred frames
 * there, and remembers its stack if it @sleeps. False when memory is short.
 */
bool ptd_sleepers_leave(struct ptd_sleepers *sleepers, struct ptd_hindsight *hindsight,
			const struct ptd_context *context, bool sleeps);
void ptd_sleepers_fini(struct ptd_sleepers *sleepers);

#endif
