/* SPDX-License-Identifier: GPL-2.0 */
/* Ties the registers that the kernel saved to the points of a ring at which they held. */
#ifndef PTD_DECODE_VALUE_ANCHORS_H
#define PTD_DECODE_VALUE_ANCHORS_H

#include "decode/stack/ending.h"
#include "decode/value/memory.h"

/* The registers when the interrupt at `pos` struck. */
struct ptd_anchor {
	struct ptd_pos pos;
	struct ptd_saved_registers registers;
};

struct ptd_anchors {
	struct ptd_anchor items[2];
	size_t count;
	/* If the ending is a call: its entry, and where rsp is assumed to have stood there; or 0. */
	struct ptd_pos entry;
	uint64_t entry_rsp;
};

/* Those that cannot be tied for certain are left out. */
struct ptd_anchors ptd_anchors_find(const struct ptd_capture *capture, const struct ptd_ring *ring,
				    const struct ptd_ending *ending);
/* Sets `entry` and `entry_rsp`, if the dump's stack still has that call. */
void ptd_anchors_find_call(struct ptd_anchors *anchors, struct ptd_final_memory *memory,
			   const struct ptd_ring *ring, const struct ptd_ending *ending);

#endif
