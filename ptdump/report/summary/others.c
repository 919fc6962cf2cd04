// SPDX-License-Identifier: GPL-2.0
/* The other CPUs in a few lines, for the summary's first screen. */
#include "base/cpuset.h"
#include "report/summary/parts.h"
#include "report/text/final_words.h"
#include "report/text/format.h"

#define LISTED_CALLERS 3
#define LISTED_CPUS 3

static bool find_caller_in(const struct ptd_symbols *symbols, const struct ptd_backtrace *trace,
			   struct ptd_place *caller)
{
	const struct ptd_stack_entry *spinning = ptd_find_spinning(symbols, trace);

	for (const struct ptd_stack_entry *entry = spinning;
	     entry && entry <= ptd_vec_last(&trace->entries) && !caller->ip; entry++)
		if (ptd_is_telling(symbols, entry->at.sym))
			*caller = entry->at;
	return spinning;
}

bool ptd_find_lock_caller(const struct ptd_question *question, const struct ptd_summary *summary,
			  const struct ptd_final_state *state, struct ptd_place *caller)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;

	*caller = (struct ptd_place){ 0 };
	if (state->activity != PTD_ACTIVITY_KERNEL ||
	    !find_caller_in(symbols, &state->trace, caller))
		return false;
	/* A long spin overwrites its own call, but the logger may have kept that. */
	ptd_vec_for_each(stall, &summary->lead_ups.stalls)
		if (stall->at_end == state && stall->entry && stall->ends_in_loop)
			find_caller_in(symbols, &stall->entry->own->trace, caller);
	return true;
}

struct waiters {
	struct ptd_place caller;
	const struct ptd_final_state *first;
	struct ptd_cpuset cpus;
	size_t count;
};

static void write_cpus(struct ptd_out *out, const struct ptd_cpuset *cpus, size_t count)
{
	ptd_out_puts(out, count > 1 ? "  CPUs " : "  CPU ");
	ptd_out_cpuset(out, cpus);
}

static void write_waiters(struct ptd_out *out, const struct ptd_question *question,
			  const struct waiters *waiters, bool is_rest)
{
	write_cpus(out, &waiters->cpus, waiters->count);
	if (waiters->count == 1) {
		ptd_out_puts(out, ", task ");
		ptd_out_task(out, &waiters->first->trace.task);
	}
	if (is_rest || !waiters->caller.ip) {
		ptd_out_puts(out, is_rest ? ": elsewhere\n" : ": its caller is not in the trace\n");
		return;
	}
	ptd_out_puts(out, ": in ");
	ptd_out_blamed_place(out, question->capture, waiters->caller);
	ptd_out_inlined(out, question,
			(struct ptd_place){ waiters->caller.ip - 1, waiters->caller.sym });
	ptd_out_source_line(out, question, waiters->caller.ip - 1);
}

void ptd_write_waiters(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary)
{
	struct waiters groups[LISTED_CALLERS + 1] = { 0 };
	struct ptd_place caller;

	ptd_vec_for_each(state, &summary->states.all) {
		struct waiters *group = groups;

		if (state->scope->ring->cpu < 0 ||
		    !ptd_find_lock_caller(question, summary, state, &caller))
			continue;
		while (group < groups + LISTED_CALLERS && group->count &&
		       group->caller.ip != caller.ip)
			group++;
		group->caller = caller;
		group->first = group->count++ ? group->first : state;
		ptd_cpuset_add(&group->cpus, state->scope->ring->cpu);
	}
	if (groups->count)
		ptd_out_puts(out, "\nWaiting for a spinlock (the trace does not say for which):\n");
	for (size_t i = 0; i <= LISTED_CALLERS && groups[i].count; i++)
		write_waiters(out, question, &groups[i], i == LISTED_CALLERS);
}

static void write_code(struct ptd_out *out, const struct ptd_crash_code *code)
{
	if (code->module)
		ptd_out_printf(out, "code of [%s]", code->module);
	else
		ptd_out_puts(out, "one of the innermost functions above");
}

static void write_visit(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_final_states *states, const struct ptd_final_state *state)
{
	const struct ptd_visit *visit = &state->visit;
	uint64_t seen = visit->last.when.since, crash = states->crashed->when.since;
	char pos[PTD_POS_SIZE];

	ptd_out_puts(out, "    It was last seen in ");
	write_code(out, &states->code);
	if (seen && seen < crash) {
		ptd_out_puts(out, " about ");
		ptd_out_duration(out, capture, crash - seen);
		ptd_out_puts(out, " earlier,");
	}
	ptd_out_printf(out, " at %s", ptd_pos_text(pos, state->scope->ring, visit->last.pos));
	for (size_t i = 0; i < visit->called_count; i++)
		ptd_out_printf(out, "%s%s", i ? ", " : ". Its last calls there: ",
			       ptd_symbol_name(&capture->symbols, visit->called[i]));
	ptd_out_puts(out, ".\n");
}

static void write_other(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_final_states *states, const struct ptd_final_state *state)
{
	char time[PTD_TIME_SIZE];

	ptd_out_puts(out, "  ");
	ptd_out_ring(out, state->scope->ring);
	if (state->activity == PTD_ACTIVITY_IDLE &&
	    ptd_has_time(question->capture, state->switch_tsc)) {
		ptd_out_printf(out, ": It had been idle since %s, after task ",
			       ptd_time_text(time, question->capture, state->switch_tsc));
		ptd_out_task(out, &state->task_before);
		ptd_out_puts(out, ".");
	} else {
		ptd_out_puts(out, ", task ");
		ptd_out_task(out, &state->trace.task);
		ptd_out_puts(out, ": ");
		ptd_write_final_ending(out, question, state);
	}
	ptd_out_puts(out, "\n");
	if (state->visit.is_seen)
		write_visit(out, question->capture, states, state);
}

/* Those that ran the code that crashed, the latest first; then the busy; then the last to go idle. */
static bool matters_more(const struct ptd_final_state *a, const struct ptd_final_state *b)
{
	if (a->visit.is_seen != b->visit.is_seen)
		return a->visit.is_seen;
	if (a->visit.is_seen)
		return a->visit.last.when.since > b->visit.last.when.since;
	if (a->activity == PTD_ACTIVITY_IDLE && b->activity == PTD_ACTIVITY_IDLE)
		return a->switch_tsc > b->switch_tsc;
	return b->activity == PTD_ACTIVITY_IDLE ||
	       (a->activity == PTD_ACTIVITY_KERNEL && b->activity == PTD_ACTIVITY_AWAY);
}

void ptd_write_others(struct ptd_out *out, const struct ptd_question *question,
		      const struct ptd_final_states *states)
{
	const struct ptd_final_state *listed[LISTED_CPUS + 1] = { 0 };
	size_t others = 0, visitors = 0;

	ptd_vec_for_each(state, &states->all) {
		size_t at = PTD_MIN(others, LISTED_CPUS);

		if (state->crashed || state->activity == PTD_ACTIVITY_NONE)
			continue;
		for (; at && matters_more(state, listed[at - 1]); at--)
			listed[at] = listed[at - 1];
		listed[at] = state;
		others++;
		visitors += state->visit.is_seen;
	}
	if (!others)
		return;
	ptd_out_puts(out, "\nThe other CPUs at that time:\n");
	for (size_t i = 0; i < PTD_MIN(others, LISTED_CPUS); i++)
		write_other(out, question, states, listed[i]);
	if (others > LISTED_CPUS)
		ptd_out_printf(out, "  %zu more are below.", others - LISTED_CPUS);
	if (states->code.function_count && (!visitors || visitors > LISTED_CPUS)) {
		ptd_out_printf(out, others > LISTED_CPUS ? " " : "  ");
		if (visitors)
			ptd_out_printf(out, "%zu of those also ran ", visitors - LISTED_CPUS);
		else
			ptd_out_puts(
				out,
				"In the part of the trace that was read, no other CPU is seen in ");
		write_code(out, &states->code);
		ptd_out_puts(out, ".\n");
	} else if (others > LISTED_CPUS) {
		ptd_out_puts(out, "\n");
	}
}
