// SPDX-License-Identifier: GPL-2.0
/* The stack view: each CPU's call stack at the view's end. */
#include "query/each_ring.h"
#include "report/json/stacks.h"
#include "report/text/backtrace.h"
#include "report/view/views.h"

static bool has_begun(const struct ptd_cpu *cpu)
{
	return cpu->here.ip || cpu->saw_gap || cpu->index;
}

static void write_json(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_cpu *cpu, const struct ptd_backtrace *trace)
{
	const struct ptd_ring *ring = cpu->ring;
	bool has_stack = has_begun(cpu) && (!cpu->is_away || cpu->away_for != PTD_GAP_USER);
	json_t *head = json_pack(
		"{so ss so so so ss?}", "cpu", ptd_json_cpu(ring), "ring", ring->name, "error",
		ptd_ring_failed(ring) ? ptd_json_finding(&ring->failure) : json_null(), "time",
		ptd_json_time(question->capture, cpu->when.since), "position",
		has_begun(cpu) ? ptd_json_position(ring, cpu->pos) : json_null(), "gap",
		has_begun(cpu) && cpu->is_away ? ptd_gaps[cpu->away_for].name : NULL);

	ptd_json_write_entry(
		out, "stack",
		ptd_json_join(head, ptd_json_backtrace(
					    question, trace,
					    has_stack ? question->query->count ?: UINT64_MAX : 0)));
}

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
	if (!has_begun(cpu)) {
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

static enum ptd_status show_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct ptd_question *question = job->question;
	const struct ptd_scope *scope = ptd_job_scope(job), *first = question->scopes.items;
	PTD_AUTO(ptd_cursor_fini) struct ptd_cursor cursor = { 0 };

	if (ptd_scope_lacks_task(scope))
		return PTD_OK;
	PTD_TRY(ptd_scope_seek_end(question, scope, &cursor, err));
	while (ptd_scope_lacks_task(first))
		first++;
	if (scope != first && !question->query->json)
		ptd_out_puts(job->out, "\n");
	(question->query->json ? write_json : write_stack)(
		job->out, question, ptd_replay_cpu(&cursor.replay), &cursor.trace);
	return PTD_OK;
}

enum ptd_status ptd_view_stack(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	return ptd_for_each_ring(
		question, &(struct ptd_ring_work){ question->scopes.count, show_ring, .out = out },
		err);
}
