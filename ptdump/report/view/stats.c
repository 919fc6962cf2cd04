// SPDX-License-Identifier: GPL-2.0
/* The stats view: instructions, gaps by cause, and the functions that ran most. */
#include <inttypes.h>

#include "query/counts.h"
#include "report/text/format.h"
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

enum ptd_status ptd_view_stats(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	PTD_AUTO(ptd_stats_fini) struct ptd_stats stats = { .question = question };

	ptd_vec_for_each(scope, &question->scopes) {
		PTD_TRY(ptd_stats_count(&stats, scope, err));
		ptd_out_puts(out, scope == question->scopes.items ? "" : "\n");
		write_stats(out, &stats);
	}
	return PTD_OK;
}
