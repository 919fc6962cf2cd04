/* SPDX-License-Identifier: GPL-2.0 */
/* Tracks and folds one worker's flows before their turn, so that threads need not wait for that. */
#ifndef PTD_DECODE_STACK_DRAFT_H
#define PTD_DECODE_STACK_DRAFT_H

#include "decode/stack/fold.h"
#include "decode/stack/index.h"

/* A zeroed one is ready for use. It must not be moved. */
struct ptd_draft {
	struct ptd_tracker tracker;
	struct ptd_folding folding;
	/* The move from which it is right, if there is one. */
	bool has_start;
	const struct ptd_flow *flow;
	size_t step;
	uint64_t index;
	enum ptd_move_kind kind;
};

/*
 * For a @replay with no bound, that only adds to its listener's folding. That may be running
 * meanwhile. The draft works in the memory of @list.
 */
void ptd_draft_make(struct ptd_draft *draft, const struct ptd_replay *replay,
		    struct ptd_worker *worker, struct ptd_call_lines *list);
/*
 * Takes the place of ptd_replay_follow(), if the draft has a start. Replaces @head with the lines
 * before that start. The rest are then in the replay's folding.
 */
void ptd_draft_adopt(struct ptd_draft *draft, struct ptd_replay *replay, struct ptd_worker *worker,
		     struct ptd_call_lines *head);
void ptd_draft_fini(struct ptd_draft *draft);

#endif
