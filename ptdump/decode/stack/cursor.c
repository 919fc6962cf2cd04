// SPDX-License-Identifier: GPL-2.0
/* Stands at one point of a ring, with its call stack. */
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
	if (ptd_replay_may_recall(replay)) {
		aim(replay, psb, bound, PTD_RECALLED_FRAMES);
		PTD_TRY(ptd_replay_run(replay, err));
	}
	return ptd_backtrace_at_stop(&cursor->trace, cpu) ? PTD_OK : ptd_fail_memory(err);
}
