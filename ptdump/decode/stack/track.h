/* SPDX-License-Identifier: GPL-2.0 */
/* What the tracker's own files share. */
#ifndef PTD_DECODE_STACK_TRACK_H
#define PTD_DECODE_STACK_TRACK_H

#include "decode/stack/tracker.h"

static inline struct ptd_place ptd_step_place(const struct ptd_step *step)
{
	return (struct ptd_place){ step->ip, step->sym };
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
