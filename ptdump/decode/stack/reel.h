/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps through a ring in either direction, with the call stack at each instruction. A stretch is
 * replayed once onto a reel, and the reels that were used last are kept. Main thread only.
 */
#ifndef PTD_DECODE_STACK_REEL_H
#define PTD_DECODE_STACK_REEL_H

#include "decode/stack/index.h"

enum ptd_direction {
	PTD_BACKWARD = -1,
	PTD_FORWARD = 1,
};

enum ptd_stop_kind {
	/* A CPU can stand at these two. Its instruction has not run. */
	PTD_STOP_INSN,
	PTD_STOP_INTERRUPT,

	PTD_STOP_IRET,
	PTD_STOP_SWITCH,
	PTD_STOP_GAP,
};

struct ptd_stop {
	struct ptd_pos pos;
	struct ptd_when when;
	struct ptd_place place;
	uint32_t stack;
	uint8_t kind, gap;
	bool is_in_thunk;
};

struct ptd_spot {
	const struct ptd_ring *ring;
	struct ptd_stop stop;
	size_t number; /* on its reel */
};

/* Set the first two members of a zeroed one. */
struct ptd_reels {
	struct ptd_indexes *indexes;
	struct ptd_engine *engine;
	PTD_VEC(struct ptd_reel *) kept; /* the last used first */
	/* The first failure sticks, and from then on nothing is found. */
	enum ptd_status status;
	struct ptd_error error;
};

void ptd_reels_fini(struct ptd_reels *reels);

/*
 * These are false if there is no such stop, and then leave @spot as it was. The first finds the
 * first stop from @pos on, or going backward the last one before it.
 */
bool ptd_spot_find(struct ptd_reels *reels, const struct ptd_ring *ring, struct ptd_pos pos,
		   enum ptd_direction direction, struct ptd_spot *spot);
bool ptd_spot_move(struct ptd_reels *reels, struct ptd_spot *spot, enum ptd_direction direction);
/* As ptd_spot_find(), but only one at which a CPU can stand. */
bool ptd_spot_find_stand(struct ptd_reels *reels, const struct ptd_ring *ring, struct ptd_pos pos,
			 enum ptd_direction direction, struct ptd_spot *spot);
/* Replaces @trace with the stack at such a one. */
bool ptd_spot_backtrace(struct ptd_reels *reels, const struct ptd_spot *spot,
			struct ptd_backtrace *trace);

static inline bool ptd_stop_is_stand(const struct ptd_stop *stop)
{
	return stop->kind <= PTD_STOP_INTERRUPT;
}

/* Of two on one ring. */
static inline bool ptd_spot_before(const struct ptd_spot *a, const struct ptd_spot *b)
{
	return ptd_pos_before(a->stop.pos, b->stop.pos) ||
	       (!ptd_pos_before(b->stop.pos, a->stop.pos) && a->number < b->number);
}

#endif
