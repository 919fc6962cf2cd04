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

/* Writes what CPUs must have in common to share a group. False if this one stands alone. */
static bool write_likeness(struct ptd_out *out, const struct ptd_question *question,
			   const struct ptd_final_state *state)
{
	const struct ptd_stack_entry *first = state->trace.entries.items;

	if (state->crashed || state->scope->ring->cpu < 0)
		return false;
	write_caveats(out, state);
	ptd_out_printf(out, "%d %d", state->scope->reach, state->activity);
	if (state->scope->reach != PTD_REACHES_CRASH)
		return !ptd_ring_failed(state->scope->ring);
	if (state->activity == PTD_ACTIVITY_NONE || state->has_stray ||
	    ptd_final_state_ends_at_frame(question, state))
		return false;
	if (state->activity == PTD_ACTIVITY_IDLE)
		return true;
	ptd_out_printf(out, " %d", state->away_for);
	if (state->away_for == PTD_GAP_USER)
		return true;
	ptd_vec_for_each(entry, &state->trace.entries)
		ptd_out_printf(out, " %" PRIx64,
			       entry == first && entry->at.sym ? entry->at.sym : entry->at.ip);
	return true;
}

struct member {
	const struct ptd_final_state *state;
	char *likeness; /* NULL if it stands alone */
	const struct ptd_final_state *leader; /* the first of its group */
};

struct members {
	PTD_VEC(struct member) all;
};

static void members_fini(struct members *members)
{
	ptd_vec_for_each(member, &members->all)
		free(member->likeness);
	ptd_vec_fini(&members->all);
}

static int by_likeness(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return strcmp(a->likeness ?: "", b->likeness ?: "") ?: (int)(a->state - b->state);
}

static int by_place(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return (rank(a->leader) - rank(b->leader)) ?:
		       (int)((a->leader - b->leader) ?: a->state - b->state);
}

/* Puts the states in the summary's order, with each group's together. */
static bool find_groups(struct members *members, const struct ptd_question *question,
			const struct ptd_final_states *states)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	if (!ptd_vec_reserve(&members->all, states->all.count + 1))
		return false;
	ptd_vec_for_each(state, &states->all) {
		bool may_join = write_likeness(&text, question, state);
		const char *likeness = ptd_out_take(&text);
		struct member *member = &members->all.items[members->all.count++];

		*member = (struct member){ state, may_join ? strdup(likeness) : NULL, state };
		if (text.error || (may_join && !member->likeness))
			return false;
	}
	qsort(members->all.items, members->all.count, sizeof(struct member), by_likeness);
	for (size_t i = 1; i < members->all.count; i++) {
		struct member *member = &members->all.items[i];

		if (member[-1].likeness && !strcmp(member[-1].likeness, member->likeness))
			member->leader = member[-1].leader;
	}
	qsort(members->all.items, members->all.count, sizeof(struct member), by_place);
	return true;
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
	PTD_AUTO(members_fini) struct members members = { 0 };
	struct group group = { 0 };

	if (!find_groups(&members, question, states) ||
	    !ptd_vec_reserve(&group.members, states->all.count)) {
		out->error = ENOMEM;
		return;
	}
	write_heading(out, question);
	ptd_vec_for_each(member, &members.all) {
		group.members.items[group.members.count++] = member->state;
		if (member == ptd_vec_last(&members.all) || member[1].leader != member->leader) {
			write_group(out, question, &group);
			group.members.count = 0;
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
