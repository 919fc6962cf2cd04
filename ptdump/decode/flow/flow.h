/* SPDX-License-Identifier: GPL-2.0 */
/* What ran, as a list of steps: blocks of instructions, and the events between them. */
#ifndef PTD_DECODE_FLOW_FLOW_H
#define PTD_DECODE_FLOW_FLOW_H

#include "decode/flow/gap.h"
#include "decode/packet/clock.h"

#define PTD_MAX_INSN_SIZE 15

enum ptd_step_kind {
	/* Blocks, by how they end. These first three stay within a call frame. */
	PTD_STEP_PLAIN,
	PTD_STEP_JUMP,
	PTD_STEP_CONDITIONAL,
	PTD_STEP_CALL,
	PTD_STEP_RETURN,
	PTD_STEP_JUMP_INDIRECT,
	PTD_STEP_CALL_INDIRECT,
	PTD_STEP_IRET,
	PTD_STEP_FAR,
	PTD_STEP_VM_ENTRY,
	PTD_STEP_TRAP, /* int3, int N, ud2 */
	PTD_STEP_SIDEBAND, /* the logger reads the TSC for its sideband; or, without it, a patch begins */
	/* Only in the block cache, never in a flow. */
	PTD_STEP_UNREADABLE,
	PTD_STEP_VARIES, /* the code changed; by the TSC in `target` it was as in the dump */
	/* Events hold no instruction. Their `ip` is where the flow stood, if PTD_STEP_HAS_IP. */
	PTD_STEP_BEGIN, /* opens a period. `target` as for PTD_STEP_TASK */
	PTD_STEP_END, /* closes every batch */
	PTD_STEP_INTERRUPT, /* or a fault: `ip` has not run. `target` is the handler */
	PTD_STEP_ABORT, /* of a transaction; likewise */
	PTD_STEP_GAP,
	PTD_STEP_RESUME, /* after a gap. `target` as for PTD_STEP_TASK */
	PTD_STEP_TASK, /* `target` indexes the CPU's next ptd_switch, or is PTD_NO_SWITCH */
};

#define PTD_NO_SWITCH UINT64_MAX

/* What a step's function means to a call stack. */
enum ptd_function_kind {
	PTD_FN_NONE,
	PTD_FN_THUNK, /* only passes control on */
	PTD_FN_COLD, /* a split-off part of a function */
	PTD_FN_RETURN_HOOK, /* a tracer puts it in place of a return address */
	PTD_FN_SWITCH,
	PTD_FN_NEW_TASK,
	PTD_FN_IDLE,
	PTD_FN_EXCEPTION, /* the entry point of one */
	PTD_FN_IRQ_STUBS, /* many entry points under one name */
	PTD_FN_TRACER, /* may return anywhere it likes */
	PTD_FN_PATCHER,
	PTD_FN_RENAMES, /* writes perf's record of a task's new name */
};

#define PTD_STEP_HAS_IP 0x01
#define PTD_STEP_AT_ENTRY 0x02 /* `ip` is the start of its symbol */
#define PTD_STEP_BACKWARD 0x04 /* it may close a loop: a jump back within its symbol */
#define PTD_STEP_FALSE_CALL 0x08 /* a call that nothing returns to */
#define PTD_STEP_RETPOLINE 0x10 /* one of those, after which a return is really a jump */
#define PTD_STEP_ASYNC 0x20 /* a gap that began or ended with an interrupt */
#define PTD_STEP_LANDING 0x40 /* a branch may well lead here: an instruction begins at `ip` */
#define PTD_STEP_LEAVES 0x80 /* the next step may be in another function, or another frame */
#define PTD_STEP_TRANSFERS (PTD_STEP_LEAVES | PTD_STEP_BACKWARD)

struct ptd_step {
	uint64_t ip;
	uint64_t target; /* of a direct branch */
	struct ptd_step *link[2]; /* the walker's: cached blocks that follow, not taken and taken */
	union {
		const uint8_t *bytes; /* of a lone instruction, where they are not the dump's */
		union ptd_gap_detail detail;
	};
	uint32_t sym; /* a block never spans two */
	uint16_t size;
	uint8_t count, last_size; /* instructions, and the size of the last */
	uint8_t kind, fn_kind, flags, gap;
	uint32_t hop; /* of a cached block; see hop.h */
	uint8_t sizes[8]; /* of its first instructions, in 4 bits each */
};

static inline bool ptd_step_is_event(const struct ptd_step *step)
{
	return step->kind >= PTD_STEP_BEGIN;
}

static inline uint64_t ptd_step_end(const struct ptd_step *step)
{
	return step->ip + step->size;
}

static inline uint64_t ptd_step_last_ip(const struct ptd_step *step)
{
	return ptd_step_end(step) - step->last_size;
}

/*
 * A point in a ring's flow. Instruction N of a period has key 2N + 1. What happens just before it,
 * such as an interrupt or the entry to its function, has key 2N.
 */
struct ptd_pos {
	uint64_t psb, key;
};

#define PTD_POS_MAX ((struct ptd_pos){ UINT64_MAX, UINT64_MAX })

static inline bool ptd_pos_before(struct ptd_pos a, struct ptd_pos b)
{
	return a.psb < b.psb || (a.psb == b.psb && a.key < b.key);
}

/*
 * Timing packets do not say between which two instructions they fell. Steps before `before` ran by
 * `by_tsc`, and steps from `after` on ran at `since_tsc` or later.
 */
struct ptd_tick {
	uint64_t by_tsc, since_tsc;
	uint32_t before, after;
};

/* A step that an event, a call, a return, a loop or a change of function may have led to. */
struct ptd_transfer {
	uint32_t count; /* instructions in the batch before it */
	uint32_t step : 24;
	uint32_t kind : 8; /* see transfer_kind.h */
};

/* Steps at addresses that stay put. */
struct ptd_arena {
	PTD_VEC(struct ptd_step *) chunks;
	size_t used;
};

/* A batch of steps from one period; nearly always the whole of it. */
struct ptd_flow {
	uint64_t psb;
	uint64_t first_count; /* instructions in the period's earlier batches */
	uint64_t start_tsc, end_tsc; /* bounds on all its steps */
	PTD_VEC(const struct ptd_step *) steps;
	PTD_VEC(struct ptd_tick) ticks;
	PTD_VEC(struct ptd_transfer) transfers; /* if the walker was asked for them */
	struct ptd_arena own_steps; /* those that are not the block cache's */
	uint32_t gaps; /* a bit for each enum ptd_gap in it */
};

/* Bounds on when something ran: PTD_TSC_UNKNOWN and PTD_TSC_NEVER where there is none. */
struct ptd_when {
	uint64_t since, by;
};

/* Zeroed for each flow. Remembers the last look-up, and for how long its answer holds. */
struct ptd_tick_cursor {
	size_t applied, closed;
	size_t valid_before;
	struct ptd_when when;
};

void ptd_tick_cursor_advance(struct ptd_tick_cursor *cursor, const struct ptd_flow *flow,
			     size_t step);

/* @step must not decrease between calls. */
static inline struct ptd_when ptd_flow_when(const struct ptd_flow *flow,
					    struct ptd_tick_cursor *cursor, size_t step)
{
	if (ptd_unlikely(step >= cursor->valid_before))
		ptd_tick_cursor_advance(cursor, flow, step);
	return cursor->when;
}

/* Where something ends: before a position, or before a time, whichever comes first. */
struct ptd_bound {
	struct ptd_pos pos;
	uint64_t tsc;
};

#define PTD_NO_BOUND ((struct ptd_bound){ PTD_POS_MAX, PTD_TSC_NEVER })

static inline bool ptd_within(struct ptd_bound bound, struct ptd_pos pos, struct ptd_when when)
{
	return ptd_pos_before(pos, bound.pos) && when.since < bound.tsc;
}

/* The part of a flow that is within a bound. */
struct ptd_flow_part {
	size_t steps; /* those that begin within it */
	unsigned int last_count; /* how many instructions of the last of them do */
	bool is_cut; /* the bound was reached */
};

struct ptd_flow_part ptd_flow_within(const struct ptd_flow *flow, struct ptd_bound bound);
/* The instructions in the period up to the end of this batch. */
uint64_t ptd_flow_end_count(const struct ptd_flow *flow);
void ptd_flow_fini(struct ptd_flow *flow);

/* A zeroed step, or NULL when memory is short. */
struct ptd_step *ptd_arena_take(struct ptd_arena *arena);
void ptd_arena_fini(struct ptd_arena *arena);

#endif
