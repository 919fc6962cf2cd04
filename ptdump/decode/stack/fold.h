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
/* The longest turn that is folded, in lines. */
#define PTD_MAX_BODY 96
/* How many functions may take part in one recursion. */
#define PTD_MAX_CYCLE 4

enum ptd_fold {
	PTD_FOLD_NONE,
	PTD_FOLD_LOOP,
	PTD_FOLD_RECURSION,
	PTD_FOLD_DEEPER, /* stands for the lines that a limit on depth left out at the end */
};

struct ptd_call_line {
	struct ptd_move move; /* for a fold, the end of its first turn */
	uint64_t end_index; /* the instruction count at the end of its last turn */
	uint64_t insns; /* since the line before; see ptd_call_lines_settle() */
	uint64_t turns;
	uint32_t last_depth; /* of a recursion */
	uint16_t body; /* how many lines above it each turn repeats */
	uint8_t fold;
	bool is_hidden; /* see ptd_call_line_judge() */
	bool has_body_size;
	bool is_later; /* its time is not that of the line before; likewise settled */
};

/* Of a line that is shown: what the next one is measured against. */
struct ptd_line_end {
	uint64_t index, tsc;
};

struct ptd_call_lines {
	PTD_VEC(struct ptd_call_line) all;
	struct ptd_line_end before; /* until they are settled */
	bool are_settled;
};

/* The last fold that began at a branch. Its line may be gone since. */
struct ptd_fold_slot {
	uint64_t line; /* its number, with the lines that have been taken */
	uint64_t index; /* of its move */
};

/* A zeroed one is ready for use. */
struct ptd_folding {
	struct ptd_call_lines lines;
	size_t sealed; /* see ptd_folding_sealed() */
	size_t stack_start; /* the first line of the stack that is in use */
	uint64_t base; /* lines taken so far */
	struct ptd_fold_slot folds[PTD_FOLD_SLOTS]; /* by branch address */
	uint64_t skipped_index;
	struct ptd_line_end taken;
	bool hears_unwinds; /* the user's to set, if it passes on PTD_MOVE_UNWIND */
	bool out_of_memory;
};

void ptd_folding_add(struct ptd_folding *folding, const struct ptd_cpu *cpu,
		     const struct ptd_move *move);
/* One that adds all that bears on lines to @folding, which it sets to hear of unwinds. */
struct ptd_listener ptd_folding_listener(struct ptd_folding *folding);
/* Notes a move that is not to be shown. */
void ptd_folding_skip(struct ptd_folding *folding, const struct ptd_move *move);
/* Has the folding work in @list's memory until the next take, since that is in the caller's cache. */
void ptd_folding_borrow(struct ptd_folding *folding, struct ptd_call_lines *list);
/* Replaces @list with the lines that are final, where @cpu stands; with NULL, with all. */
void ptd_folding_take(struct ptd_folding *folding, struct ptd_call_lines *list,
		      const struct ptd_cpu *cpu);
void ptd_folding_fini(struct ptd_folding *folding);

/* Lines before this one will not be folded any further. */
static inline size_t ptd_folding_sealed(const struct ptd_folding *folding)
{
	return PTD_MAX(folding->sealed + 2 * PTD_MAX_BODY, folding->lines.all.count) -
	       2 * PTD_MAX_BODY;
}

static inline struct ptd_line_end ptd_call_line_end(const struct ptd_call_line *line)
{
	return (struct ptd_line_end){ line->end_index, line->move.when.since };
}

/* Each line that was taken and is shown needs this once, in turn. It can be left to any thread. */
static inline void ptd_call_line_settle(struct ptd_call_line *line, struct ptd_line_end *before)
{
	line->insns = line->end_index - PTD_MAX(line->insns, before->index);
	line->is_later = line->move.when.since != before->tsc;
	*before = ptd_call_line_end(line);
}

void ptd_call_lines_settle(struct ptd_call_lines *list);

/* The rest of ptd_folding_add(), for the tracker's commonest moves, which it writes in place. */
static inline bool ptd_folding_has_room(const struct ptd_folding *folding)
{
	return folding->lines.all.count < folding->lines.all.allocated;
}

/* Needs room. Returns a line whose move is not set. */
static inline struct ptd_call_line *ptd_folding_new_line(struct ptd_folding *folding,
							 uint64_t index)
{
	struct ptd_call_line *line = &folding->lines.all.items[folding->lines.all.count++];

	line->end_index = index;
	line->insns = line->turns = line->last_depth = line->body = line->is_hidden =
		line->has_body_size = line->is_later = 0;
	line->fold = PTD_FOLD_NONE;
	return line;
}

/* After the line of a call. */
void ptd_folding_end_call(struct ptd_folding *folding, const struct ptd_cpu *cpu);
/* False if that has nothing to do, for the call that made @top, frame number @depth. */
static inline bool ptd_may_recurse(const struct ptd_frame *top, uint32_t depth)
{
	uint32_t sym = top->entry.sym;

	return depth < PTD_MAX_CYCLE || top->from.sym == sym || top[-1].from.sym == sym ||
	       top[-2].from.sym == sym || top[-3].from.sym == sym;
}

static inline struct ptd_fold_slot *ptd_folding_slot(struct ptd_folding *folding, uint64_t ip)
{
	return &folding->folds[(ip ^ ip >> 8) % PTD_FOLD_SLOTS];
}

/* Makes the last line, @line, a fold. */
static inline void ptd_folding_start(struct ptd_folding *folding, struct ptd_call_line *line,
				     enum ptd_fold kind, uint64_t turns)
{
	line->fold = kind;
	line->turns = turns;
	line->is_hidden = true;
	line->last_depth = line->move.depth;
	*ptd_folding_slot(folding, line->move.from.ip) = (struct ptd_fold_slot){
		folding->base + folding->lines.all.count - 1, line->move.index
	};
}

/* The fold of the branch at @ip, if it began after instruction @since and may yet grow. */
static inline struct ptd_call_line *ptd_folding_find(struct ptd_folding *folding,
						     enum ptd_fold kind, uint64_t ip,
						     uint64_t since)
{
	const struct ptd_fold_slot *slot = ptd_folding_slot(folding, ip);
	uint64_t index = slot->line - folding->base;
	struct ptd_call_line *fold;

	if (slot->index <= since || folding->lines.all.count - 1 - index >= PTD_MAX_BODY ||
	    index >= folding->lines.all.count || index < folding->sealed)
		return NULL;
	fold = &folding->lines.all.items[index];
	return fold->move.index > since && fold->fold == kind && fold->move.from.ip == ip ? fold :
											    NULL;
}

/* False if the lines since @fold are not one more turn of it. */
bool ptd_fold_add_turn(struct ptd_folding *folding, struct ptd_call_line *fold, uint32_t depth,
		       uint64_t since, uint64_t now);

/* Counts a branch back at @ip, taken or not, as one more turn of its loop. False if it is none. */
static inline bool ptd_folding_add_turn(struct ptd_folding *folding, uint64_t ip, uint32_t depth,
					uint64_t since, uint64_t now)
{
	struct ptd_call_line *fold = ptd_folding_find(folding, PTD_FOLD_LOOP, ip, since);

	return fold && fold->last_depth == depth &&
	       ptd_fold_add_turn(folding, fold, depth, since, now);
}

/* The level that @line is indented to. A call stands at its caller's. */
static inline unsigned int ptd_call_line_level(const struct ptd_call_line *line)
{
	const struct ptd_move *move = &line->move;
	bool enters = move->kind == PTD_MOVE_CALL || move->kind == PTD_MOVE_INTERRUPT;

	return move->depth - (enters && move->depth && !line->fold);
}

/* Whether @line tells of something other than a branch from one place to another. */
static inline bool ptd_call_line_is_event(const struct ptd_call_line *line)
{
	return line->move.kind == PTD_MOVE_STRAY ||
	       (line->move.kind >= PTD_MOVE_GAP && line->move.kind <= PTD_MOVE_SWITCH);
}

/* A jump backward need not be a loop, so a few turns that called nothing are not worth a line. */
static inline void ptd_call_line_judge(struct ptd_call_line *line)
{
	line->is_hidden = line->fold && line->turns < (line->body ? 2 : 4);
}

static inline bool ptd_call_line_is_shown(const struct ptd_call_line *line)
{
	return !line->is_hidden;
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
	ptd_call_line_judge(line);
	*history = *history << 1 | is_kept;
}

#endif
