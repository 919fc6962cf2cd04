// SPDX-License-Identifier: GPL-2.0
/* Mirrors a CPU's stack as nested slices. */
#include "query/slices.h"

#define TASK_DEPTH (-1)

static struct ptd_slice *top(struct ptd_slices *slices)
{
	return slices->stack.count ? ptd_vec_last(&slices->stack) : NULL;
}

static int64_t top_depth(struct ptd_slices *slices)
{
	return top(slices) ? top(slices)->depth : TASK_DEPTH - 1;
}

static void pop(struct ptd_slices *slices, bool is_seen)
{
	if (top(slices)->is_open)
		slices->on_end(slices->ctx, top(slices), is_seen);
	slices->stack.count--;
	slices->settled = PTD_MIN(slices->settled, slices->stack.count);
}

static void pop_to(struct ptd_slices *slices, int64_t depth, bool is_seen)
{
	while (top_depth(slices) > depth)
		pop(slices, is_seen);
}

/* The filters work as in the calls view. */
static void push(struct ptd_slices *slices, struct ptd_slice slice)
{
	const struct ptd_question *question = slices->question;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): with a count, there are items */
	unsigned int outer = slices->stack.count ? ptd_vec_last(&slices->stack)->matches : 0;

	if (slice.kind >= PTD_SLICE_CALL && question->matches)
		slice.matches |= question->matches[slice.place.sym];
	if (slice.kind < PTD_SLICE_INTERRUPT)
		slice.matches |= outer;
	if (slice.kind == PTD_SLICE_GAP && slice.gap > PTD_GAP_FILTER)
		slice.passes = true;
	else if (slice.kind != PTD_SLICE_TASK)
		slice.passes = ptd_question_passes(
			question, slice.matches | (slice.kind == PTD_SLICE_EXCEPTION ? outer : 0));
	slices->out_of_memory |= !ptd_vec_push(&slices->stack, slice);
}

/* Makes the innermost frame's code that of @place, which a jump may have led to. */
static void move_to(struct ptd_slices *slices, struct ptd_place place, bool is_new)
{
	if (top_depth(slices) < 0 || !place.ip || top(slices)->place.sym == place.sym)
		return;
	if (top(slices)->kind == PTD_SLICE_JUMP)
		pop(slices, true);
	if (top(slices)->place.sym != place.sym)
		push(slices, (struct ptd_slice){ .kind = PTD_SLICE_JUMP,
						 .depth = top_depth(slices),
						 .place = place,
						 .is_new = is_new });
}

static enum ptd_slice_kind kind_of(const struct ptd_frame *frame)
{
	if (frame->kind == PTD_FRAME_INTERRUPT)
		return PTD_SLICE_INTERRUPT;
	return frame->kind == PTD_FRAME_EXCEPTION ? PTD_SLICE_EXCEPTION : PTD_SLICE_CALL;
}

/* Adds the slices that are lacking, down to the CPU's innermost frame. */
static void fill(struct ptd_slices *slices, const struct ptd_cpu *cpu, struct ptd_place here)
{
	const struct ptd_stack *stack = &cpu->stack;
	const struct ptd_task *task = ptd_cpu_task(cpu);
	const struct ptd_frame *frames = stack->frames.items;
	const struct ptd_outer_frame *outer = NULL;
	int64_t outer_count = (int64_t)ptd_outer_frames(cpu, &outer);
	int64_t innermost = outer_count + (int64_t)stack->frames.count;

	if (!top(slices))
		push(slices,
		     (struct ptd_slice){ .kind = PTD_SLICE_TASK,
					 .depth = TASK_DEPTH,
					 .task = task ? *task : (struct ptd_task){ .pid = -1 } });
	for (int64_t depth = top_depth(slices) + 1; depth <= innermost && depth >= 0; depth++) {
		struct ptd_slice slice = { .kind = PTD_SLICE_CALL, .depth = depth };

		if (depth > outer_count) {
			const struct ptd_frame *frame = &frames[depth - outer_count - 1];

			move_to(slices, frame->from, false);
			slice.kind = kind_of(frame);
			slice.place = frame->entry;
			if (slices->question->places && slice.kind == PTD_SLICE_CALL)
				slice.matches = ptd_call_matches(slices->question, frame) |
						ptd_matches_at(slices->question, frame->entry);
			slice.is_new = frame->index == cpu->index && depth == innermost;
		} else {
			if (depth < outer_count)
				slice.place = outer[outer_count - depth - 1].back;
			else
				slice.place = stack->frames.count ? frames[0].from : here;
			if (depth && outer[outer_count - depth].is_interrupt)
				slice.kind = PTD_SLICE_INTERRUPT;
		}
		push(slices, slice);
	}
}

static void take_gap(struct ptd_slices *slices, const struct ptd_move *move)
{
	bool is_user = move->gap == PTD_GAP_USER;

	/* Only these are sure to leave the task as it is. */
	if (move->gap > PTD_GAP_GUEST && move->gap != PTD_GAP_EITHER)
		pop_to(slices, TASK_DEPTH - 1, false);
	else if (is_user)
		pop_to(slices, TASK_DEPTH, true);
	if (top(slices) && top(slices)->kind == PTD_SLICE_GAP)
		pop(slices, true);
	push(slices, (struct ptd_slice){ .kind = PTD_SLICE_GAP,
					 .depth = PTD_MAX(top_depth(slices), TASK_DEPTH) + 1,
					 .place = move->from,
					 .gap = move->gap,
					 .detail = move->detail,
					 .is_new = true });
}

static bool is_same_task(const struct ptd_slice *slice, const struct ptd_task *task)
{
	return task ? slice->task.pid == task->pid && !strcmp(slice->task.comm, task->comm) :
		      slice->task.pid == -1;
}

/* Ends the slices that @move has left. */
static void unwind(struct ptd_slices *slices, const struct ptd_move *move, int64_t depth)
{
	switch (move->kind) {
	case PTD_MOVE_CALL:
	case PTD_MOVE_INTERRUPT:
		/* A stack that shrinks at a call has dropped its outer frames. */
		pop_to(slices, depth < top_depth(slices) ? TASK_DEPTH : depth - 1, false);
		break;
	case PTD_MOVE_RETURN:
	case PTD_MOVE_IRET:
		/* One that does not shrink here has returned to a caller that it did not know. */
		pop_to(slices, !depth && !top_depth(slices) ? TASK_DEPTH : depth, true);
		break;
	case PTD_MOVE_SWITCH:
		pop_to(slices, TASK_DEPTH - 1, false);
		break;
	case PTD_MOVE_ENTER:
		pop_to(slices, TASK_DEPTH, true);
		break;
	default:
		pop_to(slices, depth, true);
	}
}

void ptd_slices_follow(struct ptd_slices *slices, const struct ptd_cpu *cpu,
		       const struct ptd_move *move)
{
	bool is_entry = move->kind == PTD_MOVE_JUMP || move->kind == PTD_MOVE_FALL ||
			move->kind == PTD_MOVE_STRAY;

	for (size_t i = slices->settled; i < slices->stack.count; i++)
		slices->stack.items[i].is_new = false;
	slices->settled = slices->stack.count;
	if (move->kind == PTD_MOVE_GAP) {
		if (!ptd_gaps[move->gap].is_remark)
			take_gap(slices, move);
		return;
	}
	if (top(slices) && top(slices)->kind == PTD_SLICE_GAP)
		pop(slices, true);
	unwind(slices, move, (int64_t)ptd_cpu_depth(cpu));
	if (top(slices) && !is_same_task(slices->stack.items, ptd_cpu_task(cpu)))
		pop_to(slices, TASK_DEPTH - 1, false);
	fill(slices, cpu, move->to);
	if (move->kind == PTD_MOVE_ENTER && top(slices))
		top(slices)->is_new = true;
	move_to(slices, move->to, is_entry);
}
