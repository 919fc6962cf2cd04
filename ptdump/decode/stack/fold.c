// SPDX-License-Identifier: GPL-2.0
/*
 * Every branch that closes a loop leaves a line, hidden at first. When that branch comes again, and
 * the lines since are the same as those before, they are dropped and the turn is counted instead.
 *
 * After a task switch the stack begins empty, though the task is deep in calls that we did not see.
 * Each return out of those moves all the lines since the switch one level in, so they are held back
 * for as long as one may come.
 */
#include "decode/stack/fold.h"

#include "decode/stack/tracker.h"

#include <string.h>

/* More lines than this, held back, cost more to copy than a warm cache saves. */
#define MAX_COPIED 2048

void ptd_folding_fini(struct ptd_folding *folding)
{
	ptd_vec_fini(&folding->lines.all);
}

static inline struct ptd_call_line *add_line(struct ptd_folding *folding,
					     const struct ptd_move *move)
{
	struct ptd_call_line *line;

	if (!ptd_vec_reserve(&folding->lines.all, 1)) {
		folding->out_of_memory = true;
		return NULL;
	}
	line = ptd_folding_new_line(folding, move->index);
	line->move = *move;
	line->insns = folding->skipped_index; /* until it is settled */
	return line;
}

static bool is_same(const struct ptd_call_line *a, const struct ptd_call_line *b)
{
	return a->move.from.ip == b->move.from.ip && a->move.to.ip == b->move.to.ip &&
	       a->move.kind == b->move.kind && a->fold == b->fold && a->turns == b->turns &&
	       a->body == b->body;
}

/* Whether @line is a turn of a loop around @fold's, which has therefore ended. */
static bool encloses(const struct ptd_call_line *line, const struct ptd_call_line *fold)
{
	return line->fold == PTD_FOLD_LOOP && fold->fold == PTD_FOLD_LOOP &&
	       line->move.depth == fold->move.depth && line->move.to.ip < fold->move.to.ip &&
	       line->move.from.ip > fold->move.from.ip;
}

/* Whether the lines after @fold repeat those before it, which ran at @since or later. */
static bool repeats(const struct ptd_folding *folding, const struct ptd_call_line *fold,
		    uint64_t since, uint16_t *body)
{
	const struct ptd_call_line *oldest = folding->lines.all.items + folding->sealed,
				   *before = fold;

	for (const struct ptd_call_line *after = ptd_vec_last(&folding->lines.all); after > fold;
	     after--) {
		if (encloses(after, fold))
			return false;
		if (!ptd_call_line_is_shown(after))
			continue;
		do {
			if (before == oldest)
				return false;
		} while (!ptd_call_line_is_shown(--before));
		if (before->move.index <= since || !is_same(before, after))
			return false;
		++*body;
	}
	return true;
}

bool ptd_fold_add_turn(struct ptd_folding *folding, struct ptd_call_line *fold, uint32_t depth,
		       uint64_t since, uint64_t now)
{
	uint16_t body = 0;

	folding->sealed = ptd_folding_sealed(folding);
	if ((fold < ptd_vec_last(&folding->lines.all) && !repeats(folding, fold, since, &body)) ||
	    (fold->has_body_size && fold->body != body))
		return false;
	folding->lines.all.count = fold + 1 - folding->lines.all.items;
	fold->turns++;
	fold->body = body;
	fold->has_body_size = true;
	fold->end_index = now;
	fold->last_depth = depth;
	ptd_call_line_judge(fold);
	return true;
}

static bool is_recursive(const struct ptd_cpu *cpu, const struct ptd_move *call)
{
	const struct ptd_frame *frames = cpu->stack.frames.items;
	size_t count = cpu->stack.frames.count;

	for (size_t i = count;
	     i-- && count - i <= PTD_MAX_CYCLE && frames[i].kind == PTD_FRAME_CALL;)
		if (frames[i].from.sym == call->to.sym)
			return call->to.sym != PTD_NO_SYMBOL;
	return false;
}

void ptd_folding_end_call(struct ptd_folding *folding, const struct ptd_cpu *cpu)
{
	struct ptd_call_line *fold;
	struct ptd_move call;

	if (!is_recursive(cpu, &ptd_vec_last(&folding->lines.all)->move))
		return;
	call = ptd_vec_last(&folding->lines.all)->move;
	fold = ptd_folding_find(folding, PTD_FOLD_RECURSION, call.from.ip, 0);
	if (fold && call.depth > fold->last_depth &&
	    ptd_fold_add_turn(folding, fold, call.depth, 0, call.index))
		return;
	fold = add_line(folding, &call);
	if (fold)
		ptd_folding_start(folding, fold, PTD_FOLD_RECURSION, 1);
}

static void add_loop(struct ptd_folding *folding, const struct ptd_cpu *cpu,
		     const struct ptd_move *move)
{
	__auto_type frames = &cpu->stack.frames;
	struct ptd_call_line *line;

	if (ptd_folding_add_turn(folding, move->from.ip, move->depth,
				 frames->count ? ptd_vec_last(frames)->index : 0, cpu->index) ||
	    move->kind != PTD_MOVE_LOOP)
		return;
	line = add_line(folding, move);
	if (line)
		ptd_folding_start(folding, line, PTD_FOLD_LOOP, ptd_tracker_ran_loop_head(cpu));
}

static void note_stack_change(struct ptd_folding *folding, const struct ptd_move *move)
{
	if (move->kind == PTD_MOVE_SWITCH || move->restarts)
		folding->stack_start = folding->lines.all.count;
}

static void indent_stack(struct ptd_folding *folding)
{
	for (size_t i = folding->stack_start; i < folding->lines.all.count; i++) {
		folding->lines.all.items[i].move.depth++;
		folding->lines.all.items[i].last_depth++;
	}
}

void ptd_folding_add(struct ptd_folding *folding, const struct ptd_cpu *cpu,
		     const struct ptd_move *move)
{
	switch (move->kind) {
	case PTD_MOVE_LOOP:
	case PTD_MOVE_LOOP_EXIT:
		add_loop(folding, cpu, move);
		break;
	case PTD_MOVE_CALL:
		if (add_line(folding, move))
			ptd_folding_end_call(folding, cpu);
		break;
	case PTD_MOVE_JUMP:
		add_line(folding, move);
		break;
	case PTD_MOVE_UNWIND:
		indent_stack(folding);
		break;
	default:
		note_stack_change(folding, move);
		add_line(folding, move);
		folding->sealed = folding->lines.all.count;
	}
}

static void add_move(void *folding, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	ptd_folding_add(folding, cpu, move);
}

struct ptd_listener ptd_folding_listener(struct ptd_folding *folding)
{
	folding->hears_unwinds = true;
	return (struct ptd_listener){ .on_move = add_move,
				      .ctx = folding,
				      .wanted = PTD_FOLD_MOVES | PTD_MOVES(UNWIND),
				      .folding = folding };
}

void ptd_folding_skip(struct ptd_folding *folding, const struct ptd_move *move)
{
	if (move->kind != PTD_MOVE_LOOP && move->kind != PTD_MOVE_LOOP_EXIT)
		folding->skipped_index = move->index;
	note_stack_change(folding, move);
	if (move->kind == PTD_MOVE_SWITCH || move->kind == PTD_MOVE_ENTER ||
	    move->kind == PTD_MOVE_RESUME)
		folding->sealed = folding->lines.all.count;
}

/* Swaps the folding's lines with @list, but keeps those from number @first on. */
static bool swap_lines(struct ptd_folding *folding, struct ptd_call_lines *list, size_t first)
{
	size_t kept = folding->lines.all.count - first;
	struct ptd_call_lines rest = *list;

	list->all.count = rest.all.count = 0;
	if (!ptd_vec_reserve(&rest.all, kept)) {
		folding->out_of_memory = true;
		return false;
	}
	*list = folding->lines;
	list->all.count = first;
	if (kept)
		memcpy(rest.all.items, list->all.items + first, kept * sizeof(*rest.all.items));
	rest.all.count = kept;
	folding->lines = rest;
	return true;
}

void ptd_folding_borrow(struct ptd_folding *folding, struct ptd_call_lines *list)
{
	if (folding->lines.all.count <= MAX_COPIED)
		swap_lines(folding, list, 0);
}

void ptd_folding_take(struct ptd_folding *folding, struct ptd_call_lines *list,
		      const struct ptd_cpu *cpu)
{
	size_t taken = cpu ? ptd_folding_sealed(folding) : folding->lines.all.count;

	if (cpu && folding->hears_unwinds && ptd_tracker_may_unwind(cpu))
		taken = PTD_MIN(taken, folding->stack_start);
	list->all.count = 0;
	if (!taken || !swap_lines(folding, list, taken))
		return;
	folding->base += taken;
	folding->sealed -= PTD_MIN(taken, folding->sealed);
	folding->stack_start -= PTD_MIN(taken, folding->stack_start);

	list->before = folding->taken;
	list->are_settled = false;
	while (taken && !ptd_call_line_is_shown(&list->all.items[taken - 1]))
		taken--;
	if (taken)
		folding->taken = ptd_call_line_end(&list->all.items[taken - 1]);
}

void ptd_call_lines_settle(struct ptd_call_lines *list)
{
	ptd_vec_for_each(line, &list->all)
		if (ptd_call_line_is_shown(line))
			ptd_call_line_settle(line, &list->before);
	list->are_settled = true;
}
