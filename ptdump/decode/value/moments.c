// SPDX-License-Identifier: GPL-2.0
/* Counts the instructions of a ring's periods, outwards from the origin. */
#include "decode/value/moments.h"

#include "decode/flow/steps.h"

/* Small periods are read several at a time. */
#define STRIDE_BYTES 2048

#define DOUBTS_WHAT_FOLLOWS \
	(1u << PTD_GAP_UNPROVED | 1u << PTD_GAP_UNVERIFIED | 1u << PTD_GAP_STATIC_CALL)

struct counting {
	__typeof__(((struct ptd_moments *)0)->periods) periods;
};

static void counting_fini(struct counting *counting)
{
	ptd_vec_fini(&counting->periods);
}

static void note_doubts(struct ptd_counted_period *period, const struct ptd_flow *flow)
{
	struct ptd_step_cursor cursor = { .flow = flow };

	while (ptd_step_next(&cursor)) {
		if (cursor.step->kind != PTD_STEP_GAP)
			continue;
		if (DOUBTS_WHAT_FOLLOWS >> cursor.step->gap & 1)
			period->doubted_from = PTD_MIN(period->doubted_from, cursor.pos.key);
		if (cursor.step->gap == PTD_GAP_PATCHED)
			period->patched_at = cursor.pos.key;
	}
}

static bool count_flows(void *ctx, struct ptd_worker *worker)
{
	__auto_type periods = &((struct counting *)ctx)->periods;

	for (const struct ptd_flow *flow = worker->flows; flow < worker->flows + worker->flow_count;
	     flow++) {
		if ((!periods->count || ptd_vec_last(periods)->psb != flow->psb) &&
		    !ptd_vec_push(periods, (struct ptd_counted_period){
						   flow->psb, .doubted_from = UINT64_MAX })) {
			worker->out_of_memory = true;
			return false;
		}
		ptd_vec_last(periods)->keys = 2 * ptd_flow_end_count(flow);
		if (flow->gaps & (DOUBTS_WHAT_FOLLOWS | 1u << PTD_GAP_PATCHED))
			note_doubts(ptd_vec_last(periods), flow);
	}
	return true;
}

/* Puts the periods that start from @first to @last in at @place, and numbers them from 0. */
static enum ptd_status insert(struct ptd_moments *moments, uint64_t first, uint64_t last,
			      size_t place, size_t *count, struct ptd_error *err)
{
	PTD_AUTO(counting_fini) struct counting counting = { 0 };
	struct ptd_pass pass = { moments->ring, first, last, .follow = count_flows,
				 .ctx = &counting };
	__auto_type periods = &moments->periods;

	PTD_TRY(ptd_engine_run(moments->engine, &pass, err));
	if ((!counting.periods.count &&
	     !ptd_vec_push(&counting.periods,
			   (struct ptd_counted_period){ first, .doubted_from = UINT64_MAX })) ||
	    !ptd_vec_reserve(periods, counting.periods.count))
		return ptd_fail_memory(err);
	*count = counting.periods.count;
	memmove(periods->items + place + *count, periods->items + place,
		(periods->count - place) * sizeof(*periods->items));
	memcpy(periods->items + place, counting.periods.items, *count * sizeof(*periods->items));
	periods->count += *count;
	return PTD_OK;
}

static void note_patch(struct ptd_moments *moments, const struct ptd_counted_period *period)
{
	if (period->patched_at)
		moments->doubted_until = PTD_MAX(moments->doubted_until,
						 period->first + (int64_t)period->patched_at);
}

static enum ptd_status read_earlier(struct ptd_moments *moments, struct ptd_error *err)
{
	uint64_t start = moments->periods.items[0].psb;
	size_t count;

	PTD_TRY(insert(moments, ptd_period_before(moments->ring, start, STRIDE_BYTES), start - 1, 0,
		       &count, err));
	while (count--) {
		struct ptd_counted_period *period = &moments->periods.items[count];

		period->first = period[1].first - (int64_t)period->keys;
		note_patch(moments, period);
	}
	return PTD_OK;
}

static enum ptd_status read_later(struct ptd_moments *moments, struct ptd_error *err)
{
	size_t next = moments->periods.count, count;

	PTD_TRY(insert(moments, moments->end, moments->end + STRIDE_BYTES, next, &count, err));
	moments->end = ptd_period_at(moments->ring, ptd_vec_last(&moments->periods)->psb).end;
	for (; next < moments->periods.count; next++)
		moments->periods.items[next].first =
			ptd_period_last(&moments->periods.items[next - 1]);
	return PTD_OK;
}

enum ptd_status ptd_moments_open(struct ptd_moments *moments, struct ptd_engine *engine,
				 const struct ptd_ring *ring, struct ptd_pos origin,
				 struct ptd_error *err)
{
	uint64_t psb = origin.psb < ring->length ? origin.psb :
						   ptd_period_start(ring, ring->length);
	struct ptd_counted_period *period;
	size_t count;

	*moments = (struct ptd_moments){ engine, ring, .doubted_until = INT64_MIN };
	PTD_TRY(insert(moments, psb, psb, 0, &count, err));
	moments->end = ring->length ? ptd_period_at(ring, psb).end : 0;
	period = moments->periods.items;
	period->first = -(int64_t)PTD_MIN(origin.key, period->keys);
	note_patch(moments, period);
	return PTD_OK;
}

void ptd_moments_fini(struct ptd_moments *moments)
{
	ptd_vec_fini(&moments->periods);
}

/* The events that close one period have the moment of those that open the next. */
enum ptd_status ptd_moments_cover(struct ptd_moments *moments, int64_t first, int64_t last,
				  struct ptd_error *err)
{
	while (moments->periods.items[0].first >= first && moments->periods.items[0].psb)
		PTD_TRY(read_earlier(moments, err));
	while (ptd_period_last(ptd_vec_last(&moments->periods)) <= last &&
	       moments->end < moments->ring->length)
		PTD_TRY(read_later(moments, err));
	return PTD_OK;
}

enum ptd_status ptd_moment_of(struct ptd_moments *moments, struct ptd_pos pos, int64_t *moment,
			      struct ptd_error *err)
{
	const struct ptd_counted_period *period;

	while (moments->periods.items[0].psb > pos.psb)
		PTD_TRY(read_earlier(moments, err));
	while (moments->end <= pos.psb && moments->end < moments->ring->length)
		PTD_TRY(read_later(moments, err));
	period = ptd_period_of(moments, pos.psb);
	*moment = period->first +
		  (int64_t)(period->psb == pos.psb ? PTD_MIN(pos.key, period->keys) : period->keys);
	return PTD_OK;
}

const struct ptd_counted_period *ptd_period_of(const struct ptd_moments *moments, uint64_t psb)
{
	size_t after = ptd_bisect(i, moments->periods.count, moments->periods.items[i].psb <= psb);

	return &moments->periods.items[after - !!after];
}

const struct ptd_counted_period *ptd_period_reaching(const struct ptd_moments *moments,
						     int64_t moment)
{
	size_t low = ptd_bisect(i, moments->periods.count - 1,
				ptd_period_last(&moments->periods.items[i]) < moment);

	return &moments->periods.items[low];
}
