// SPDX-License-Identifier: GPL-2.0
/*
 * Nineteen transfers in twenty are a plain call, the return from one, or a loop. This takes those, with
 * the same effect as tracker.c, and with less to check.
 */
#include "decode/stack/fold.h"
#include "decode/stack/track.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* What is used at every transfer, where the compiler can keep it in registers. */
struct hurry {
	struct ptd_tracker *t;
	struct ptd_folding *folding;
	struct ptd_frame *frames, *free_frame, *frames_end;
	const struct ptd_step *block, *step;
	struct ptd_pos first; /* of the flow */
	uint64_t first_index;
};

/* Brings the tracker up to date, for code that looks at it. */
ALWAYS_INLINE void publish(const struct hurry *h, const struct ptd_transfer *transfer)
{
	h->t->step = transfer->step;
	h->t->cpu.index = h->first_index + transfer->count;
	h->t->cpu.stack.frames.count = h->free_frame - h->frames;
}

/* Member by member: a copy of what has only just been written stalls the CPU. */
ALWAYS_INLINE void write_move(struct ptd_move *move, const struct hurry *h, enum ptd_move_kind kind,
			      const struct ptd_transfer *transfer)
{
	move->from.ip = ptd_step_last_ip(h->block);
	move->from.sym = h->block->sym;
	move->to.ip = h->step->ip;
	move->to.sym = h->step->sym;
	move->pos = (struct ptd_pos){ h->first.psb, h->first.key + 2ull * transfer->count };
	move->index = h->first_index + transfer->count;
	move->when = ptd_flow_when(h->t->flow, &h->t->ticks, transfer->step);
	move->depth = h->free_frame - h->frames;
	move->kind = kind;
	move->gap = move->is_exception = move->restarts = 0;
	move->via = move->skipped = 0;
}

ALWAYS_INLINE bool take_call(struct hurry *h, const struct ptd_transfer *transfer)
{
	struct ptd_frame *frame = h->free_frame;
	uint64_t index = h->first_index + transfer->count;
	struct ptd_call_line *line;

	if ((h->block->flags & PTD_STEP_FALSE_CALL) || h->step->fn_kind || frame >= h->frames_end)
		return false;
	h->free_frame++;
	frame->when = ptd_flow_when(h->t->flow, &h->t->ticks, transfer->step);
	frame->kind = PTD_FRAME_CALL;
	frame->back = ptd_step_end(h->block);
	frame->from.ip = ptd_step_last_ip(h->block);
	frame->from.sym = h->block->sym;
	frame->entry.ip = h->step->ip;
	frame->entry.sym = h->step->sym;
	frame->pos = (struct ptd_pos){ h->first.psb, h->first.key + 2ull * transfer->count };
	frame->index = index;
	if (!h->folding) {
		if (ptd_track_wants(h->t, PTD_MOVE_CALL)) {
			publish(h, transfer);
			ptd_track_tell(h->t, PTD_MOVE_CALL, ptd_branch_place(h->block), ptd_step_place(h->step));
		}
	} else if ((line = ptd_folding_new_line(h->folding, index))) {
		write_move(&line->move, h, PTD_MOVE_CALL, transfer);
		if (ptd_unlikely(ptd_may_recurse(frame, h->free_frame - h->frames))) {
			publish(h, transfer);
			ptd_folding_end_call(h->folding, &h->t->cpu);
		}
	}
	return true;
}

ALWAYS_INLINE bool take_return(struct hurry *h, const struct ptd_step *to)
{
	if (h->free_frame == h->frames || h->free_frame[-1].back != to->ip ||
	    h->free_frame[-1].kind != PTD_FRAME_CALL || to->fn_kind == PTD_FN_IDLE || ptd_step_is_event(to))
		return false;
	h->free_frame--;
	return true;
}

ALWAYS_INLINE void take_loop(struct hurry *h, const struct ptd_transfer *transfer)
{
	struct ptd_tracker *t = h->t;
	bool is_taken = h->step->ip == h->block->target;
	struct ptd_call_line *line;

	if (!is_taken && h->free_frame > h->frames && h->free_frame[-1].index >= t->last_loop_index)
		return;
	publish(h, transfer);
	if (!h->folding) {
		ptd_track_backward(t, h->block, h->step);
		return;
	}
	if (is_taken)
		t->last_loop_index = t->cpu.index;
	if (!ptd_folding_add_turn(h->folding, &t->cpu, ptd_step_last_ip(h->block), t->cpu.stack.frames.count) &&
	    is_taken && (line = ptd_folding_new_line(h->folding, t->cpu.index))) {
		write_move(&line->move, h, PTD_MOVE_LOOP, transfer);
		ptd_folding_start_loop(h->folding, &t->cpu);
	}
}

ALWAYS_INLINE const struct ptd_transfer *take_all(struct ptd_tracker *t, struct ptd_folding *folding,
						  const struct ptd_transfer *transfer,
						  const struct ptd_transfer *end)
{
	__auto_type frames = &t->cpu.stack.frames;
	const struct ptd_step **steps = t->flow->steps.items;
	struct hurry h = { t, folding, frames->items, frames->items + frames->count,
			   frames->items + PTD_MIN(frames->allocated, PTD_MAX_CALL_DEPTH),
			   .first = { t->flow->psb, 2 * t->flow->first_count },
 .first_index = t->index_at_psb + t->flow->first_count };

	for (; transfer < end; transfer++) {
		const struct ptd_step **to = steps + transfer->step;
		unsigned int kind = to[-1]->kind;

		h.block = to[-1];
		h.step = *to;
		if (kind == PTD_STEP_RETURN) {
			if (!take_return(&h, h.step))
				break;
		} else if (kind == PTD_STEP_CALL || kind == PTD_STEP_CALL_INDIRECT) {
			if (ptd_step_is_event(h.step) || !take_call(&h, transfer))
				break;
		} else if (kind > PTD_STEP_CONDITIONAL || ptd_step_is_event(h.step)) {
			break;
		} else if (h.step->sym == h.block->sym) {
			if ((h.block->flags & PTD_STEP_BACKWARD) && h.block->fn_kind != PTD_FN_THUNK)
				take_loop(&h, transfer);
		} else {
			/* A jump to the return thunk is as good as a return. */
			if (h.step->fn_kind != PTD_FN_THUNK || h.step->kind != PTD_STEP_RETURN ||
			    transfer + 1 == end || !take_return(&h, to[1]))
				break;
			transfer++;
		}
	}
	frames->count = h.free_frame - h.frames;
	return transfer;
}

const struct ptd_transfer *ptd_track_quickly(struct ptd_tracker *t,
					     const struct ptd_transfer *transfer,
					     const struct ptd_transfer *end)
{
	if (!t->cpu.stack.frames.items)
		return transfer;
	return t->listener.folding ? take_all(t, t->listener.folding, transfer, end) :
				     take_all(t, NULL, transfer, end);
}
