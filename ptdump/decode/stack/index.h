/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring's index, and replays from it. A replay gives each position the stack that it has when the
 * ring is followed from its first byte to its last, however little of it is read.
 */
#ifndef PTD_DECODE_STACK_INDEX_H
#define PTD_DECODE_STACK_INDEX_H

#include <pthread.h>

#include "decode/stack/tracker.h"

/* What one PSB period holds. */
struct ptd_indexed_period {
	uint64_t psb;
	uint64_t insns;
	uint32_t events; /* those of PTD_EVENT_MOVES that happen in it */
};

/* The moves that are rare enough to index. */
#define PTD_STACK_CHANGES (PTD_MOVES(SWITCH) | PTD_MOVES(ENTER) | PTD_MOVES(RESUME))
#define PTD_EVENT_MOVES (PTD_STACK_CHANGES | PTD_MOVES(INTERRUPT) | PTD_MOVES(GAP))

struct ptd_checkpoint {
	uint64_t psb;
	struct ptd_tracker tracker; /* as it was just before that period */
};

/* It covers one stretch of its ring, and starts zeroed. */
struct ptd_index {
	uint64_t start, end; /* the periods that were read start from `start`, and before `end` */
	uint64_t exact_from; /* the first of them that owes nothing to what was not read */
	uint64_t settled_end; /* before this, no later return would add an outer frame */
	PTD_VEC(struct ptd_indexed_period) periods;
	PTD_VEC(struct ptd_checkpoint) checkpoints;
	struct ptd_lookahead lookahead;
	bool is_in_use; /* comes last, and needs the lock of the ptd_indexes */
};

/*
 * An index for each ring of a capture. Those that are not in use are dropped to make room. Threads
 * may use those of different rings at once.
 */
struct ptd_indexes {
	pthread_mutex_t lock;
	PTD_VEC(struct ptd_index) by_ring;
};

void ptd_indexes_fini(struct ptd_indexes *indexes);

/* How much a replay must know. Each costs more than the one before. */
enum ptd_detail {
	PTD_SEEN_FRAMES, /* those whose calls are in the trace */
	PTD_OUTER_FRAMES, /* and those that are known from their returns, and the task */
	PTD_RECALLED_FRAMES, /* and those of recall.h */
};

/* Set the members down to `budget`, and leave the rest zeroed. */
struct ptd_replay {
	struct ptd_indexes *indexes;
	struct ptd_engine *engine;
	const struct ptd_ring *ring;
	uint64_t first, last; /* the periods that the listener is to hear of */
	struct ptd_bound bound;
	enum ptd_detail detail;
	struct ptd_listener listener;
	/* If not 0, `first` moves back to a period that has one of these PTD_EVENT_MOVES. */
	uint32_t after_event;
	/* Optional. Sees each few batches of flow before their moves. False ends the replay. */
	bool (*on_flows)(void *ctx, const struct ptd_flow *flows, size_t count, uint64_t index);
	/*
	 * If not 0, only the trace from `first` to this many bytes past `last` is read. The stack
	 * may then lack outer frames, and its origin says so.
	 */
	uint64_t budget;

	uint64_t start; /* the period at which decoding must begin */
	struct ptd_tracker tracker;
	struct ptd_index *index, own_index;
};

/* Release @replay even after a failure. It must not be moved. */
enum ptd_status ptd_replay_open(struct ptd_replay *replay, struct ptd_error *err);
void ptd_replay_fini(struct ptd_replay *replay);
/* The `follow` stage of a pass that begins at replay->start. */
bool ptd_replay_follow(void *replay, struct ptd_worker *worker);
/* Opens @replay, and runs it to its bound. */
enum ptd_status ptd_replay_run(struct ptd_replay *replay, struct ptd_error *err);

static inline const struct ptd_cpu *ptd_replay_cpu(const struct ptd_replay *replay)
{
	return &replay->tracker.cpu;
}

/* Of one with outer frames: whether PTD_RECALLED_FRAMES might add to its present stack. */
static inline bool ptd_replay_may_recall(const struct ptd_replay *replay)
{
	const struct ptd_cpu *cpu = ptd_replay_cpu(replay);

	return replay->index->start && cpu->stack.id < cpu->lookahead->stacks.count &&
	       cpu->lookahead->stacks.items[cpu->stack.id].needs_past;
}

/* Of an open replay: the period at @psb, which must lie from its `first` to its `last`. */
const struct ptd_indexed_period *ptd_replay_period(const struct ptd_replay *replay, uint64_t psb);

#endif
