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

/* Writes member by member, as a copy of what has only just been written stalls the CPU. */
#define STAMP(h, what, to_place)                                                                 \
	do {                                                                                     \
		(what)->when = ptd_flow_when((h)->t->flow, &(h)->t->ticks, (h)->transfer->step); \
		(what)->from.ip = ptd_step_last_ip((h)->block);                                  \
		(what)->from.sym = (h)->block->sym;                                              \
		(what)->to_place.ip = (h)->step->ip;                                             \
		(what)->to_place.sym = (h)->step->sym;                                           \
		(what)->pos.psb = (h)->t->flow->psb;                                             \
		(what)->pos.key = (h)->first_key + 2ull * (h)->transfer->count;                  \
		(what)->index = index_now(h);                                                    \
	} while (0)

/* Returns its line, if it goes straight to a folding. */
PTD_ALWAYS_INLINE struct ptd_call_line *tell(struct hurry *h, enum ptd_move_kind kind)
{
	struct ptd_call_line *line;

	if (!h->folding) {
		if (ptd_track_wants(h->t, kind) &&
		    (!h->marks || h->marks[h->block->sym] || h->marks[h->step->sym])) {
			publish(h);
			ptd_track_tell(h->t, kind, ptd_branch_place(h->block),
				       ptd_step_place(h->step));
		}
		return NULL;
	}
	line = ptd_folding_new_line(h->folding, index_now(h));
	if (ptd_unlikely(!line))
		return NULL;
	STAMP(h, &line->move, to);
	line->move.depth = h->depth;
	line->move.kind = kind;
	line->move.gap = line->move.is_exception = line->move.restarts = 0;
	line->move.via = line->move.skipped = 0;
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
	STAMP(h, frame, entry);
	frame->kind = PTD_FRAME_CALL;
	frame->back = ptd_step_end(h->block);
	if (tell(h, PTD_MOVE_CALL) && ptd_unlikely(ptd_may_recurse(frame, h->depth))) {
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
		tell(h, is_taken ? PTD_MOVE_LOOP : PTD_MOVE_LOOP_EXIT);
		return;
	}
	if (h->step->flags & PTD_STEP_AT_ENTRY)
		h->sure_from = UINT32_MAX;
	if (ptd_folding_add_turn(h->folding, ptd_step_last_ip(h->block), h->depth, since,
				 index_now(h)) ||
	    !is_taken)
		return;
	line = tell(h, PTD_MOVE_LOOP);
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
	tell(h, PTD_MOVE_JUMP);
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
