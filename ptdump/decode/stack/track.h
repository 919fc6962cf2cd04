/* SPDX-License-Identifier: GPL-2.0 */
/* What the tracker's own files share. */
#ifndef PTD_DECODE_STACK_TRACK_H
#define PTD_DECODE_STACK_TRACK_H

#include "decode/stack/tracker.h"

/* How many steps ptd_tracker_ran_loop_head() looks at. */
#define PTD_LOOP_LOOK_BACK 16

static inline struct ptd_place ptd_step_place(const struct ptd_step *step)
{
	return (struct ptd_place){ step->ip, step->sym };
}

static inline struct ptd_place ptd_branch_place(const struct ptd_step *block)
{
	return (struct ptd_place){ ptd_step_last_ip(block), block->sym };
}

static inline struct ptd_pos ptd_track_pos(const struct ptd_tracker *t)
{
	return (struct ptd_pos){ t->flow->psb, 2 * (t->cpu.index - t->index_at_psb) };
}

static inline struct ptd_when ptd_track_when(struct ptd_tracker *t)
{
	return ptd_flow_when(t->flow, &t->ticks, t->step);
}

static inline bool ptd_track_wants(const struct ptd_tracker *t, enum ptd_move_kind kind)
{
	return t->listener.wanted >> kind & 1;
}

/* Adds the time, position and depth to @move, and passes it on if it is wanted. */
static inline void ptd_track_report(struct ptd_tracker *t, struct ptd_move *move)
{
	if (!ptd_track_wants(t, move->kind))
		return;
	move->pos = ptd_track_pos(t);
	move->index = t->cpu.index;
	move->when = ptd_track_when(t);
	move->depth = t->cpu.stack.frames.count;
	if (t->listener.counts_outer_frames && !ptd_origin_is_root(t->cpu.stack.origin))
		move->depth = ptd_cpu_depth(&t->cpu);
	t->listener.on_move(t->listener.ctx, &t->cpu, move);
}

static inline void ptd_track_tell(struct ptd_tracker *t, enum ptd_move_kind kind,
				  struct ptd_place from, struct ptd_place to)
{
	if (ptd_track_wants(t, kind))
		ptd_track_report(t, &(struct ptd_move){ .kind = kind, .from = from, .to = to });
}

static inline void ptd_track_stamp(struct ptd_tracker *t, struct ptd_frame *frame,
				   struct ptd_place entry)
{
	frame->entry = entry;
	frame->pos = ptd_track_pos(t);
	frame->index = t->cpu.index;
	frame->when = ptd_track_when(t);
}

/* Whether a branch back has been taken since the innermost frame was entered. */
static inline bool ptd_track_has_looped(const struct ptd_tracker *t)
{
	return !t->cpu.stack.frames.count ||
	       ptd_vec_last(&t->cpu.stack.frames)->index < t->last_loop_index;
}

static inline void ptd_track_backward(struct ptd_tracker *t, const struct ptd_step *block,
				      const struct ptd_step *step)
{
	if (step->ip == block->target) {
		t->last_loop_index = t->cpu.index;
		ptd_track_tell(t, PTD_MOVE_LOOP, ptd_branch_place(block), ptd_step_place(step));
	} else if (ptd_track_has_looped(t)) {
		ptd_track_tell(t, PTD_MOVE_LOOP_EXIT, ptd_branch_place(block),
			       ptd_step_place(step));
	}
}

/*
 * track_quickly.c: returns the first transfer that it leaves. It needs no branch to be on its way
 * through thunks, a listener that watches nothing and wants no returns, and a step before @transfer.
 */
const struct ptd_transfer *ptd_track_quickly(struct ptd_tracker *t,
					     const struct ptd_transfer *transfer,
					     const struct ptd_transfer *end);

/* track_switch.c: which stack is in use. */
void ptd_track_set_root(struct ptd_tracker *t, enum ptd_origin origin);
void ptd_track_switch(struct ptd_tracker *t, const struct ptd_step *step);
void ptd_track_pass_entry(struct ptd_tracker *t, const struct ptd_step *step);
void ptd_track_rename(struct ptd_tracker *t);
void ptd_track_begin(struct ptd_tracker *t, const struct ptd_step *step);
void ptd_track_gap(struct ptd_tracker *t, const struct ptd_step *step);
void ptd_track_resume(struct ptd_tracker *t, const struct ptd_step *step);
/* Control came back to @step through a frame whose call was not seen. */
void ptd_track_underflow(struct ptd_tracker *t, const struct ptd_step *step, bool is_interrupt);
void ptd_track_found_idle(struct ptd_tracker *t);

#endif
