// SPDX-License-Identifier: GPL-2.0
/* -d: leaves the deeper lines out of the calls view. */
#include "query/list/call_depth.h"

#define FLOOR_STEP_BYTES (32u << 10)

static void note_level(const struct ptd_output *output, const struct ptd_entry *entry)
{
	_Atomic unsigned int *floor = output->ctx;
	unsigned int level = ptd_call_line_level(entry->call), seen = *floor;

	while (level < seen && !atomic_compare_exchange_weak(floor, &seen, level))
		;
}

enum ptd_status ptd_depth_find_floor(struct ptd_lister *lister, struct ptd_error *err)
{
	struct ptd_query query = *lister->question->query;
	struct ptd_question question = *lister->question;
	_Atomic uint32_t *gaps =
		&question.engine
			 ->shown_gaps[ptd_ring_number(question.capture, lister->scope->ring)];
	const uint32_t gaps_before = *gaps;
	_Atomic unsigned int floor = UINT32_MAX;
	PTD_AUTO(ptd_listing_fini)
	struct ptd_listing listing = { lister->listing->source, .write = note_level,
				       .count = PTD_COUNT_ALL, .scratch_size = 1,
				       .ctx = (void *)&floor };
	PTD_AUTO(ptd_lister_fini)
	struct ptd_lister plain = { &listing, &question, .scope = lister->scope };
	struct ptd_out unused = { 0 };

	if (!query.has_depth || query.only.count)
		return PTD_OK;
	query.has_depth = false;
	question.query = &query;
	PTD_TRY(ptd_lister_start(&plain, err));
	while (floor && !plain.is_done)
		PTD_TRY(ptd_lister_write(&plain, FLOOR_STEP_BYTES, &unused, err));
	lister->floor = floor == UINT32_MAX ? 0 : floor;
	*gaps = gaps_before;
	return PTD_OK;
}

/* By how many levels @line is too deep. */
static unsigned int excess(const struct ptd_lister *lister, const struct ptd_call_line *line)
{
	const struct ptd_query *query = lister->question->query;
	unsigned int level = ptd_call_line_level(line),
		     below = level - PTD_MIN(level, lister->floor);

	if (query->only.count)
		below = line->move.kind == PTD_MOVE_STRAY ? 0 : line->move.below;
	return PTD_MIN(below - PTD_MIN(below, query->depth), level);
}

static bool put_left_out(struct ptd_depth_limit *limit)
{
	bool is_due = limit->has_left_out && limit->left_out.insns;

	limit->has_left_out = false;
	return !is_due || ptd_vec_push(&limit->kept.all, limit->left_out);
}

static bool take_line(struct ptd_depth_limit *limit, struct ptd_call_line line)
{
	unsigned int too_deep = excess(limit->lister, &line);
	/* What changes the stack, or hides something, stays at any depth. */
	bool is_kept = !too_deep || ptd_call_line_is_event(&line);

	ptd_call_line_recount(&line, is_kept, &limit->history);
	if (!ptd_scope_has(limit->lister->scope, line.move.pos, line.move.when))
		return put_left_out(limit);
	if (limit->has_left_out) {
		line.insns += limit->left_out.insns;
		line.is_later |= limit->left_out.is_later;
	}
	line.move.depth -= too_deep;
	limit->has_left_out = !is_kept || !ptd_call_line_is_shown(&line);
	if (!limit->has_left_out)
		return ptd_vec_push(&limit->kept.all, line);
	line.move.depth = ptd_call_line_level(&line);
	line.fold = PTD_FOLD_DEEPER;
	line.turns = UINT64_MAX;
	line.is_hidden = false;
	limit->left_out = line;
	return true;
}

bool ptd_depth_limit_apply(struct ptd_depth_limit *limit, struct ptd_call_lines *lines,
			   bool are_last)
{
	struct ptd_call_lines given;

	ptd_call_lines_settle(lines);
	given = *lines;
	limit->kept.are_settled = true;
	limit->kept.all.count = 0;
	ptd_vec_for_each(line, &lines->all)
		if (ptd_call_line_is_shown(line) && !take_line(limit, *line))
			return false;
	if (are_last && !put_left_out(limit))
		return false;
	*lines = limit->kept;
	limit->kept = given;
	return true;
}

void ptd_depth_limit_fini(struct ptd_depth_limit *limit)
{
	ptd_vec_fini(&limit->kept.all);
}
