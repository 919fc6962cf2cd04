// SPDX-License-Identifier: GPL-2.0
/* The stack view: each CPU's call stack at the view's end. */
#include "report/text/backtrace.h"
#include "report/view/views.h"

static void write_stack(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_cpu *cpu, const struct ptd_backtrace *trace)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	ptd_out_ring(out, cpu->ring);
	if (ptd_ring_failed(cpu->ring)) {
		ptd_out_puts(out, ": its ring cannot be read: ");
		ptd_out_finding(out, &cpu->ring->failure);
		ptd_out_puts(out, "\n");
		return;
	}
	if (!cpu->here.ip && !cpu->saw_gap && !cpu->index) {
		ptd_out_puts(out, ": no kernel code was traced by then\n");
		return;
	}
	ptd_out_printf(out, " at %s, %s, task ",
		       ptd_time_text(time, question->capture, cpu->when.since),
		       ptd_pos_text(pos, cpu->ring, cpu->pos));
	ptd_out_task(out, &trace->task);
	ptd_out_puts(out, "\n");
	if (cpu->is_away)
		ptd_out_printf(out, "        -- gap: %s --\n", ptd_gaps[cpu->away_for].text);
	if (!cpu->is_away || cpu->away_for != PTD_GAP_USER)
		ptd_backtrace_write(out, question, trace, question->query->count ?: PTD_COUNT_ALL);
}

enum ptd_status ptd_view_stack(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	const char *separator = "";

	ptd_vec_for_each(scope, &question->scopes) {
		PTD_AUTO(ptd_cursor_fini) struct ptd_cursor cursor = { 0 };

		if (scope->by_task && !scope->ranges.count)
			continue;
		PTD_TRY(ptd_scope_seek_end(question, scope, &cursor, err));
		ptd_out_puts(out, separator);
		write_stack(out, question, ptd_replay_cpu(&cursor.replay), &cursor.trace);
		separator = "\n";
	}
	return PTD_OK;
}
