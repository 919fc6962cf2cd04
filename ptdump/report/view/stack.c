// SPDX-License-Identifier: GPL-2.0
/* The stack view: each CPU's call stack at the view's end. */
#include "report/text/backtrace.h"
#include "report/view/views.h"

#define FIRST_LOOK_BACK (1u << 20)
#define LOOK_AHEAD (8u << 20)

static void write_stack(const struct ptd_question *question, const struct ptd_tracker *tracker,
			const struct ptd_backtrace *trace, bool from_ring_start,
			struct ptd_out *out)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	ptd_out_ring(out, tracker->ring);
	if (ptd_ring_failed(tracker->ring)) {
		ptd_out_puts(out, ": its ring cannot be read: ");
		ptd_out_finding(out, &tracker->ring->failure);
		ptd_out_puts(out, "\n");
		return;
	}
	if (!tracker->here.ip && !tracker->saw_gap && !tracker->index) {
		ptd_out_puts(out, ": no kernel code was traced by then\n");
		return;
	}
	ptd_out_printf(out, " at %s, %s, task ",
		       ptd_time_text(time, question->capture, tracker->when.since),
		       ptd_pos_text(pos, tracker->ring, tracker->pos));
	ptd_out_task(out, &trace->task);
	ptd_out_puts(out, "\n");
	if (tracker->is_away || trace->origin == PTD_ORIGIN_GAP)
		ptd_question_note_gap(question, tracker->ring,
				      tracker->is_away ? tracker->away_for :
							 tracker->stack.lost_to);
	if (tracker->is_away)
		ptd_out_printf(out, "        -- gap: %s --\n", ptd_gaps[tracker->away_for].text);
	if (!tracker->is_away || tracker->away_for != PTD_GAP_USER)
		ptd_backtrace_write(out, question, trace, question->query->count ?: PTD_COUNT_ALL,
				    from_ring_start);
}

/* With -p, the stack is the task's when it last ran. */
static struct ptd_bound stack_bound(const struct ptd_scope *scope)
{
	struct ptd_bound bound = scope->end;

	if (scope->by_task && ptd_pos_before(ptd_vec_last(&scope->ranges)->end, bound.pos))
		bound.pos = ptd_vec_last(&scope->ranges)->end;
	return bound;
}

static enum ptd_status show_scope(const struct ptd_question *question,
				  const struct ptd_scope *scope, struct ptd_out *out,
				  struct ptd_error *err)
{
	struct ptd_bound bound = stack_bound(scope);
	uint64_t last = PTD_MIN(scope->last, bound.pos.psb);

	/* Reads further back only while there are frames to be had there. */
	for (uint64_t look_back = FIRST_LOOK_BACK;; look_back *= 8) {
		PTD_AUTO(ptd_lookahead_fini) struct ptd_lookahead lookahead = { 0 };
		PTD_AUTO(ptd_tracker_fini) struct ptd_tracker tracker = { 0 };
		PTD_AUTO(ptd_backtrace_fini) struct ptd_backtrace trace = { 0 };
		uint64_t first = ptd_period_before(scope->ring, last, look_back);

		PTD_TRY(ptd_lookahead_learn(&lookahead, question->engine, scope->ring, first,
					    last + LOOK_AHEAD, err));
		ptd_tracker_init(&tracker, question->capture, scope->ring);
		tracker.lookahead = &lookahead;
		tracker.bound = bound;
		PTD_TRY(ptd_tracker_run(&tracker, question->engine, first, err));
		if (first && (tracker.stack.origin == PTD_ORIGIN_START ||
			      (tracker.stack.origin == PTD_ORIGIN_SWITCH && tracker.sideband)))
			continue;
		if (!ptd_tracker_backtrace(&tracker, &trace))
			return ptd_fail_memory(err);
		write_stack(question, &tracker, &trace, !first, out);
		return PTD_OK;
	}
}

enum ptd_status ptd_view_stack(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	const char *separator = "";

	ptd_vec_for_each(scope, &question->scopes) {
		if (scope->by_task && !scope->ranges.count)
			continue;
		ptd_out_puts(out, separator);
		PTD_TRY(show_scope(question, scope, out, err));
		separator = "\n";
	}
	return PTD_OK;
}
