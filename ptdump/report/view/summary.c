// SPDX-License-Identifier: GPL-2.0
/* The summary view. It states what the trace shows, and never a cause. */
#include <errno.h>
#include <inttypes.h>

#include "base/cpuset.h"
#include "capture/crash_log.h"
#include "report/text/final_details.h"
#include "report/text/final_words.h"
#include "report/text/format.h"
#include "report/text/lead_up_words.h"
#include "report/text/recording.h"
#include "report/view/views.h"

#define LISTED_TASKS 4

/* What the reader must know before trusting the rest. */
static void write_caveats(struct ptd_out *out, const struct ptd_final_state *state)
{
	const struct ptd_scope *scope = state->scope;

	if (scope->ending.kind == PTD_END_IN_REPORT && scope->reach == PTD_REACHES_CRASH)
		ptd_out_puts(
			out,
			"  Note: the trace holds only the kernel's report of the crash, not what led to it.\n");
	else if (state->crashed && !ptd_ring_failed(scope->ring) &&
		 (scope->ending.kind == PTD_END_OF_TRACE || scope->ending.kind == PTD_END_STOPPED))
		ptd_out_puts(
			out,
			"  Note: the trace does not show the fault or the panic() call. This is where it ends.\n");
	if (state->damage != PTD_GAP_KINDS)
		ptd_out_printf(out, "  Note: the part that was read has a gap: %s.\n",
			       ptd_gaps[state->damage].text);
	if (state->saw_patching)
		ptd_out_puts(
			out,
			"  Note: the kernel's code changed in ways not on record, so flow through the changed places may be wrong.\n");
	ptd_ring_write_notes(out, scope->ring, "  Note: ");
}

static bool is_alike(const struct ptd_question *question, const struct ptd_final_state *a,
		     const struct ptd_final_state *b)
{
	const struct ptd_stack_entry *x = a->trace.entries.items, *y = b->trace.entries.items;

	if (a->crashed || b->crashed || a->scope->ring->cpu < 0 || b->scope->ring->cpu < 0)
		return false;
	if (a->scope->reach != PTD_REACHES_CRASH)
		return a->scope->reach == b->scope->reach && !ptd_ring_failed(a->scope->ring) &&
		       !ptd_ring_failed(b->scope->ring);
	if (a->activity != b->activity || a->activity == PTD_ACTIVITY_NONE || a->has_stray ||
	    b->has_stray || ptd_final_state_ends_at_frame(question, a) ||
	    ptd_final_state_ends_at_frame(question, b))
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
	PTD_VEC(const struct ptd_final_state *) members;
};

/* "CPU 3" or "CPUs 0,4-7" */
static void write_cpus(struct ptd_out *out, const struct group *group)
{
	const struct ptd_final_state *const *members = group->members.items;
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
static bool lacks_final_task(const struct ptd_final_state *state)
{
	int32_t traced = state->trace.task.pid, dumped = state->scope->ring->task.pid;
	bool is_lost = state->away_for != PTD_GAP_KINDS && state->away_for > PTD_GAP_GUEST;

	return dumped >= 0 && (traced < 0 || (is_lost && traced != dumped));
}

static void write_tasks(struct ptd_out *out, const struct group *group)
{
	ptd_out_puts(out, group->members.count > 1 ? ", tasks " : ", task ");
	for (size_t i = 0; i < group->members.count && i < LISTED_TASKS; i++) {
		const struct ptd_final_state *state = group->members.items[i];

		ptd_out_puts(out, i ? ", " : "");
		ptd_out_task(out, &state->trace.task);
		if (group->members.count == 1 && lacks_final_task(state)) {
			ptd_out_puts(out, "; at the dump it was ");
			ptd_out_task(out, &state->scope->ring->task);
		}
	}
	if (group->members.count > LISTED_TASKS)
		ptd_out_printf(out, " and %zu more", group->members.count - LISTED_TASKS);
}

static void write_coverage(struct ptd_out *out, const struct ptd_question *question,
			   const struct ptd_final_state *state)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	if (state->activity != PTD_ACTIVITY_NONE) {
		ptd_out_printf(out, "  This is position %s",
			       ptd_pos_text(pos, state->scope->ring, state->pos));
		if (ptd_has_time(question->capture, state->when.since))
			ptd_out_printf(out, ", time %s",
				       ptd_time_text(time, question->capture, state->when.since));
		ptd_out_puts(out, ". The ring covers ");
	} else if (state->scope->reach != PTD_REACHES_CRASH) {
		ptd_out_puts(out, "  The ring covers ");
	} else {
		return;
	}
	ptd_out_ring_times(out, question->capture, state->scope->ring);
	ptd_out_puts(out, ".\n");
}

static const char *crashed_text(const struct ptd_capture *capture)
{
	return ptd_ends_at_mere_freeze(capture) ? " froze the trace" : " crashed";
}

static void write_group(struct ptd_out *out, const struct ptd_question *question,
			const struct group *group)
{
	const struct ptd_final_state *state = group->members.items[0];
	bool is_idle = state->activity == PTD_ACTIVITY_IDLE && !state->crashed;

	ptd_out_puts(out, "\n");
	write_cpus(out, group);
	if (is_idle) {
		ptd_out_puts(out, ": idle\n");
	} else if (state->scope->reach != PTD_REACHES_CRASH && !state->crashed) {
		ptd_out_puts(out, group->members.count > 1 ? ", each:\n  " : "\n  ");
		ptd_write_final_ending(out, question, state);
		ptd_out_puts(out, "\n");
	} else {
		ptd_out_puts(out, state->crashed	      ? crashed_text(question->capture) :
				  state->scope->ring->offline ? " (offline)" :
								"");
		write_tasks(out, group);
		if (group->members.count > 1)
			ptd_out_printf(
				out, ", all with the same stack. CPU %d:", state->scope->ring->cpu);
		ptd_out_puts(out, "\n  ");
		ptd_write_final_ending(out, question, state);
		ptd_out_puts(out, "\n");
		ptd_write_final_returns(out, question, state);
		write_coverage(out, question, state);
	}
	write_caveats(out, state);
	if (!is_idle)
		ptd_write_final_details(out, question, state);
}

static int rank(const struct ptd_final_state *state)
{
	static const int ranks[] = { [PTD_ACTIVITY_KERNEL] = 1,
				     [PTD_ACTIVITY_AWAY] = 2,
				     [PTD_ACTIVITY_NONE] = 3,
				     [PTD_ACTIVITY_IDLE] = 4 };

	return state->crashed ? 0 : ranks[state->activity];
}

/* CPUs share a group only if the same caveats hold for all. */
static bool has_same_caveats(const struct ptd_final_state *a, const struct ptd_final_state *b)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out x = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out y = { 0 };

	write_caveats(&x, a);
	write_caveats(&y, b);
	return x.text.count == y.text.count &&
	       (!x.text.count || !memcmp(x.text.items, y.text.items, x.text.count));
}

static const char *unseen_text(const struct ptd_question *question)
{
	if (ptd_ends_at_mere_freeze(question->capture))
		return "The trace does not show the freeze";
	if (question->capture->machine.panic_cpu >= 0)
		return "The trace does not show the crash";
	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ending.kind != PTD_END_OF_TRACE)
			return "The dump does not say which CPU crashed";
	return "No crash is seen in the trace";
}

static void quote_log(struct ptd_out *out, const struct ptd_capture *capture,
		      const struct ptd_log_line *first)
{
	const struct ptd_log_line *lines[PTD_MAX_KEY_LINES];
	size_t count = ptd_crash_log_key_lines(capture, first, lines);

	ptd_out_puts(out, "The kernel's log says:\n");
	for (size_t i = 0; i < count; i++)
		ptd_out_printf(out, "  [%" PRIu64 ".%06" PRIu64 "] %s\n", lines[i]->ns / 1000000000,
			       lines[i]->ns % 1000000000 / 1000, lines[i]->text);
}

/* Why the trace does not end at the crash, and what the log knows of it instead. */
static void write_unseen_crash(struct ptd_out *out, const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	bool is_overwritten = question->crash.kind == PTD_END_IN_REPORT;

	if (is_overwritten)
		ptd_out_puts(
			out,
			"The cause is not in the trace. Tracing went on while the kernel reported the crash, and overwrote it.\n");
	else if (capture->freeze.reason == PTD_FREEZE_MESSAGE)
		ptd_out_puts(
			out,
			"The trace ends where that message was about to be printed. What ran after it is not traced.\n");
	else if (capture->freeze.reason == PTD_FREEZE_SNAPSHOT)
		ptd_out_puts(
			out,
			capture->machine.panic_cpu < 0 ?
				"This is a snapshot of a running kernel. Each CPU is shown as it was then.\n" :
				"The kernel crashed during that snapshot. What ran after it began is not traced.\n");
	else
		ptd_out_printf(out, "%s, so each CPU is shown where its own trace ends.\n",
			       unseen_text(question));
	if (question->logged_crash)
		quote_log(out, capture, question->logged_crash);
	if (is_overwritten && !capture->sideband.cpus.count)
		ptd_out_puts(
			out,
			"To keep the cause next time, install ptdump-dkms. Its module, " PTD_LOGGER_MODULE
			", stops the trace at the fault.\n");
}

static void write_absent_crash(struct ptd_out *out, const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	int cpu = capture->machine.panic_cpu;
	bool is_left_out = capture->crash_tsc;

	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ring->cpu == cpu || scope->ring->cpu < 0)
			return;
	ptd_vec_for_each(ring, &capture->rings)
		is_left_out |= ring->cpu == cpu;
	if (cpu >= 0)
		ptd_out_printf(out, "CPU %d%s, and %s.\n", cpu, crashed_text(capture),
			       is_left_out ? "was left out by -c" : "has no trace here");
}

static void write_heading(struct ptd_out *out, const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;

	ptd_machine_write(out, capture);
	write_absent_crash(out, question);
	if (question->query->has_end || question->query->to_trace_end)
		ptd_out_printf(out, "CPUs are shown at %s.\n",
			       question->query->has_end ? "the time of the position given" :
							  "the ends of their traces");
	else if (question->crash_tsc == PTD_TSC_UNKNOWN ||
		 capture->freeze.reason == PTD_FREEZE_MESSAGE ||
		 capture->freeze.reason == PTD_FREEZE_SNAPSHOT)
		write_unseen_crash(out, question);
	else if (question->crash_tsc == PTD_TSC_NEVER)
		ptd_out_puts(
			out,
			"The crash's time is not known exactly, so other CPUs are shown where they were stopped.\n");
}

void ptd_summary_write(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_final_states *states, const struct ptd_lead_ups *lead_ups)
{
	PTD_AUTO(ptd_free_ptr) bool *is_written = calloc(states->all.count + 1, sizeof(bool));
	struct group group = { 0 };

	if (!is_written || !ptd_vec_reserve(&group.members, states->all.count)) {
		out->error = ENOMEM;
		return;
	}
	write_heading(out, question);
	for (int wanted = 0; wanted <= 4; wanted++) {
		for (size_t i = 0; i < states->all.count; i++) {
			const struct ptd_final_state *state = &states->all.items[i];

			if (is_written[i] || rank(state) != wanted)
				continue;
			group.members.count = 0;
			for (size_t j = i; j < states->all.count; j++) {
				const struct ptd_final_state *other = &states->all.items[j];

				if (j != i && (is_written[j] || !is_alike(question, state, other) ||
					       !has_same_caveats(state, other)))
					continue;
				group.members.items[group.members.count++] = other;
				is_written[j] = true;
			}
			write_group(out, question, &group);
		}
	}
	ptd_vec_fini(&group.members);
	ptd_write_lead_ups(out, question->capture, lead_ups);
}

enum ptd_status ptd_view_summary(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_final_states_fini) struct ptd_final_states states = { 0 };
	PTD_AUTO(ptd_lead_ups_fini) struct ptd_lead_ups lead_ups = { 0 };

	PTD_TRY(ptd_final_states_read(&states, question, err));
	PTD_TRY(ptd_lead_ups_read(&lead_ups, question, &states, err));
	ptd_summary_write(out, question, &states, &lead_ups);
	return PTD_OK;
}
