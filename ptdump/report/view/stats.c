// SPDX-License-Identifier: GPL-2.0
/* The stats view: instructions, gaps by cause, and the functions that ran most. */
#include <inttypes.h>

#include "query/steps.h"
#include "report/view/views.h"

#define DEFAULT_FUNCTIONS 15

struct tally {
	uint64_t *insns; /* by symbol */
	uint64_t gaps[PTD_GAP_KINDS];
	uint64_t interrupts;
};

struct function {
	uint64_t insns;
	uint32_t sym;
};

struct stats {
	const struct ptd_question *question;
	const struct ptd_scope *scope;
	struct tally *tallies; /* one for each worker */
	PTD_VEC(struct function) functions;
};

static void stats_fini(struct stats *stats)
{
	for (unsigned int i = 0; stats->tallies && i < stats->question->engine->threads; i++)
		free(stats->tallies[i].insns);
	free(stats->tallies);
	ptd_vec_fini(&stats->functions);
}

static void count_event(struct tally *tally, const struct ptd_step *event)
{
	tally->gaps[event->gap] += event->kind == PTD_STEP_GAP;
	tally->interrupts += event->kind == PTD_STEP_INTERRUPT;
}

static void count_whole(struct tally *tally, const struct ptd_flow *flow)
{
	const struct ptd_step **steps = flow->steps.items;
	uint64_t *insns = tally->insns;

	for (size_t i = 0, count = flow->steps.count; i < count; i++) {
		insns[steps[i]->sym] += steps[i]->count;
		if (ptd_unlikely(ptd_step_is_event(steps[i])))
			count_event(tally, steps[i]);
	}
}

static void count_part(struct tally *tally, const struct ptd_scope *scope,
		       const struct ptd_flow *flow)
{
	struct ptd_step_cursor cursor = { .flow = flow };

	while (ptd_step_next(&cursor)) {
		if (ptd_step_is_event(cursor.step) && ptd_scope_has(scope, cursor.pos, cursor.when))
			count_event(tally, cursor.step);
		for (unsigned int i = 0; i < cursor.step->count; i++)
			tally->insns[cursor.step->sym] +=
				ptd_scope_has(scope, ptd_insn_pos(&cursor, i), cursor.when);
	}
}

static void count(void *ctx, struct ptd_worker *worker)
{
	const struct stats *stats = ctx;
	const struct ptd_scope *scope = stats->scope;
	struct tally *tally = &stats->tallies[worker->index];

	if (!tally->insns)
		tally->insns = calloc(stats->question->capture->symbols.table.count,
				      sizeof(*tally->insns));
	worker->out_of_memory |= !tally->insns;
	for (size_t i = 0; tally->insns && i < worker->flow_count; i++) {
		const struct ptd_flow *flow = &worker->flows[i];

		if (!scope->by_task && flow->start_tsc >= scope->from_tsc &&
		    flow->psb < scope->end.pos.psb &&
		    (flow->end_tsc < scope->end.tsc || scope->end.tsc == PTD_TSC_NEVER))
			count_whole(tally, flow);
		else
			count_part(tally, scope, flow);
	}
}

static int compare_functions(const void *a, const void *b)
{
	const struct function *x = a, *y = b;

	if (x->insns != y->insns)
		return x->insns > y->insns ? -1 : 1;
	return x->sym < y->sym ? -1 : 1;
}

/* Moves every worker's counts into @total and stats->functions. */
static bool collect(struct stats *stats, struct tally *total, uint64_t *insns)
{
	const struct ptd_question *question = stats->question;
	size_t symbols = question->capture->symbols.table.count;
	uint64_t *sum = NULL;

	for (unsigned int i = 0; i < question->engine->threads; i++) {
		struct tally *tally = &stats->tallies[i];

		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
			total->gaps[gap] += tally->gaps[gap];
		total->interrupts += tally->interrupts;
		*tally = (struct tally){ .insns = tally->insns };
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
		if (ptd_question_shows(question, sym)) {
			if (!ptd_vec_push(&stats->functions, (struct function){ sum[sym], sym }))
				return false;
			*insns += sum[sym];
		}
		sum[sym] = 0;
	}
	if (stats->functions.count)
		qsort(stats->functions.items, stats->functions.count, sizeof(struct function),
		      compare_functions);
	return true;
}

static void write_stats(const struct stats *stats, const struct tally *total, uint64_t insns,
			struct ptd_out *out)
{
	const struct ptd_capture *capture = stats->question->capture;
	uint64_t shown = stats->question->query->count ?: DEFAULT_FUNCTIONS, gaps = 0;

	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++) {
		gaps += total->gaps[gap];
		if (total->gaps[gap])
			ptd_question_note_gap(stats->question, stats->scope->ring, gap);
	}
	ptd_out_ring(out, stats->scope->ring);
	ptd_out_printf(out, "\n  instructions: %" PRIu64 "\n", insns);
	ptd_out_printf(out, "  interrupts and exceptions in the kernel: %" PRIu64 "\n",
		       total->interrupts);
	ptd_out_printf(out, "  gaps: %" PRIu64 "\n", gaps);
	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (total->gaps[gap])
			ptd_out_printf(out, "    %12" PRIu64 "  %s\n", total->gaps[gap],
				       ptd_gaps[gap].text);
	if (insns)
		ptd_out_puts(out, "  functions that ran most, by instructions:\n");
	for (size_t i = 0; i < stats->functions.count && i < shown; i++) {
		const struct function *function = &stats->functions.items[i];

		ptd_out_printf(out, "    %12" PRIu64 " %5.1f%%  ", function->insns,
			       100.0 * (double)function->insns / (double)insns);
		if (function->sym)
			ptd_out_full_place(out, capture,
					   (struct ptd_place){
						   capture->symbols.table.items[function->sym].addr,
						   function->sym });
		ptd_out_puts(out, function->sym ? "\n" : "(code with no symbol)\n");
	}
}

enum ptd_status ptd_view_stats(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	PTD_AUTO(stats_fini)
	struct stats stats = {
		.question = question,
		.tallies = calloc(question->engine->threads, sizeof(*stats.tallies)),
	};

	if (!stats.tallies)
		return ptd_fail_memory(err);
	ptd_vec_for_each(scope, &question->scopes) {
		struct ptd_pass pass = { .ring = scope->ring,
					 .first = scope->first,
					 .last = scope->last,
					 .render = count,
					 .ctx = &stats };
		struct tally total = { 0 };
		uint64_t insns = 0;

		stats.scope = scope;
		PTD_TRY(ptd_engine_run(question->engine, &pass, err));
		if (!collect(&stats, &total, &insns))
			return ptd_fail_memory(err);
		ptd_out_puts(out, scope == question->scopes.items ? "" : "\n");
		write_stats(&stats, &total, insns, out);
	}
	return PTD_OK;
}
