// SPDX-License-Identifier: GPL-2.0
/*
 * Nearly every transfer is a plain call, the return from one, a tail call or a loop. This takes those, with
 * the same effect as tracker.c, and with less to check.
 */
#include "decode/stack/fold.h"
#include "decode/stack/track.h"

/* What is used at every transfer, where the compiler can keep it in registers. */
struct hurry {
	struct ptd_tracker *t;
	struct ptd_folding *folding;
	const struct ptd_transfer *transfer;
	const bool *marks;
	const struct ptd_step *block, *step;
	struct ptd_frame *free_frame;
	uint32_t depth, max_depth;
	uint32_t sure_from; /* a loop from this step on has no function's entry close before it */
	uint64_t first_index, first_key; /* of the flow */
};

PTD_ALWAYS_INLINE uint64_t index_now(const struct hurry *h)
{
	return h->first_index + h->transfer->count;
}

/* Brings the tracker up to date, for code that looks at it. */
PTD_ALWAYS_INLINE void publish(const struct hurry *h)
{
	h->t->step = h->transfer->step;
	h->t->cpu.index = index_now(h);
	h->t->cpu.stack.frames.count = h->depth;
}

/* What a frame and a move have in common. */
struct stamp {
	uint64_t from_ip, to_ip, psb, key, index;
	uint32_t from_sym, to_sym;
};

PTD_ALWAYS_INLINE struct stamp stamp_now(const struct hurry *h)
{
	ptd_flow_when(h->t->flow, &h->t->ticks, h->transfer->step);
	return (struct stamp){ ptd_step_last_ip(h->block),
			       h->step->ip,
			       h->t->flow->psb,
			       h->first_key + 2ull * h->transfer->count,
			       index_now(h),
			       h->block->sym,
			       h->step->sym };
}

/* Member by member, as a copy of what has only just been written stalls the CPU. */
#define PUT_STAMP(h, what, to_place, stamp)            \
	do {                                           \
		(what)->from.ip = (stamp).from_ip;     \
		(what)->from.sym = (stamp).from_sym;   \
		(what)->to_place.ip = (stamp).to_ip;   \
		(what)->to_place.sym = (stamp).to_sym; \
		(what)->pos.psb = (stamp).psb;         \
		(what)->pos.key = (stamp).key;         \
		(what)->index = (stamp).index;         \
		(what)->when = (h)->t->ticks.when;     \
	} while (0)

/* A call also sets its @frame. Returns the move's line, if it goes straight to a folding. */
PTD_ALWAYS_INLINE struct ptd_call_line *tell(struct hurry *h, enum ptd_move_kind kind,
					     struct ptd_frame *frame)
{
	struct ptd_call_line *line = h->folding ? ptd_folding_new_line(h->folding, index_now(h)) :
						  NULL;

	if (kind == PTD_MOVE_CALL || line) {
		struct stamp stamp = stamp_now(h);

		if (kind == PTD_MOVE_CALL)
			PUT_STAMP(h, frame, entry, stamp);
		if (line) {
			PUT_STAMP(h, &line->move, to, stamp);
			line->move.depth = h->depth;
			line->move.kind = kind;
			line->move.gap = line->move.is_exception = line->move.restarts = 0;
			line->move.via = line->move.skipped = 0;
		}
	}
	if (!h->folding && ptd_track_wants(h->t, kind) &&
	    (!h->marks || h->marks[h->block->sym] || h->marks[h->step->sym])) {
		publish(h);
		ptd_track_tell(h->t, kind, ptd_branch_place(h->block), ptd_step_place(h->step));
	}
	return line;
}

PTD_ALWAYS_INLINE bool take_call(struct hurry *h)
{
	struct ptd_frame *frame = h->free_frame;

	if (ptd_unlikely((h->block->flags & PTD_STEP_FALSE_CALL) || h->step->fn_kind ||
			 h->depth >= h->max_depth))
		return false;
	h->free_frame++;
	h->depth++;
	h->sure_from = h->transfer->step + PTD_LOOP_LOOK_BACK;
	frame->kind = PTD_FRAME_CALL;
	frame->back = ptd_step_end(h->block);
	if (tell(h, PTD_MOVE_CALL, frame) && ptd_unlikely(ptd_may_recurse(frame, h->depth))) {
		publish(h);
		ptd_folding_end_call(h->folding, &h->t->cpu);
	}
	return true;
}

PTD_ALWAYS_INLINE bool take_return(struct hurry *h, const struct ptd_step *from,
				   const struct ptd_step *to)
{
	if (ptd_unlikely(!h->depth || h->free_frame[-1].back != to->ip ||
			 h->free_frame[-1].kind != PTD_FRAME_CALL || to->fn_kind == PTD_FN_IDLE ||
			 ptd_step_is_event(to) || (to->flags & PTD_STEP_AT_ENTRY)))
		return false;
	h->free_frame--;
	h->depth--;
	h->sure_from = from->sym == to->sym ? UINT32_MAX : 0;
	return true;
}

PTD_ALWAYS_INLINE void take_loop(struct hurry *h)
{
	uint64_t since = h->depth ? h->free_frame[-1].index : 0;
	bool is_taken = h->step->ip == h->block->target;
	struct ptd_call_line *line;

	if (is_taken)
		h->t->last_loop_index = index_now(h);
	else if (h->depth && since >= h->t->last_loop_index)
		return;
	if (!h->folding) {
		tell(h, is_taken ? PTD_MOVE_LOOP : PTD_MOVE_LOOP_EXIT, NULL);
		return;
	}
	if (h->step->flags & PTD_STEP_AT_ENTRY)
		h->sure_from = UINT32_MAX;
	if (ptd_folding_add_turn(h->folding, ptd_step_last_ip(h->block), h->depth, since,
				 index_now(h)) ||
	    !is_taken)
		return;
	line = tell(h, PTD_MOVE_LOOP, NULL);
	h->t->step = h->transfer->step;
	if (line)
		ptd_folding_start(h->folding, line, PTD_FOLD_LOOP,
				  h->transfer->step >= h->sure_from ||
					  ptd_tracker_ran_loop_head(&h->t->cpu));
}

/* A direct jump to another symbol. One to the return thunk is as good as a return. */
PTD_ALWAYS_INLINE bool take_jump(struct hurry *h, const struct ptd_step *after,
				 const struct ptd_transfer *end)
{
	if (h->step->fn_kind == PTD_FN_THUNK) {
		if (h->step->kind != PTD_STEP_RETURN || h->transfer + 1 == end ||
		    !take_return(h, h->step, after))
			return false;
		h->transfer++;
		return true;
	}
	if (h->step->fn_kind || h->block->fn_kind || h->block->kind != PTD_STEP_JUMP ||
	    !(h->step->flags & PTD_STEP_AT_ENTRY))
		return false;
	h->sure_from = h->transfer->step + PTD_LOOP_LOOK_BACK;
	tell(h, PTD_MOVE_JUMP, NULL);
	return true;
}

PTD_ALWAYS_INLINE const struct ptd_transfer *take_all(struct ptd_tracker *t,
						      struct ptd_folding *folding,
						      const struct ptd_transfer *transfer,
						      const struct ptd_transfer *end)
{
	__auto_type frames = &t->cpu.stack.frames;
	const struct ptd_step **steps = t->flow->steps.items;
	struct hurry h = { t,
			   folding,
			   transfer,
			   .marks = t->flow->psb < t->listener.all_from ? t->listener.marks : NULL,
			   .free_frame = frames->items + frames->count,
			   .depth = frames->count,
			   .max_depth = PTD_MIN(frames->allocated, PTD_MAX_CALL_DEPTH),
			   .sure_from = transfer->step + PTD_LOOP_LOOK_BACK,
			   .first_index = t->index_at_psb + t->flow->first_count,
			   .first_key = 2 * t->flow->first_count };

	for (; h.transfer < end; h.transfer++) {
		const struct ptd_step **to = steps + h.transfer->step;
		unsigned int kind = to[-1]->kind;

		h.block = to[-1];
		h.step = *to;
		if (kind <= PTD_STEP_CONDITIONAL) {
			if (h.step->sym != h.block->sym) {
				if (ptd_step_is_event(h.step) || !take_jump(&h, to[1], end))
					break;
			} else if (ptd_unlikely(ptd_step_is_event(h.step))) {
				break;
			} else if ((h.block->flags & PTD_STEP_BACKWARD) &&
				   h.block->fn_kind != PTD_FN_THUNK) {
				take_loop(&h);
			}
		} else if (kind == PTD_STEP_RETURN) {
			if (!take_return(&h, h.block, h.step))
				break;
		} else if ((kind != PTD_STEP_CALL && kind != PTD_STEP_CALL_INDIRECT) ||
			   ptd_step_is_event(h.step) || !take_call(&h)) {
			break;
		}
	}
	frames->count = h.depth;
	return h.transfer;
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
