// SPDX-License-Identifier: GPL-2.0
/* The tasks view: which task had each CPU from when to when, and who woke it. */
#include <inttypes.h>

#include "query/each_ring.h"
#include "query/wakes.h"
#include "report/json/values.h"
#include "report/view/views.h"

#define DEFAULT_RUNS 100

struct shown_run {
	const struct ptd_ring *ring;
	const struct ptd_run *run;
	const struct ptd_wake *wake; /* or NULL */
};

static void write_wake(struct ptd_out *out, const struct ptd_capture *capture,
		       const struct ptd_wake *wake)
{
	char pos[PTD_POS_SIZE];

	ptd_out_puts(out, wake->is_in_interrupt ? ", woken by an interrupt" : ", woken by task ");
	if (!wake->is_in_interrupt)
		ptd_out_task(out, &wake->task);
	if (wake->caller.ip) {
		ptd_out_puts(out, " in ");
		ptd_out_full_place(out, capture, wake->caller);
	}
	ptd_out_printf(out, " at %s", ptd_pos_text(pos, wake->ring, wake->pos));
}

static void write_text(struct ptd_out *out, const struct ptd_capture *capture,
		       struct shown_run shown)
{
	const struct ptd_run *run = shown.run;
	char *at = ptd_out_begin(out, sizeof(struct ptd_stamp) + PTD_POS_SIZE), end[PTD_TIME_SIZE];

	if (!at)
		return;
	ptd_out_end(out, ptd_put_stamp(at, &(struct ptd_stamp){ 0 }, capture, shown.ring,
				       run->start.since, run->range.start));
	ptd_out_printf(out, "to %s %10" PRIu64 "  ", ptd_time_text(end, capture, run->end.since),
		       run->insns);
	if (run->gap != PTD_GAP_KINDS) {
		ptd_out_printf(out, "gap: %s", ptd_gaps[run->gap].text);
	} else {
		ptd_out_puts(out, "task ");
		ptd_out_task(out, run->task);
	}
	if (shown.wake)
		write_wake(out, capture, shown.wake);
	ptd_out_puts(out, "\n");
}

static json_t *wake_json(const struct ptd_capture *capture, const struct ptd_wake *wake)
{
	if (!wake)
		return json_null();
	return json_pack("{so so so sb so so}", "cpu", ptd_json_cpu(wake->ring), "time",
			 ptd_json_time(capture, wake->when.since), "position",
			 ptd_json_position(wake->ring, wake->pos), "in_interrupt",
			 wake->is_in_interrupt, "task", ptd_json_task(&wake->task), "at",
			 wake->caller.ip ? ptd_json_place(capture, wake->caller) : json_null());
}

static void write_json(struct ptd_out *out, const struct ptd_capture *capture,
		       struct shown_run shown)
{
	const struct ptd_run *run = shown.run;

	ptd_json_write_entry(
		out, "run",
		json_pack("{so so so so sI so ss? so}", "cpu", ptd_json_cpu(shown.ring), "time",
			  ptd_json_time(capture, run->start.since), "position",
			  ptd_json_position(shown.ring, run->range.start), "end_time",
			  ptd_json_time(capture, run->end.since), "instructions",
			  (json_int_t)run->insns, "task", ptd_json_task(run->task), "gap",
			  run->gap != PTD_GAP_KINDS ? ptd_gaps[run->gap].name : NULL, "woken_by",
			  wake_json(capture, shown.wake)));
}

static bool is_shown(const struct ptd_scope *scope, const struct ptd_run *run)
{
	return (run->insns || run->gap != PTD_GAP_KINDS) && run->end.since >= scope->from_tsc &&
	       (!scope->by_task || (run->task && ptd_scope_has_task_at(scope, run->range.start)));
}

static enum ptd_status write_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct ptd_question *question = job->question;
	const struct ptd_scope *scope = ptd_job_scope(job);
	const struct ptd_wakes *wakes = job->ctx;
	struct ptd_out *out = job->out;
	uint64_t wanted = ptd_entry_count(question->query, DEFAULT_RUNS);
	PTD_AUTO(ptd_runs_fini) struct ptd_runs runs = { 0 };
	size_t first;

	PTD_TRY(ptd_runs_read(&runs, question, scope, err));
	ptd_out_heading(out, question, scope);
	for (first = runs.all.count; first && wanted;)
		wanted -= is_shown(scope, &runs.all.items[--first]);
	for (size_t i = first; i < runs.all.count; i++) {
		struct shown_run shown = { scope->ring, .run = &runs.all.items[i] };

		if (!is_shown(scope, shown.run))
			continue;
		if (shown.run->gap != PTD_GAP_KINDS)
			ptd_question_note_gap(question, scope->ring, shown.run->gap);
		shown.wake = i ? ptd_wake_of(wakes, scope->ring, shown.run) : NULL;
		(question->query->json ? write_json : write_text)(out, question->capture, shown);
	}
	return PTD_OK;
}

enum ptd_status ptd_view_tasks(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	PTD_AUTO(ptd_wakes_fini) struct ptd_wakes wakes = { 0 };

	PTD_TRY(ptd_wakes_read(&wakes, question, err));
	return ptd_for_each_ring(
		question,
		&(struct ptd_ring_work){ question->scopes.count, write_ring, &wakes, .out = out },
		err);
}
