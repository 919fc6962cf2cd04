// SPDX-License-Identifier: GPL-2.0
/* Picks, from a CPU's last moves, the calls that the summary shows. */
#include "query/summary/last_calls.h"

#include <string.h>

#include "decode/flow/known_functions.h"

/* Calls further than this below the final stack are only detail. */
#define DETAIL_DEPTH 2
#define KEPT_LINES 4096
#define MAX_NESTING 8

/* Each interrupt gets a level of its own, which goes when it returns. */
struct level {
	struct ptd_folding folding;
	struct ptd_call_lines lines;
};

struct ptd_call_reader {
	struct level levels[MAX_NESTING];
	size_t nesting;
	struct ptd_call_lines taken;
	uint64_t last_interrupt; /* the instruction count when one last returned */
	const struct ptd_task *task; /* that of the last move */
	bool has_changed_stack;
	size_t spare_moves; /* how many more may come, with the start of the last calls surely kept */
	struct ptd_trait_cache traits;
	bool out_of_memory;
};

struct ptd_call_reader *ptd_call_reader_new(void)
{
	return calloc(1, sizeof(struct ptd_call_reader));
}

void ptd_call_reader_free(struct ptd_call_reader **reader)
{
	for (size_t i = 0; *reader && i < MAX_NESTING; i++) {
		ptd_folding_fini(&(*reader)->levels[i].folding);
		ptd_vec_fini(&(*reader)->levels[i].lines.all);
	}
	if (*reader)
		ptd_vec_fini(&(*reader)->taken.all);
	free(*reader);
}

void ptd_call_reader_restart(struct ptd_call_reader *reader)
{
	for (struct level *level = reader->levels; level < reader->levels + MAX_NESTING; level++) {
		level->folding = (struct ptd_folding){ .lines = level->folding.lines };
		level->folding.lines.all.count = level->lines.all.count = 0;
	}
	reader->nesting = reader->last_interrupt = reader->spare_moves = 0;
	reader->has_changed_stack = false;
	reader->task = NULL;
}

static void append_lines(struct ptd_call_reader *reader, struct ptd_call_lines *to,
			 const struct ptd_call_lines *from)
{
	if (to->all.count > 2 * KEPT_LINES) {
		memmove(to->all.items, to->all.items + to->all.count - KEPT_LINES,
			KEPT_LINES * sizeof(*to->all.items));
		to->all.count = KEPT_LINES;
	}
	ptd_vec_for_each(line, &from->all)
		if (ptd_call_line_is_shown(line))
			reader->out_of_memory |= !ptd_vec_push(&to->all, *line);
}

static void take_lines(struct ptd_call_reader *reader, struct level *level,
		       const struct ptd_cpu *cpu)
{
	ptd_folding_take(&level->folding, &reader->taken, cpu);
	ptd_call_lines_settle(&reader->taken);
	reader->out_of_memory |= level->folding.out_of_memory;
	append_lines(reader, &level->lines, &reader->taken);
}

/* Makes the interrupts that are under way part of the last calls. */
static void keep_interrupts(struct ptd_call_reader *reader)
{
	struct level *base = &reader->levels[0];

	take_lines(reader, base, NULL);
	for (size_t i = 1; i <= reader->nesting; i++) {
		take_lines(reader, &reader->levels[i], NULL);
		append_lines(reader, &base->lines, &reader->levels[i].lines);
		base->folding.taken.index = reader->levels[i].folding.taken.index;
	}
	reader->nesting = 0;
}

static void enter_interrupt(struct ptd_call_reader *reader)
{
	struct ptd_folding *outer, *folding;

	if (reader->nesting == MAX_NESTING - 1)
		keep_interrupts(reader);
	outer = &reader->levels[reader->nesting].folding;
	folding = &reader->levels[++reader->nesting].folding;
	ptd_folding_take(folding, &reader->taken, NULL);
	reader->levels[reader->nesting].lines.all.count = 0;
	folding->taken.index = outer->taken.index;
	ptd_vec_for_each(line, &outer->lines.all)
		if (ptd_call_line_is_shown(line))
			folding->taken.index = line->end_index;
}

/* The line of a task switch has the PID of the task that left, plus 1, in `below`. */
static void take_switch(struct ptd_call_reader *reader, const struct ptd_cpu *cpu,
			const struct ptd_move *move)
{
	struct ptd_move copy = *move;

	copy.below = reader->task ? reader->task->pid + 1u : 0;
	ptd_folding_add(&reader->levels[0].folding, cpu, &copy);
	reader->task = ptd_cpu_task(cpu);
}

/* Whether the task that @in switches to may have calls from before it slept. */
static bool goes_on(const struct ptd_move *in)
{
	return in->stayed && in->task && in->task->pid;
}

/* No fold spans a change of stack, so the lines after the first are those of any longer reading. */
static void note_stack_change(struct ptd_call_reader *reader, const struct ptd_move *move)
{
	if (move->kind == PTD_MOVE_SWITCH)
		reader->spare_moves = goes_on(move) ? 0 : KEPT_LINES;
	else if (move->kind == PTD_MOVE_ENTER || move->restarts)
		reader->spare_moves = KEPT_LINES;
	if (!reader->has_changed_stack)
		reader->spare_moves = 0;
	reader->has_changed_stack = true;
	keep_interrupts(reader);
}

bool ptd_call_reader_has_all(const struct ptd_call_reader *reader)
{
	return reader->spare_moves;
}

void ptd_call_reader_take(struct ptd_call_reader *reader, const struct ptd_cpu *cpu,
			  const struct ptd_move *move)
{
	struct level *level;

	if (move->kind == PTD_MOVE_IRET) {
		reader->last_interrupt = reader->nesting ? move->index : reader->last_interrupt;
		reader->nesting -= reader->nesting > 0;
		return;
	}
	if (move->kind == PTD_MOVE_INTERRUPT)
		enter_interrupt(reader);
	else if (move->kind >= PTD_MOVE_ENTER && move->kind <= PTD_MOVE_SWITCH)
		note_stack_change(reader, move);
	reader->spare_moves -= reader->spare_moves > 0;
	level = &reader->levels[reader->nesting];
	if (move->kind == PTD_MOVE_SWITCH) {
		take_switch(reader, cpu, move);
	} else {
		reader->task = cpu->stack.task;
		ptd_folding_add(&level->folding, cpu, move);
	}
	if (ptd_folding_sealed(&level->folding) > KEPT_LINES / 16)
		take_lines(reader, level, cpu);
}

/* Where the task that is switched in by line @at had been switched out, or 0. */
static size_t find_sleep(const struct ptd_call_line *lines, size_t at)
{
	const struct ptd_move *in = &lines[at].move;

	if (!goes_on(in))
		return 0;
	while (at--) {
		if (lines[at].move.kind == PTD_MOVE_SWITCH &&
		    lines[at].move.below == in->task->pid + 1u)
			return at;
		if (lines[at].move.kind == PTD_MOVE_RESUME && lines[at].move.restarts)
			break;
	}
	return 0;
}

/* Moves the final stack's lines to the end of @all, over other tasks' turns. Returns the first. */
static size_t gather(struct ptd_call_lines *all)
{
	struct ptd_call_line *lines = all->all.items;
	size_t first = all->all.count;

	for (size_t i = all->all.count; i--;) {
		enum ptd_move_kind kind = lines[i].move.kind;
		bool restarts = kind == PTD_MOVE_RESUME && lines[i].move.restarts;
		size_t next = kind == PTD_MOVE_SWITCH ? find_sleep(lines, i) : i;

		lines[--first] = lines[i];
		if (kind == PTD_MOVE_ENTER || restarts)
			break;
		i = next;
	}
	return first;
}

/* Drops what the scheduler's functions did, from line @first on. Returns when it last did so. */
static uint64_t drop_scheduler(struct ptd_call_reader *reader, const struct ptd_symbols *symbols,
			       struct ptd_call_lines *all, size_t first)
{
	unsigned int hidden_from = UINT32_MAX;
	unsigned __int128 history = 0;
	uint64_t last_dropped = 0;
	size_t kept = first;

	for (size_t i = first; i < all->all.count; i++) {
		struct ptd_call_line line = all->all.items[i];
		unsigned int level = ptd_call_line_level(&line);
		bool is_event = line.move.kind == PTD_MOVE_STRAY ||
				(line.move.kind >= PTD_MOVE_GAP &&
				 line.move.kind <= PTD_MOVE_SWITCH);
		bool is_kept = is_event || level < hidden_from;

		if (!is_event && is_kept) {
			is_kept =
				!(ptd_cached_traits(&reader->traits, symbols, line.move.from.sym) &
				  PTD_FN_SCHEDULES);
			hidden_from = is_kept ? UINT32_MAX :
						level + (line.move.kind != PTD_MOVE_JUMP);
		} else if (line.move.kind == PTD_MOVE_SWITCH) {
			hidden_from = UINT32_MAX;
			if (kept > first)
				line.move.depth = all->all.items[kept - 1].move.depth;
		}
		ptd_call_line_recount(&line, is_kept, &history);
		if (is_kept)
			all->all.items[kept++] = line;
		else
			last_dropped = line.move.index;
	}
	all->all.count = kept;
	return last_dropped;
}

/* Takes the last @wanted lines from @first on, less the detail of calls that have returned. */
static bool pick(const struct ptd_call_lines *all, size_t first, uint64_t wanted,
		 struct ptd_last_calls *calls)
{
	__auto_type picked = &calls->lines.all;
	unsigned int floor = UINT32_MAX;
	size_t in_body = 0;

	for (size_t i = all->all.count; i-- > first && picked->count < wanted;) {
		const struct ptd_call_line *line = &all->all.items[i];
		unsigned int level = ptd_call_line_level(line);
		bool is_detail = !in_body && floor != UINT32_MAX && level > floor + DETAIL_DEPTH &&
				 line->move.kind != PTD_MOVE_GAP;

		in_body -= in_body > 0;
		calls->hides_deeper_calls |= is_detail;
		if (is_detail)
			continue;
		if (!ptd_vec_push(picked, *line))
			return false;
		floor = PTD_MIN(floor, level);
		in_body = PTD_MAX(in_body, line->body);
	}
	for (size_t i = 0; i < picked->count / 2; i++) {
		struct ptd_call_line line = picked->items[i];

		picked->items[i] = picked->items[picked->count - 1 - i];
		picked->items[picked->count - 1 - i] = line;
	}
	return true;
}

bool ptd_call_reader_pick(struct ptd_call_reader *reader, const struct ptd_cpu *cpu,
			  uint64_t wanted, bool with_scheduler, struct ptd_last_calls *calls)
{
	struct ptd_call_lines *all = &reader->levels[0].lines;
	uint64_t last_dropped = 0;
	size_t first;

	keep_interrupts(reader);
	first = gather(all);
	if (!with_scheduler)
		last_dropped = drop_scheduler(reader, &cpu->capture->symbols, all, first);
	if (reader->out_of_memory || !pick(all, first, wanted, calls))
		return false;
	if (calls->lines.all.count) {
		calls->hides_interrupts = calls->lines.all.items[0].move.index <
					  reader->last_interrupt;
		calls->hides_scheduler = calls->lines.all.items[0].move.index < last_dropped;
	}
	return true;
}
