/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the store that a value in memory came from, on whichever CPU. */
#ifndef PTD_QUERY_VALUE_STORES_H
#define PTD_QUERY_VALUE_STORES_H

#include "query/value/look.h"

/* Bytes of memory, as they were just before a point. */
struct ptd_cell {
	struct ptd_point point;
	uint64_t address;
	uint32_t base; /* as in an access of that point's window */
	uint8_t size;
	bool is_on_stack;
	struct ptd_value value;
};

struct ptd_store_search {
	/* The rings to look in besides the point's own, the likeliest first. */
	const struct ptd_ring *const *rings;
	size_t ring_count;
	unsigned int own_windows, other_windows; /* how far back to look in each */

	bool is_found;
	struct ptd_point point;
	struct ptd_access access;
	bool is_doubtful; /* its address is */
	bool met_gap;
	uint64_t insns, unplaced_stores;
	uint32_t rings_unsearched;
};

/* Set the members of @search that come before `is_found`. This sets the rest. */
void ptd_find_store(struct ptd_values *values, const struct ptd_cell *cell,
		    struct ptd_store_search *search);

static inline bool ptd_values_differ(struct ptd_value a, struct ptd_value b)
{
	return ptd_bits_differ(ptd_bits_in_bytes(a.bits, a.known),
			       ptd_bits_in_bytes(b.bits, b.known));
}

#endif
