/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows a ring's steps, keeps its call stacks, and reports each move. Only decode/stack/ runs one:
 * all else goes through index.h, so that a position has one answer.
 */
#ifndef PTD_DECODE_STACK_TRACKER_H
#define PTD_DECODE_STACK_TRACKER_H

#include "decode/flow/engine.h"
#include "decode/stack/recall.h"
#include "decode/stack/move.h"
#include "decode/stack/task_cursor.h"

struct ptd_tracker {
	struct ptd_cpu cpu; /* comes first */
	/* The caller may set these after ptd_tracker_init(). */
	struct ptd_listener listener;
	struct ptd_bound bound;
	struct ptd_lookahead *learning; /* to be filled, from zero */
	struct ptd_past_stacks past_stacks; /* it may be emptied between two periods */

	/* Whether all from here on is as it would be had the tracker begun with the ring. */
	bool is_exact;
	uint64_t stack_psb; /* the period in which the present stack came into use */
	bool out_of_memory;

	/* The rest is private. */
	const struct ptd_cpu_sideband *sideband;
	struct ptd_task_cursor tasks; /* under perf */
	PTD_VEC(struct ptd_stack) asleep;
	size_t stack_count;
	unsigned int unwinds; /* since stack_psb */
	uint64_t next_switch;
	uint64_t left_at; /* the address at which an interrupt began the gap */
	bool has_begun;

	const struct ptd_flow *flow;
	size_t step;
	struct ptd_tick_cursor ticks;
	uint64_t index_at_psb, last_loop_index;
};

/* For a tracker that will begin with the period at @start. */
void ptd_tracker_init(struct ptd_tracker *tracker, const struct ptd_capture *capture,
		      const struct ptd_ring *ring, uint64_t start);
void ptd_tracker_fini(struct ptd_tracker *tracker);

/* Between two periods: makes @copy go on as @tracker would, but learning nothing, and unheard. */
bool ptd_tracker_copy(struct ptd_tracker *copy, const struct ptd_tracker *tracker);
/* About how much memory such a copy takes. */
size_t ptd_tracker_bytes(const struct ptd_tracker *tracker);

/* Goes through @flow, which @blocks decoded, as far as the bound. */
void ptd_tracker_follow(struct ptd_tracker *tracker, const struct ptd_blocks *blocks,
			const struct ptd_flow *flow);
/* Goes only as far as the moves that led to step number @step. It cannot go on from there. */
void ptd_tracker_follow_to(struct ptd_tracker *tracker, const struct ptd_flow *flow, size_t step);
/* Completes tracker->learning, which must not be moved afterwards. False when memory is short. */
bool ptd_tracker_finish_learning(struct ptd_tracker *tracker);

/* Both take the @cpu of a tracker. Whether a PTD_MOVE_UNWIND may yet come for its present stack. */
bool ptd_tracker_may_unwind(const struct ptd_cpu *cpu);
/* During a PTD_MOVE_LOOP: false if this turn began below the loop's head, and so was no full one. */
bool ptd_tracker_ran_loop_head(const struct ptd_cpu *cpu);

#endif
