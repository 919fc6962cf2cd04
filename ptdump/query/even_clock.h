/* SPDX-License-Identifier: GPL-2.0 */
/* Gives every instruction a time, by spreading instructions evenly between timestamps. */
#ifndef PTD_QUERY_EVEN_CLOCK_H
#define PTD_QUERY_EVEN_CLOCK_H

#include "decode/flow/flow.h"

struct ptd_clock_point {
	uint64_t index, tsc;
};

/* Zeroed for each replay. */
struct ptd_even_clock {
	PTD_VEC(struct ptd_clock_point) points;
	size_t passed;
	uint64_t now; /* never goes back */
};

/* Reads the flows that a replay at instruction @index is about to follow. False without memory. */
bool ptd_even_clock_load(struct ptd_even_clock *clock, const struct ptd_flow *flows, size_t count,
			 uint64_t index);
/* A TSC value within @when for instruction @index, which must not decrease between calls. */
uint64_t ptd_even_clock_read(struct ptd_even_clock *clock, uint64_t index, struct ptd_when when);
void ptd_even_clock_fini(struct ptd_even_clock *clock);

#endif
