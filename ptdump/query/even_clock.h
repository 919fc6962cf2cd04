/* SPDX-License-Identifier: GPL-2.0 */
/* Gives every instruction a time, by spreading instructions evenly between timestamps. */
#ifndef PTD_QUERY_EVEN_CLOCK_H
#define PTD_QUERY_EVEN_CLOCK_H

#include "decode/stack/tracker.h"

struct ptd_clock_point {
	uint64_t index, tsc;
};

/* Zeroed for each run of a tracker. */
struct ptd_smooth_clock {
	PTD_VEC(struct ptd_clock_point) points;
	size_t passed;
	uint64_t now; /* never goes back */
};

/* Reads the flows that a tracker at instruction @index is about to follow. False without memory. */
bool ptd_smooth_clock_load(struct ptd_smooth_clock *clock, const struct ptd_worker *worker,
			   uint64_t index);
/* A TSC value within @when for instruction @index, which must not decrease between calls. */
uint64_t ptd_smooth_clock_read(struct ptd_smooth_clock *clock, uint64_t index,
			       struct ptd_when when);
void ptd_smooth_clock_fini(struct ptd_smooth_clock *clock);

#endif
