// SPDX-License-Identifier: GPL-2.0
/* Call stacks as the trace shows them, and the outer frames that are learned from returns. */
#include "decode/stack/call_stack.h"

/* Tasks take turns, so their frames come mixed. This groups them, and keeps their order. */
bool ptd_hindsight_seal(struct ptd_hindsight *hindsight)
{
	struct ptd_outer_frame *sorted = calloc(hindsight->frames.count + 1, sizeof(*sorted));
	size_t next = 0;

	if (!sorted)
		return false;
	ptd_vec_for_each(outlook, &hindsight->contexts) {
		outlook->first_frame = next;
		next += outlook->frame_count;
		outlook->frame_count = 0;
	}
	ptd_vec_for_each(frame, &hindsight->frames) {
		struct ptd_outlook *outlook = &hindsight->contexts.items[frame->context];

		sorted[outlook->first_frame + outlook->frame_count++] = *frame;
	}
	free(hindsight->frames.items);
	hindsight->frames.items = sorted;
	hindsight->frames.allocated = hindsight->frames.count;
	return true;
}

void ptd_hindsight_fini(struct ptd_hindsight *hindsight)
{
	ptd_vec_fini(&hindsight->frames);
	ptd_vec_fini(&hindsight->contexts);
}

size_t ptd_outer_frames(const struct ptd_hindsight *hindsight, const struct ptd_context *context,
			const struct ptd_outer_frame **frames)
{
	const struct ptd_outlook *outlook;

	if (!hindsight || context->id >= hindsight->contexts.count ||
	    ptd_origin_is_root(context->origin) || context->overflowed)
		return 0;
	outlook = &hindsight->contexts.items[context->id];
	if (context->outer_used >= outlook->frame_count)
		return 0;
	*frames = &hindsight->frames.items[outlook->first_frame + context->outer_used];
	return outlook->frame_count - context->outer_used;
}

bool ptd_backtrace_take(struct ptd_backtrace *trace, const struct ptd_context *context,
			const struct ptd_hindsight *hindsight, struct ptd_place here)
{
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(hindsight, context, &outer);
	struct ptd_stack_entry *entry;

	trace->entries.count = 0;
	trace->task = context->task ? *context->task : (struct ptd_task){ .pid = -1 };
	trace->origin = context->origin;
	trace->joined = context->joined;
	trace->overflowed = context->overflowed;
	if (!ptd_vec_reserve(&trace->entries, 1 + context->frames.count + outer_count))
		return false;

	entry = trace->entries.items;
	*entry = (struct ptd_stack_entry){ .at = here };
	for (size_t i = context->frames.count; i--;) {
		const struct ptd_frame *frame = &context->frames.items[i];

		if (frame->kind == PTD_FRAME_CALL && frame->entry.sym != entry->at.sym)
			entry->entered_as = frame->entry.sym;
		*++entry = (struct ptd_stack_entry){ .at = { frame->back, frame->from.sym },
						     .left_by = frame->kind };
	}
	for (size_t i = 0; i < outer_count; i++)
		*++entry = (struct ptd_stack_entry){
			.at = outer[i].back,
			.left_by = outer[i].is_interrupt ? PTD_FRAME_INTERRUPT : PTD_FRAME_CALL,
			.is_inferred = outer[i].is_inferred,
		};
	if (entry->is_inferred)
		trace->origin = hindsight->contexts.items[context->id].inferred_origin;
	trace->entries.count = entry + 1 - trace->entries.items;
	return true;
}

void ptd_backtrace_fini(struct ptd_backtrace *trace)
{
	ptd_vec_fini(&trace->entries);
}
