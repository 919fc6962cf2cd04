/* SPDX-License-Identifier: GPL-2.0 */
/* The stores that are known on all CPUs between a moment and the dump. They are read on demand. */
#ifndef PTD_QUERY_TRAVEL_LATER_STORES_H
#define PTD_QUERY_TRAVEL_LATER_STORES_H

#include "query/travel/travel.h"

struct ptd_later_store {
	uint64_t address;
	uint32_t length; /* 0 if the address is not known */
	const struct ptd_lane *lane;
	struct ptd_pos pos;
	struct ptd_when when;
};

struct ptd_store_reader {
	struct ptd_point point; /* the earliest that has been read */
	struct ptd_pos pos;
	uint64_t by; /* when that had run */
	uint64_t records;
	bool has_begun, is_over;
};

/* Starts zeroed. */
struct ptd_later_stores {
	PTD_VEC(struct ptd_later_store) all;
	struct ptd_store_reader *readers; /* one for each lane */
	uint64_t records;
};

/*
 * Reads back to where @lane stands, within limits. False if that lies so far before the crash that
 * the dump says too little of it.
 */
bool ptd_later_stores_cover(struct ptd_later_stores *stores, struct ptd_travel *travel,
			    struct ptd_lane *lane);
void ptd_later_stores_fini(struct ptd_later_stores *stores);

#endif
