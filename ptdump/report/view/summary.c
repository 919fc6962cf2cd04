// SPDX-License-Identifier: GPL-2.0
/* The summary view. It states what the trace shows, and never a cause. */
#include <errno.h>
#include <inttypes.h>

#include "base/cpuset.h"
#include "report/text/backtrace.h"
#include "capture/crash_log.h"
#include "report/text/recording.h"
#include "report/text/call_line.h"
#include "query/final_state.h"
#include "report/text/same_code.h"
#include "report/view/views.h"

#define CRASHED_ROWS 20
#define OTHER_ROWS 16
#define LISTED_TASKS 4

void ptd_story_write_lines(struct ptd_out *out, const struct ptd_report *report,
			   const struct ptd_story *story, const char *prefix)
{
	unsigned int floor = UINT32_MAX;

	ptd_vec_for_each(line, &story->lines.all)
		floor = PTD_MIN(floor, ptd_line_level(line));
	ptd_vec_for_each(line, &story->lines.all) {
		ptd_out_puts(out, prefix);
		ptd_line_write(out, report, line, ptd_line_level(line) - floor);
	}
}

/* What the reader must know before trusting the story. */
static void write_caveats(struct ptd_out *out, const struct ptd_story *story)
{
	const struct ptd_scope *scope = story->scope;

	if (scope->ending.kind == PTD_END_IN_REPORT && scope->reach == PTD_REACHES_CRASH)
		ptd_out_puts(
			out,
			"  Note: the trace holds only the kernel's report of the crash, not what led to it.\n");
	else if (story->crashed && !scope->ring->failure &&
		 (scope->ending.kind == PTD_END_OF_TRACE || scope->ending.kind == PTD_END_STOPPED))
		ptd_out_puts(
			out,
			"  Note: the trace does not show the fault or the panic() call. This is where it ends.\n");
	if (story->damage != PTD_GAP_KINDS)
		ptd_out_printf(out, "  Note: the part that was read has a gap: %s.\n",
			       ptd_gaps[story->damage].text);
	if (story->saw_patching)
		ptd_out_puts(
			out,
			"  Note: the kernel patched its code in ways not on record, so flow through the patched places may be wrong.\n");
	ptd_ring_write_notes(out, scope->ring, "  Note: ");
}

static bool is_entered_in(const struct ptd_line *line, const struct ptd_line *end, uint32_t sym)
{
	while (line < end && line->move.to.sym != sym)
		line++;
	return line < end;
}

/* The lines have one name for each function, and the stack has the others only of its own. */
static void write_called_twins(struct ptd_out *out, const struct ptd_capture *capture,
			       const struct ptd_story *story)
{
	ptd_vec_for_each(line, &story->lines.all) {
		if (!ptd_has_twins(&capture->symbols, line->move.to.sym) ||
		    is_entered_in(story->lines.all.items, line, line->move.to.sym))
			continue;
		ptd_out_puts(out, "  Note: the trace cannot tell which was called: ");
		ptd_out_function(out, capture, line->move.to);
		ptd_out_twins(out, &capture->symbols, line->move.to.sym);
		ptd_out_puts(out, ".\n");
	}
}

static void write_details(struct ptd_out *out, const struct ptd_report *report,
			  const struct ptd_story *story)
{
	if (story->activity == PTD_ACTIVITY_NONE)
		return;
	if (story->trace.entries.items[0].at.ip + story->trace.entries.count > 1 &&
	    story->away_for != PTD_GAP_USER) {
		ptd_out_puts(out, "  Call stack, from the trace:\n");
		ptd_backtrace_write(out, report, &story->trace,
				    story->crashed ? CRASHED_ROWS : OTHER_ROWS,
				    story->from_ring_start);
	}
	if (!story->lines.all.count)
		return;
	ptd_out_puts(out, "  Last calls");
	if (story->hides_deeper_calls || story->hides_interrupts)
		ptd_out_printf(out, " (without %s%s%s)",
			       story->hides_deeper_calls ? "deeper ones" : "",
			       story->hides_deeper_calls && story->hides_interrupts ? ", or " : "",
			       story->hides_interrupts ? "interrupts that returned" : "");
	ptd_out_puts(out, ":\n");
	ptd_story_write_lines(out, report, story, "    ");
	write_called_twins(out, report->capture, story);
}

static bool is_alike(const struct ptd_report *report, const struct ptd_story *a,
		     const struct ptd_story *b)
{
	const struct ptd_stack_entry *x = a->trace.entries.items, *y = b->trace.entries.items;

	if (a->crashed || b->crashed || a->scope->ring->cpu < 0 || b->scope->ring->cpu < 0)
		return false;
	if (a->scope->reach != PTD_REACHES_CRASH)
		return a->scope->reach == b->scope->reach && !a->scope->ring->failure &&
		       !b->scope->ring->failure;
	if (a->activity != b->activity || a->activity == PTD_ACTIVITY_NONE || a->has_stray ||
	    b->has_stray || ptd_story_ends_at_frame(report, a) ||
	    ptd_story_ends_at_frame(report, b))
		return false;
	if (a->activity == PTD_ACTIVITY_IDLE)
		return true;
	if (a->away_for != b->away_for || a->away_for == PTD_GAP_USER)
		return a->away_for == b->away_for;
	if (a->trace.entries.count != b->trace.entries.count || x->at.sym != y->at.sym ||
	    (!x->at.sym && x->at.ip != y->at.ip))
		return false;
	for (size_t i = 1; i < a->trace.entries.count; i++)
		if (x[i].at.ip != y[i].at.ip)
			return false;
	return true;
}

struct group {
	PTD_VEC(const struct ptd_story *) members;
};

/* "CPU 3" or "CPUs 0,4-7" */
static void write_cpus(struct ptd_out *out, const struct group *group)
{
	const struct ptd_story *const *members = group->members.items;
	struct ptd_cpuset cpus = { 0 };

	if (group->members.count == 1) {
		ptd_out_ring(out, members[0]->scope->ring);
		return;
	}
	for (size_t i = 0; i < group->members.count; i++)
		ptd_cpuset_add(&cpus, members[i]->scope->ring->cpu);
	ptd_out_puts(out, "CPUs ");
	ptd_out_cpuset(out, &cpus);
}

/* Whether the trace does not say, or was lost before it could say, what the dump does. */
static bool lacks_final_task(const struct ptd_story *story)
{
	int32_t traced = story->trace.task.pid, dumped = story->scope->ring->task.pid;
	bool is_lost = story->away_for != PTD_GAP_KINDS && story->away_for > PTD_GAP_GUEST;

	return dumped >= 0 && (traced < 0 || (is_lost && traced != dumped));
}

static void write_tasks(struct ptd_out *out, const struct group *group)
{
	ptd_out_puts(out, group->members.count > 1 ? ", tasks " : ", task ");
	for (size_t i = 0; i < group->members.count && i < LISTED_TASKS; i++) {
		const struct ptd_story *story = group->members.items[i];

		ptd_out_puts(out, i ? ", " : "");
		ptd_out_task(out, &story->trace.task);
		if (group->members.count == 1 && lacks_final_task(story)) {
			ptd_out_puts(out, "; at the dump it was ");
			ptd_out_task(out, &story->scope->ring->task);
		}
	}
	if (group->members.count > LISTED_TASKS)
		ptd_out_printf(out, " and %zu more", group->members.count - LISTED_TASKS);
}

static void write_coverage(struct ptd_out *out, const struct ptd_report *report,
			   const struct ptd_story *story)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	if (story->activity != PTD_ACTIVITY_NONE) {
		ptd_out_printf(out, "  This is position %s",
			       ptd_pos_text(pos, story->scope->ring, story->pos));
		if (ptd_has_time(report->capture, story->when.since))
			ptd_out_printf(out, ", time %s",
				       ptd_time_text(time, report->capture, story->when.since));
		ptd_out_puts(out, ". The ring covers ");
	} else if (story->scope->reach != PTD_REACHES_CRASH) {
		ptd_out_puts(out, "  The ring covers ");
	} else {
		return;
	}
	ptd_out_times(out, report->capture, story->times);
	ptd_out_puts(out, ".\n");
}

static const char *crashed_text(const struct ptd_capture *capture)
{
	return ptd_ends_at_mere_freeze(capture) ? " froze the trace" : " crashed";
}

static void write_group(struct ptd_out *out, const struct ptd_report *report,
			const struct group *group)
{
	const struct ptd_story *story = group->members.items[0];
	bool is_idle = story->activity == PTD_ACTIVITY_IDLE && !story->crashed;

	ptd_out_puts(out, "\n");
	write_cpus(out, group);
	if (is_idle) {
		ptd_out_puts(out, ": idle\n");
	} else if (story->scope->reach != PTD_REACHES_CRASH && !story->crashed) {
		ptd_out_puts(out, group->members.count > 1 ? ", each:\n  " : "\n  ");
		ptd_story_write_ending(out, report, story);
		ptd_out_puts(out, "\n");
	} else {
		ptd_out_puts(out, story->crashed	      ? crashed_text(report->capture) :
				  story->scope->ring->offline ? " (offline)" :
								"");
		write_tasks(out, group);
		if (group->members.count > 1)
			ptd_out_printf(
				out, ", all with the same stack. CPU %d:", story->scope->ring->cpu);
		ptd_out_puts(out, "\n  ");
		ptd_story_write_ending(out, report, story);
		ptd_out_puts(out, "\n");
		ptd_story_write_returns(out, report, story);
		write_coverage(out, report, story);
	}
	write_caveats(out, story);
	if (!is_idle)
		write_details(out, report, story);
}

static int rank(const struct ptd_story *story)
{
	static const int ranks[] = { [PTD_ACTIVITY_KERNEL] = 1,
				     [PTD_ACTIVITY_AWAY] = 2,
				     [PTD_ACTIVITY_NONE] = 3,
				     [PTD_ACTIVITY_IDLE] = 4 };

	return story->crashed ? 0 : ranks[story->activity];
}

/* CPUs share a group only if the same caveats hold for all. */
static bool has_same_caveats(const struct ptd_story *a, const struct ptd_story *b)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out x = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out y = { 0 };

	write_caveats(&x, a);
	write_caveats(&y, b);
	return x.text.count == y.text.count &&
	       (!x.text.count || !memcmp(x.text.items, y.text.items, x.text.count));
}

static const char *unseen_text(const struct ptd_report *report)
{
	if (report->capture->machine.panic_cpu >= 0)
		return "The trace does not show the crash";
	ptd_vec_for_each(scope, &report->scopes)
		if (scope->ending.kind != PTD_END_OF_TRACE)
			return "The dump does not say which CPU crashed";
	return "No crash is seen in the trace";
}

/* Why the trace does not end at the crash, and what the log knows of it instead. */
static void write_unseen_crash(struct ptd_out *out, const struct ptd_report *report)
{
	const struct ptd_capture *capture = report->capture;
	bool is_overwritten = report->crash.kind == PTD_END_IN_REPORT;

	if (is_overwritten)
		ptd_out_puts(
			out,
			"The cause is not in the trace. Tracing went on while the kernel reported the crash, and overwrote it.\n");
	else if (capture->freeze.reason == PTD_FREEZE_MESSAGE)
		ptd_out_puts(
			out,
			"The trace ends where that message was about to be printed. What ran after it is not traced.\n");
	else
		ptd_out_printf(out, "%s, so each CPU is shown where its own trace ends.\n",
			       unseen_text(report));
	if (report->logged_crash)
		ptd_crash_log_write(out, capture, report->logged_crash);
	if (is_overwritten && !capture->side.cpus.count)
		ptd_out_puts(
			out,
			"To keep the cause next time, install ptdump-dkms. Its module, " PTD_LOGGER_MODULE
			", stops the trace at the fault.\n");
}

static void write_absent_crash(struct ptd_out *out, const struct ptd_report *report)
{
	const struct ptd_capture *capture = report->capture;
	int cpu = capture->machine.panic_cpu;
	bool is_left_out = capture->crash_tsc;

	ptd_vec_for_each(scope, &report->scopes)
		if (scope->ring->cpu == cpu || scope->ring->cpu < 0)
			return;
	ptd_vec_for_each(ring, &capture->rings)
		is_left_out |= ring->cpu == cpu;
	if (cpu >= 0)
		ptd_out_printf(out, "CPU %d%s, and %s.\n", cpu, crashed_text(capture),
			       is_left_out ? "was left out by -c" : "has no trace here");
}

static void write_heading(struct ptd_out *out, const struct ptd_report *report)
{
	const struct ptd_capture *capture = report->capture;

	ptd_machine_write(out, capture);
	write_absent_crash(out, report);
	if (report->query->has_end || report->query->to_trace_end)
		ptd_out_printf(out, "CPUs are shown at %s.\n",
			       report->query->has_end ? "the time of the position given" :
							"the ends of their traces");
	else if (report->crash_tsc == PTD_TSC_UNKNOWN ||
		 capture->freeze.reason == PTD_FREEZE_MESSAGE)
		write_unseen_crash(out, report);
	else if (report->crash_tsc == PTD_TSC_NEVER)
		ptd_out_puts(
			out,
			"The crash's time is not known exactly, so other CPUs are shown where they were stopped.\n");
}

void ptd_summary_write(struct ptd_out *out, const struct ptd_report *report,
		       const struct ptd_stories *stories)
{
	PTD_AUTO(ptd_free_ptr) bool *is_written = calloc(stories->all.count + 1, sizeof(bool));
	struct group group = { 0 };

	if (!is_written || !ptd_vec_reserve(&group.members, stories->all.count)) {
		out->error = ENOMEM;
		return;
	}
	write_heading(out, report);
	for (int wanted = 0; wanted <= 4; wanted++) {
		for (size_t i = 0; i < stories->all.count; i++) {
			const struct ptd_story *story = &stories->all.items[i];

			if (is_written[i] || rank(story) != wanted)
				continue;
			group.members.count = 0;
			for (size_t j = i; j < stories->all.count; j++) {
				const struct ptd_story *other = &stories->all.items[j];

				if (j != i && (is_written[j] || !is_alike(report, story, other) ||
					       !has_same_caveats(story, other)))
					continue;
				group.members.items[group.members.count++] = other;
				is_written[j] = true;
			}
			write_group(out, report, &group);
		}
	}
	ptd_vec_fini(&group.members);
}

enum ptd_status ptd_view_summary(const struct ptd_report *report, struct ptd_out *out,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_stories_fini) struct ptd_stories stories = { 0 };

	PTD_TRY(ptd_stories_read(&stories, report, err));
	ptd_summary_write(out, report, &stories);
	return PTD_OK;
}
