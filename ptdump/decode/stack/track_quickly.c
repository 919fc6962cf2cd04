// SPDX-License-Identifier: GPL-2.0
/*
 * Nearly every transfer is a call, the return from one, a tail call or a loop. This takes those, with
 * the same effect as tracker.c, and with less to check.
 */
#include "decode/flow/transfer_kind.h"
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
	uint64_t first_index, psb; /* of the flow */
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

/* What a frame and a move have in common. It is all read before any is written. */
struct stamp {
	uint64_t from_ip, to_ip, psb, key, index;
	uint32_t from_sym, to_sym;
	struct ptd_when when;
};

PTD_ALWAYS_INLINE struct stamp stamp_now(const struct hurry *h)
{
	ptd_flow_when(h->t->flow, &h->t->ticks, h->transfer->step);
	return (struct stamp){ ptd_step_last_ip(h->block),
			       h->step->ip,
			       h->psb,
			       2 * (index_now(h) - h->t->index_at_psb),
			       index_now(h),
			       h->block->sym,
			       h->step->sym,
			       h->t->ticks.when };
}

/* Member by member, as a copy of what has only just been written stalls the CPU. */
#define PUT_STAMP(what, to_place, stamp)               \
	do {                                           \
		(what)->from.ip = (stamp).from_ip;     \
		(what)->from.sym = (stamp).from_sym;   \
		(what)->to_place.ip = (stamp).to_ip;   \
		(what)->to_place.sym = (stamp).to_sym; \
		(what)->pos.psb = (stamp).psb;         \
		(what)->pos.key = (stamp).key;         \
		(what)->index = (stamp).index;         \
		(what)->when = (stamp).when;           \
	} while (0)

PTD_ALWAYS_INLINE struct ptd_call_line *add_line(const struct hurry *h, enum ptd_move_kind kind,
						 struct stamp stamp)
{
	struct ptd_call_line *line = ptd_folding_new_line(h->folding, stamp.index);

	PUT_STAMP(&line->move, to, stamp);
	line->move.depth = h->depth;
	line->move.kind = kind;
	line->move.gap = line->move.is_exception = line->move.restarts = 0;
	line->move.via = line->move.skipped = 0;
	return line;
}

/* Where moves do not go straight to a folding. */
PTD_ALWAYS_INLINE void tell(const struct hurry *h, enum ptd_move_kind kind)
{
	if (ptd_track_wants(h->t, kind) &&
	    (!h->marks || h->marks[h->block->sym] || h->marks[h->step->sym])) {
		publish(h);
		ptd_track_tell(h->t, kind, ptd_branch_place(h->block), ptd_step_place(h->step));
	}
}

/* Memory is left to the general code. */
PTD_ALWAYS_INLINE bool has_room(const struct hurry *h)
{
	return !h->folding || ptd_likely(ptd_folding_has_room(h->folding));
}

PTD_ALWAYS_INLINE bool may_call(const struct hurry *h)
{
	return ptd_likely(h->depth < h->max_depth) && has_room(h);
}

PTD_ALWAYS_INLINE void take_call(struct hurry *h)
{
	struct stamp stamp = stamp_now(h);
	struct ptd_frame *frame = h->free_frame++;

	h->depth++;
	h->sure_from = h->transfer->step + PTD_LOOP_LOOK_BACK;
	frame->back = ptd_step_end(h->block);
	frame->kind = PTD_FRAME_CALL;
	PUT_STAMP(frame, entry, stamp);
	if (!h->folding) {
		tell(h, PTD_MOVE_CALL);
		return;
	}
	add_line(h, PTD_MOVE_CALL, stamp);
	if (ptd_unlikely(ptd_may_recurse(frame, h->depth))) {
		publish(h);
		ptd_folding_end_call(h->folding, &h->t->cpu);
	}
}

PTD_ALWAYS_INLINE void take_tail_call(struct hurry *h)
{
	h->sure_from = h->transfer->step + PTD_LOOP_LOOK_BACK;
	if (h->folding)
		add_line(h, PTD_MOVE_JUMP, stamp_now(h));
	else
		tell(h, PTD_MOVE_JUMP);
}

PTD_ALWAYS_INLINE bool take_return(struct hurry *h, const struct ptd_step *from,
				   const struct ptd_step *to)
{
	if (ptd_unlikely(!h->depth || h->free_frame[-1].back != to->ip ||
			 h->free_frame[-1].kind != PTD_FRAME_CALL || to->fn_kind == PTD_FN_IDLE ||
			 (to->flags & PTD_STEP_AT_ENTRY)))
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
	line = add_line(h, PTD_MOVE_LOOP, stamp_now(h));
	h->t->step = h->transfer->step;
	ptd_folding_start(h->folding, line, PTD_FOLD_LOOP,
			  h->transfer->step >= h->sure_from ||
				  ptd_tracker_ran_loop_head(&h->t->cpu));
}

/* The transfer that ends a call's way through the thunks that it entered by @transfer, or NULL if that is odd. */
static const struct ptd_transfer *pass_thunks(const struct ptd_step **steps,
					      const struct ptd_transfer *transfer,
					      const struct ptd_transfer *end)
{
	bool in_retpoline = false;

	while (++transfer < end) {
		const struct ptd_step *block = steps[transfer->step - 1],
				      *step = steps[transfer->step];

		if (block->kind == PTD_STEP_CALL && (block->flags & PTD_STEP_RETPOLINE))
			in_retpoline = true;
		else if (block->kind == PTD_STEP_RETURN && in_retpoline)
			in_retpoline = false;
		else if (block->kind > PTD_STEP_CONDITIONAL &&
			 block->kind != PTD_STEP_JUMP_INDIRECT)
			return NULL;
		if (ptd_step_is_event(step) || step->fn_kind > PTD_FN_THUNK)
			return NULL;
		if (!step->fn_kind)
			return in_retpoline || step->sym == block->sym ? NULL : transfer;
	}
	return NULL;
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
			   .psb = t->flow->psb };

	for (; h.transfer < end; h.transfer++) {
		const struct ptd_step **to = steps + h.transfer->step;
		enum ptd_transfer_kind kind = h.transfer->kind;

		h.block = to[-1];
		h.step = *to;
		if (ptd_unlikely(!kind))
			kind = ptd_transfer_kind_of(h.block, h.step);
		if (kind == PTD_TRANSFER_CALL && may_call(&h)) {
			take_call(&h);
		} else if (kind == PTD_TRANSFER_BACKWARD && has_room(&h)) {
			take_loop(&h);
		} else if (kind == PTD_TRANSFER_TO_RETURN) {
			if (h.transfer + 1 == end || ptd_step_is_event(to[1]) ||
			    !take_return(&h, h.step, to[1]))
				break;
			h.transfer++;
		} else if (kind == PTD_TRANSFER_RETURN) {
			if (!take_return(&h, h.block, h.step))
				break;
		} else if (kind == PTD_TRANSFER_TAIL_CALL && has_room(&h)) {
			take_tail_call(&h);
		} else if (kind == PTD_TRANSFER_TO_THUNK && may_call(&h)) {
			const struct ptd_transfer *last = pass_thunks(steps, h.transfer, end);

			if (!last)
				break;
			h.transfer = last;
			h.step = steps[last->step];
			take_call(&h);
		} else if (kind != PTD_TRANSFER_WITHIN) {
			break;
		}
	}
	frames->count = h.depth;
	return h.transfer;
}

static const struct ptd_transfer *pass_over(const struct ptd_transfer *transfer,
					    const struct ptd_transfer *end)
{
	while (transfer < end && transfer->kind >= PTD_TRANSFER_CALL &&
	       transfer->kind <= PTD_TRANSFER_WITHIN)
		transfer++;
	return transfer;
}

const struct ptd_transfer *ptd_track_quickly(struct ptd_tracker *t,
					     const struct ptd_transfer *transfer,
					     const struct ptd_transfer *end)
{
	if (t->listener.ignores_frames)
		return pass_over(transfer, end);
	if (!t->cpu.stack.frames.items)
		return transfer;
	return t->listener.folding ? take_all(t, t->listener.folding, transfer, end) :
				     take_all(t, NULL, transfer, end);
}
