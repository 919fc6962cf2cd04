// SPDX-License-Identifier: GPL-2.0
/* The callers view: every entry to a function, with its time, task, position and call stack. */
#include "report/text/backtrace.h"
#include "report/text/list_view.h"
#include "report/view/views.h"

#define MAX_ROWS 64

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	const struct ptd_move *move = entry->arrival.move;
	struct ptd_out *out = output->out;

	ptd_out_stamp(output, entry);
	ptd_out_blamed_place(out, capture, entry->arrival.faults ? move->from : move->to);
	ptd_out_puts(out, " on ");
	ptd_out_ring(out, output->ring);
	ptd_out_puts(out, ", task ");
	ptd_out_task(out, &entry->arrival.trace->task);
	if (move->kind == PTD_MOVE_JUMP) {
		ptd_out_puts(out, ", by a jump from ");
		ptd_out_blamed_place(out, capture, move->from);
	}
	ptd_out_puts(out, entry->arrival.faults ? ", where it faults\n" : "\n");
	ptd_backtrace_write(out, output->question, entry->arrival.trace, MAX_ROWS);
}

/* That there is no entry is a claim about the gaps too. */
static void end_ring(struct ptd_out *out, const struct ptd_lister *lister)
{
	uint32_t gaps = ptd_question_shown_gaps(lister->question, lister->scope->ring);

	if (lister->count)
		return;
	ptd_out_puts(out, ptd_ring_failed(lister->scope->ring) ?
				  "-- its ring cannot be read\n" :
				  "-- no entry to it is in this part of the trace\n");
	for (size_t gap = PTD_GAP_FILTER; gap < PTD_GAP_KINDS; gap++)
		if ((gaps >> gap & 1) && !ptd_gaps[gap].is_remark)
			ptd_out_printf(out, "-- one may lie in a gap: %s\n", ptd_gaps[gap].text);
}

enum ptd_status ptd_view_callers(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	static const struct ptd_list_view view = {
		.source = &ptd_arrival_entries,
		.write = write_entry,
		.default_count = PTD_COUNT_ALL,
		.end_ring = end_ring,
	};

	return ptd_list_view_show(&view, question, out, err);
}
