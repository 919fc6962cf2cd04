/* SPDX-License-Identifier: GPL-2.0 */
/* The way that a value came, as data. A saved folder keeps the part that its summary tells. */
#ifndef PTD_CAPTURE_TRAIL_H
#define PTD_CAPTURE_TRAIL_H

#include "base/registers.h"
#include "base/ring_id.h"
#include "base/vec.h"

/* Saved folders hold these numbers, so a new one goes at the end. */
enum ptd_trail_end {
	PTD_TRAIL_NONE, /* there is no value to follow */
	PTD_TRAIL_CUT_SHORT, /* it has as many steps as were wanted */
	PTD_TRAIL_CONSTANT,
	PTD_TRAIL_MADE, /* by an instruction, from nothing that can be followed */
	PTD_TRAIL_FROM_USER,
	PTD_TRAIL_GAP,
	PTD_TRAIL_OLDER, /* a register had it for as far back as was read */
	PTD_TRAIL_NO_STORE,
	PTD_TRAIL_NO_ADDRESS,
	PTD_TRAIL_DIFFERS, /* the last store wrote something else */
	PTD_TRAIL_UNPROVED, /* the next step would be an assumption, and none is wanted */
	PTD_TRAIL_ENDS,
};

enum ptd_trail_start {
	PTD_START_ASKED,
	PTD_START_ADDRESS, /* the first step could not use it as one */
	PTD_START_TARGET, /* likewise, to branch to */
	PTD_START_DIVISOR,
	PTD_START_TESTED, /* the first step set the flags for the last branch before a BUG */
	PTD_TRAIL_STARTS,
};

/* A register, or memory, and what it held. */
struct ptd_holding {
	uint8_t size; /* 0 if there is no such thing */
	uint8_t reg; /* PTD_NO_REGISTER for memory */
	bool is_on_stack;
	bool is_doubtful; /* the address rests on memory that is seen to change */
	struct ptd_value address, value;
};

struct ptd_trail_step {
	struct ptd_ring_id ring;
	uint64_t psb, key, tsc, ip;
	struct ptd_holding read, wrote;
};

struct ptd_trail {
	struct ptd_holding first; /* the value that is followed */
	PTD_VEC(struct ptd_trail_step) steps; /* the latest first */
	enum ptd_trail_start start;
	enum ptd_trail_end end;
	bool lacks_page; /* the dump does, of the last place that was looked at */
	/* Of the last search for a store. */
	uint64_t insns_searched, unplaced_stores;
	uint32_t rings_unsearched;
};

static inline bool ptd_is_memory(const struct ptd_holding *holding)
{
	return holding->size && holding->reg == PTD_NO_REGISTER;
}

static inline void ptd_trail_fini(struct ptd_trail *trail)
{
	ptd_vec_fini(&trail->steps);
}

#endif
