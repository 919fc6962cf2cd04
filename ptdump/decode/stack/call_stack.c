// SPDX-License-Identifier: GPL-2.0
/* Call stacks as the trace shows them, and the outer frames that are learned from returns. */
#include "decode/stack/call_stack.h"

/* Tasks take turns, so their frames come mixed. This groups them, and keeps their order. */
bool ptd_lookahead_seal(struct ptd_lookahead *lookahead)
{
	struct ptd_outer_frame *sorted = calloc(lookahead->frames.count + 1, sizeof(*sorted));
	size_t next = 0;

	if (!sorted)
		return false;
	ptd_vec_for_each(future, &lookahead->stacks) {
		future->first_frame = next;
		next += future->frame_count;
		future->frame_count = 0;
	}
	ptd_vec_for_each(frame, &lookahead->frames) {
		struct ptd_stack_future *future = &lookahead->stacks.items[frame->stack];

		sorted[future->first_frame + future->frame_count++] = *frame;
	}
	free(lookahead->frames.items);
	lookahead->frames.items = sorted;
	lookahead->frames.allocated = lookahead->frames.count;
	return true;
}

void ptd_lookahead_fini(struct ptd_lookahead *lookahead)
{
	ptd_vec_fini(&lookahead->frames);
	ptd_vec_fini(&lookahead->stacks);
}

static const struct ptd_stack_future *future_of(const struct ptd_cpu *cpu)
{
	if (!cpu->lookahead || cpu->stack.id >= cpu->lookahead->stacks.count)
		return NULL;
	return &cpu->lookahead->stacks.items[cpu->stack.id];
}

size_t ptd_outer_frames(const struct ptd_cpu *cpu, const struct ptd_outer_frame **frames)
{
	const struct ptd_stack_future *future = future_of(cpu);
	const struct ptd_stack *stack = &cpu->stack;

	if (!future || ptd_origin_is_root(stack->origin) || stack->overflowed)
		return 0;
	if (stack->outer_used >= future->frame_count)
		return 0;
	*frames = &cpu->lookahead->frames.items[future->first_frame + stack->outer_used];
	return future->frame_count - stack->outer_used;
}

size_t ptd_cpu_depth(const struct ptd_cpu *cpu)
{
	const struct ptd_outer_frame *outer;

	return cpu->stack.frames.count + ptd_outer_frames(cpu, &outer);
}

const struct ptd_task *ptd_cpu_task(const struct ptd_cpu *cpu)
{
	const struct ptd_stack_future *future = future_of(cpu);

	/* Code that a filter left out may have switched tasks. */
	return cpu->stack.task ?: future && !cpu->stack.joined ? future->task : NULL;
}

bool ptd_backtrace_take(struct ptd_backtrace *trace, const struct ptd_cpu *cpu,
			struct ptd_place here)
{
	const struct ptd_stack *stack = &cpu->stack;
	const struct ptd_task *task = ptd_cpu_task(cpu);
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(cpu, &outer);
	struct ptd_stack_entry *entry;

	trace->entries.count = 0;
	trace->task = task ? *task : (struct ptd_task){ .pid = -1 };
	trace->ring = cpu->ring;
	trace->origin = stack->origin;
	trace->joined = stack->joined;
	trace->overflowed = stack->overflowed;
	if (!ptd_vec_reserve(&trace->entries, 1 + stack->frames.count + outer_count))
		return false;

	entry = trace->entries.items;
	*entry = (struct ptd_stack_entry){ .at = here };
	for (size_t i = stack->frames.count; i--;) {
		const struct ptd_frame *frame = &stack->frames.items[i];

		if (frame->kind == PTD_FRAME_CALL && frame->entry.sym != entry->at.sym)
			entry->entered_as = frame->entry.sym;
		if (frame->kind == PTD_FRAME_CALL)
			entry->call_ip = frame->from.ip;
		entry->entered = frame->pos;
		*++entry = (struct ptd_stack_entry){ .at = { frame->back, frame->from.sym },
						     .left_by = frame->kind };
	}
	for (size_t i = 0; i < outer_count; i++)
		*++entry = (struct ptd_stack_entry){
			.at = outer[i].back,
			.left_by = outer[i].is_interrupt ? PTD_FRAME_INTERRUPT : PTD_FRAME_CALL,
			.is_recalled = outer[i].is_recalled,
		};
	if (entry->is_recalled)
		trace->origin = future_of(cpu)->recalled_origin;
	trace->entries.count = entry + 1 - trace->entries.items;
	return true;
}

bool ptd_backtrace_at_stop(struct ptd_backtrace *trace, const struct ptd_cpu *cpu)
{
	struct ptd_cpu before = *cpu;
	__auto_type frames = &before.stack.frames;

	while (frames->count && ptd_vec_last(frames)->index == cpu->index &&
	       ptd_vec_last(frames)->kind >= PTD_FRAME_INTERRUPT)
		before.here = frames->items[--frames->count].from;
	return ptd_backtrace_take(trace, &before, before.here);
}

void ptd_backtrace_fini(struct ptd_backtrace *trace)
{
	ptd_vec_fini(&trace->entries);
}
