// SPDX-License-Identifier: GPL-2.0
/*
 * Builds a ring's index, no further back than a question needs, and starts replays from it.
 *
 * The stack at a position depends on the past, for the calls that led there, and on the future, for
 * the frames that are only seen to return. An index is one run of the tracker over a stretch of the
 * ring. It keeps what that run learned of the future, and a copy of the tracker every so often.
 *
 * A run that begins in mid-ring is wrong at first. But a task switch or a return to user mode leaves
 * nothing of the old stack, and from there on the run is exact. So we try a short look back, and a
 * longer one while the run is not yet exact where it is needed. The logger names each task, and so
 * lets a switch bring back a stack of any age; its rings are read from their start. Recalled frames
 * would need that too, so they are taken only from the same zone of the ring.
 */
#include "decode/stack/index.h"

#define FIRST_LOOK_BACK (8u << 10)
#define LOOK_BACK_GROWTH 4
#define MAX_HELD_BYTES (128u << 10)
#define ZONE_BYTES (1u << 20)
/* Bytes of trace. Seeking costs this much decoding, unless a long ring has to spread them. */
#define CHECKPOINT_BYTES (64u << 10)
#define MAX_CHECKPOINTS 1024
/* Indexes that are not in use may cover this much trace between them. */
#define KEPT_BYTES (64u << 20)

struct builder {
	const struct ptd_replay *replay;
	struct ptd_index *index;
	struct ptd_tracker tracker;
};

static void index_fini(struct ptd_index *index)
{
	ptd_vec_for_each(checkpoint, &index->checkpoints)
		ptd_tracker_fini(&checkpoint->tracker);
	ptd_vec_fini(&index->checkpoints);
	ptd_vec_fini(&index->periods);
	ptd_lookahead_fini(&index->lookahead);
	memset(index, 0, offsetof(struct ptd_index, is_in_use));
}

void ptd_indexes_fini(struct ptd_indexes *indexes)
{
	ptd_vec_for_each(index, &indexes->by_ring)
		index_fini(index);
	ptd_vec_fini(&indexes->by_ring);
}

static void builder_fini(struct builder *builder)
{
	ptd_tracker_fini(&builder->tracker);
}

static void note_event(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct ptd_index *index = ctx;

	(void)cpu;
	ptd_vec_last(&index->periods)->events |= 1u << move->kind;
}

/* Zones are counted from the ring's end, where most questions are asked. */
static uint64_t zone_start(const struct ptd_ring *ring, uint64_t offset)
{
	uint64_t zones = (ring->length - offset + ZONE_BYTES - 1) / ZONE_BYTES;

	return ring->length - PTD_MIN(zones * ZONE_BYTES, ring->length);
}

static bool begin_period(struct builder *builder, uint64_t psb)
{
	struct ptd_index *index = builder->index;
	uint64_t since = index->checkpoints.count ? psb - ptd_vec_last(&index->checkpoints)->psb :
						    UINT64_MAX;

	if (index->periods.count &&
	    ptd_vec_last(&index->periods)->psb < zone_start(builder->replay->ring, psb))
		ptd_past_stacks_fini(&builder->tracker.past_stacks);
	if (builder->tracker.is_exact)
		index->exact_from = PTD_MIN(index->exact_from, psb);
	if (since >= CHECKPOINT_BYTES && since >= builder->replay->ring->length / MAX_CHECKPOINTS &&
	    since >= ptd_tracker_bytes(&builder->tracker)) {
		if (!ptd_vec_push(&index->checkpoints, (struct ptd_checkpoint){ .psb = psb }) ||
		    !ptd_tracker_copy(&ptd_vec_last(&index->checkpoints)->tracker,
				      &builder->tracker))
			return false;
	}
	return ptd_vec_push(&index->periods, (struct ptd_indexed_period){ .psb = psb });
}

/* Every stack that was in use before this period is gone for good. */
static uint64_t settled_end(const struct ptd_tracker *tracker)
{
	return tracker->sideband ? 0 : tracker->stack_psb;
}

/* Whether to read the period at @psb too. */
static bool needs_more(const struct builder *builder, uint64_t psb)
{
	const struct ptd_replay *replay = builder->replay;

	if (replay->budget)
		return psb <= replay->last + replay->budget;
	if (psb <= replay->first)
		return true;
	return replay->detail != PTD_SEEN_FRAMES && builder->index->exact_from <= replay->first &&
	       settled_end(&builder->tracker) <= replay->last;
}

static bool learn(void *ctx, struct ptd_worker *worker)
{
	struct builder *builder = ctx;
	struct ptd_index *index = builder->index;

	for (const struct ptd_flow *flow = worker->flows; flow < worker->flows + worker->flow_count;
	     flow++) {
		uint64_t before = builder->tracker.cpu.index;

		if (!index->periods.count || ptd_vec_last(&index->periods)->psb != flow->psb) {
			if (!needs_more(builder, flow->psb)) {
				index->end = flow->psb;
				return false;
			}
			if (!begin_period(builder, flow->psb)) {
				worker->out_of_memory = true;
				return false;
			}
		}
		ptd_tracker_follow(&builder->tracker, &worker->walker.blocks, flow);
		ptd_vec_last(&index->periods)->insns += builder->tracker.cpu.index - before;
	}
	return true;
}

/* Whether the flows that its index is built from may still be there for @replay itself. */
static bool may_hold_flows(const struct ptd_replay *replay)
{
	return replay->budget && replay->detail != PTD_SEEN_FRAMES &&
	       replay->engine->threads == 1 &&
	       PTD_MIN(replay->last + replay->budget, replay->ring->length) - replay->first <
		       MAX_HELD_BYTES;
}

/* Replaces replay->index with one that begins at @start. */
static enum ptd_status build(const struct ptd_replay *replay, uint64_t start, struct ptd_error *err)
{
	PTD_AUTO(builder_fini)
	struct builder builder = { .replay = replay, .index = replay->index };
	struct ptd_index *index = replay->index;
	struct ptd_pass pass = { .ring = replay->ring,
				 .first = start,
				 .last = replay->budget ? replay->last + replay->budget :
							  UINT64_MAX,
				 .is_one_job = may_hold_flows(replay),
				 .follow = learn,
				 .ctx = &builder };
	enum ptd_status status;

	index_fini(index);
	index->start = start;
	index->end = index->exact_from = UINT64_MAX;
	ptd_tracker_init(&builder.tracker, replay->engine->capture, replay->ring, start);
	builder.tracker.learning = &index->lookahead;
	builder.tracker.listener = (struct ptd_listener){ .on_move = note_event,
							  .ctx = index,
							  .wanted = PTD_EVENT_MOVES };
	status = ptd_engine_run(replay->engine, &pass, err);
	if (status == PTD_OK && !ptd_tracker_finish_learning(&builder.tracker))
		status = ptd_fail_memory(err);
	index->settled_end = index->end == UINT64_MAX ? UINT64_MAX : settled_end(&builder.tracker);
	/* A later question must not find half of one. */
	if (status != PTD_OK)
		index_fini(index);
	return status;
}

/* How many of the index's periods start before @offset. */
static size_t periods_before(const struct ptd_index *index, uint64_t offset)
{
	return ptd_bisect(i, index->periods.count, index->periods.items[i].psb < offset);
}

const struct ptd_indexed_period *ptd_replay_period(const struct ptd_replay *replay, uint64_t psb)
{
	return &replay->index->periods.items[periods_before(replay->index, psb)];
}

/* The earliest offset that bears on what @replay is to hear, other than through the stack in use. */
static uint64_t earliest_needed(const struct ptd_replay *replay)
{
	return replay->detail == PTD_RECALLED_FRAMES ? zone_start(replay->ring, replay->first) :
						       replay->first;
}

/* Whether the index knows all that @replay needs. If so, sets @first to where it is to be heard. */
static bool covers(const struct ptd_replay *replay, uint64_t *first)
{
	const struct ptd_index *index = replay->index;
	size_t before = periods_before(index, replay->first);

	if (replay->first >= index->end ||
	    (replay->detail != PTD_SEEN_FRAMES && replay->last >= index->settled_end) ||
	    (replay->detail == PTD_RECALLED_FRAMES && index->start &&
	     index->exact_from > earliest_needed(replay)))
		return false;
	*first = replay->first;
	if (replay->after_event) {
		while (before && !(index->periods.items[before - 1].events & replay->after_event))
			before--;
		*first = before ? index->periods.items[before - 1].psb : 0;
	}
	return !index->start || index->exact_from <= *first;
}

static enum ptd_status take_index(struct ptd_replay *replay, struct ptd_error *err)
{
	const struct ptd_capture *capture = replay->engine->capture;
	__auto_type all = &replay->indexes->by_ring;
	uint64_t kept = 0;

	while (all->count < capture->rings.count)
		if (!ptd_vec_push(all, (struct ptd_index){ 0 }))
			return ptd_fail_memory(err);
	replay->index = &all->items[ptd_ring_number(capture, replay->ring)];
	replay->index->is_in_use = true;
	ptd_vec_for_each(index, all) {
		if (index->is_in_use || !index->periods.count)
			continue;
		kept += ptd_vec_last(&index->periods)->psb - index->start;
		if (kept > KEPT_BYTES)
			index_fini(index);
	}
	return PTD_OK;
}

static enum ptd_status cover(struct ptd_replay *replay, struct ptd_error *err)
{
	bool needs_start = ptd_ring_sideband(replay->engine->capture, replay->ring);
	uint64_t look_back = needs_start ? UINT64_MAX : FIRST_LOOK_BACK, first;
	enum ptd_status status;

	pthread_mutex_lock(&replay->indexes->lock);
	status = take_index(replay, err);
	pthread_mutex_unlock(&replay->indexes->lock);
	PTD_TRY(status);
	for (; !covers(replay, &first); look_back *= LOOK_BACK_GROWTH)
		PTD_TRY(build(replay,
			      ptd_period_before(replay->ring, earliest_needed(replay), look_back),
			      err));
	replay->first = first;
	return PTD_OK;
}

enum ptd_status ptd_replay_open(struct ptd_replay *replay, struct ptd_error *err)
{
	const struct ptd_checkpoint *nearest = NULL;

	if (replay->budget && replay->detail != PTD_SEEN_FRAMES) {
		replay->index = &replay->own_index;
		PTD_TRY(build(replay, replay->first, err));
	} else if (!replay->budget && (replay->first || replay->detail != PTD_SEEN_FRAMES)) {
		PTD_TRY(cover(replay, err));
	}
	for (size_t i = 0; replay->index && i < replay->index->checkpoints.count; i++)
		if (replay->index->checkpoints.items[i].psb <= replay->first)
			nearest = &replay->index->checkpoints.items[i];
	replay->start = nearest ? nearest->psb : replay->first;
	if (!nearest)
		ptd_tracker_init(&replay->tracker, replay->engine->capture, replay->ring,
				 replay->start);
	else if (!ptd_tracker_copy(&replay->tracker, &nearest->tracker))
		return ptd_fail_memory(err);
	replay->tracker.bound = replay->bound;
	if (replay->detail != PTD_SEEN_FRAMES)
		replay->tracker.cpu.lookahead = &replay->index->lookahead;
	return PTD_OK;
}

void ptd_replay_fini(struct ptd_replay *replay)
{
	ptd_tracker_fini(&replay->tracker);
	index_fini(&replay->own_index);
	if (replay->index && replay->index != &replay->own_index) {
		pthread_mutex_lock(&replay->indexes->lock);
		replay->index->is_in_use = false;
		pthread_mutex_unlock(&replay->indexes->lock);
	}
	replay->index = NULL;
}

bool ptd_replay_follow(void *ctx, struct ptd_worker *worker)
{
	struct ptd_replay *replay = ctx;
	struct ptd_tracker *tracker = &replay->tracker;
	const struct ptd_flow *flow = worker->flows, *end = flow + worker->flow_count;

	/* What leads up to the first period goes unheard, as its length depends on the index. */
	for (; flow < end && flow->psb < replay->first && !tracker->cpu.is_done; flow++)
		ptd_tracker_follow(tracker, &worker->walker.blocks, flow);
	if (flow < end && replay->on_flows &&
	    !replay->on_flows(replay->listener.ctx, flow, end - flow, tracker->cpu.index))
		return false;
	if (flow < end)
		tracker->listener = replay->listener;
	for (; flow < end && !tracker->cpu.is_done; flow++)
		ptd_tracker_follow(tracker, &worker->walker.blocks, flow);
	worker->out_of_memory |= tracker->out_of_memory;
	return !tracker->cpu.is_done;
}

enum ptd_status ptd_replay_run(struct ptd_replay *replay, struct ptd_error *err)
{
	struct ptd_pass pass = { .ring = replay->ring,
				 .last = replay->bound.pos.psb,
				 .follow = ptd_replay_follow,
				 .ctx = replay };
	struct ptd_worker *held;

	PTD_TRY(ptd_replay_open(replay, err));
	pass.first = replay->start;
	held = may_hold_flows(replay) ? ptd_engine_held(replay->engine) : NULL;
	if (!held)
		return ptd_engine_run(replay->engine, &pass, err);
	while (held->flow_count && held->flows[held->flow_count - 1].psb > pass.last)
		held->flow_count--;
	ptd_replay_follow(replay, held);
	return held->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}
