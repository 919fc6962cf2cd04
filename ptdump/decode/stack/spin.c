// SPDX-License-Identifier: GPL-2.0
/*
 * Finds where a stalled CPU began to loop.
 *
 * The logger knows only roughly when a CPU stopped making progress, and that it did not go on. So
 * take the calls and backward branches in the last part of the trace from that time to be the loop.
 * It began just after the last move that is none of those. Interrupts that return count for neither.
 */
#include "decode/stack/spin.h"

#include "decode/flow/locate.h"

/* The most that the logger keeps on each side of its stall_tsc. */
#define BYTES_BEFORE (768u << 10)
#define BYTES_AFTER (1u << 20)
#define MAX_NESTING 8
#define SPIN_MOVES                                                                    \
	(PTD_MOVES(CALL) | PTD_MOVES(JUMP) | PTD_MOVES(LOOP) | PTD_MOVES(INTERRUPT) | \
	 PTD_MOVES(IRET) | PTD_STACK_CHANGES)

struct candidate {
	bool has_other; /* a move that is not the loop's has been seen */
	bool is_in_loop;
	struct ptd_move move; /* the first of the loop's since then, or else that other one */
};

struct spin_search {
	PTD_VEC(uint64_t) sites; /* of the loop's moves, in order */
	struct ptd_place outermost;
	uint32_t least_depth;
	size_t nesting; /* interrupts under way that began in this pass */
	struct candidate candidates[MAX_NESTING];
	bool out_of_memory;
};

static void search_fini(struct spin_search *search)
{
	ptd_vec_fini(&search->sites);
}

/* Whether @ip is a site of the loop. *@at is where it is, or would be. */
static bool find_site(const struct spin_search *search, uint64_t ip, size_t *at)
{
	*at = ptd_bisect(i, search->sites.count, search->sites.items[i] < ip);
	return *at < search->sites.count && search->sites.items[*at] == ip;
}

static void add_site(struct spin_search *search, const struct ptd_move *move)
{
	uint32_t depth = move->depth - (move->kind == PTD_MOVE_CALL || move->is_exception);
	size_t at;

	/* A pass may begin inside a call, whose moves then seem to be outermost too. */
	if (!search->sites.count || depth <= search->least_depth) {
		search->least_depth = depth;
		search->outermost = move->from;
	}
	if (find_site(search, move->from.ip, &at))
		return;
	if (!ptd_vec_reserve(&search->sites, 1)) {
		search->out_of_memory = true;
		return;
	}
	memmove(search->sites.items + at + 1, search->sites.items + at,
		(search->sites.count++ - at) * sizeof(uint64_t));
	search->sites.items[at] = move->from.ip;
}

static void learn_loop(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct spin_search *search = ctx;

	(void)cpu;
	if (move->kind == PTD_MOVE_IRET && search->nesting) {
		search->nesting--;
	} else if (move->kind == PTD_MOVE_IRET) {
		search->sites.count = 0; /* all so far was an interrupt's */
	} else if (move->kind == PTD_MOVE_INTERRUPT) {
		/* An instruction that faults for ever is a loop too. */
		if (!search->nesting++ && move->is_exception)
			add_site(search, move);
	} else if (PTD_STACK_CHANGES >> move->kind & 1) {
		search->nesting = move->restarts ? 0 : search->nesting;
	} else if (!search->nesting) {
		add_site(search, move);
	}
}

static void consider(struct candidate *candidate, const struct spin_search *search,
		     const struct ptd_move *move)
{
	size_t at;

	if (!find_site(search, move->from.ip, &at))
		*candidate = (struct candidate){ .has_other = true, .move = *move };
	else if (!candidate->is_in_loop)
		*candidate = (struct candidate){ candidate->has_other, true, *move };
}

/* Each interrupt starts from the candidate outside it, which stands again when it returns. */
static void look_for_entry(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct spin_search *search = ctx;
	struct candidate *candidate = &search->candidates[search->nesting];

	(void)cpu;
	if (move->kind == PTD_MOVE_IRET && search->nesting) {
		search->nesting--;
	} else if (move->kind == PTD_MOVE_IRET) {
		*candidate = (struct candidate){ 0 };
	} else if (move->kind == PTD_MOVE_INTERRUPT && search->nesting < MAX_NESTING - 1) {
		if (move->is_exception)
			consider(candidate, search, move);
		search->candidates[++search->nesting] = *candidate;
	} else if (move->kind != PTD_MOVE_RESUME) {
		consider(candidate, search, move);
	} else if (move->restarts) {
		search->candidates[0] = *candidate;
		search->nesting = 0;
	}
}

static enum ptd_status run_pass(struct ptd_replay replay, struct ptd_when *end,
				struct ptd_error *err)
{
	enum ptd_status status;

	replay.last = ptd_period_by_bound(replay.engine->capture, replay.ring, replay.bound);
	replay.budget = 1;
	status = ptd_replay_run(&replay, err);
	*end = ptd_replay_cpu(&replay)->when;
	ptd_replay_fini(&replay);
	return status;
}

/* Sets the periods from @first to @end, among which the stall began. False if they are gone. */
static bool choose_stretch(struct ptd_spin *spin, const struct ptd_capture *capture,
			   const struct ptd_ring *ring, uint64_t *first, struct ptd_bound *end)
{
	uint64_t at = ptd_period_by_time(capture, ring, ring->stall_tsc);
	struct ptd_pos limit = { ptd_next_psb(ring, at + BYTES_AFTER), 0 };

	*first = ptd_period_before(ring, at, BYTES_BEFORE);
	ptd_vec_for_each(hole, &ring->holes) {
		if (hole->cause != PTD_HOLE_OVERWRITTEN)
			continue;
		if (hole->offset < at) {
			*first = PTD_MAX(*first, hole->offset + hole->size);
		} else if (hole->offset < limit.psb) {
			limit.psb = ptd_period_start(ring, hole->offset);
			spin->overwritten = hole;
		}
	}
	if (ptd_pos_before(limit, end->pos))
		end->pos = limit;
	return at < end->pos.psb && ptd_ring_times(capture, ring).since < ring->stall_tsc;
}

enum ptd_status ptd_spin_find(struct ptd_spin *spin, struct ptd_engine *engine,
			      const struct ptd_ring *ring, struct ptd_bound bound,
			      struct ptd_error *err)
{
	PTD_AUTO(search_fini) struct spin_search search = { 0 };
	struct ptd_replay replay = { .engine = engine,
				     .ring = ring,
				     .bound = bound,
				     .listener = { learn_loop, &search, .wanted = SPIN_MOVES } };
	const struct candidate *found;
	uint64_t first, start, end;
	struct ptd_when when;

	*spin = (struct ptd_spin){ 0 };
	if (!choose_stretch(spin, engine->capture, ring, &first, &replay.bound))
		return PTD_OK;
	start = ptd_period_by_time(engine->capture, ring, ring->stall_tsc);
	end = ptd_period_by_bound(engine->capture, ring, replay.bound);
	replay.first = ptd_period_start(ring, end - (end - PTD_MIN(start, end)) / 4);
	PTD_TRY(run_pass(replay, &when, err));
	spin->seen_until = when.since;

	search.nesting = 0;
	replay.bound.pos = (struct ptd_pos){ replay.first, 0 };
	replay.first = PTD_MIN(first, replay.first);
	replay.listener.on_move = look_for_entry;
	PTD_TRY(run_pass(replay, &when, err));
	if (search.out_of_memory)
		return ptd_fail_memory(err);

	/* An interrupt that is under way at the end is the loop's home only if it has the loop. */
	for (found = &search.candidates[search.nesting];
	     found > search.candidates && !found->is_in_loop;)
		found--;
	spin->is_found = found->has_other && found->is_in_loop;
	spin->entry = found->move;
	spin->loop = search.outermost;
	return PTD_OK;
}
