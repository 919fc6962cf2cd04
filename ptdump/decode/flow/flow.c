// SPDX-License-Identifier: GPL-2.0
/* Storage for steps. */
#include "decode/flow/flow.h"

#define CHUNK_STEPS 256
/* A step fills just one. */
#define CACHE_LINE 64

void ptd_tick_cursor_advance(struct ptd_tick_cursor *cursor, const struct ptd_flow *flow,
			     size_t step)
{
	const struct ptd_tick *ticks = flow->ticks.items;
	size_t count = flow->ticks.count;

	while (cursor->applied < count && ticks[cursor->applied].after <= step)
		cursor->applied++;
	while (cursor->closed < count && ticks[cursor->closed].before <= step)
		cursor->closed++;
	cursor->when.since = cursor->applied ? ticks[cursor->applied - 1].since_tsc :
					       flow->start_tsc;
	cursor->when.by = cursor->closed < count ? ticks[cursor->closed].by_tsc : flow->end_tsc;
	cursor->valid_before = cursor->applied < count ? ticks[cursor->applied].after : SIZE_MAX;
	if (cursor->closed < count)
		cursor->valid_before = PTD_MIN(cursor->valid_before, ticks[cursor->closed].before);
}

struct ptd_flow_part ptd_flow_within(const struct ptd_flow *flow, struct ptd_bound bound)
{
	struct ptd_pos pos = { flow->psb, 2 * flow->first_count };
	struct ptd_tick_cursor ticks = { 0 };
	struct ptd_flow_part part = { 0 };

	if (flow->psb < bound.pos.psb && (bound.tsc == PTD_TSC_NEVER || flow->end_tsc < bound.tsc))
		return (struct ptd_flow_part){ .steps = flow->steps.count };
	for (; part.steps < flow->steps.count; part.steps++) {
		unsigned int count = flow->steps.items[part.steps]->count;

		if (!ptd_within(bound, pos, ptd_flow_when(flow, &ticks, part.steps))) {
			part.is_cut = true;
			break;
		}
		part.last_count = count;
		if (flow->psb == bound.pos.psb)
			part.last_count = PTD_MIN(count, (bound.pos.key - pos.key) / 2);
		pos.key += 2 * count;
	}
	return part;
}

uint64_t ptd_flow_end_count(const struct ptd_flow *flow)
{
	uint64_t count = flow->first_count;

	ptd_vec_for_each(step, &flow->steps)
		count += (*step)->count;
	return count;
}

void ptd_flow_fini(struct ptd_flow *flow)
{
	ptd_vec_fini(&flow->transfers);
	ptd_vec_fini(&flow->steps);
	ptd_vec_fini(&flow->ticks);
	ptd_arena_fini(&flow->own_steps);
}

struct ptd_step *ptd_arena_take(struct ptd_arena *arena)
{
	struct ptd_step *step;

	if (arena->used == arena->chunks.count * CHUNK_STEPS) {
		if (!ptd_vec_reserve(&arena->chunks, 1))
			return NULL;
		step = aligned_alloc(CACHE_LINE, CHUNK_STEPS * sizeof(*step));
		if (!step)
			return NULL;
		arena->chunks.items[arena->chunks.count++] = step;
	}
	step = &arena->chunks.items[arena->used / CHUNK_STEPS][arena->used % CHUNK_STEPS];
	arena->used++;
	*step = (struct ptd_step){ 0 };
	return step;
}

void ptd_arena_fini(struct ptd_arena *arena)
{
	ptd_vec_for_each(chunk, &arena->chunks)
		free(*chunk);
	ptd_vec_fini(&arena->chunks);
	arena->used = 0;
}
