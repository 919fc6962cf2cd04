/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The values along every ring, worked out a window at a time as they are asked for. The windows lie
 * at fixed distances from a ring's ending, so a position has one answer whatever the question.
 * Main thread only.
 */
#ifndef PTD_DECODE_VALUE_VALUES_H
#define PTD_DECODE_VALUE_VALUES_H

#include "decode/value/solver.h"

/* docs/values.md gives the measurements behind these. */
#define PTD_WINDOW_INSNS 16384
#define PTD_ASSUMING_WINDOWS 8 /* no assumption reaches the dump from before so many */

struct ptd_kept_window {
	struct ptd_ring_values *owner;
	int64_t number;
	uint64_t last_use;
	struct ptd_window window;
};

struct ptd_ring_values {
	const struct ptd_ring *ring;
	bool has_ending, is_open;
	struct ptd_ending ending;
	struct ptd_anchors anchors;
	struct ptd_moments moments;
	PTD_VEC(struct ptd_carry) carries, doubtful_carries; /* those of windows 0 and on */
	size_t kept; /* windows */
	bool is_contradicted, has_passed_limit; /* in some window that was worked out */
	struct ptd_pos contradiction;
};

/* Set `engine`, and `memory.dump` if there is one, in a zeroed one. It must not be moved. */
struct ptd_values {
	struct ptd_engine *engine;
	struct ptd_final_memory memory;
	struct ptd_solver solver;
	struct ptd_ring_values *rings;
	PTD_VEC(struct ptd_kept_window *) kept;
	struct ptd_kept_window *latest;
	uint64_t uses, windows_solved;
	bool seeks_stores; /* so they are to have doubtful addresses. Set it before the first look */
	uint64_t window_limit; /* if not 0, no more are worked out once there have been so many */
	bool is_at_limit;
	bool is_contradicted; /* on some ring */
	/* The first failure sticks, and from then on nothing is found. */
	enum ptd_status status;
	struct ptd_error error;
};

/* One record of a ring. Window 0 ends at the ring's ending, and earlier ones have higher numbers. */
struct ptd_point {
	struct ptd_ring_values *owner;
	int64_t window;
	size_t record;
};

/* What is at a point. It lasts until another is looked at. */
struct ptd_sight {
	const struct ptd_window *window;
	const struct ptd_value_record *record;
};

void ptd_values_fini(struct ptd_values *values);
/* Replaces @status with the failure, if there has been one. */
enum ptd_status ptd_values_verdict(const struct ptd_values *values, enum ptd_status status,
				   struct ptd_error *err);
/* Saves looking for it again. */
void ptd_values_set_ending(struct ptd_values *values, const struct ptd_ring *ring,
			   const struct ptd_ending *ending);
/* NULL after a failure. */
struct ptd_ring_values *ptd_values_of(struct ptd_values *values, const struct ptd_ring *ring);
/* Whether anything is assumed from the dump's writable memory, for that ring. */
bool ptd_values_reach_dump(const struct ptd_values *values, const struct ptd_ring *ring);

/* Each of these is false if there is no such record. @point is then left as it was. */
bool ptd_point_before(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		      struct ptd_point *point);
bool ptd_point_from(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		    struct ptd_point *point);
bool ptd_point_back(struct ptd_values *values, struct ptd_point *point);
bool ptd_point_on(struct ptd_values *values, struct ptd_point *point);
bool ptd_point_look(struct ptd_values *values, struct ptd_point point, struct ptd_sight *sight);
/* The instruction at @pos, or the interrupt there that struck at @ip. */
bool ptd_point_at(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		  uint64_t ip, struct ptd_point *point);

#endif
