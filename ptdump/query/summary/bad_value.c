// SPDX-License-Identifier: GPL-2.0
/* Follows the crash's value a short way, or takes that from a saved folder. */
#include "query/summary/bad_value.h"

#include "query/value/origin.h"

#define STACK_LOOK_BACK (16u << 10)

void ptd_bad_value_fini(struct ptd_bad_value *bad)
{
	ptd_trail_fini(&bad->trail);
	ptd_backtrace_fini(&bad->trace);
}

static bool has_ring(const struct ptd_question *question, const struct ptd_trail_step *step)
{
	ptd_vec_for_each(scope, &question->scopes)
		if (!ptd_ring_id_compare(scope->ring->id, step->ring))
			return step->psb < scope->ring->length;
	return false;
}

static bool can_use_saved(const struct ptd_question *question)
{
	ptd_vec_for_each(step, &question->capture->trail.steps)
		if (!has_ring(question, step))
			return false;
	return question->capture->trail.end;
}

static enum ptd_status copy_saved(struct ptd_trail *trail, const struct ptd_trail *saved,
				  struct ptd_error *err)
{
	*trail = *saved;
	memset(&trail->steps, 0, sizeof(trail->steps));
	ptd_vec_for_each(step, &saved->steps)
		if (!ptd_vec_push(&trail->steps, *step))
			return ptd_fail_memory(err);
	return PTD_OK;
}

/* There is time for few CPUs, so those that ran the code that crashed come first, and idle ones last. */
static unsigned int rank(const struct ptd_final_states *states, const struct ptd_final_state *state)
{
	if (state == states->crashed)
		return 0;
	return state->visit.is_seen ? 1 : state->activity == PTD_ACTIVITY_KERNEL ? 2 : 3;
}

static enum ptd_status follow_briefly(struct ptd_trail *trail, const struct ptd_question *question,
				      const struct ptd_final_states *states, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr)
	const struct ptd_ring **rings = calloc(states->all.count, sizeof(void *));
	size_t count = 0;

	if (!rings)
		return ptd_fail_memory(err);
	for (unsigned int wanted = 0; count < states->all.count; wanted++)
		ptd_vec_for_each(state, &states->all)
			if (rank(states, state) == wanted)
				rings[count++] = state->scope->ring;
	return ptd_origin_read_briefly(trail, question, rings, count, err);
}

static enum ptd_status read_stack(struct ptd_bad_value *bad, const struct ptd_question *question,
				  struct ptd_error *err)
{
	const struct ptd_trail_step *step = ptd_vec_last(&bad->trail.steps);
	const struct ptd_ring *ring = ptd_step_ring(question->capture, step);
	uint64_t psb = ptd_period_start(ring, step->psb);
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = {
		.indexes = question->indexes,
		.engine = question->engine,
		.ring = ring,
		.first = ptd_period_before(ring, psb, STACK_LOOK_BACK),
		.last = psb,
		.bound = { { psb, step->key + 1 }, PTD_TSC_NEVER },
		.detail = PTD_OUTER_FRAMES,
		.budget = STACK_LOOK_BACK,
	};

	PTD_TRY(ptd_replay_run(&replay, err));
	return ptd_backtrace_at_stop(&bad->trace, ptd_replay_cpu(&replay)) ? PTD_OK :
									     ptd_fail_memory(err);
}

enum ptd_status ptd_bad_value_read(struct ptd_bad_value *bad, const struct ptd_question *question,
				   const struct ptd_final_states *states, struct ptd_error *err)
{
	if (!question->values || question->capture->is_shared || question->query->to_trace_end ||
	    !states->crashed || !ptd_final_state_ends_at_frame(question, states->crashed))
		return PTD_OK;
	PTD_TRY(can_use_saved(question) ? copy_saved(&bad->trail, &question->capture->trail, err) :
					  follow_briefly(&bad->trail, question, states, err));
	return bad->trail.end && ptd_is_memory(&ptd_vec_last(&bad->trail.steps)->wrote) ?
		       read_stack(bad, question, err) :
		       PTD_OK;
}
