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
	PTD_ORIGIN_START, /* decoding began there */
	PTD_ORIGIN_GAP,
	PTD_ORIGIN_SWITCH, /* the task was switched in, and its earlier stack is not certain */
	PTD_ORIGIN_USER, /* there is nothing beyond: it came from user mode */
	PTD_ORIGIN_NEW_TASK, /* likewise */
};

/* One task's stack, for as long as it can be followed. Interrupts nest on it. */
struct ptd_stack {
	size_t id; /* the same in every run from the same start */
	const struct ptd_task *task; /* NULL when unknown */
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
	bool is_inferred; /* no return was seen either: see inferred.h */
};

/* What became known of one stack. */
struct ptd_stack_future {
	size_t first_frame, frame_count;
	bool was_switched_in;
	enum ptd_origin inferred_origin; /* what lies beyond its inferred frames */
	const struct ptd_task *task;
};

/* What a later stretch of a ring tells about an earlier one. */
struct ptd_lookahead {
	PTD_VEC(struct ptd_outer_frame) frames; /* by stack once sealed, innermost first */
	PTD_VEC(struct ptd_stack_future) stacks; /* by id */
	struct ptd_task idle;
};

/* One line of a backtrace. */
struct ptd_stack_entry {
	struct ptd_place at; /* the return address; or where it was interrupted, or now is */
	uint32_t entered_as; /* the function that was called, if it has since jumped here */
	enum ptd_frame_kind left_by; /* how the next entry inward was entered */
	bool is_inferred;
};

struct ptd_backtrace {
	PTD_VEC(struct ptd_stack_entry) entries; /* innermost first */
	struct ptd_task task;
	enum ptd_origin origin;
	bool joined, overflowed;
};

bool ptd_lookahead_seal(struct ptd_lookahead *lookahead);
void ptd_lookahead_fini(struct ptd_lookahead *lookahead);
/* The frames of @stack that it has yet to return through. @lookahead may be NULL. */
size_t ptd_outer_frames(const struct ptd_lookahead *lookahead, const struct ptd_stack *stack,
			const struct ptd_outer_frame **frames);

/* Replaces @trace with the stack of @stack, which is at @here. False when memory is short. */
bool ptd_backtrace_take(struct ptd_backtrace *trace, const struct ptd_stack *stack,
			const struct ptd_lookahead *lookahead, struct ptd_place here);
void ptd_backtrace_fini(struct ptd_backtrace *trace);

#endif
