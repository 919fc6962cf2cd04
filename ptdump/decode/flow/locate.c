// SPDX-License-Identifier: GPL-2.0
/* Finds times and positions in a ring, without decoding it from the start. */
#include "decode/flow/locate.h"

/* Damage and guests leave periods with no time. After this many in a row, we take it that all do. */
#define MAX_TIMELESS_PERIODS 4096

/* The time of the first period from *@offset on that has one. Moves *@offset to its start. */
static uint64_t next_time(struct ptd_flow_reader *reader, const struct ptd_capture *capture,
			  const struct ptd_ring *ring, uint64_t *offset)
{
	for (unsigned int i = 0; i < MAX_TIMELESS_PERIODS; i++) {
		struct ptd_period period = ptd_period_at(ring, ptd_next_psb(ring, *offset));
		struct ptd_psb psb;

		*offset = period.start;
		if (!period.synced || !ptd_flow_reader_start(reader, capture, ring, &period, &psb))
			break;
		if (psb.tsc != PTD_TSC_UNKNOWN)
			return psb.tsc;
		*offset = period.end;
	}
	return PTD_TSC_UNKNOWN;
}

uint64_t ptd_period_by_time(const struct ptd_capture *capture, const struct ptd_ring *ring,
			    uint64_t tsc)
{
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	uint64_t found = 0, low = 0, high = ring->length;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2, offset = middle;
		uint64_t time = next_time(&reader, capture, ring, &offset);

		if (time != PTD_TSC_UNKNOWN && time < tsc) {
			found = offset;
			low = offset + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

uint64_t ptd_period_by_bound(const struct ptd_capture *capture, const struct ptd_ring *ring,
			     struct ptd_bound bound)
{
	uint64_t start = ptd_period_start(ring, bound.pos.psb);

	if (bound.tsc != PTD_TSC_NEVER)
		return PTD_MIN(start, ptd_period_by_time(capture, ring, bound.tsc));
	return start;
}

struct ptd_when ptd_ring_times(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	uint64_t offset = 0;
	struct ptd_when times = { next_time(&reader, capture, ring, &offset), PTD_TSC_UNKNOWN };

	if (times.since == PTD_TSC_UNKNOWN)
		return times;
	offset = ptd_period_by_time(capture, ring, PTD_TSC_NEVER);
	next_time(&reader, capture, ring, &offset);
	while (reader.packet.kind < PTD_FLOW_END)
		ptd_flow_reader_next(&reader);
	times.by = PTD_MAX(reader.clock.now, times.since);
	return times;
}

struct end_search {
	struct ptd_bound bound;
	struct ptd_pos after;
};

static bool pass_flows(void *ctx, struct ptd_worker *worker)
{
	struct end_search *search = ctx;

	for (const struct ptd_flow *flow = worker->flows; flow < worker->flows + worker->flow_count;
	     flow++) {
		struct ptd_flow_part part = ptd_flow_within(flow, search->bound);
		uint64_t count = flow->first_count + part.last_count;

		for (size_t i = 0; i + 1 < part.steps; i++)
			count += flow->steps.items[i]->count;
		search->after = (struct ptd_pos){ flow->psb, 2 * count + !part.is_cut };
		if (part.is_cut)
			return false;
	}
	return true;
}

enum ptd_status ptd_pos_past(struct ptd_engine *engine, const struct ptd_ring *ring,
			     struct ptd_bound bound, struct ptd_pos *pos, struct ptd_error *err)
{
	struct end_search search = { bound, bound.pos };
	struct ptd_pass pass = { ring, .follow = pass_flows, .ctx = &search };

	if (bound.tsc != PTD_TSC_NEVER) {
		pass.first = pass.last = ptd_period_by_bound(engine->capture, ring, bound);
		PTD_TRY(ptd_engine_run(engine, &pass, err));
	}
	*pos = search.after;
	return PTD_OK;
}

/* Takes the part of @flow that is within @bound into @location. False once the bound is reached. */
static bool advance(struct ptd_location *location, const struct ptd_flow *flow,
		    struct ptd_bound bound)
{
	struct ptd_flow_part part = ptd_flow_within(flow, bound);

	if (part.steps) {
		location->when = ptd_flow_when(flow, &(struct ptd_tick_cursor){ 0 },
					       part.steps - 1);
		location->count = flow->first_count + part.last_count;
		for (size_t i = 0; i + 1 < part.steps; i++)
			location->count += flow->steps.items[i]->count;
	}
	return !part.is_cut;
}

enum ptd_status ptd_locate(struct ptd_engine *engine, const struct ptd_ring *ring,
			   struct ptd_bound bound, struct ptd_location *location,
			   struct ptd_error *err)
{
	PTD_AUTO(ptd_walker_fini) struct ptd_walker walker = { 0 };
	PTD_AUTO(ptd_flow_fini) struct ptd_flow flow = { 0 };

	*location = (struct ptd_location){ .offset = ptd_period_by_bound(engine->capture, ring,
									 bound) };
	if (!ptd_walker_init(&walker, engine->history))
		return ptd_fail_memory(err);
	ptd_walker_start(&walker, ring, location->offset);
	/* The smallest batches tie steps to packets as closely as can be done. */
	walker.batch_steps = 1;
	while (ptd_walker_next(&walker, &flow) && advance(location, &flow, bound)) {
		PTD_TRY(ptd_check_cancel(engine->host, err));
		location->offset = walker.mode == PTD_WALK_DONE ? walker.period.end :
								  walker.reader.cursor.offset;
	}
	return walker.out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}
