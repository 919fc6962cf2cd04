// SPDX-License-Identifier: GPL-2.0
/*
 * Runs on to whatever stops a CPU first. Each ring has one seeker in its flow, which is quick, and
 * with watchpoints one in its values. The seeker that is least far along in time goes next.
 */
#include "decode/flow/steps.h"
#include "query/travel/run.h"

#define FIRST_STRIDE_BYTES (4u << 10)
#define MAX_STRIDE_BYTES (512u << 10)
#define STRIDE_RECORDS 4096

struct seeker {
	const struct ptd_run_plan *run;
	struct ptd_lane *lane;
	bool is_in_values;
	struct ptd_watcher watcher;
	/* What it has found, or else how far it has come. */
	struct ptd_pos pos;
	uint64_t tsc;
	struct ptd_halt found; /* PTD_HALT_STEPPED while there is nothing */
	bool is_done;

	struct ptd_pos first, end; /* of the stride that is being read */
	uint64_t stride, edge_tsc;
	uint64_t lacking_tsc; /* the nearest time that the ring does not cover, or 0 */
};

static bool is_forward(const struct seeker *seeker)
{
	return seeker->run->direction == PTD_FORWARD;
}

static bool has_found(const struct seeker *seeker)
{
	return seeker->found.kind != PTD_HALT_STEPPED;
}

static bool is_nearer(const struct seeker *seeker, uint64_t tsc, uint64_t other)
{
	return is_forward(seeker) ? tsc < other : tsc > other;
}

static void note_lack(struct seeker *seeker, uint64_t tsc)
{
	if (!seeker->lacking_tsc || is_nearer(seeker, tsc, seeker->lacking_tsc))
		seeker->lacking_tsc = tsc;
}

/* A stride is read forward, so going backward the last find is the one that counts. */
static void offer(struct seeker *seeker, struct ptd_pos pos, struct ptd_when when,
		  struct ptd_halt halt)
{
	if (ptd_pos_before(pos, seeker->first) || !ptd_pos_before(pos, seeker->end) ||
	    (has_found(seeker) && is_forward(seeker)))
		return;
	if (halt.kind == PTD_HALT_GAP && seeker->lane != seeker->run->lane) {
		if (!ptd_gaps[halt.gap].is_remark)
			note_lack(seeker, when.since);
		return;
	}
	seeker->found = halt;
	seeker->pos = pos;
	seeker->tsc = when.since ?: seeker->tsc;
}

static void offer_block(struct seeker *seeker, const struct ptd_blocks *blocks,
			const struct ptd_step_cursor *cursor)
{
	uint64_t ip = cursor->step->ip;

	for (unsigned int i = 0; i < cursor->step->count; i++) {
		const struct ptd_trap *trap = ptd_breakpoint_in(seeker->run->traps, ip, 1);

		if (trap)
			offer(seeker, ptd_insn_pos(cursor, i), cursor->when,
			      (struct ptd_halt){ PTD_HALT_TRAP, .trap = *trap });
		ip += ptd_blocks_insn_size(blocks, cursor->step, i, ip);
	}
}

static bool read_flows(void *ctx, struct ptd_worker *worker)
{
	struct seeker *seeker = ctx;
	const struct ptd_traps *traps = seeker->run->traps;

	for (const struct ptd_flow *flow = worker->flows; flow < worker->flows + worker->flow_count;
	     flow++) {
		struct ptd_step_cursor cursor = { .flow = flow };

		seeker->edge_tsc = seeker->edge_tsc ?: flow->start_tsc;
		while (ptd_step_next(&cursor)) {
			const struct ptd_step *step = cursor.step;

			if (step->kind == PTD_STEP_GAP && step->gap > PTD_GAP_GUEST)
				offer(seeker, cursor.pos, cursor.when,
				      (struct ptd_halt){ PTD_HALT_GAP, .gap = step->gap });
			else if (step->count && ptd_breakpoint_in(traps, step->ip, step->size))
				offer_block(seeker, &worker->walker.blocks, &cursor);
		}
		if (is_forward(seeker))
			seeker->edge_tsc = PTD_MAX(seeker->edge_tsc, cursor.when.since);
	}
	return !(has_found(seeker) && is_forward(seeker));
}

static void read_stride(struct seeker *seeker)
{
	const struct ptd_ring *ring = ptd_lane_ring(seeker->lane);
	struct ptd_reels *reels = &seeker->run->travel->reels;
	struct ptd_pos end = ptd_pos_next(seeker->lane->end.stop.pos);
	struct ptd_pass pass = { ring, .follow = read_flows, .ctx = seeker };

	seeker->first = seeker->end = seeker->pos;
	if (is_forward(seeker)) {
		seeker->end = (struct ptd_pos){
			ptd_next_psb(ring, PTD_MIN(seeker->pos.psb + seeker->stride, ring->length)),
			0
		};
		seeker->end = ptd_pos_before(seeker->end, end) ? seeker->end : end;
	} else {
		seeker->first =
			(struct ptd_pos){ ptd_period_before(ring, seeker->pos.psb,
							    seeker->pos.key ? 0 : seeker->stride),
					  0 };
	}
	seeker->is_done = !ptd_pos_before(seeker->first, seeker->end);
	if (seeker->is_done) {
		if (!is_forward(seeker))
			note_lack(seeker, seeker->tsc);
		return;
	}
	pass.first = seeker->first.psb;
	pass.last = seeker->end.psb - !seeker->end.key;
	seeker->edge_tsc = 0;
	seeker->stride = PTD_MIN(2 * seeker->stride, MAX_STRIDE_BYTES);
	reels->status = reels->status ?: ptd_engine_run(reels->engine, &pass, &reels->error);
	seeker->is_done = reels->status != PTD_OK;
	if (!has_found(seeker)) {
		seeker->pos = is_forward(seeker) ? seeker->end : seeker->first;
		seeker->tsc = seeker->edge_tsc ?: seeker->tsc;
	}
}

static void read_values(struct seeker *seeker)
{
	struct ptd_watcher *watcher = &seeker->watcher;

	ptd_watcher_run(watcher, seeker->run->travel, seeker->run->traps,
			is_forward(seeker) ? seeker->lane->end.stop.pos : (struct ptd_pos){ 0 },
			STRIDE_RECORDS);
	seeker->pos = watcher->pos;
	seeker->tsc = watcher->when.since ?: seeker->tsc;
	seeker->is_done = watcher->is_done;
	if (watcher->hit)
		seeker->found.kind = PTD_HALT_TRAP;
}

static bool comes_first(const struct seeker *a, const struct seeker *b)
{
	if (a->lane == b->lane)
		return is_forward(a) ? ptd_pos_before(a->pos, b->pos) :
				       ptd_pos_before(b->pos, a->pos);
	if (a->tsc != b->tsc)
		return is_nearer(a, a->tsc, b->tsc);
	return is_forward(a) == (a->lane < b->lane);
}

struct search {
	const struct ptd_run_plan *run;
	PTD_VEC(struct seeker) seekers;
};

static void search_fini(struct search *search)
{
	ptd_vec_fini(&search->seekers);
}

static bool add_seekers(struct search *search, struct ptd_lane *lane)
{
	const struct ptd_run_plan *run = search->run;
	const struct ptd_stand *stand = ptd_lane_stand(run->travel, lane);
	struct seeker seeker = { run, lane, .stride = FIRST_STRIDE_BYTES };

	seeker.pos = is_forward(&seeker) ? stand->ahead : stand->behind;
	seeker.tsc = stand->spot.stop.when.since;
	if (stand->placed_at && stand->presence == PTD_AWAY)
		seeker.tsc = stand->placed_at;
	if (lane != run->lane && seeker.tsc == PTD_TSC_UNKNOWN)
		return true;
	if (!ptd_vec_push(&search->seekers, seeker))
		return false;
	/* The instruction at which it stands has yet to make its accesses. */
	if (is_forward(&seeker) && stand->presence != PTD_AWAY)
		seeker.pos = stand->spot.stop.pos;
	seeker.is_in_values = true;
	seeker.watcher = (struct ptd_watcher){ ptd_lane_ring(lane), run->direction,
					       .pos = seeker.pos };
	return !run->traps->data.count || ptd_vec_push(&search->seekers, seeker);
}

/* NULL if all have come to the trace's edge. */
static struct seeker *find_first(struct search *search)
{
	for (;;) {
		struct seeker *first = NULL;

		ptd_vec_for_each(seeker, &search->seekers)
			if (!seeker->is_done && (!first || comes_first(seeker, first)))
				first = seeker;
		if (!first || has_found(first))
			return first;
		if (search->run->is_broken_off(search->run->ctx)) {
			first->found.kind = PTD_HALT_BROKEN_OFF;
			return first;
		}
		(first->is_in_values ? read_values : read_stride)(first);
	}
}

static struct ptd_halt halt_at_edge(const struct ptd_run_plan *run)
{
	struct ptd_spot spot = run->lane->end;

	if (run->direction == PTD_BACKWARD)
		ptd_spot_find_stand(&run->travel->reels, spot.ring, (struct ptd_pos){ 0 },
				    PTD_FORWARD, &spot);
	ptd_lane_put(run->lane, &spot);
	return (struct ptd_halt){ PTD_HALT_EDGE, .lane = run->lane };
}

/* A gap has the position of an interrupt that follows it, and so is looked for by its kind. */
static bool cross_gap(const struct seeker *seeker, struct ptd_spot *spot)
{
	struct ptd_reels *reels = &seeker->run->travel->reels;
	enum ptd_direction direction = seeker->run->direction;
	bool is_on = ptd_spot_find(reels, ptd_lane_ring(seeker->lane),
				   is_forward(seeker) ? seeker->pos : ptd_pos_next(seeker->pos),
				   direction, spot);

	while (is_on && spot->stop.kind != PTD_STOP_GAP)
		is_on = ptd_spot_move(reels, spot, direction);
	while (is_on && !ptd_stop_is_stand(&spot->stop))
		is_on = ptd_spot_move(reels, spot, direction);
	return is_on;
}

static struct ptd_halt halt_at(const struct seeker *seeker)
{
	const struct ptd_run_plan *run = seeker->run;
	struct ptd_lane *lane = seeker->lane;
	struct ptd_halt halt = seeker->found;
	struct ptd_spot spot = lane->end;

	if (seeker->watcher.hit)
		return ptd_halt_at_watch(run, lane, &seeker->watcher);
	if (halt.kind != PTD_HALT_GAP)
		ptd_spot_find_stand(&run->travel->reels, spot.ring, seeker->pos, PTD_FORWARD,
				    &spot);
	else if (!cross_gap(seeker, &spot))
		return halt_at_edge(run);
	ptd_lane_put(lane, &spot);
	/* No breakpoint has been looked for where it has come to stand. */
	if (halt.kind != PTD_HALT_TRAP && is_forward(seeker) && spot.stop.kind == PTD_STOP_INSN)
		lane->stand.ahead = lane->stand.spot.stop.pos;
	else if (halt.kind == PTD_HALT_GAP && spot.stop.kind == PTD_STOP_INSN)
		lane->stand.behind = ptd_pos_next(spot.stop.pos);
	halt.lane = lane;
	return halt;
}

struct ptd_halt ptd_run_on(const struct ptd_run_plan *run)
{
	PTD_AUTO(search_fini) struct search search = { .run = run };
	bool takes_all = !run->is_alone && (run->traps->code.count || run->traps->data.count) &&
			 ptd_lane_stand(run->travel, run->lane)->spot.stop.when.since !=
				 PTD_TSC_UNKNOWN;
	struct ptd_reels *reels = &run->travel->reels;
	const struct seeker *first;
	struct ptd_halt halt;

	ptd_vec_for_each(lane, &run->travel->lanes)
		if ((lane == run->lane || takes_all) && !add_seekers(&search, lane))
			reels->status = ptd_fail_memory(&reels->error);
	first = find_first(&search);
	halt = first ? halt_at(first) : halt_at_edge(run);
	ptd_vec_for_each(seeker, &search.seekers) {
		halt.unplaced_stores += seeker->watcher.unplaced_stores;
		if (seeker->lane != halt.lane && seeker->lacking_tsc &&
		    is_nearer(seeker, seeker->lacking_tsc, halt.lane->stand.spot.stop.when.since))
			halt.uncovered = seeker->lane;
	}
	if (!run->is_alone)
		ptd_travel_follow(run->travel, halt.lane);
	return halt;
}
