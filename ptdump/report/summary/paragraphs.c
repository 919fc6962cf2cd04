// SPDX-License-Identifier: GPL-2.0
/* The summary's paragraph on how a CPU ended. CPUs that ended alike share one. */
#include <errno.h>
#include <inttypes.h>

#include "base/cpuset.h"
#include "report/summary/final_details.h"
#include "report/summary/parts.h"
#include "report/text/disassembly.h"
#include "report/text/final_words.h"
#include "report/text/recording.h"

#define LISTED_TASKS 4

void ptd_write_caveats(struct ptd_out *out, const struct ptd_final_state *state, const char *prefix)
{
	const struct ptd_scope *scope = state->scope;

	if (scope->ending.kind == PTD_END_IN_REPORT && scope->reach == PTD_REACHES_CRASH)
		ptd_out_printf(
			out,
			"%sthe trace holds only the kernel's report of the crash, not what led to it.\n",
			prefix);
	else if (state->crashed && !ptd_ring_failed(scope->ring) &&
		 (scope->ending.kind == PTD_END_OF_TRACE || scope->ending.kind == PTD_END_STOPPED))
		ptd_out_printf(
			out,
			"%sthe trace does not show the fault or the panic() call. This is where it ends.\n",
			prefix);
	if (state->damage != PTD_GAP_KINDS)
		ptd_out_printf(out, "%sthe part that was read has a gap: %s.\n", prefix,
			       ptd_gaps[state->damage].text);
	if (state->saw_patching)
		ptd_out_printf(
			out,
			"%sthe kernel's code changed in ways not on record, so flow through the changed places may be wrong.\n",
			prefix);
	ptd_ring_write_notes(out, scope->ring, prefix);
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

static void write_instruction(struct ptd_out *out, const struct ptd_question *question,
			      const struct ptd_final_state *state)
{
	const struct ptd_frame *fault = &state->scope->ending.frame;
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	if (state->activity == PTD_ACTIVITY_NONE ||
	    !ptd_final_state_ends_at_frame(question, state) || fault->kind != PTD_FRAME_EXCEPTION ||
	    !ptd_disassemble(&text, &(struct ptd_disassembler){ 0 }, question->capture,
			     fault->from.ip, NULL))
		return;
	ptd_out_printf(out, "  The instruction there: %s", ptd_out_take(&text));
	ptd_out_inlined(out, question, fault->from);
	ptd_out_source_line(out, question, fault->from.ip);
}

static void write_dwelling(struct ptd_out *out, const struct ptd_capture *capture,
			   const struct ptd_final_state *state)
{
	const struct ptd_dwelling *dwelling = &state->dwelling;
	const struct ptd_stack_entry *entry;

	if (!dwelling->entry)
		return;
	entry = &state->trace.entries.items[dwelling->entry];
	ptd_out_puts(out, "  Until that interrupt it had stayed in ");
	ptd_out_function(out, capture, entry->at);
	if (entry < ptd_vec_last(&state->trace.entries) && entry[1].left_by == PTD_FRAME_CALL) {
		ptd_out_puts(out, ", called from ");
		ptd_out_blamed_place(out, capture, entry[1].at);
		ptd_out_puts(out, ",");
	}
	ptd_out_printf(out, " for at least %" PRIu64 " instructions", dwelling->insns);
	if (dwelling->during.since < dwelling->during.by) {
		ptd_out_puts(out, " and ");
		ptd_out_duration(out, capture, dwelling->during.by - dwelling->during.since);
	}
	ptd_out_puts(out, ".\n");
}

static bool is_idle(const struct ptd_final_state *state)
{
	return state->activity == PTD_ACTIVITY_IDLE && !state->crashed;
}

/* All but the stack and the last calls. */
static void write_opening(struct ptd_out *out, const struct ptd_question *question,
			  const struct group *group)
{
	const struct ptd_final_state *state = group->members.items[0];

	ptd_out_puts(out, "\n");
	write_cpus(out, group);
	if (is_idle(state)) {
		ptd_out_puts(out, ": idle\n");
	} else if (state->scope->reach != PTD_REACHES_CRASH && !state->crashed) {
		ptd_out_puts(out, group->members.count > 1 ? ", each:\n  " : "\n  ");
		ptd_write_final_ending(out, question, state);
		ptd_out_puts(out, "\n");
	} else {
		ptd_out_puts(out, state->crashed ? ptd_crashed_text(question->capture) :
				  state->scope->ring->offline ? " (offline)" :
								"");
		write_tasks(out, group);
		if (group->members.count > 1)
			ptd_out_printf(
				out, ", all with the same stack. CPU %d:", state->scope->ring->cpu);
		ptd_out_puts(out, "\n  ");
		ptd_write_final_ending(out, question, state);
		ptd_out_puts(out, "\n");
		write_instruction(out, question, state);
		ptd_write_final_returns(out, question, state);
		write_dwelling(out, question->capture, state);
		write_coverage(out, question, state);
	}
	ptd_write_caveats(out, state, "  Note: ");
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
	ptd_write_caveats(out, state, "  Note: ");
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

	if (!ptd_vec_reserve(&members->all, states->all.count + 1) || !members->all.items)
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

void ptd_write_crash(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_final_states *states)
{
	const struct ptd_final_state *state = states->crashed;

	write_opening(out, question, &(struct group){ { &state, 1, 1 } });
}

void ptd_write_paragraphs(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_final_states *states)
{
	PTD_AUTO(members_fini) struct members members = { 0 };
	struct group group = { 0 };

	if (!find_groups(&members, question, states)) {
		out->error = ENOMEM;
		return;
	}
	ptd_vec_for_each(member, &members.all) {
		if (member->state == states->crashed)
			continue;
		if (!ptd_vec_push(&group.members, member->state)) {
			out->error = ENOMEM;
			break;
		}
		if (member < ptd_vec_last(&members.all) && member[1].leader == member->leader)
			continue;
		write_opening(out, question, &group);
		if (!is_idle(member->leader))
			ptd_write_final_details(out, question, member->leader, SIZE_MAX);
		group.members.count = 0;
	}
	ptd_vec_fini(&group.members);
}
