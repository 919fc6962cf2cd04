// SPDX-License-Identifier: GPL-2.0
/* The lines of the calls view: the moves that pass -f and -X, folded. */
#include "query/list/call_depth.h"
#include "query/list/entry_source.h"

/* A list grows past this only with lines that were held back. With -m, every ring has its lists. */
#define KEPT_LINES (32u << 10)

struct calls {
	const struct ptd_question *question;
	struct ptd_replay replay;
	struct ptd_folding folding;
	struct ptd_depth_limit limit;
	struct ptd_call_lines lists[]; /* one for each worker */
};

static bool passes_filter(const struct ptd_question *question, const struct ptd_cpu *cpu,
			  const struct ptd_move *move)
{
	unsigned int matches = ptd_matches_at(question, move->to);

	if (move->kind == PTD_MOVE_STRAY || move->kind == PTD_MOVE_UNWIND ||
	    (move->kind == PTD_MOVE_GAP && move->gap > PTD_GAP_FILTER))
		return true;
	/* An interrupt is no part of what it interrupts, but a fault in there is worth seeing. */
	if (move->kind != PTD_MOVE_INTERRUPT || move->is_exception)
		matches |= ptd_matches_at(question, move->from);
	return ptd_question_passes(question, matches | ptd_stack_matches(question, cpu));
}

static void take_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	ptd_folding_add(&((struct calls *)ctx)->folding, cpu, move);
}

static void filter_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct calls *calls = ctx;
	struct ptd_move copy = *move;

	if (!passes_filter(calls->question, cpu, move)) {
		ptd_folding_skip(&calls->folding, move);
		return;
	}
	if (calls->question->query->has_depth && move->kind != PTD_MOVE_STRAY)
		copy.below = ptd_levels_below_match(calls->question, cpu, move);
	ptd_folding_add(&calls->folding, cpu, &copy);
}

static enum ptd_status open_calls(struct ptd_lister *lister, struct ptd_error *err)
{
	const struct ptd_question *question = lister->question;
	struct calls *calls =
		calloc(1, sizeof(*calls) + question->engine->threads * sizeof(*calls->lists));
	struct ptd_replay *replay;

	if (!calls)
		return ptd_fail_memory(err);
	lister->state = calls;
	calls->question = question;
	calls->limit.lister = lister;
	calls->folding.hears_unwinds = true;
	replay = &calls->replay;
	*replay = ptd_scope_replay(question, lister->scope,
				   question->matches ? PTD_OUTER_FRAMES : PTD_SEEN_FRAMES);
	replay->first = lister->first;
	replay->bound = PTD_NO_BOUND;
	/* No fold spans an event that makes a line, so the folds after one are the whole view's. */
	replay->after_event = question->matches || question->query->has_depth ? PTD_STACK_CHANGES :
										PTD_EVENT_MOVES;
	replay->listener = (struct ptd_listener){ .on_move = question->matches ? filter_move :
										 take_move,
						  .ctx = calls,
						  .wanted = PTD_FOLD_MOVES | PTD_MOVES(UNWIND) };
	replay->listener.folding = question->matches ? NULL : &calls->folding;
	/* The last fold may run on past the view, and the filter must be right there too. */
	if (question->matches)
		replay->last = lister->scope->ring->length;
	PTD_TRY(ptd_replay_open(replay, err));
	lister->next = replay->start;
	return PTD_OK;
}

static void close_calls(struct ptd_lister *lister)
{
	struct calls *calls = lister->state;

	for (unsigned int i = 0; i < lister->question->engine->threads; i++)
		ptd_vec_fini(&calls->lists[i].all);
	ptd_depth_limit_fini(&calls->limit);
	ptd_folding_fini(&calls->folding);
	ptd_replay_fini(&calls->replay);
	free(calls);
}

/* Goes on past the view's end until its last line is final, so that no count is cut short. */
static bool follow(struct ptd_lister *lister, struct ptd_worker *worker)
{
	struct calls *calls = lister->state;
	const struct ptd_cpu *cpu = ptd_replay_cpu(&calls->replay);
	const struct ptd_call_line *waiting;

	ptd_folding_borrow(&calls->folding, &calls->lists[worker->index]);
	ptd_replay_follow(&calls->replay, worker);
	ptd_folding_take(&calls->folding, &calls->lists[worker->index],
			 worker->flow_count ? cpu : NULL);
	worker->out_of_memory |= calls->folding.out_of_memory;
	if (calls->question->query->has_depth)
		worker->out_of_memory |= !ptd_depth_limit_apply(
			&calls->limit, &calls->lists[worker->index], !worker->flow_count);
	waiting = calls->folding.lines.all.count ? calls->folding.lines.all.items : NULL;
	if (waiting)
		return ptd_within(lister->scope->end, waiting->move.pos, waiting->move.when);
	return ptd_within(lister->scope->end, cpu->pos, cpu->when);
}

static void emit(struct ptd_worker *worker, struct ptd_sink *sink)
{
	struct calls *calls = sink->lister->state;
	const struct ptd_call_lines list = calls->lists[worker->index];

	ptd_vec_for_each(line, &list.all) {
		struct ptd_entry entry;

		if (!ptd_call_line_is_shown(line) ||
		    !ptd_lister_has(sink->lister, line->move.pos, line->move.when))
			continue;
		entry.kind = PTD_ENTRY_CALL;
		entry.pos = line->move.pos;
		entry.when = line->move.when;
		entry.call = line;
		if (ptd_sink_put(sink, &entry) && line->move.kind == PTD_MOVE_GAP)
			ptd_question_note_gap(calls->question, sink->output.ring, line->move.gap);
	}
	if (sink->output.out && list.all.allocated > KEPT_LINES)
		ptd_vec_fini(&calls->lists[worker->index].all);
}

const struct ptd_entry_source ptd_call_entries = { .narrow = ptd_depth_find_floor,
						   .open = open_calls,
						   .follow = follow,
						   .close = close_calls,
						   .emit = emit };
