// SPDX-License-Identifier: GPL-2.0
/* Finds the moments before a crash that the logger kept, and what each CPU was doing then. */
#include "query/summary/lead_up.h"

#include "decode/flow/locate.h"

/* Honest work often lasts a tenth of this, and no watchdog barks sooner. */
#define MIN_STALL_NS 500000000
/* When one CPU hangs, hundreds may come to wait for it. The first tell why. */
#define MAX_STALLS_READ 4
/* The logger's hook may be a long way into the kernel's handling of a WARN. */
#define WARN_LOOK_BACK (32u << 10)

static void moment_free(struct ptd_moment *moment)
{
	if (moment) {
		ptd_final_states_fini(&moment->states);
		ptd_question_fini(&moment->question);
	}
	free(moment);
}

void ptd_lead_ups_fini(struct ptd_lead_ups *lead_ups)
{
	ptd_vec_for_each(stall, &lead_ups->stalls)
		moment_free(stall->entry);
	ptd_vec_fini(&lead_ups->stalls);
	moment_free(lead_ups->warn);
}

static enum ptd_status read_moment(struct ptd_moment **result, const struct ptd_question *question,
				   const struct ptd_ring *ring, const struct ptd_move *move,
				   bool with_others, struct ptd_error *err)
{
	struct ptd_moment *moment = *result = calloc(1, sizeof(*moment));
	struct ptd_cpuset cpus = { 0 };

	if (!moment)
		return ptd_fail_memory(err);
	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ring == ring ||
		    (with_others && scope->ring->cpu >= 0 && move->when.by != PTD_TSC_NEVER))
			ptd_cpuset_add(&cpus, scope->ring->cpu);
	moment->pos = move->pos;
	moment->query = (struct ptd_query){ .view = PTD_VIEW_STACK,
					    .count = question->query->count,
					    .has_end = true,
					    .end_ring = ring->id,
					    .end_psb = move->pos.psb,
					    .end_count = move->pos.key / 2 };
	moment->question = (struct ptd_question){ question->capture, &moment->query,
						  question->engine, question->indexes,
						  .debuginfo = question->debuginfo };
	PTD_TRY(ptd_question_prepare(&moment->question, &cpus, err));
	PTD_TRY(ptd_final_states_read(&moment->states, &moment->question, err));
	ptd_vec_for_each(state, &moment->states.all)
		if (state->scope->ring == ring)
			moment->own = state;
	return PTD_OK;
}

bool ptd_moment_reaches(const struct ptd_moment *moment, const struct ptd_final_state *state)
{
	return state->activity != PTD_ACTIVITY_NONE && state->away_for != PTD_GAP_OVERWRITTEN &&
	       state->times.since <= moment->own->when.since;
}

static enum ptd_status read_stall(struct ptd_stall *stall, const struct ptd_question *question,
				  bool with_others, struct ptd_error *err)
{
	const struct ptd_scope *scope = stall->at_end->scope;
	struct ptd_bound bound = scope->end;

	if (scope->ending.has_alarm)
		bound.pos = scope->ending.alarm.pos;
	stall->was_read = true;
	PTD_TRY(ptd_spin_find(&stall->spin, question->engine, scope->ring, bound, err));
	if (!stall->spin.is_found)
		return PTD_OK;
	ptd_vec_for_each(entry, &stall->at_end->trace.entries)
		stall->ends_in_loop |= entry->at.sym == stall->spin.loop.sym;
	return read_moment(&stall->entry, question, scope->ring, &stall->spin.entry, with_others,
			   err);
}

static int by_start(const void *left, const void *right)
{
	const struct ptd_ring *a = ((const struct ptd_stall *)left)->at_end->scope->ring;
	const struct ptd_ring *b = ((const struct ptd_stall *)right)->at_end->scope->ring;

	if (a->stall_tsc != b->stall_tsc)
		return a->stall_tsc < b->stall_tsc ? -1 : 1;
	return a->cpu - b->cpu;
}

static enum ptd_status read_stalls(struct ptd_lead_ups *lead_ups,
				   const struct ptd_question *question,
				   const struct ptd_final_states *states, struct ptd_error *err)
{
	bool has_others = false;

	ptd_vec_for_each(state, &states->all) {
		const struct ptd_ring *ring = state->scope->ring;
		struct ptd_stall stall = { state, .lasted = state->when.since - ring->stall_tsc };

		if (ring->cpu >= 0 && ring->stall_tsc && ring->stall_tsc < state->when.since &&
		    ptd_ticks_to_ns(question->capture, stall.lasted) >= MIN_STALL_NS &&
		    !ptd_vec_push(&lead_ups->stalls, stall))
			return ptd_fail_memory(err);
	}
	if (lead_ups->stalls.count)
		qsort(lead_ups->stalls.items, lead_ups->stalls.count, sizeof(struct ptd_stall),
		      by_start);
	ptd_vec_for_each(stall, &lead_ups->stalls) {
		if (stall - lead_ups->stalls.items < MAX_STALLS_READ || stall->at_end->crashed)
			PTD_TRY(read_stall(stall, question, !has_others, err));
		has_others |= stall->entry != NULL;
	}
	return PTD_OK;
}

struct warn_search {
	const struct ptd_first_warn *warn;
	bool is_found;
	struct ptd_move move;
};

/* The record names a WARN by the instruction that trapped, or the one after the call that prints. */
static void look_for_warn(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct warn_search *search = ctx;

	if (cpu->stack.frames.count && ptd_vec_last(&cpu->stack.frames)->back == search->warn->ip &&
	    (move->kind == PTD_MOVE_CALL || move->is_exception)) {
		search->is_found = true;
		search->move = *move;
	}
}

static enum ptd_status read_warn(struct ptd_lead_ups *lead_ups, const struct ptd_question *question,
				 const struct ptd_ring *ring, struct ptd_error *err)
{
	struct warn_search search = { .warn = &question->capture->first_warn };
	uint64_t last = ptd_period_by_time(question->capture, ring, search.warn->tsc);
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = { .engine = question->engine,
				     .ring = ring,
				     .first = ptd_period_before(ring, last, WARN_LOOK_BACK),
				     .last = last,
				     .bound = { PTD_POS_MAX, search.warn->tsc },
				     .listener = { look_for_warn, &search,
						   .wanted = PTD_MOVES(CALL) |
							     PTD_MOVES(INTERRUPT) },
				     .budget = WARN_LOOK_BACK };

	lead_ups->has_warn = true;
	PTD_TRY(ptd_replay_run(&replay, err));
	return search.is_found ?
		       read_moment(&lead_ups->warn, question, ring, &search.move, true, err) :
		       PTD_OK;
}

enum ptd_status ptd_lead_ups_read(struct ptd_lead_ups *lead_ups,
				  const struct ptd_question *question,
				  const struct ptd_final_states *states, struct ptd_error *err)
{
	const struct ptd_first_warn *warn = &question->capture->first_warn;
	const struct ptd_freeze *freeze = &question->capture->freeze;

	if (question->query->has_end || question->query->to_trace_end)
		return PTD_OK;
	PTD_TRY(read_stalls(lead_ups, question, states, err));
	if (!warn->tsc || (freeze->reason == PTD_FREEZE_WARN && freeze->ip == warn->ip))
		return PTD_OK;
	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ring->cpu == warn->cpu)
			return read_warn(lead_ups, question, scope->ring, err);
	return PTD_OK;
}
