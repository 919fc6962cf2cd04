// SPDX-License-Identifier: GPL-2.0
/*
 * Nineteen transfers in twenty are a plain call, the return from one, or a loop. This takes those, with
 * the same effect as tracker.c, and with less to check.
 */
#include "decode/stack/fold.h"
#include "decode/stack/track.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Sets all that a call's or a loop's move has. */
ALWAYS_INLINE void write_move(struct ptd_move *move, struct ptd_tracker *t, enum ptd_move_kind kind,
			      const struct ptd_step *block, const struct ptd_step *step)
{
	*move = (struct ptd_move){ ptd_branch_place(block), ptd_step_place(step), ptd_track_pos(t),
				   t->cpu.index, ptd_track_when(t), t->cpu.stack.frames.count,
				   .kind = kind };
}

ALWAYS_INLINE bool take_call(struct ptd_tracker *t, struct ptd_folding *folding,
			     const struct ptd_step *block, const struct ptd_step *step)
{
	__auto_type frames = &t->cpu.stack.frames;
	struct ptd_call_line *line;
	struct ptd_frame *frame;

	if ((block->flags & PTD_STEP_FALSE_CALL) || step->fn_kind ||
	    frames->count >= PTD_MIN(frames->allocated, PTD_MAX_CALL_DEPTH))
		return false;
	frame = &frames->items[frames->count++];
	frame->kind = PTD_FRAME_CALL;
	frame->from = ptd_branch_place(block);
	frame->back = ptd_step_end(block);
	ptd_track_stamp(t, frame, ptd_step_place(step));
	if (!folding) {
		ptd_track_tell(t, PTD_MOVE_CALL, ptd_branch_place(block), ptd_step_place(step));
	} else if ((line = ptd_folding_new_line(folding, t->cpu.index))) {
		write_move(&line->move, t, PTD_MOVE_CALL, block, step);
		if (ptd_unlikely(ptd_may_recurse(&t->cpu.stack)))
			ptd_folding_end_call(folding, &t->cpu);
	}
	return true;
}

ALWAYS_INLINE bool take_return(struct ptd_tracker *t, const struct ptd_step *step)
{
	__auto_type frames = &t->cpu.stack.frames;

	if (!frames->count || ptd_vec_last(frames)->back != step->ip ||
	    ptd_vec_last(frames)->kind != PTD_FRAME_CALL || step->fn_kind == PTD_FN_IDLE ||
	    ptd_step_is_event(step))
		return false;
	frames->count--;
	return true;
}

ALWAYS_INLINE void take_loop(struct ptd_tracker *t, struct ptd_folding *folding,
			     const struct ptd_step *block, const struct ptd_step *step)
{
	bool is_taken = step->ip == block->target;
	struct ptd_call_line *line;

	if (!folding) {
		ptd_track_backward(t, block, step);
	} else if ((is_taken || ptd_track_has_looped(t)) &&
		   !ptd_folding_add_turn(folding, &t->cpu, ptd_step_last_ip(block),
					 t->cpu.stack.frames.count) &&
		   is_taken && (line = ptd_folding_new_line(folding, t->cpu.index))) {
		write_move(&line->move, t, PTD_MOVE_LOOP, block, step);
		ptd_folding_start_loop(folding, &t->cpu);
	}
	if (is_taken)
		t->last_loop_index = t->cpu.index;
}

ALWAYS_INLINE const struct ptd_transfer *take_all(struct ptd_tracker *t, struct ptd_folding *folding,
						  const struct ptd_transfer *transfer,
						  const struct ptd_transfer *end)
{
	const struct ptd_step **steps = t->flow->steps.items;
	const uint64_t first_index = t->index_at_psb + t->flow->first_count;

	for (; transfer < end; transfer++) {
		const struct ptd_step *step = steps[transfer->step], *block = steps[transfer->step - 1];

		if (block->kind == PTD_STEP_RETURN) {
			if (!take_return(t, step))
				break;
			continue;
		}
		/* A jump to the return thunk is as good as a return. */
		if (step->fn_kind == PTD_FN_THUNK) {
			if (step->kind != PTD_STEP_RETURN || block->kind > PTD_STEP_CONDITIONAL ||
			    step->sym == block->sym || transfer + 1 == end ||
			    !take_return(t, steps[transfer->step + 1]))
				break;
			transfer++;
			continue;
		}
		if (ptd_step_is_event(step))
			break;
		t->step = transfer->step;
		t->cpu.index = first_index + transfer->count;
		if (block->kind == PTD_STEP_CALL || block->kind == PTD_STEP_CALL_INDIRECT) {
			if (!take_call(t, folding, block, step))
				break;
		} else if (block->kind <= PTD_STEP_CONDITIONAL && step->sym == block->sym &&
			   (block->flags & PTD_STEP_BACKWARD)) {
			take_loop(t, folding, block, step);
		} else {
			break;
		}
	}
	return transfer;
}

const struct ptd_transfer *ptd_track_quickly(struct ptd_tracker *t,
					     const struct ptd_transfer *transfer,
					     const struct ptd_transfer *end)
{
	return t->listener.folding ? take_all(t, t->listener.folding, transfer, end) :
				     take_all(t, NULL, transfer, end);
}
