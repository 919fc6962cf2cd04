/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a ring's steps, keeps its call stacks, and reports each move between functions. */
#ifndef PTD_DECODE_STACK_TRACKER_H
#define PTD_DECODE_STACK_TRACKER_H

#include "decode/flow/engine.h"
#include "decode/stack/inferred.h"

/* Thunks are looked through: `from` and `to` are the real ends of a branch. */
enum ptd_move_kind {
	PTD_MOVE_CALL,
	PTD_MOVE_JUMP, /* to the start of another function: a tail call */
	PTD_MOVE_FALL, /* into the next symbol, with no branch */
	PTD_MOVE_RETURN,
	PTD_MOVE_STRAY, /* a return that did not go back to its caller */
	PTD_MOVE_INTERRUPT,
	PTD_MOVE_IRET,
	PTD_MOVE_ABORT,
	PTD_MOVE_GAP,
	PTD_MOVE_ENTER, /* the kernel, from user mode */
	PTD_MOVE_RESUME, /* after any other gap */
	PTD_MOVE_SWITCH, /* to another task */
	PTD_MOVE_LOOP, /* a branch back within a function was taken */
	PTD_MOVE_LOOP_EXIT, /* such a branch was not taken, though one has been in this frame */
	PTD_MOVE_WATCHED, /* a watched instruction, which is both `from` and `to`, is about to run */
};

#define PTD_MOVES(kind) (1u << PTD_MOVE_##kind)
#define PTD_ALL_MOVES UINT32_MAX

struct ptd_move {
	struct ptd_place from, to; /* zeroed where there is none, or it is not known */
	struct ptd_pos pos;
	uint64_t index; /* instructions since the tracker started */
	struct ptd_when when;
	uint32_t depth; /* of the stack, after the move */
	uint8_t kind;
	uint8_t gap; /* GAP, RESUME */
	bool is_exception; /* INTERRUPT */
	bool restarts; /* RESUME, ENTER: the stack from before the gap is lost */
	uint32_t via; /* STRAY: the thunk that it went through */
	uint32_t skipped; /* STRAY: it went to an outer caller, past this many frames */
	union {
		struct ptd_place expected; /* STRAY; zeroed if its call was not seen */
		const struct ptd_task *task; /* SWITCH, as far as the logger recorded it */
		const char *unloaded; /* GAP */
	};
};

struct ptd_tracker;
typedef void (*ptd_move_fn)(void *ctx, const struct ptd_tracker *tracker,
			    const struct ptd_move *move);

struct ptd_tracker {
	/* The caller may set these after ptd_tracker_init(). */
	ptd_move_fn on_move; /* called with the stack as it is after the move */
	void *ctx;
	uint32_t wanted; /* PTD_MOVES() for on_move */
	const struct ptd_lookahead *lookahead; /* from a run with the same start */
	struct ptd_bound bound;
	const uint64_t *watched; /* addresses */
	size_t watched_count;

	struct ptd_stack stack;
	struct ptd_place here; /* at the end of the last flow, or at the bound */
	struct ptd_pos pos;
	struct ptd_when when;
	uint64_t index;
	bool is_away; /* in a gap */
	enum ptd_gap away_for;
	bool is_done; /* it reached the bound */
	bool out_of_memory;

	/* The rest is private. */
	const struct ptd_capture *capture;
	const struct ptd_ring *ring;
	const struct ptd_cpu_sideband *sideband;
	struct ptd_lookahead *learning;
	struct ptd_past_stacks past_stacks;
	PTD_VEC(struct ptd_stack) asleep;
	size_t stack_count, outer_count;
	uint64_t next_switch;
	uint64_t left_at; /* the address at which an interrupt began the gap */
	bool has_begun, saw_gap;
	const struct ptd_flow *flow;
	size_t step;
	struct ptd_tick_cursor ticks;
	uint64_t index_at_psb, last_loop_index;
};

void ptd_tracker_init(struct ptd_tracker *tracker, const struct ptd_capture *capture,
		      const struct ptd_ring *ring);
void ptd_tracker_fini(struct ptd_tracker *tracker);

/* A ptd_pass's `follow` stage, with a tracker for its context. */
bool ptd_tracker_follow(void *tracker, struct ptd_worker *worker);
/* Runs @tracker from the period at @first to its bound. */
enum ptd_status ptd_tracker_run(struct ptd_tracker *tracker, struct ptd_engine *engine,
				uint64_t first, struct ptd_error *err);

/*
 * Fills a zeroed @lookahead from the periods that start from @first to @last, for a tracker that
 * will start at @first. It must not be moved afterwards.
 */
enum ptd_status ptd_lookahead_learn(struct ptd_lookahead *lookahead, struct ptd_engine *engine,
				    const struct ptd_ring *ring, uint64_t first, uint64_t last,
				    struct ptd_error *err);

/* The stack where @tracker stopped. An interrupt whose handler has not run yet is left out. */
bool ptd_tracker_backtrace(const struct ptd_tracker *tracker, struct ptd_backtrace *trace);

/* During a PTD_MOVE_LOOP: false if this turn began below the loop's head, and so was no full one. */
bool ptd_tracker_ran_loop_head(const struct ptd_tracker *tracker);

#endif
