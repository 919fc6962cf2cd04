// SPDX-License-Identifier: GPL-2.0
/* Under perf, gives a woken task the outer frames that it had when it went to sleep. */
#include "decode/stack/recall.h"

#include <string.h>

#define MAX_PAST_STACKS 256
#define MAX_PAST_STACK_DEPTH 128

void ptd_past_stacks_fini(struct ptd_past_stacks *past_stacks)
{
	ptd_vec_for_each(past, &past_stacks->all)
		ptd_vec_fini(&past->frames);
	ptd_vec_fini(&past_stacks->all);
}

static void forget(struct ptd_past_stacks *past_stacks, struct ptd_past_stack *past)
{
	ptd_vec_fini(&past->frames);
	memmove(past, past + 1, (ptd_vec_last(&past_stacks->all) - past) * sizeof(*past));
	past_stacks->all.count--;
}

/* Whether the @count returns that were seen last went through @past's frames. */
static bool fits(const struct ptd_past_stack *past, const struct ptd_lookahead *lookahead,
		 size_t count)
{
	for (size_t i = 0; i < PTD_MIN(count, past->frames.count); i++)
		if (past->frames.items[i].back.ip !=
		    lookahead->frames.items[lookahead->frames.count - count + i].back.ip)
			return false;
	return true;
}

static bool add_recalled(const struct ptd_past_stack *past, struct ptd_lookahead *lookahead,
			 const struct ptd_stack *stack)
{
	struct ptd_stack_future *future = &lookahead->stacks.items[stack->id];

	if (future->frame_count > past->frames.count || !fits(past, lookahead, future->frame_count))
		return true;
	for (size_t i = future->frame_count; i < past->frames.count; i++) {
		struct ptd_outer_frame frame = past->frames.items[i];

		frame.stack = stack->id;
		frame.is_recalled = true;
		if (!ptd_vec_push(&lookahead->frames, frame))
			return false;
		future->frame_count++;
	}
	future->recalled_origin = past->origin;
	return true;
}

static bool recall(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
		   const struct ptd_stack *stack)
{
	struct ptd_stack_future *future = &lookahead->stacks.items[stack->id];

	future->needs_past = future->slept_at && stack->origin == PTD_ORIGIN_SWITCH &&
			     future->frame_count == stack->outer_used;
	ptd_vec_for_each(past, &past_stacks->all) {
		if (past->slept_at != future->slept_at)
			continue;
		if (future->needs_past && !add_recalled(past, lookahead, stack))
			return false;
		forget(past_stacks, past);
		break;
	}
	return true;
}

static bool remember(struct ptd_past_stacks *past_stacks, const struct ptd_lookahead *lookahead,
		     const struct ptd_stack *stack, uint32_t sleeps_at)
{
	const struct ptd_stack_future *future = &lookahead->stacks.items[stack->id];
	size_t recalled = future->frame_count - PTD_MIN(stack->outer_used, future->frame_count);
	size_t depth = stack->frames.count + recalled;
	struct ptd_past_stack *past;

	if (!depth || depth > MAX_PAST_STACK_DEPTH)
		return true;
	if (past_stacks->all.count == MAX_PAST_STACKS)
		forget(past_stacks, past_stacks->all.items);
	if (!ptd_vec_push(&past_stacks->all,
			  (struct ptd_past_stack){ .origin = recalled ? future->recalled_origin :
									stack->origin,
						   .slept_at = sleeps_at }))
		return false;
	past = ptd_vec_last(&past_stacks->all);
	if (!ptd_vec_reserve(&past->frames, depth))
		return false;
	for (size_t i = stack->frames.count; i--;) {
		const struct ptd_frame *frame = &stack->frames.items[i];

		past->frames.items[past->frames.count++] = (struct ptd_outer_frame){
			.back = { frame->back, frame->from.sym },
			.is_interrupt = frame->kind >= PTD_FRAME_INTERRUPT,
		};
	}
	for (size_t i = lookahead->frames.count - recalled; i < lookahead->frames.count; i++)
		past->frames.items[past->frames.count++] = lookahead->frames.items[i];
	return true;
}

bool ptd_past_stacks_leave(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
			   const struct ptd_stack *stack, uint32_t sleeps_at)
{
	return recall(past_stacks, lookahead, stack) &&
	       (!sleeps_at || remember(past_stacks, lookahead, stack, sleeps_at));
}
