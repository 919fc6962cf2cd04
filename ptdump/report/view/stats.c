// SPDX-License-Identifier: GPL-2.0
/* The stats view: instructions, gaps by cause, and the functions that ran most. */
#include <inttypes.h>

#include "query/counts.h"
#include "query/each_ring.h"
#include "report/json/values.h"
#include "report/view/views.h"

#define DEFAULT_FUNCTIONS 15

static void write_stats(struct ptd_out *out, const struct ptd_stats *stats)
{
	const struct ptd_tally *total = &stats->total;
	uint64_t insns = stats->insns;
	const struct ptd_capture *capture = stats->question->capture;
	uint64_t shown = stats->question->query->count ?: DEFAULT_FUNCTIONS, gaps = 0;

	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		gaps += total->gaps[gap];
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
		const struct ptd_function_count *function = &stats->functions.items[i];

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

static void write_json(struct ptd_out *out, const struct ptd_stats *stats)
{
	const struct ptd_capture *capture = stats->question->capture;
	uint64_t shown = stats->question->query->count ?: DEFAULT_FUNCTIONS;
	json_t *gaps = json_object(), *functions = json_array();

	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (stats->total.gaps[gap])
			gaps = ptd_json_join(gaps, json_pack("{sI}", ptd_gaps[gap].name,
							     (json_int_t)stats->total.gaps[gap]));
	for (size_t i = 0; i < PTD_MIN(stats->functions.count, shown); i++) {
		uint32_t sym = stats->functions.items[i].sym;
		struct ptd_place start = { capture->symbols.table.items[sym].addr, sym };

		ptd_json_append(&functions,
				json_pack("{so sI}", "function",
					  sym ? ptd_json_place(capture, start) : json_null(),
					  "instructions",
					  (json_int_t)stats->functions.items[i].insns));
	}
	ptd_json_write_entry(
		out, "stats",
		json_pack("{so ss sI sI so so}", "cpu", ptd_json_cpu(stats->scope->ring), "ring",
			  stats->scope->ring->name, "instructions", (json_int_t)stats->insns,
			  "interrupts", (json_int_t)stats->total.interrupts, "gaps", gaps,
			  "functions", functions));
}

static void release_stats(void *stats)
{
	ptd_stats_fini(stats);
}

static enum ptd_status show_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	bool is_json = job->question->query->json;

	PTD_TRY(ptd_stats_count(job->kept, job->question, ptd_job_scope(job), err));
	if (job->number && !is_json)
		ptd_out_puts(job->out, "\n");
	(is_json ? write_json : write_stats)(job->out, job->kept);
	return PTD_OK;
}

enum ptd_status ptd_view_stats(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	struct ptd_ring_work work = { question->scopes.count, show_ring, .out = out,
				      .kept_size = sizeof(struct ptd_stats),
				      .release = release_stats };

	return ptd_for_each_ring(question, &work, err);
}
