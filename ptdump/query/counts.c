// SPDX-License-Identifier: GPL-2.0
/* Counts what ran in a scope. */
#include "query/counts.h"

#include "decode/flow/steps.h"

void ptd_stats_fini(struct ptd_stats *stats)
{
	ptd_vec_for_each(tally, &stats->tallies)
		free(tally->insns);
	ptd_vec_fini(&stats->tallies);
	ptd_vec_fini(&stats->functions);
}

static void count_event(struct ptd_tally *tally, const struct ptd_step *event)
{
	tally->gaps[event->gap] += event->kind == PTD_STEP_GAP;
	tally->interrupts += event->kind == PTD_STEP_INTERRUPT;
}

static void count_events(struct ptd_tally *tally, const struct ptd_flow *flow)
{
	ptd_vec_for_each(transfer, &flow->transfers)
		count_event(tally, flow->steps.items[transfer->step]);
}

/* The walker has counted all of @flow. */
static void count_part(struct ptd_tally *tally, const struct ptd_stats *stats,
		       const struct ptd_blocks *blocks, const struct ptd_flow *flow)
{
	struct ptd_step_cursor cursor = { .flow = flow };
	const struct ptd_scope *scope = stats->scope;

	while (ptd_step_next(&cursor)) {
		struct ptd_place place = { cursor.step->ip, cursor.step->sym };

		tally->insns[place.sym] -= cursor.step->count;
		if (ptd_step_is_event(cursor.step) && ptd_scope_has(scope, cursor.pos, cursor.when))
			count_event(tally, cursor.step);
		for (unsigned int i = 0; i < cursor.step->count; i++) {
			if (i)
				place.ip += ptd_blocks_insn_size(blocks, cursor.step, i - 1,
								 place.ip);
			tally->insns[place.sym] += ptd_scope_has(scope, ptd_insn_pos(&cursor, i),
								 cursor.when) &&
						   ptd_question_shows(stats->question, place);
		}
	}
}

static uint64_t *get_tally(void *ctx, struct ptd_worker *worker)
{
	const struct ptd_stats *stats = ctx;
	struct ptd_tally *tally = &stats->tallies.items[worker->index];

	if (!tally->insns)
		tally->insns = calloc(stats->question->capture->symbols.table.count,
				      sizeof(*tally->insns));
	worker->out_of_memory |= !tally->insns;
	return tally->insns;
}

static void count(void *ctx, struct ptd_worker *worker)
{
	const struct ptd_stats *stats = ctx;
	const struct ptd_scope *scope = stats->scope;
	struct ptd_tally *tally = &stats->tallies.items[worker->index];

	for (size_t i = 0; tally->insns && i < worker->flow_count; i++) {
		const struct ptd_flow *flow = &worker->flows[i];

		if (!scope->by_task && !stats->question->places &&
		    flow->start_tsc >= scope->from_tsc && flow->psb < scope->end.pos.psb &&
		    (flow->end_tsc < scope->end.tsc || scope->end.tsc == PTD_TSC_NEVER))
			count_events(tally, flow);
		else
			count_part(tally, stats, &worker->walker.blocks, flow);
	}
}

static int compare_functions(const void *a, const void *b)
{
	const struct ptd_function_count *x = a, *y = b;

	if (x->insns != y->insns)
		return x->insns > y->insns ? -1 : 1;
	return x->sym < y->sym ? -1 : 1;
}

/* Moves every worker's counts into the totals. */
static bool collect(struct ptd_stats *stats)
{
	const struct ptd_question *question = stats->question;
	size_t symbols = question->capture->symbols.table.count;
	uint64_t *sum = NULL;

	ptd_vec_for_each(tally, &stats->tallies) {
		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
			stats->total.gaps[gap] += tally->gaps[gap];
		stats->total.interrupts += tally->interrupts;
		*tally = (struct ptd_tally){ .insns = tally->insns };
		for (size_t sym = 0; sum && tally->insns && sym < symbols; sym++) {
			if (tally->insns[sym]) {
				sum[sym] += tally->insns[sym];
				tally->insns[sym] = 0;
			}
		}
		sum = sum ?: tally->insns;
	}
	stats->functions.count = 0;
	for (uint32_t sym = 0; sum && sym < symbols; sym++) {
		if (!sum[sym])
			continue;
		if (question->places ||
		    ptd_question_shows(question, (struct ptd_place){ .sym = sym })) {
			if (!ptd_vec_push(&stats->functions,
					  (struct ptd_function_count){ sum[sym], sym }))
				return false;
			stats->insns += sum[sym];
		}
		sum[sym] = 0;
	}
	if (stats->functions.count)
		qsort(stats->functions.items, stats->functions.count,
		      sizeof(struct ptd_function_count), compare_functions);
	return true;
}

enum ptd_status ptd_stats_count(struct ptd_stats *stats, const struct ptd_question *question,
				const struct ptd_scope *scope, struct ptd_error *err)
{
	struct ptd_engine *engine = question->engine;
	struct ptd_pass pass = { .ring = scope->ring,
				 .first = scope->first,
				 .last = scope->last,
				 .get_tally = get_tally,
				 .render = count,
				 .ctx = stats };

	while (stats->tallies.count < engine->threads)
		if (!ptd_vec_push(&stats->tallies, (struct ptd_tally){ 0 }))
			return ptd_fail_memory(err);
	stats->question = question;
	stats->scope = scope;
	stats->total = (struct ptd_tally){ 0 };
	stats->insns = 0;
	PTD_TRY(ptd_engine_run(engine, &pass, err));
	if (!collect(stats))
		return ptd_fail_memory(err);
	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (stats->total.gaps[gap])
			ptd_question_note_gap(stats->question, scope->ring, gap);
	return PTD_OK;
}
