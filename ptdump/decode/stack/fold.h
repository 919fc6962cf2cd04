/* SPDX-License-Identifier: GPL-2.0 */
/* Turns moves into the lines of the calls view, with loops and recursion folded. */
#ifndef PTD_DECODE_STACK_FOLD_H
#define PTD_DECODE_STACK_FOLD_H

#include "decode/stack/move.h"

/* The moves that make lines. */
#define PTD_FOLD_MOVES   \
	(PTD_ALL_MOVES & \
	 ~(PTD_MOVES(FALL) | PTD_MOVES(RETURN) | PTD_MOVES(IRET) | PTD_MOVES(UNWIND)))
#define PTD_FOLD_SLOTS 256

enum ptd_fold {
	PTD_FOLD_NONE,
	PTD_FOLD_LOOP,
	PTD_FOLD_RECURSION,
	PTD_FOLD_DEEPER, /* stands for the lines that a limit on depth left out at the end */
};

struct ptd_call_line {
	struct ptd_move move; /* for a fold, the end of its first turn */
	uint64_t end_index; /* the instruction count at the end of its last turn */
	uint64_t insns; /* since the line before; settled when the line is taken */
	uint64_t turns;
	uint32_t last_depth; /* of a recursion */
	uint16_t body; /* how many lines above it each turn repeats */
	uint8_t fold;
	bool has_body_size;
	bool is_later; /* its time is not that of the line before; likewise settled */
};

struct ptd_call_lines {
	PTD_VEC(struct ptd_call_line) all;
};

/* A zeroed one is ready for use. */
struct ptd_folding {
	struct ptd_call_lines lines;
	size_t sealed; /* lines before this one will not be folded any further */
	size_t stack_start; /* the first line of the stack that is in use */
	uint64_t base; /* lines taken so far */
	uint64_t folds
		[PTD_FOLD_SLOTS]; /* by branch address: where its fold may be, from `base` on */
	uint64_t skipped_index, taken_index, taken_tsc;
	bool hears_unwinds; /* the user's to set, if it passes on PTD_MOVE_UNWIND */
	bool out_of_memory;
};

void ptd_folding_add(struct ptd_folding *folding, const struct ptd_cpu *cpu,
		     const struct ptd_move *move);
/* Notes a move that is not to be shown. */
void ptd_folding_skip(struct ptd_folding *folding, const struct ptd_move *move);
/* Has the folding work in @list's memory until the next take, since that is in the caller's cache. */
void ptd_folding_borrow(struct ptd_folding *folding, struct ptd_call_lines *list);
/* Replaces @list with the lines that are final, where @cpu stands; with NULL, with all. */
void ptd_folding_take(struct ptd_folding *folding, struct ptd_call_lines *list,
		      const struct ptd_cpu *cpu);
void ptd_folding_fini(struct ptd_folding *folding);

/* The level that @line is indented to. A call stands at its caller's. */
static inline unsigned int ptd_call_line_level(const struct ptd_call_line *line)
{
	const struct ptd_move *move = &line->move;
	bool enters = move->kind == PTD_MOVE_CALL || move->kind == PTD_MOVE_INTERRUPT;

	return move->depth - (enters && move->depth && !line->fold);
}

/* A jump backward need not be a loop, so a few turns that called nothing are not worth a line. */
static inline bool ptd_call_line_is_shown(const struct ptd_call_line *line)
{
	return !line->fold || line->turns >= (line->body ? 2 : 4);
}

/*
 * For those who leave lines out, and pass each line here in turn: makes a fold's `body` count only
 * the lines that are kept. @history starts as 0.
 */
static inline void ptd_call_line_recount(struct ptd_call_line *line, bool is_kept,
					 unsigned __int128 *history)
{
	unsigned __int128 body = *history & (((unsigned __int128)1 << line->body) - 1);

	line->body = __builtin_popcountll(body) + __builtin_popcountll(body >> 64);
	*history = *history << 1 | is_kept;
}

#endif
