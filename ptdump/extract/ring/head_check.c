// SPDX-License-Identifier: GPL-2.0
/*
 * Tests an inferred head against the code.
 *
 * Timing packets can count on from new trace into old by chance, but the flow does not go on too.
 * So the doubt begins before any break in the last period.
 *
 * A CPU that halts or hangs may write no timing packet after its last steps, which then stay in
 * doubt. But the dump says which function it ended in. If the rest of the ring never ran that
 * function, and the doubtful bytes lead there without a break, they are the new trace.
 */
#include "extract/ring/head_check.h"

#include "decode/flow/walker.h"

/* How much of the ring, at its old end and at its new, must be free of the function. */
#define SAMPLE_BYTES (256u << 10)
/* The flow must hold for this long after the function's entry to vouch for the entry's own packet. */
#define WITNESS_BYTES 8
/* How far old packets may go on fitting the code. */
#define MISFIT_MARGIN 256

struct checker {
	struct ptd_history history;
	struct ptd_walker walker;
	struct ptd_flow flow;
	const struct ptd_host *host;
};

/* Whether a period's flow runs the function that is looked for. */
struct sighting {
	bool found;
	unsigned int breaks_before, breaks; /* gaps before its first step, and in all */
	bool misfits; /* one of them is trace that the code cannot have written */
};

static void checker_fini(struct checker *checker)
{
	ptd_flow_fini(&checker->flow);
	ptd_walker_fini(&checker->walker);
	ptd_history_fini(&checker->history);
}

/* Old bytes joined to new can also pass for an overflow, a stop, or a jump to nowhere. */
static bool is_break(const struct ptd_step *step)
{
	return step->kind == PTD_STEP_GAP && step->gap != PTD_GAP_USER &&
	       step->gap != PTD_GAP_DOUBT && !ptd_gaps[step->gap].is_remark;
}

static bool is_misfit(const struct ptd_step *step)
{
	return step->kind == PTD_STEP_GAP &&
	       (step->gap == PTD_GAP_MISMATCH || step->gap == PTD_GAP_BAD_PACKET);
}

static struct sighting look(struct checker *checker, const struct ptd_ring *ring, uint64_t period,
			    uint32_t sym)
{
	struct sighting seen = { 0 };

	ptd_walker_start(&checker->walker, ring, period);
	while (!ptd_cancelled(checker->host) && ptd_walker_next(&checker->walker, &checker->flow)) {
		ptd_vec_for_each(step, &checker->flow.steps) {
			seen.found |= !ptd_step_is_event(*step) && (*step)->sym == sym;
			seen.breaks += is_break(*step);
			seen.misfits |= is_misfit(*step);
			seen.breaks_before += is_break(*step) && !seen.found;
		}
	}
	return seen;
}

static bool runs_between(struct checker *checker, const struct ptd_ring *ring, uint64_t from,
			 uint64_t to, uint32_t sym)
{
	for (uint64_t at = ptd_next_psb(ring, from); at < to;
	     at = ptd_next_psb(ring, at + PTD_PSB_SIZE)) {
		if (look(checker, ring, at, sym).found)
			return true;
	}
	return false;
}

/* Looks at the last period as if the doubt began at @sure, which is before the ring's end. */
static struct sighting look_up_to(struct checker *checker, struct ptd_ring *ring, uint64_t period,
				  uint64_t sure, uint32_t sym)
{
	*ptd_vec_last(&ring->holes) = (struct ptd_hole){ sure, ring->length - sure,
							 .cause = PTD_HOLE_DOUBT };
	return look(checker, ring, period, sym);
}

/* Where the doubt can begin, if it began at @sure. */
static uint64_t find_sure(struct checker *checker, struct ptd_ring *ring, uint64_t sure,
			  uint32_t sym)
{
	uint64_t period = ptd_period_start(ring, sure), low = sure, high = ring->length - 1;
	struct sighting before = look_up_to(checker, ring, period, low, sym);
	struct sighting after = look_up_to(checker, ring, period, high, sym);

	/* With no other period, nothing shows that the function is a rare one. */
	if (before.found || !after.found || after.breaks_before != before.breaks ||
	    ptd_next_psb(ring, 0) >= period ||
	    runs_between(checker, ring, 0, PTD_MIN(period, SAMPLE_BYTES), sym) ||
	    runs_between(checker, ring, PTD_MAX(period, 2 * SAMPLE_BYTES) - SAMPLE_BYTES, period,
			 sym))
		return sure;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(look_up_to(checker, ring, period, middle, sym).found ? &high : &low) = middle;
	}
	/* The CPU may have held back its last branches, and an old byte may happen to match them. */
	if (high + WITNESS_BYTES < ring->length &&
	    look_up_to(checker, ring, period, high + WITNESS_BYTES, sym).breaks == before.breaks)
		return high;
	return low;
}

/* Where the doubt must begin, if the timing packets put that at @sure. */
static uint64_t find_fitting(struct checker *checker, struct ptd_ring *ring, uint64_t sure)
{
	const struct ptd_hole *before = ring->holes.count > 1 ? ptd_vec_last(&ring->holes) - 1 :
								NULL;
	uint64_t period = ptd_period_start(ring, sure), high = sure;
	uint64_t least = PTD_MAX(period, before ? before->offset + before->size : 0);
	uint64_t low = PTD_MAX(least, period + PTD_PSB_SIZE);

	if (!ptd_is_psb(ring, period) || low >= high ||
	    !look_up_to(checker, ring, period, sure, PTD_NO_SYMBOL).misfits)
		return sure;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(look_up_to(checker, ring, period, middle, PTD_NO_SYMBOL).misfits ? &high :
										     &low) = middle;
	}
	return low - least > MISFIT_MARGIN ? low - MISFIT_MARGIN : least;
}

static bool is_candidate(const struct ptd_ring *ring)
{
	const struct ptd_hole *hole = ring->holes.count ? ptd_vec_last(&ring->holes) : NULL;

	return hole && hole->cause == PTD_HOLE_DOUBT && hole->offset &&
	       hole->offset + hole->size == ring->length && ring->wrapped;
}

enum ptd_status ptd_check_heads(struct ptd_capture *capture, const struct ptd_host *host,
				struct ptd_error *err)
{
	ptd_vec_for_each(ring, &capture->rings) {
		uint32_t sym = ptd_symbols_find(&capture->symbols, ring->last_ip);
		PTD_AUTO(checker_fini) struct checker checker = { .host = host };
		uint64_t sure, fitting;

		if (!is_candidate(ring))
			continue;
		if (!ptd_history_init(&checker.history, capture) ||
		    !ptd_walker_init(&checker.walker, &checker.history))
			return ptd_fail_memory(err);
		sure = ptd_vec_last(&ring->holes)->offset;
		fitting = find_fitting(&checker, ring, sure);
		if (fitting == sure && ring->has_last_ip && sym != PTD_NO_SYMBOL)
			sure = find_sure(&checker, ring, sure, sym);
		else
			sure = fitting;
		*ptd_vec_last(&ring->holes) = (struct ptd_hole){ sure, ring->length - sure,
								 .cause = PTD_HOLE_DOUBT };
		if (checker.walker.out_of_memory)
			return ptd_fail_memory(err);
		PTD_TRY(ptd_check_cancel(host, err));
	}
	return PTD_OK;
}
