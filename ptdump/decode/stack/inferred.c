// SPDX-License-Identifier: GPL-2.0
/* Infers which sleeping stack a task switch resumed, from the returns that follow it. */
#include "decode/stack/inferred.h"

#include <string.h>

#define MAX_SLEEPERS 64
#define MAX_SLEEPER_DEPTH 128
/* Every task wakes in __schedule() and schedule(), so those two prove nothing. */
#define MIN_MATCHED_FRAMES 3

void ptd_sleepers_fini(struct ptd_sleepers *sleepers)
{
	ptd_vec_for_each(sleeper, &sleepers->all)
		ptd_vec_fini(&sleeper->frames);
	ptd_vec_fini(&sleepers->all);
}

static size_t count_common(const struct ptd_outer_frame *a, size_t a_count,
			   const struct ptd_outer_frame *b, size_t b_count)
{
	size_t common = 0;

	while (common < a_count && common < b_count && a[common].back.ip == b[common].back.ip)
		common++;
	return common;
}

/* The oldest sleeper that fits @returns. Sets @agreed to how many frames all that fit share. */
static struct ptd_sleeper *find_sleeper(struct ptd_sleepers *sleepers,
					const struct ptd_outer_frame *returns, size_t count,
					size_t *agreed)
{
	struct ptd_sleeper *found = NULL;

	ptd_vec_for_each(sleeper, &sleepers->all) {
		size_t depth = sleeper->frames.count;

		if (count_common(sleeper->frames.items, depth, returns, count) <
		    PTD_MIN(depth, count))
			continue;
		*agreed = found ? count_common(found->frames.items, *agreed, sleeper->frames.items,
					       depth) :
				  depth;
		found = found ?: sleeper;
	}
	return found;
}

static void forget(struct ptd_sleepers *sleepers, struct ptd_sleeper *sleeper)
{
	ptd_vec_fini(&sleeper->frames);
	memmove(sleeper, sleeper + 1, (ptd_vec_last(&sleepers->all) - sleeper) * sizeof(*sleeper));
	sleepers->all.count--;
}

static bool infer(struct ptd_sleepers *sleepers, struct ptd_hindsight *hindsight,
		  const struct ptd_context *context)
{
	struct ptd_outlook *outlook = &hindsight->contexts.items[context->id];
	size_t count = outlook->frame_count, agreed = 0;
	struct ptd_sleeper *sleeper;

	if (!outlook->was_switched_in || count < MIN_MATCHED_FRAMES || count != context->outer_used)
		return true;
	sleeper = find_sleeper(sleepers, ptd_vec_last(&hindsight->frames) + 1 - count, count,
			       &agreed);
	if (!sleeper)
		return true;
	for (size_t i = count; i < agreed && !ptd_origin_is_root(context->origin); i++) {
		struct ptd_outer_frame frame = sleeper->frames.items[i];

		frame.context = context->id;
		frame.is_inferred = true;
		if (!ptd_vec_push(&hindsight->frames, frame))
			return false;
		outlook->frame_count++;
		if (i + 1 == sleeper->frames.count)
			outlook->inferred_origin = sleeper->origin;
	}
	forget(sleepers, sleeper);
	return true;
}

static bool remember(struct ptd_sleepers *sleepers, const struct ptd_hindsight *hindsight,
		     const struct ptd_context *context)
{
	const struct ptd_outlook *outlook = &hindsight->contexts.items[context->id];
	size_t inferred = outlook->frame_count - PTD_MIN(context->outer_used, outlook->frame_count);
	size_t depth = context->frames.count + inferred;
	struct ptd_sleeper *sleeper;

	if (!depth || depth > MAX_SLEEPER_DEPTH)
		return true;
	if (sleepers->all.count == MAX_SLEEPERS)
		forget(sleepers, sleepers->all.items);
	if (!ptd_vec_push(&sleepers->all,
			  (struct ptd_sleeper){ .origin = inferred ? outlook->inferred_origin :
								     context->origin }))
		return false;
	sleeper = ptd_vec_last(&sleepers->all);
	if (!ptd_vec_reserve(&sleeper->frames, depth))
		return false;
	for (size_t i = context->frames.count; i--;) {
		const struct ptd_frame *frame = &context->frames.items[i];

		sleeper->frames.items[sleeper->frames.count++] = (struct ptd_outer_frame){
			.back = { frame->back, frame->from.sym },
			.is_interrupt = frame->kind >= PTD_FRAME_INTERRUPT,
		};
	}
	for (size_t i = hindsight->frames.count - inferred; i < hindsight->frames.count; i++)
		sleeper->frames.items[sleeper->frames.count++] = hindsight->frames.items[i];
	return true;
}

bool ptd_sleepers_leave(struct ptd_sleepers *sleepers, struct ptd_hindsight *hindsight,
			const struct ptd_context *context, bool sleeps)
{
	return infer(sleepers, hindsight, context) &&
	       (!sleeps || remember(sleepers, hindsight, context));
}
