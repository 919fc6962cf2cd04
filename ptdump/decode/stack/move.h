/* SPDX-License-Identifier: GPL-2.0 */
/* A move is a change of function, of stack or of task. Views of calls are made of them. */
#ifndef PTD_DECODE_STACK_MOVE_H
#define PTD_DECODE_STACK_MOVE_H

#include "decode/stack/call_stack.h"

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
	PTD_MOVE_UNWIND, /* a return, soon after a switch or a gap, through a frame whose call was not seen */
	PTD_MOVE_WATCHED, /* a watched instruction, which is both `from` and `to`, is about to run */
};

#define PTD_MOVES(kind) (1u << PTD_MOVE_##kind)
#define PTD_ALL_MOVES UINT32_MAX

struct ptd_move {
	struct ptd_place from, to; /* zeroed where there is none, or it is not known */
	struct ptd_pos pos;
	uint64_t index; /* as in struct ptd_cpu */
	struct ptd_when when;
	uint32_t depth; /* of the stack after the move: the frames whose calls were seen */
	uint8_t kind;
	uint8_t gap; /* GAP, RESUME */
	bool is_exception; /* INTERRUPT */
	bool restarts; /* RESUME, ENTER: the stack from before the gap is lost */
	union {
		uint32_t via; /* STRAY: the thunk that it went through */
		uint32_t below; /* otherwise free for a listener that keeps a copy */
	};
	union {
		uint32_t skipped; /* STRAY: it went to an outer caller, past this many frames */
		bool stayed; /* SWITCH: the task has not run since it last did on this CPU */
	};
	union {
		struct ptd_place expected; /* STRAY; zeroed if its call was not seen */
		const struct ptd_task *task; /* SWITCH, as far as that was recorded */
		union ptd_gap_detail detail; /* GAP */
	};
};

/* The address of its call, or 0 if it is no call. */
static inline uint64_t ptd_move_call_ip(const struct ptd_move *move)
{
	return move->kind == PTD_MOVE_CALL ? move->from.ip : 0;
}

/* Who wants to hear of moves. A zeroed one wants none. */
struct ptd_listener {
	/* Gets the CPU as it is after the move. It runs on one thread at a time, in the ring's order. */
	void (*on_move)(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move);
	void *ctx;
	uint32_t wanted; /* PTD_MOVES() */
	bool counts_outer_frames; /* in each move's depth */
	/* Optional. Sees each instruction, in turn with the moves. True makes a PTD_MOVE_WATCHED. */
	bool (*watches)(void *ctx, const struct ptd_step *block, uint64_t ip);
	/* Before the period at `all_from`, plain moves may go untold unless a symbol of theirs is marked. */
	const bool *marks;
	uint64_t all_from;
	bool ignores_frames; /* plain calls, returns and loops may then be passed over */
	/* If `on_move` only adds to a folding: that one. The tracker may then do so itself. */
	struct ptd_folding *folding;
};

#endif
