// SPDX-License-Identifier: GPL-2.0
/* Keeps the windows that were used last, and moves between their records. */
#include "decode/value/values.h"

#define WINDOW_MOMENTS (2l * PTD_WINDOW_INSNS)
#define LEAD_IN_MOMENTS (WINDOW_MOMENTS / 4)
#define PROLOGUE_INSNS 12ul
#define MAX_KEPT_BYTES (64u << 20)

static bool succeeds(struct ptd_values *values, enum ptd_status status)
{
	values->status = values->status ?: status;
	return values->status == PTD_OK;
}

static void drop_carries(struct ptd_ring_values *owner)
{
	ptd_vec_for_each(carry, &owner->carries)
		ptd_carry_fini(carry);
	ptd_vec_fini(&owner->carries);
	ptd_vec_for_each(carry, &owner->doubtful_carries)
		ptd_carry_fini(carry);
	ptd_vec_fini(&owner->doubtful_carries);
}

static void free_window(struct ptd_kept_window *kept)
{
	ptd_window_fini(&kept->window);
	free(kept);
}

void ptd_values_fini(struct ptd_values *values)
{
	for (size_t i = 0; values->rings && i < values->engine->capture->rings.count; i++) {
		drop_carries(&values->rings[i]);
		ptd_moments_fini(&values->rings[i].moments);
	}
	free(values->rings);
	ptd_vec_for_each(kept, &values->kept)
		free_window(*kept);
	ptd_vec_fini(&values->kept);
	ptd_solver_fini(&values->solver);
	ptd_final_memory_fini(&values->memory);
}

enum ptd_status ptd_values_verdict(const struct ptd_values *values, enum ptd_status status,
				   struct ptd_error *err)
{
	if (status != PTD_OK)
		return status;
	if (values->status != PTD_OK)
		*err = values->error;
	return values->memory.dump ? ptd_dump_verdict(values->memory.dump, values->status, err) :
				     values->status;
}

static struct ptd_ring_values *find_owner(struct ptd_values *values, const struct ptd_ring *ring)
{
	const struct ptd_capture *capture = values->engine->capture;

	values->rings = values->rings ?: calloc(capture->rings.count, sizeof(*values->rings));
	if (!values->rings && values->status == PTD_OK)
		values->status = ptd_fail_memory(&values->error);
	return values->rings && values->status == PTD_OK ?
		       &values->rings[ptd_ring_number(capture, ring)] :
		       NULL;
}

void ptd_values_set_ending(struct ptd_values *values, const struct ptd_ring *ring,
			   const struct ptd_ending *ending)
{
	struct ptd_ring_values *owner = find_owner(values, ring);

	if (owner && !owner->has_ending) {
		owner->has_ending = true;
		owner->ending = *ending;
	}
}

/* panic() begins by pushing registers, which are then found in the dump. The logger hooks it first. */
static struct ptd_pos find_origin(const struct ptd_ring_values *owner)
{
	struct ptd_pos origin = ptd_ending_has_frame(&owner->ending) ? owner->ending.frame.pos :
								       PTD_POS_MAX;

	if (owner->anchors.entry_rsp && owner->ring->recorder != PTD_RECORDER_LOGGER)
		origin.key += 2 * PROLOGUE_INSNS;
	return origin;
}

struct ptd_ring_values *ptd_values_of(struct ptd_values *values, const struct ptd_ring *ring)
{
	struct ptd_ring_values *owner = find_owner(values, ring);

	if (!owner || owner->is_open)
		return owner;
	if (!owner->has_ending &&
	    !succeeds(values,
		      ptd_ending_find(values->engine, ring, &owner->ending, &values->error)))
		return NULL;
	owner->ring = ring;
	owner->has_ending = owner->is_open = true;
	owner->anchors = ptd_anchors_find(values->engine->capture, ring, &owner->ending);
	if (ptd_values_reach_dump(values, ring))
		ptd_anchors_find_call(&owner->anchors, &values->memory, ring, &owner->ending);
	return succeeds(values, ptd_moments_open(&owner->moments, values->engine, ring,
						 find_origin(owner), &values->error)) ?
		       owner :
		       NULL;
}

/* Not if the kernel may have lived on for long after the trace. */
bool ptd_values_reach_dump(const struct ptd_values *values, const struct ptd_ring *ring)
{
	const struct ptd_capture *capture = values->engine->capture;
	const struct ptd_dump *dump = values->memory.dump;

	return dump && !dump->pause && !capture->freeze.held &&
	       !ptd_freeze_is_passing(&capture->freeze) && !ring->ended_early;
}

static void make_room(struct ptd_values *values, const struct ptd_ring_values *for_owner)
{
	for (;;) {
		struct ptd_kept_window **oldest = values->kept.items;
		size_t bytes = 0;

		ptd_vec_for_each(kept, &values->kept) {
			bytes += ptd_window_bytes(&(*kept)->window) + sizeof(**kept);
			oldest = (*kept)->last_use < (*oldest)->last_use ? kept : oldest;
		}
		if (bytes <= MAX_KEPT_BYTES)
			return;
		if (!--(*oldest)->owner->kept && (*oldest)->owner != for_owner)
			drop_carries((*oldest)->owner);
		free_window(*oldest);
		*oldest = values->kept.items[--values->kept.count];
	}
}

static struct ptd_future find_future(struct ptd_values *values, const struct ptd_ring_values *owner,
				     int64_t number)
{
	struct ptd_future future = { &values->memory, .per_cpu = owner->ring->per_cpu };
	bool crashed = ptd_ring_crashed(values->engine->capture, owner->ring);

	if (number < 0 || number >= PTD_ASSUMING_WINDOWS)
		return future;
	future.carries = owner->carries.items;
	future.carry_count = number;
	future.reaches_dump = ptd_values_reach_dump(values, owner->ring);
	future.ran_on = !crashed && !owner->ending.is_for_good;
	future.is_crash = crashed && !number && ptd_ending_has_frame(&owner->ending);
	future.is_fault = future.is_crash && owner->ending.kind == PTD_END_FAULT;
	return future;
}

static enum ptd_status solve(struct ptd_values *values, struct ptd_kept_window *kept,
			     struct ptd_error *err)
{
	struct ptd_ring_values *owner = kept->owner;
	struct ptd_problem problem = { &owner->moments, &owner->anchors,
				       .last = -kept->number * WINDOW_MOMENTS };
	static const struct ptd_carry closed = { .is_closed = true };

	problem.first = problem.last - WINDOW_MOMENTS + 1;
	problem.lead_in = problem.first - LEAD_IN_MOMENTS;
	if (kept->number == (int64_t)owner->carries.count &&
	    kept->number + 1 < PTD_ASSUMING_WINDOWS) {
		if (!ptd_vec_push(&owner->carries, closed) ||
		    !ptd_vec_push(&owner->doubtful_carries, closed))
			return ptd_fail_memory(err);
		problem.carry = ptd_vec_last(&owner->carries);
		problem.doubtful_carry = ptd_vec_last(&owner->doubtful_carries);
	}
	problem.future = problem.doubtful_future = find_future(values, owner, kept->number);
	problem.dares = values->seeks_stores && kept->number >= 0 &&
			ptd_values_reach_dump(values, owner->ring);
	problem.doubtful_future.carries = owner->doubtful_carries.items;
	problem.doubtful_future.reaches_dump = true;
	PTD_TRY(ptd_moments_cover(&owner->moments, problem.lead_in, problem.last, err));
	PTD_TRY(ptd_solve(&values->solver, &problem, &kept->window, err));
	owner->has_passed_limit |= kept->number >= PTD_ASSUMING_WINDOWS &&
				   kept->window.records.count;
	if (kept->window.is_contradicted && !owner->is_contradicted) {
		values->is_contradicted = owner->is_contradicted = true;
		owner->contradiction = kept->window.contradiction;
	}
	return PTD_OK;
}

static struct ptd_kept_window *add_window(struct ptd_values *values, struct ptd_ring_values *owner,
					  int64_t number)
{
	struct ptd_kept_window *kept;

	values->is_at_limit |= values->window_limit &&
			       values->windows_solved >= values->window_limit;
	if (values->is_at_limit)
		return NULL;
	values->latest = NULL;
	make_room(values, owner);
	kept = calloc(1, sizeof(*kept));
	if (!kept || !ptd_vec_push(&values->kept, kept)) {
		free(kept);
		succeeds(values, ptd_fail_memory(&values->error));
		return NULL;
	}
	*kept = (struct ptd_kept_window){ owner, number, .last_use = ++values->uses };
	owner->kept++;
	values->windows_solved++;
	return succeeds(values, solve(values, kept, &values->error)) ? kept : NULL;
}

static const struct ptd_window *get_window(struct ptd_values *values, struct ptd_ring_values *owner,
					   int64_t number)
{
	struct ptd_kept_window *found = values->latest;

	if (ptd_likely(found && found->owner == owner && found->number == number))
		return &found->window;
	if (values->status != PTD_OK)
		return NULL;
	found = NULL;
	ptd_vec_for_each(kept, &values->kept)
		if ((*kept)->owner == owner && (*kept)->number == number)
			found = *kept;
	/* It needs to know what the later ones begin with. */
	while (!found && number < PTD_ASSUMING_WINDOWS && (int64_t)owner->carries.count < number)
		if (!add_window(values, owner, (int64_t)owner->carries.count))
			return NULL;
	values->latest = found ?: add_window(values, owner, number);
	if (!values->latest)
		return NULL;
	values->latest->last_use = ++values->uses;
	return &values->latest->window;
}

bool ptd_point_look(struct ptd_values *values, struct ptd_point point, struct ptd_sight *sight)
{
	sight->window = get_window(values, point.owner, point.window);
	sight->record = sight->window ? &sight->window->records.items[point.record] : NULL;
	return sight->window;
}

static int64_t window_of(int64_t moment)
{
	return moment <= 0 ? -moment / WINDOW_MOMENTS : -((moment - 1) / WINDOW_MOMENTS) - 1;
}

/* Whether the ring reaches into that window. */
static bool has_window(struct ptd_values *values, struct ptd_ring_values *owner, int64_t number)
{
	struct ptd_moments *moments = &owner->moments;
	int64_t edge = number < 0 ? -(number + 1) * WINDOW_MOMENTS + 1 : -number * WINDOW_MOMENTS;

	return values->status == PTD_OK &&
	       succeeds(values, ptd_moments_cover(moments, edge, edge, &values->error)) &&
	       moments->periods.items[0].first <= edge &&
	       ptd_period_last(ptd_vec_last(&moments->periods)) >= edge;
}

bool ptd_point_back(struct ptd_values *values, struct ptd_point *point)
{
	struct ptd_point at = *point;

	while (!at.record) {
		const struct ptd_window *window = has_window(values, at.owner, ++at.window) ?
							  get_window(values, at.owner, at.window) :
							  NULL;

		if (!window)
			return false;
		at.record = window->records.count;
	}
	at.record--;
	*point = at;
	return true;
}

bool ptd_point_on(struct ptd_values *values, struct ptd_point *point)
{
	struct ptd_point at = { point->owner, point->window, point->record + 1 };
	const struct ptd_window *window;

	while ((window = get_window(values, at.owner, at.window)) &&
	       at.record >= window->records.count) {
		at.record = 0;
		if (!has_window(values, at.owner, --at.window))
			return false;
	}
	if (window)
		*point = at;
	return window;
}

/* Gives the first record from @pos on, or the place past the last of a window. */
static bool seek(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		 struct ptd_point *at)
{
	const struct ptd_window *window;
	int64_t moment;

	at->owner = ptd_values_of(values, ring);
	if (!at->owner ||
	    !succeeds(values, ptd_moment_of(&at->owner->moments,
					    (struct ptd_pos){ pos.psb, pos.key - !!pos.key },
					    &moment, &values->error)))
		return false;
	at->window = window_of(moment);
	window = get_window(values, at->owner, at->window);
	if (window)
		at->record = ptd_window_find(window, pos);
	return window;
}

bool ptd_point_before(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		      struct ptd_point *point)
{
	struct ptd_point at;

	if (!seek(values, ring, pos, &at) || !ptd_point_back(values, &at))
		return false;
	*point = at;
	return true;
}

bool ptd_point_from(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		    struct ptd_point *point)
{
	struct ptd_point at;

	/* One before record 0 wraps around, and so does going on from there. */
	if (!seek(values, ring, pos, &at) || (at.record--, !ptd_point_on(values, &at)))
		return false;
	*point = at;
	return true;
}

bool ptd_point_at(struct ptd_values *values, const struct ptd_ring *ring, struct ptd_pos pos,
		  uint64_t ip, struct ptd_point *point)
{
	struct ptd_point at;
	struct ptd_sight sight;

	for (bool is_on =
		     ptd_point_before(values, ring, (struct ptd_pos){ pos.psb, pos.key + 1 }, &at);
	     is_on && ptd_point_look(values, at, &sight) &&
	     !ptd_pos_before(ptd_record_pos(sight.window, sight.record), pos);
	     is_on = ptd_point_back(values, &at)) {
		if (sight.record->kind == PTD_RECORD_INSN ||
		    (sight.record->kind == PTD_RECORD_INTERRUPT &&
		     sight.record->opcode->ip == ip)) {
			*point = at;
			return true;
		}
	}
	return false;
}
