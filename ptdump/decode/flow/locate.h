/* SPDX-License-Identifier: GPL-2.0 */
/* Finds times and positions in a ring, without decoding it from the start. */
#ifndef PTD_DECODE_FLOW_LOCATE_H
#define PTD_DECODE_FLOW_LOCATE_H

#include "decode/flow/engine.h"

/* The start of the last period that begins before @tsc, or 0. */
uint64_t ptd_period_by_time(const struct ptd_capture *capture, const struct ptd_ring *ring,
			    uint64_t tsc);
/* The start of the period in which @bound falls. */
uint64_t ptd_period_by_bound(const struct ptd_capture *capture, const struct ptd_ring *ring,
			     struct ptd_bound bound);
/* The first and last times that the ring's packets tell, or PTD_TSC_UNKNOWN for both. */
struct ptd_when ptd_ring_times(const struct ptd_capture *capture, const struct ptd_ring *ring);

/* Sets @pos to the first position that is not within @bound. */
enum ptd_status ptd_pos_past(struct ptd_engine *engine, const struct ptd_ring *ring,
			     struct ptd_bound bound, struct ptd_pos *pos, struct ptd_error *err);

/* The last point within a bound. */
struct ptd_location {
	struct ptd_when when;
	uint64_t count; /* instructions of its period that are within the bound */
	uint64_t offset; /* packets from here on belong to what follows */
};

enum ptd_status ptd_locate(struct ptd_engine *engine, const struct ptd_ring *ring,
			   struct ptd_bound bound, struct ptd_location *location,
			   struct ptd_error *err);

#endif
