/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where a stalled CPU began to loop. */
#ifndef PTD_DECODE_STACK_SPIN_H
#define PTD_DECODE_STACK_SPIN_H

#include "decode/stack/index.h"

struct ptd_spin {
	bool is_found;
	struct ptd_place loop; /* the outermost call or branch that it repeats */
	struct ptd_move entry; /* the first move of the loop's own */
	uint64_t seen_until; /* the TSC up to which the trace was read, and shows nothing else */
	const struct ptd_hole *overwritten; /* the trace that is missing after that, or NULL */
};

/* Reads the trace around @ring's stall_tsc, but nothing past @bound. */
enum ptd_status ptd_spin_find(struct ptd_spin *spin, struct ptd_engine *engine,
			      const struct ptd_ring *ring, struct ptd_bound bound,
			      struct ptd_error *err);

#endif
