// SPDX-License-Identifier: GPL-2.0
/* Storage for steps. */
#include "decode/flow.h"

#define CHUNK_STEPS 256

uint64_t ptd_flow_end_count(const struct ptd_flow *flow)
{
	uint64_t count = flow->first_count;

	ptd_vec_for_each(step, &flow->steps)
		count += (*step)->count;
	return count;
}

void ptd_flow_fini(struct ptd_flow *flow)
{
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
		step = malloc(CHUNK_STEPS * sizeof(*step));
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
