// SPDX-License-Identifier: GPL-2.0
/* Infers which sleeping stack a task switch resumed, from the returns that follow it. */
#include "decode/stack/inferred.h"

#include <string.h>

#define MAX_PAST_STACKS 64
#define MAX_PAST_STACK_DEPTH 128
/* Every task wakes in __schedule() and schedule(), so those two prove nothing. */
#define MIN_MATCHED_FRAMES 3

void ptd_past_stacks_fini(struct ptd_past_stacks *past_stacks)
{
	ptd_vec_for_each(past, &past_stacks->all)
		ptd_vec_fini(&past->frames);
	ptd_vec_fini(&past_stacks->all);
}

static size_t count_common(const struct ptd_outer_frame *a, size_t a_count,
			   const struct ptd_outer_frame *b, size_t b_count)
{
	size_t common = 0;

	while (common < a_count && common < b_count && a[common].back.ip == b[common].back.ip)
		common++;
	return common;
}

/* The oldest stack that fits @returns. Sets @agreed to how many frames all that fit share. */
static struct ptd_past_stack *find_past_stack(struct ptd_past_stacks *past_stacks,
					      const struct ptd_outer_frame *returns, size_t count,
					      size_t *agreed)
{
	struct ptd_past_stack *found = NULL;

	ptd_vec_for_each(past, &past_stacks->all) {
		size_t depth = past->frames.count;

		if (count_common(past->frames.items, depth, returns, count) < PTD_MIN(depth, count))
			continue;
		*agreed = found ? count_common(found->frames.items, *agreed, past->frames.items,
					       depth) :
				  depth;
		found = found ?: past;
	}
	return found;
}

static void forget(struct ptd_past_stacks *past_stacks, struct ptd_past_stack *past)
{
	ptd_vec_fini(&past->frames);
	memmove(past, past + 1, (ptd_vec_last(&past_stacks->all) - past) * sizeof(*past));
	past_stacks->all.count--;
}

static bool infer(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
		  const struct ptd_stack *stack)
{
	struct ptd_stack_future *future = &lookahead->stacks.items[stack->id];
	size_t count = future->frame_count, agreed = 0;
	struct ptd_past_stack *past;

	if (!future->was_switched_in || count < MIN_MATCHED_FRAMES || count != stack->outer_used)
		return true;
	future->needs_past = !ptd_origin_is_root(stack->origin);
	past = find_past_stack(past_stacks, ptd_vec_last(&lookahead->frames) + 1 - count, count,
			       &agreed);
	if (!past)
		return true;
	for (size_t i = count; i < agreed && !ptd_origin_is_root(stack->origin); i++) {
		struct ptd_outer_frame frame = past->frames.items[i];

		frame.stack = stack->id;
		frame.is_inferred = true;
		if (!ptd_vec_push(&lookahead->frames, frame))
			return false;
		future->frame_count++;
		if (i + 1 == past->frames.count)
			future->inferred_origin = past->origin;
	}
	forget(past_stacks, past);
	return true;
}

static bool remember(struct ptd_past_stacks *past_stacks, const struct ptd_lookahead *lookahead,
		     const struct ptd_stack *stack)
{
	const struct ptd_stack_future *future = &lookahead->stacks.items[stack->id];
	size_t inferred = future->frame_count - PTD_MIN(stack->outer_used, future->frame_count);
	size_t depth = stack->frames.count + inferred;
	struct ptd_past_stack *past;

	if (!depth || depth > MAX_PAST_STACK_DEPTH)
		return true;
	if (past_stacks->all.count == MAX_PAST_STACKS)
		forget(past_stacks, past_stacks->all.items);
	if (!ptd_vec_push(&past_stacks->all,
			  (struct ptd_past_stack){ .origin = inferred ? future->inferred_origin :
									stack->origin }))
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
	for (size_t i = lookahead->frames.count - inferred; i < lookahead->frames.count; i++)
		past->frames.items[past->frames.count++] = lookahead->frames.items[i];
	return true;
}

bool ptd_past_stacks_leave(struct ptd_past_stacks *past_stacks, struct ptd_lookahead *lookahead,
			   const struct ptd_stack *stack, bool sleeps)
{
	return infer(past_stacks, lookahead, stack) &&
	       (!sleeps || remember(past_stacks, lookahead, stack));
}
