// SPDX-License-Identifier: GPL-2.0
/* Stands at one point of a ring, with its call stack, and steps an instruction either way. */
#include "decode/stack/cursor.h"

#include "decode/flow/locate.h"

void ptd_cursor_fini(struct ptd_cursor *cursor)
{
	ptd_replay_fini(&cursor->replay);
	ptd_backtrace_fini(&cursor->trace);
}

static void aim(struct ptd_replay *replay, uint64_t psb, struct ptd_bound bound,
		enum ptd_detail detail)
{
	ptd_replay_fini(replay);
	*replay = (struct ptd_replay){ .indexes = replay->indexes,
				       .engine = replay->engine,
				       .ring = replay->ring,
				       .first = psb,
				       .last = psb,
				       .bound = bound,
				       .detail = detail };
}

enum ptd_status ptd_cursor_seek(struct ptd_cursor *cursor, struct ptd_bound bound,
				struct ptd_error *err)
{
	struct ptd_replay *replay = &cursor->replay;
	const struct ptd_cpu *cpu = ptd_replay_cpu(replay);
	uint64_t psb = ptd_period_by_bound(replay->engine->capture, replay->ring, bound);

	aim(replay, psb, bound, PTD_OUTER_FRAMES);
	PTD_TRY(ptd_replay_run(replay, err));
	if (replay->index->start && cpu->stack.id < cpu->lookahead->stacks.count &&
	    cpu->lookahead->stacks.items[cpu->stack.id].needs_past) {
		aim(replay, psb, bound, PTD_RECALLED_FRAMES);
		PTD_TRY(ptd_replay_run(replay, err));
	}
	return ptd_backtrace_at_stop(&cursor->trace, cpu) ? PTD_OK : ptd_fail_memory(err);
}

static enum ptd_status count_insns(struct ptd_replay *replay, uint64_t psb, uint64_t *insns,
				   struct ptd_error *err)
{
	aim(replay, psb, PTD_NO_BOUND, PTD_OUTER_FRAMES);
	PTD_TRY(ptd_replay_open(replay, err));
	*insns = ptd_replay_period(replay, psb)->insns;
	return PTD_OK;
}

/* Goes on @step instructions, which is 1 or -1, over any periods that have none. */
static enum ptd_status move(struct ptd_cursor *cursor, int step, struct ptd_error *err)
{
	struct ptd_replay *replay = &cursor->replay;
	const struct ptd_ring *ring = replay->ring;
	struct ptd_bound from = replay->bound;
	uint64_t psb = ptd_replay_cpu(replay)->pos.psb, insns = 0;
	/* The instruction to go to, counting from 1 at the start of that period. */
	int64_t number = (int64_t)(ptd_replay_cpu(replay)->pos.key / 2) + step;

	while (number < 1 && psb) {
		psb = ptd_period_start(ring, psb - 1);
		PTD_TRY(count_insns(replay, psb, &insns, err));
		number += (int64_t)insns;
	}
	for (; number >= 1 && psb < ring->length; psb = ptd_period_at(ring, psb).end) {
		PTD_TRY(count_insns(replay, psb, &insns, err));
		if ((uint64_t)number <= insns)
			return ptd_cursor_seek(
				cursor, (struct ptd_bound){ { psb, 2 * number }, PTD_TSC_NEVER },
				err);
		number -= (int64_t)insns;
	}
	PTD_TRY(ptd_cursor_seek(cursor, from, err));
	return ptd_fail(err, PTD_NOT_FOUND, "the trace %s here", step > 0 ? "ends" : "begins");
}

enum ptd_status ptd_cursor_next(struct ptd_cursor *cursor, struct ptd_error *err)
{
	return move(cursor, 1, err);
}

enum ptd_status ptd_cursor_previous(struct ptd_cursor *cursor, struct ptd_error *err)
{
	return move(cursor, -1, err);
}
