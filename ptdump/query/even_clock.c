// SPDX-License-Identifier: GPL-2.0
/* Gives every instruction a time, by spreading instructions evenly between timestamps. */
#include "query/even_clock.h"

static bool add_point(struct ptd_even_clock *clock, uint64_t index, uint64_t tsc)
{
	return tsc == PTD_TSC_UNKNOWN || tsc == PTD_TSC_NEVER ||
	       ptd_vec_push(&clock->points, (struct ptd_clock_point){ index, tsc });
}

static bool load_flow(struct ptd_even_clock *clock, const struct ptd_flow *flow, uint64_t *index)
{
	bool fits = flow->first_count || add_point(clock, *index, flow->start_tsc);
	size_t step = 0;

	/* Timestamps in a row are a wait, such as for an interrupt. They all go where it ends. */
	ptd_vec_for_each(tick, &flow->ticks) {
		while (step < PTD_MIN(tick->after, flow->steps.count))
			*index += flow->steps.items[step++]->count;
		fits &= add_point(clock, *index, tick->by_tsc);
		fits &= add_point(clock, *index, tick->since_tsc);
	}
	while (step < flow->steps.count)
		*index += flow->steps.items[step++]->count;
	return fits;
}

bool ptd_even_clock_load(struct ptd_even_clock *clock, const struct ptd_flow *flows, size_t count,
			 uint64_t index)
{
	if (clock->points.count) {
		clock->points.items[0] = *ptd_vec_last(&clock->points);
		clock->points.count = 1;
	}
	clock->passed = 0;
	for (size_t i = 0; i < count; i++) {
		const struct ptd_flow *flow = &flows[i];
		const struct ptd_flow *next = i + 1 < count ? flow + 1 : NULL;

		if (!load_flow(clock, flow, &index) ||
		    (!(next && next->first_count) && !add_point(clock, index, flow->end_tsc)))
			return false;
	}
	return true;
}

uint64_t ptd_even_clock_read(struct ptd_even_clock *clock, uint64_t index, struct ptd_when when)
{
	const struct ptd_clock_point *points = clock->points.items, *from, *to;
	uint64_t tsc;

	while (clock->passed < clock->points.count && points[clock->passed].index <= index)
		clock->passed++;
	tsc = when.since;
	if (clock->passed) {
		from = &points[clock->passed - 1];
		to = from + 1;
		/* No timestamp follows the last instructions of a ring. They get a tick each. */
		tsc = from->tsc + (index - from->index);
		if (clock->passed < clock->points.count && to->tsc >= from->tsc)
			tsc = from->tsc + (unsigned __int128)(to->tsc - from->tsc) *
						  (index - from->index) / (to->index - from->index);
	}
	tsc = PTD_MAX(PTD_MIN(tsc, when.by), when.since);
	clock->now = PTD_MAX(clock->now, tsc);
	return clock->now;
}

void ptd_even_clock_fini(struct ptd_even_clock *clock)
{
	ptd_vec_fini(&clock->points);
}
