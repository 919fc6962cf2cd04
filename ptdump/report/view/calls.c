// SPDX-License-Identifier: GPL-2.0
/* The calls view: indented calls, with loops folded. */
#include "report/text/call_line.h"
#include "query/listing.h"
#include "report/view/views.h"

#define DEFAULT_COUNT 100
/* A slice is decoded from this far back, so that it has the whole view's stacks and folds. */
#define WARM_UP (512u << 10)
/* Indentation allows for the outer frames that return within this much of the first line. */
#define LEARN_AHEAD (128u << 10)
#define POSITION_EVERY 512 /* instructions */

struct calls {
	const struct ptd_question *question;
	struct ptd_lookahead lookahead;
	struct ptd_tracker tracker;
	struct ptd_folding folding;
	struct ptd_call_lines lists[]; /* one for each worker */
};

static bool passes_filter(const struct ptd_question *question, const struct ptd_tracker *tracker,
			  const struct ptd_move *move)
{
	unsigned int matches = question->matches[move->to.sym];

	if (move->kind == PTD_MOVE_STRAY ||
	    (move->kind == PTD_MOVE_GAP && move->gap > PTD_GAP_FILTER))
		return true;
	/* An interrupt is no part of what it interrupts, but a fault in there is worth seeing. */
	if (move->kind != PTD_MOVE_INTERRUPT || move->is_exception)
		matches |= question->matches[move->from.sym];
	return ptd_question_passes(question, matches | ptd_stack_matches(question, tracker));
}

static void on_move(void *ctx, const struct ptd_tracker *tracker, const struct ptd_move *move)
{
	struct calls *calls = ctx;

	if (!calls->question->matches || passes_filter(calls->question, tracker, move))
		ptd_folding_add(&calls->folding, tracker, move);
	else
		ptd_folding_skip(&calls->folding, move);
}

static enum ptd_status open_calls(struct ptd_window *window, struct ptd_error *err)
{
	const struct ptd_question *question = window->question;
	const struct ptd_ring *ring = window->scope->ring;
	struct calls *calls =
		calloc(1, sizeof(*calls) + question->engine->threads * sizeof(*calls->lists));

	if (!calls)
		return ptd_fail_memory(err);
	window->state = calls;
	calls->question = question;
	ptd_tracker_init(&calls->tracker, question->capture, ring);
	calls->tracker.on_move = on_move;
	calls->tracker.ctx = calls;
	calls->tracker.wanted = PTD_FOLD_MOVES;
	if (window->only_counting && !question->matches)
		return PTD_OK;
	calls->tracker.lookahead = &calls->lookahead;
	return ptd_lookahead_learn(
		&calls->lookahead, question->engine, ring, window->warm_from,
		(question->matches ? window->scope->last : window->first) + LEARN_AHEAD, err);
}

static void close_calls(struct ptd_window *window)
{
	struct calls *calls = window->state;

	for (unsigned int i = 0; i < window->question->engine->threads; i++)
		ptd_vec_fini(&calls->lists[i].all);
	ptd_folding_fini(&calls->folding);
	ptd_tracker_fini(&calls->tracker);
	ptd_lookahead_fini(&calls->lookahead);
	free(calls);
}

/* Goes on past the view's end until its last loop is over, so that no count is cut short. */
static bool follow(const struct ptd_window *window, struct ptd_worker *worker)
{
	struct calls *calls = window->state;
	const struct ptd_call_line *waiting;

	ptd_folding_borrow(&calls->folding, &calls->lists[worker->index]);
	ptd_tracker_follow(&calls->tracker, worker);
	ptd_folding_take(&calls->folding, &calls->lists[worker->index], !worker->flow_count);
	worker->out_of_memory |= calls->folding.out_of_memory;
	waiting = calls->folding.lines.all.count ? calls->folding.lines.all.items : NULL;
	if (waiting)
		return ptd_within(window->scope->end, waiting->move.pos, waiting->move.when);
	return ptd_within(window->scope->end, calls->tracker.pos, calls->tracker.when);
}

/*
 * A time and position on every line would treble the packed size of calls.N, which gets attached to
 * bug reports. Ordinary calls have a position now and then, by a rule that is the same in any slice.
 */
static bool needs_position(const struct ptd_question *question, const struct ptd_call_line *line)
{
	const struct ptd_symbol *symbols = question->capture->symbols.table.items;
	const struct ptd_move *move = &line->move;

	if (move->kind > PTD_MOVE_JUMP && !line->fold)
		return true;
	return move->pos.key / 2 % POSITION_EVERY < line->insns ||
	       symbols[move->to.sym].module_len || question->matches || question->query->merge;
}

static char *put_stamp(char *at, const struct ptd_window *window, struct ptd_stamp *stamp,
		       const struct ptd_call_line *line)
{
	const struct ptd_capture *capture = window->question->capture;
	const struct ptd_move *move = &line->move;

	if (needs_position(window->question, line))
		return ptd_put_stamp(at, stamp, capture, window->scope->ring, move->when.since,
				     move->pos);
	if (line->is_later)
		return ptd_put_time_stamp(at, stamp, capture, window->scope->ring, move->when.since,
					  move->pos);
	return ptd_put_spaces(at, PTD_STAMP_COLUMNS);
}

static void emit(const struct ptd_window *window, struct ptd_worker *worker, struct ptd_sink *sink)
{
	const struct calls *calls = window->state;
	const struct ptd_call_lines list = calls->lists[worker->index];

	ptd_vec_for_each(line, &list.all) {
		const struct ptd_move *move = &line->move;
		char *at;

		if (!ptd_call_line_is_shown(line) ||
		    !ptd_window_has(window, move->pos, move->when) ||
		    !ptd_sink_entry(sink, move->when))
			continue;
		at = ptd_out_begin(sink->out, sizeof(sink->stamp.text) + PTD_POS_SIZE);
		if (!at)
			return;
		ptd_out_end(sink->out, put_stamp(at, window, &sink->stamp, line));
		if (move->kind == PTD_MOVE_GAP)
			ptd_question_note_gap(window->question, window->scope->ring, move->gap);
		ptd_call_line_write(sink->out, window->question, line, ptd_call_line_level(line));
	}
}

enum ptd_status ptd_view_calls(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_listing listing = {
		.default_count = DEFAULT_COUNT,
		.warm_up = WARM_UP,
		.open = open_calls,
		.follow = follow,
		.emit = emit,
		.close = close_calls,
	};

	return ptd_listing_show(&listing, question, out, err);
}
