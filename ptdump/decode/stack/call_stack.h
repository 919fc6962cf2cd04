/* SPDX-License-Identifier: GPL-2.0 */
/* Call stacks as the trace shows them, and the outer frames that are learned from returns. */
#ifndef PTD_DECODE_STACK_CALL_STACK_H
#define PTD_DECODE_STACK_CALL_STACK_H

#include "decode/flow/flow.h"

struct ptd_place {
	uint64_t ip;
	uint32_t sym;
};

/* A branch that is still on its way through thunks. */
struct ptd_transit {
	enum {
		PTD_TRANSIT_NONE,
		PTD_TRANSIT_CALL,
		PTD_TRANSIT_JUMP
	} how;
	struct ptd_place from;
	uint32_t via; /* the last thunk */
	uint8_t from_fn_kind;
	bool retpoline; /* the next return is a jump */
};

enum ptd_frame_kind {
	PTD_FRAME_CALL,
	PTD_FRAME_MISSED, /* a call whose return went somewhere else */
	PTD_FRAME_EMULATED, /* an exception handler may have made this call for the code */
	PTD_FRAME_INTERRUPT,
	PTD_FRAME_EXCEPTION,
};

struct ptd_frame {
	enum ptd_frame_kind kind;
	struct ptd_place from; /* the call, or the interrupted instruction */
	uint64_t back; /* where it should return to */
	struct ptd_place entry;
	/* When it was entered. */
	struct ptd_pos pos;
	uint64_t index;
	struct ptd_when when;
	struct ptd_transit interrupted;
};

/* Why nothing is known beyond a stack's outermost frame. */
enum ptd_origin {
	PTD_ORIGIN_UNREAD, /* decoding began there, and the ring goes further back */
	PTD_ORIGIN_START, /* the ring begins there */
	PTD_ORIGIN_GAP,
	PTD_ORIGIN_SWITCH, /* the task was switched in, and its earlier stack is not certain */
	PTD_ORIGIN_USER, /* there is nothing beyond: it came from user mode */
	PTD_ORIGIN_NEW_TASK, /* likewise */
};

/* One task's stack, for as long as it can be followed. Interrupts nest on it. */
struct ptd_stack {
	size_t id; /* the same in every run from the same start */
	const struct ptd_task *task; /* as recorded, or NULL. See ptd_cpu_task() */
	PTD_VEC(struct ptd_frame) frames; /* outermost first */
	size_t outer_used; /* returns so far through frames older than these */
	enum ptd_origin origin;
	enum ptd_gap lost_to; /* with PTD_ORIGIN_GAP */
	bool joined; /* it was carried over code that a filter left out */
	bool overflowed; /* outer frames were dropped at PTD_MAX_CALL_DEPTH */
	struct ptd_transit transit;
	uint64_t left_tsc; /* when it was switched out */
};

static inline bool ptd_origin_is_root(enum ptd_origin origin)
{
	return origin >= PTD_ORIGIN_USER;
}

/* A return through a frame whose call was not seen. */
struct ptd_outer_frame {
	size_t stack;
	struct ptd_place back;
	bool is_interrupt;
	bool is_recalled; /* no return was seen either: see recall.h */
};

/* What became known of one stack. */
struct ptd_stack_future {
	size_t first_frame, frame_count;
	uint32_t slept_at; /* of the change that switched it in, or 0 */
	bool needs_past; /* its recalled frames depend on all that came before it in the ring */
	enum ptd_origin recalled_origin; /* what lies beyond its recalled frames */
	const struct ptd_task *task;
};

/* What a later stretch of a ring tells about an earlier one. */
struct ptd_lookahead {
	PTD_VEC(struct ptd_outer_frame) frames; /* by stack once sealed, innermost first */
	PTD_VEC(struct ptd_stack_future) stacks; /* by id */
	struct ptd_task idle;
};

/* Where a CPU stands at one point of its ring, and on what stack. */
struct ptd_cpu {
	const struct ptd_capture *capture;
	const struct ptd_ring *ring;
	const struct ptd_lookahead *lookahead; /* NULL if outer frames were not asked for */
	struct ptd_stack stack;
	uint64_t index; /* instructions since some earlier point, which is the same in one replay */
	bool is_away; /* in a gap */
	enum ptd_gap away_for;
	bool saw_gap;
	/* These hold between batches, and at the end. A move has its own. */
	struct ptd_place here;
	struct ptd_pos pos;
	struct ptd_when when;
	bool is_done; /* it reached the bound that it was given */
};

/* One line of a backtrace. */
struct ptd_stack_entry {
	struct ptd_place at; /* the return address; or where it was interrupted, or now is */
	uint32_t entered_as; /* the function that was called, if it has since jumped here */
	enum ptd_frame_kind left_by; /* how the next entry inward was entered */
	bool is_recalled;
	bool is_logged; /* only the kernel's log has it. The summary adds those */
	uint64_t call_ip; /* if the trace has the call to its function */
	struct ptd_pos entered; /* by that call or an interrupt; zeroed if the trace has neither */
};

struct ptd_backtrace {
	PTD_VEC(struct ptd_stack_entry) entries; /* innermost first */
	const struct ptd_ring *ring;
	struct ptd_task task;
	enum ptd_origin origin;
	bool joined, overflowed;
};

bool ptd_lookahead_seal(struct ptd_lookahead *lookahead);
void ptd_lookahead_fini(struct ptd_lookahead *lookahead);
/* The frames that @cpu has yet to return through, and whose calls were not seen. */
size_t ptd_outer_frames(const struct ptd_cpu *cpu, const struct ptd_outer_frame **frames);
/* Counts those frames too. */
size_t ptd_cpu_depth(const struct ptd_cpu *cpu);
/* NULL when it is not known. */
const struct ptd_task *ptd_cpu_task(const struct ptd_cpu *cpu);

/* Replaces @trace with the stack of @cpu, which is at @here. False when memory is short. */
bool ptd_backtrace_take(struct ptd_backtrace *trace, const struct ptd_cpu *cpu,
			struct ptd_place here);
/* The same, where it has stopped. An interrupt whose handler has not run yet is left out. */
bool ptd_backtrace_at_stop(struct ptd_backtrace *trace, const struct ptd_cpu *cpu);
void ptd_backtrace_fini(struct ptd_backtrace *trace);

#endif
