// SPDX-License-Identifier: GPL-2.0
/* The callers view: every entry to a function, with its time, task, position and call stack. */
#include "report/text/backtrace.h"
#include "query/listing.h"
#include "report/view/views.h"

#define WARM_UP (1u << 20)
#define LOOK_AHEAD (8u << 20)
#define MAX_ROWS 64

struct found_entry {
	struct ptd_when when;
	size_t end; /* of its text */
};

/* A worker's entries. A stack exists only while it is being followed, so they are kept as text. */
struct found {
	struct ptd_out text;
	PTD_VEC(struct found_entry) entries;
};

struct callers {
	const struct ptd_window *window;
	struct ptd_lookahead lookahead;
	struct ptd_tracker tracker;
	struct ptd_backtrace trace;
	struct ptd_stamp stamp;
	struct found *current;
	bool out_of_memory;
	struct found found[];
};

static bool is_watched_fault(const struct ptd_question *question, const struct ptd_move *move)
{
	ptd_vec_for_each(ip, &question->watched)
		if (move->kind == PTD_MOVE_INTERRUPT && move->is_exception && move->from.ip == *ip)
			return true;
	return false;
}

static bool is_wanted(const struct ptd_question *question, const struct ptd_tracker *tracker,
		      const struct ptd_move *move)
{
	const struct ptd_symbol *symbols = question->capture->symbols.table.items;
	const struct ptd_symbol *to = &symbols[move->to.sym];
	unsigned int matches = question->matches[move->to.sym];

	if (move->kind == PTD_MOVE_WATCHED || is_watched_fault(question, move))
		return !((matches | ptd_stack_matches(question, tracker)) & PTD_MATCH_EXCEPT);
	if (!(matches & PTD_MATCH_ONLY) ||
	    (move->kind == PTD_MOVE_RESUME && move->to.ip != to->addr))
		return false;
	/* A module is entered from outside it. */
	if (!(matches & PTD_MATCH_BY_NAME) && move->kind != PTD_MOVE_INTERRUPT &&
	    !strcmp(ptd_symbol_module(&question->capture->symbols, move->from.sym),
		    ptd_symbol_module(&question->capture->symbols, move->to.sym)))
		return false;
	return !((matches | ptd_stack_matches(question, tracker)) & PTD_MATCH_EXCEPT);
}

static void write_entry(struct callers *callers, const struct ptd_tracker *tracker,
			const struct ptd_move *move, struct ptd_out *out)
{
	const struct ptd_question *question = callers->window->question;
	char *at = ptd_out_begin(out, sizeof(callers->stamp.text) + PTD_POS_SIZE);
	bool faults = is_watched_fault(question, move);

	if (!at ||
	    !ptd_backtrace_take(&callers->trace, &tracker->stack, tracker->lookahead, move->to)) {
		callers->out_of_memory = true;
		return;
	}
	ptd_out_end(out, ptd_put_stamp(at, &callers->stamp, question->capture, tracker->ring,
				       move->when.since, move->pos));
	ptd_out_blamed_place(out, question->capture, faults ? move->from : move->to);
	ptd_out_puts(out, " on ");
	ptd_out_ring(out, tracker->ring);
	ptd_out_puts(out, ", task ");
	ptd_out_task(out, tracker->stack.task);
	if (move->kind == PTD_MOVE_JUMP) {
		ptd_out_puts(out, ", by a jump from ");
		ptd_out_blamed_place(out, question->capture, move->from);
	}
	ptd_out_puts(out, faults ? ", where it faults\n" : "\n");
	ptd_backtrace_write(out, question, &callers->trace, MAX_ROWS, !callers->window->warm_from);
}

/* An entry may lie in any gap that hides kernel code. */
static void note_gap(struct callers *callers, enum ptd_gap gap)
{
	const struct ptd_window *window = callers->window;

	if (!window->only_counting)
		ptd_question_note_gap(window->question, window->scope->ring, gap);
}

static void on_move(void *ctx, const struct ptd_tracker *tracker, const struct ptd_move *move)
{
	struct callers *callers = ctx;
	struct found *found = callers->current;

	if (move->kind == PTD_MOVE_GAP) {
		if (ptd_window_has(callers->window, move->pos, move->when))
			note_gap(callers, move->gap);
		return;
	}
	/* An instruction's own position is the one after that of what leads to it. */
	if (!is_wanted(callers->window->question, tracker, move) ||
	    !ptd_window_has(callers->window,
			    (struct ptd_pos){ move->pos.psb,
					      move->pos.key + (move->kind == PTD_MOVE_WATCHED) },
			    move->when))
		return;
	if (!callers->window->only_counting)
		write_entry(callers, tracker, move, &found->text);
	callers->out_of_memory |=
		found->text.error ||
		!ptd_vec_push(&found->entries,
			      (struct found_entry){ move->when, found->text.text.count });
}

static enum ptd_status open_callers(struct ptd_window *window, struct ptd_error *err)
{
	const struct ptd_question *question = window->question;
	const struct ptd_scope *scope = window->scope;
	struct callers *callers =
		calloc(1, sizeof(*callers) + question->engine->threads * sizeof(*callers->found));

	if (!callers)
		return ptd_fail_memory(err);
	window->state = callers;
	callers->window = window;
	ptd_tracker_init(&callers->tracker, question->capture, scope->ring);
	callers->tracker.on_move = on_move;
	callers->tracker.ctx = callers;
	callers->tracker.wanted = PTD_MOVES(CALL) | PTD_MOVES(JUMP) | PTD_MOVES(FALL) |
				  PTD_MOVES(INTERRUPT) | PTD_MOVES(ENTER) | PTD_MOVES(RESUME) |
				  PTD_MOVES(GAP) | PTD_MOVES(WATCHED);
	callers->tracker.watched = question->watched.items;
	callers->tracker.watched_count = question->watched.count;
	callers->tracker.bound = scope->end;
	callers->tracker.lookahead = &callers->lookahead;
	return ptd_lookahead_learn(&callers->lookahead, question->engine, scope->ring,
				   window->warm_from, scope->last + LOOK_AHEAD, err);
}

static void close_callers(struct ptd_window *window)
{
	struct callers *callers = window->state;

	for (unsigned int i = 0; i < window->question->engine->threads; i++) {
		ptd_out_fini(&callers->found[i].text);
		ptd_vec_fini(&callers->found[i].entries);
	}
	ptd_backtrace_fini(&callers->trace);
	ptd_tracker_fini(&callers->tracker);
	ptd_lookahead_fini(&callers->lookahead);
	free(callers);
}

static bool follow(const struct ptd_window *window, struct ptd_worker *worker)
{
	struct callers *callers = window->state;
	bool go_on;

	callers->current = &callers->found[worker->index];
	callers->current->text.text.count = callers->current->entries.count = 0;
	go_on = ptd_tracker_follow(&callers->tracker, worker);
	worker->out_of_memory |= callers->out_of_memory;
	return go_on;
}

static void emit(const struct ptd_window *window, struct ptd_worker *worker, struct ptd_sink *sink)
{
	const struct callers *callers = window->state;
	const struct found *found = &callers->found[worker->index];
	size_t start = 0;

	ptd_vec_for_each(entry, &found->entries) {
		if (ptd_sink_entry(sink, entry->when) && entry->end > start)
			ptd_out_write(sink->out, found->text.text.items + start,
				      entry->end - start);
		start = entry->end;
	}
}

enum ptd_status ptd_view_callers(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	static const struct ptd_listing listing = {
		.default_count = PTD_COUNT_ALL,
		.warm_up = WARM_UP,
		.when_empty = "-- no entry to it is in this part of the trace\n",
		.open = open_callers,
		.follow = follow,
		.emit = emit,
		.close = close_callers,
	};

	return ptd_listing_show(&listing, question, out, err);
}
