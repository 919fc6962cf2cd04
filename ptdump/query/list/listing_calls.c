// SPDX-License-Identifier: GPL-2.0
/* The lines of the calls view: the moves that pass -f and -X, folded. */
#include "decode/stack/draft.h"
#include "query/list/call_depth.h"
#include "query/list/entry_source.h"

/* A list grows past this only with lines that were held back. With -m, every ring has its lists. */
#define KEPT_LINES (32u << 10)
#define CHUNK_LINES 128

/* What one worker holds. */
struct share {
	struct ptd_draft draft;
	struct ptd_call_lines head; /* the lines before the draft's start */
	struct ptd_call_lines list;
};

struct calls {
	const struct ptd_question *question;
	struct ptd_replay replay;
	struct ptd_folding folding;
	struct ptd_depth_limit limit;
	struct share shares[];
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
		calloc(1, sizeof(*calls) + question->engine->threads * sizeof(*calls->shares));
	struct ptd_replay *replay;

	if (!calls)
		return ptd_fail_memory(err);
	lister->state = calls;
	calls->question = question;
	calls->limit.lister = lister;
	replay = &calls->replay;
	*replay = ptd_scope_replay(question, lister->scope,
				   question->matches ? PTD_OUTER_FRAMES : PTD_SEEN_FRAMES);
	replay->first = lister->first;
	replay->bound = PTD_NO_BOUND;
	/* No fold spans an event that makes a line, so the folds after one are the whole view's. */
	replay->after_event = question->matches || question->query->has_depth ? PTD_STACK_CHANGES :
										PTD_EVENT_MOVES;
	replay->listener = ptd_folding_listener(&calls->folding);
	if (question->matches) {
		replay->listener = (struct ptd_listener){ filter_move, calls,
							  .wanted = replay->listener.wanted };
		/* The last fold may run on past the view, and the filter must be right there too. */
		replay->last = lister->scope->ring->length;
	}
	PTD_TRY(ptd_replay_open(replay, err));
	lister->next = replay->start;
	return PTD_OK;
}

static void share_fini(struct share *share)
{
	ptd_draft_fini(&share->draft);
	ptd_vec_fini(&share->head.all);
	ptd_vec_fini(&share->list.all);
}

static void close_calls(struct ptd_lister *lister)
{
	struct calls *calls = lister->state;

	for (unsigned int i = 0; i < lister->question->engine->threads; i++)
		share_fini(&calls->shares[i]);
	ptd_depth_limit_fini(&calls->limit);
	ptd_folding_fini(&calls->folding);
	ptd_replay_fini(&calls->replay);
	free(calls);
}

static void draft(struct ptd_lister *lister, struct ptd_worker *worker)
{
	struct calls *calls = lister->state;
	struct share *share = &calls->shares[worker->index];

	if (!calls->question->matches && !calls->question->query->has_depth)
		ptd_draft_make(&share->draft, &calls->replay, worker, &share->list);
}

/* Goes on past the view's end until its last line is final, so that no count is cut short. */
static bool follow(struct ptd_lister *lister, struct ptd_worker *worker)
{
	struct calls *calls = lister->state;
	const struct ptd_cpu *cpu = ptd_replay_cpu(&calls->replay);
	struct share *share = &calls->shares[worker->index];
	const struct ptd_call_line *waiting;

	share->head.all.count = 0;
	if (share->draft.has_start && worker->flow_count) {
		ptd_draft_adopt(&share->draft, &calls->replay, worker, &share->head);
	} else {
		ptd_folding_borrow(&calls->folding, &share->list);
		ptd_replay_follow(&calls->replay, worker);
	}
	ptd_folding_take(&calls->folding, &share->list, worker->flow_count ? cpu : NULL);
	worker->out_of_memory |= calls->folding.out_of_memory;
	if (calls->question->query->has_depth)
		worker->out_of_memory |= !ptd_depth_limit_apply(&calls->limit, &share->list,
								!worker->flow_count);
	waiting = calls->folding.lines.all.count ? calls->folding.lines.all.items : NULL;
	if (waiting)
		return ptd_within(lister->scope->end, waiting->move.pos, waiting->move.when);
	return ptd_within(lister->scope->end, cpu->pos, cpu->when);
}

static void put_lines(struct ptd_sink *sink, struct ptd_call_line **lines, size_t count)
{
	if (sink->listing->write_calls && sink->output.out && sink->count >= sink->skip) {
		sink->listing->write_calls(&sink->output, (const struct ptd_call_line **)lines,
					   count);
		sink->count += count;
	} else {
		for (size_t i = 0; i < count; i++)
			ptd_sink_put(sink,
				     &(struct ptd_entry){ PTD_ENTRY_CALL, lines[i]->move.pos,
							  lines[i]->move.when, .call = lines[i] });
	}
}

/* Settles @lines, which are shown, and puts those that are in the view. */
static void emit_chunk(struct ptd_call_lines *list, struct ptd_call_line **lines, size_t count,
		       struct ptd_sink *sink)
{
	const struct ptd_lister *lister = sink->lister;
	const struct ptd_scope *scope = lister->scope;
	bool settles = sink->output.out && !list->are_settled;
	/* Positions only grow, so the ends tell of the rest. Times need not. */
	bool has_all = count && !scope->by_task && !scope->from_tsc &&
		       lines[0]->move.pos.psb >= lister->first &&
		       ptd_pos_before(lines[count - 1]->move.pos, scope->end.pos);
	struct ptd_line_end before = list->before;
	uint64_t end_tsc = has_all ? scope->end.tsc : 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct ptd_call_line *line = lines[i];

		if (settles)
			ptd_call_line_settle(line, &before);
		if (ptd_unlikely(line->move.when.since >= end_tsc) &&
		    !ptd_lister_has(lister, line->move.pos, line->move.when))
			continue;
		lines[kept++] = line;
		if (ptd_unlikely(line->move.kind == PTD_MOVE_GAP) && sink->output.out &&
		    sink->count + kept > sink->skip)
			ptd_question_note_gap(lister->question, sink->output.ring, line->move.gap);
	}
	list->before = before;
	put_lines(sink, lines, kept);
}

static void emit_lines(struct ptd_call_lines *list, struct ptd_sink *sink)
{
	for (size_t first = 0; first < list->all.count; first += CHUNK_LINES) {
		struct ptd_call_line *shown[CHUNK_LINES], *line = list->all.items + first;
		struct ptd_call_line *end = line + PTD_MIN(CHUNK_LINES, list->all.count - first);
		size_t count = 0;

		/* Which are hidden is unpredictable, so this loop has no branch on it. */
		for (; line < end; line++) {
			shown[count] = line;
			count += ptd_call_line_is_shown(line);
		}
		emit_chunk(list, shown, count, sink);
	}
	if (sink->output.out && list->all.allocated > KEPT_LINES)
		ptd_vec_fini(&list->all);
}

static void emit(struct ptd_worker *worker, struct ptd_sink *sink)
{
	struct calls *calls = sink->lister->state;

	emit_lines(&calls->shares[worker->index].head, sink);
	emit_lines(&calls->shares[worker->index].list, sink);
}

const struct ptd_entry_source ptd_call_entries = { .narrow = ptd_depth_find_floor,
						   .open = open_calls,
						   .draft = draft,
						   .follow = follow,
						   .close = close_calls,
						   .emit = emit };
