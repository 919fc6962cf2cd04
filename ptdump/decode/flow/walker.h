/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the code by the trace, one period at a time. docs/internals.md says why it is our own. */
#ifndef PTD_DECODE_FLOW_WALKER_H
#define PTD_DECODE_FLOW_WALKER_H

#include "decode/flow/block.h"
#include "decode/packet/flow_packet.h"

/* The depth of the CPU's own stack for compressing returns. */
#define PTD_RETURN_STACK 64

enum ptd_walk_mode {
	PTD_WALK_KERNEL, /* walking code */
	PTD_WALK_AWAY, /* in a gap, waiting for a kernel address */
	PTD_WALK_DONE,
};

/* Times told by packets whose place among the instructions is not settled yet. */
struct ptd_pending_time {
	uint64_t first, last;
	uint32_t before;
	bool held; /* they came before a TNT that was not full */
};

struct ptd_returns {
	/* The hops to return to, at 1 to `depth`. The one before them is 0, and the one after is spare. */
	uint32_t hops[PTD_RETURN_STACK + 2];
	unsigned int depth;
	bool incomplete; /* the CPU's may hold calls that we did not see */
};

struct ptd_walker {
	struct ptd_blocks blocks;
	struct ptd_flow_reader reader;
	struct ptd_flow *flow;
	size_t batch_steps; /* a batch ends at the first sure address past this many steps */
	bool makes_transfers;
	/* Or else, if set: it adds up the instructions here by symbol, and only events are transfers. */
	uint64_t *tally;
	bool out_of_memory;

	const struct ptd_ring *ring;
	uint64_t first_psb;
	struct ptd_period period, next_period;
	struct ptd_psb psb, next_psb;
	bool is_guest_ring; /* the non-root bit is set for the traced kernel itself */
	bool started;
	struct ptd_transfer seen; /* transfers have been made up to here */
	uint64_t count; /* instructions in earlier batches */

	enum ptd_walk_mode mode;
	enum ptd_gap away_for;
	struct ptd_step *at; /* the next block to run */
	uint64_t bits;
	unsigned int bit_count;
	bool defers_tips;
	bool awaits_fup; /* the one that says where tracing went on after an overflow */
	/* In a gap: TNT bits have been passed over that may belong after the next TIP. */
	bool dropped_bits, dropped_full_tnt;
	bool is_full_tnt; /* the one that `bits` came from */
	struct ptd_returns returns;
	uint64_t interrupted; /* where the last interrupt struck */

	/* The last address that the trace itself gave, and how many steps there were then. */
	struct ptd_step *sure_at;
	size_t sure_steps;
	uint64_t sure_offset; /* of the packet after it */

	uint64_t now;
	struct ptd_pending_time pending;
	struct ptd_sideband_progress progress;

	/* For code that changed. */
	bool may_have_synced; /* the CPU may have taken part in a patch, in this period */
	bool skips_unrecorded; /* the unrecorded part of this period did not fit, and is passed over */
	uint64_t nodes_tried; /* by walk_ahead.c, in this period */
	struct ptd_step *first_at; /* where this batch's flow began, and after how many steps */
	size_t first_steps;
};

bool ptd_walker_init(struct ptd_walker *walker, const struct ptd_history *history);
void ptd_walker_fini(struct ptd_walker *walker);

/* Aims at the period that starts at @start. Both calls set out_of_memory when they fail. */
void ptd_walker_start(struct ptd_walker *walker, const struct ptd_ring *ring, uint64_t start);
/* Fills a zeroed or used @flow with the next batch. False when the period has no more. */
bool ptd_walker_next(struct ptd_walker *walker, struct ptd_flow *flow);

#endif
