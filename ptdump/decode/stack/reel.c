// SPDX-License-Identifier: GPL-2.0
/* Replays part of a period onto a reel. Its stacks share their outer frames, as a tree. */
#include "decode/stack/reel.h"

#define REEL_KEYS (32u << 10)
#define MAX_KEPT_REELS 64

struct reel_frame {
	struct ptd_stack_entry entry;
	uint32_t outer; /* the number of its caller's, from 1; or 0 */
};

struct reel_stack {
	struct ptd_backtrace head; /* with no entries */
	uint32_t innermost;
};

struct ptd_reel {
	const struct ptd_ring *ring;
	struct ptd_pos start;
	bool ends_period;
	PTD_VEC(struct ptd_stop) stops;
	PTD_VEC(struct reel_stack) stacks;
	PTD_VEC(struct reel_frame) frames;
};

struct winder {
	struct ptd_reel *reel;
	struct ptd_replay replay;
	struct ptd_backtrace trace;
	PTD_VEC(uint32_t) chain; /* the frames of the last stack, outermost first */
	uint64_t first_index; /* the CPU's, when it comes to the reel's start */
	size_t depth;
	uint32_t sym;
	bool has_moved, is_in_thunk, may_recall, out_of_memory;
};

static void free_reel(struct ptd_reel *reel)
{
	ptd_vec_fini(&reel->stops);
	ptd_vec_fini(&reel->stacks);
	ptd_vec_fini(&reel->frames);
	free(reel);
}

void ptd_reels_fini(struct ptd_reels *reels)
{
	ptd_vec_for_each(reel, &reels->kept)
		free_reel(*reel);
	ptd_vec_fini(&reels->kept);
}

static void winder_fini(struct winder *winder)
{
	ptd_replay_fini(&winder->replay);
	ptd_backtrace_fini(&winder->trace);
	ptd_vec_fini(&winder->chain);
}

static bool is_same_entry(const struct ptd_stack_entry *a, const struct ptd_stack_entry *b)
{
	return a->at.ip == b->at.ip && a->left_by == b->left_by && a->entered_as == b->entered_as &&
	       a->is_recalled == b->is_recalled && a->entered.psb == b->entered.psb &&
	       a->entered.key == b->entered.key;
}

/* Adds the stack of @cpu, less its @dropped innermost entries. False when memory is short. */
static bool add_stack(struct winder *winder, const struct ptd_cpu *cpu, struct ptd_place here,
		      size_t dropped)
{
	struct ptd_reel *reel = winder->reel;
	__auto_type chain = &winder->chain;
	struct reel_stack stack;
	size_t level = 0;

	if (!ptd_backtrace_take(&winder->trace, cpu, here))
		return false;
	for (size_t i = winder->trace.entries.count; i-- > dropped; level++) {
		const struct ptd_stack_entry *entry = &winder->trace.entries.items[i];

		if (level < chain->count &&
		    is_same_entry(entry, &reel->frames.items[chain->items[level] - 1].entry))
			continue;
		chain->count = level;
		if (!ptd_vec_push(
			    &reel->frames,
			    (struct reel_frame){ *entry, level ? *ptd_vec_last(chain) : 0 }) ||
		    !ptd_vec_push(chain, reel->frames.count))
			return false;
	}
	stack = (struct reel_stack){ winder->trace, level ? chain->items[level - 1] : 0 };
	memset(&stack.head.entries, 0, sizeof(stack.head.entries));
	winder->may_recall |= ptd_replay_may_recall(&winder->replay);
	return ptd_vec_push(&reel->stacks, stack);
}

static void take_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct winder *winder = ctx;
	struct ptd_stop stop = { move->pos, move->when, move->from, .gap = move->gap };
	bool is_same_stack = !winder->has_moved && move->from.sym == winder->sym &&
			     move->depth == winder->depth;

	winder->has_moved = move->kind != PTD_MOVE_WATCHED;
	if (move->pos.key - winder->reel->start.key >= REEL_KEYS)
		return;
	switch (move->kind) {
	case PTD_MOVE_WATCHED:
		stop.pos.key++;
		stop.is_in_thunk = winder->is_in_thunk;
		winder->out_of_memory |= !is_same_stack && !add_stack(winder, cpu, move->from, 0);
		winder->sym = move->from.sym;
		winder->depth = move->depth;
		break;
	case PTD_MOVE_INTERRUPT:
		stop.kind = PTD_STOP_INTERRUPT;
		winder->out_of_memory |= !add_stack(winder, cpu, move->to, 1);
		break;
	case PTD_MOVE_IRET:
		stop.kind = PTD_STOP_IRET;
		break;
	case PTD_MOVE_SWITCH:
		stop.kind = PTD_STOP_SWITCH;
		break;
	case PTD_MOVE_GAP:
		stop.kind = PTD_STOP_GAP;
		break;
	default:
		return;
	}
	stop.stack = winder->reel->stacks.count - 1;
	winder->out_of_memory |= !ptd_vec_push(&winder->reel->stops, stop);
}

static bool is_on_reel(void *ctx, const struct ptd_step *block, uint64_t ip)
{
	struct winder *winder = ctx;

	(void)ip;
	winder->is_in_thunk = block->fn_kind == PTD_FN_THUNK;
	return ptd_replay_cpu(&winder->replay)->index >= winder->first_index;
}

static bool note_index(void *ctx, const struct ptd_flow *flows, size_t count, uint64_t index)
{
	struct winder *winder = ctx;

	(void)count;
	winder->first_index = index - flows->first_count + winder->reel->start.key / 2;
	return true;
}

static struct ptd_replay replay_of(struct ptd_reels *reels, const struct ptd_reel *reel,
				   enum ptd_detail detail)
{
	return (struct ptd_replay){
		reels->indexes,
		reels->engine,
		reel->ring,
		reel->start.psb,
		reel->start.psb,
		{ { reel->start.psb, reel->start.key + REEL_KEYS }, PTD_TSC_NEVER },
		.detail = detail,
	};
}

/* A start past the period's end becomes that of its last reel. */
static enum ptd_status settle_start(struct ptd_reels *reels, struct ptd_reel *reel,
				    struct ptd_error *err)
{
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = replay_of(reels, reel, PTD_OUTER_FRAMES);
	uint64_t last_key;

	PTD_TRY(ptd_replay_open(&replay, err));
	last_key = 2 * ptd_replay_period(&replay, reel->start.psb)->insns;
	reel->start.key = PTD_MIN(reel->start.key, last_key) / REEL_KEYS * REEL_KEYS;
	reel->ends_period = last_key - reel->start.key < REEL_KEYS;
	return PTD_OK;
}

static enum ptd_status wind(struct ptd_reels *reels, struct ptd_reel *reel, enum ptd_detail detail,
			    bool *may_recall, struct ptd_error *err)
{
	PTD_AUTO(winder_fini)
	struct winder winder = { reel, replay_of(reels, reel, detail), .has_moved = true };

	reel->stops.count = reel->stacks.count = reel->frames.count = 0;
	winder.replay.on_flows = note_index;
	winder.replay.listener =
		(struct ptd_listener){ take_move, &winder,
				       PTD_ALL_MOVES & ~(PTD_MOVES(LOOP) | PTD_MOVES(LOOP_EXIT)),
				       .watches = is_on_reel };
	PTD_TRY(ptd_replay_run(&winder.replay, err));
	*may_recall = winder.may_recall;
	return winder.out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

static enum ptd_status add_reel(struct ptd_reels *reels, const struct ptd_ring *ring,
				struct ptd_pos pos, struct ptd_error *err)
{
	struct ptd_reel *reel = calloc(1, sizeof(*reel));
	bool may_recall;

	if (reels->kept.count == MAX_KEPT_REELS)
		free_reel(reels->kept.items[--reels->kept.count]);
	if (!reel || !ptd_vec_push(&reels->kept, reel)) {
		free(reel);
		return ptd_fail_memory(err);
	}
	*reel = (struct ptd_reel){ ring, .start = pos };
	PTD_TRY(settle_start(reels, reel, err));
	PTD_TRY(wind(reels, reel, PTD_OUTER_FRAMES, &may_recall, err));
	return may_recall ? wind(reels, reel, PTD_RECALLED_FRAMES, &may_recall, err) : PTD_OK;
}

static bool holds(const struct ptd_reel *reel, const struct ptd_ring *ring, struct ptd_pos pos)
{
	return reel->ring == ring && reel->start.psb == pos.psb && pos.key >= reel->start.key &&
	       (reel->ends_period || pos.key - reel->start.key < REEL_KEYS);
}

/* It lasts until the next call. */
static const struct ptd_reel *get_reel(struct ptd_reels *reels, const struct ptd_ring *ring,
				       struct ptd_pos pos)
{
	struct ptd_reel *reel;
	size_t i = 0;

	while (i < reels->kept.count && !holds(reels->kept.items[i], ring, pos))
		i++;
	if (i == reels->kept.count && reels->status == PTD_OK) {
		reels->status = add_reel(reels, ring, pos, &reels->error);
		i = reels->kept.count - 1;
	}
	if (reels->status != PTD_OK)
		return NULL;
	reel = reels->kept.items[i];
	for (; i; i--)
		reels->kept.items[i] = reels->kept.items[i - 1];
	reels->kept.items[0] = reel;
	return reel;
}

static const struct ptd_reel *get_neighbour(struct ptd_reels *reels, const struct ptd_reel *reel,
					    enum ptd_direction direction)
{
	const struct ptd_ring *ring = reel->ring;
	struct ptd_pos pos = reel->start;

	if (direction == PTD_FORWARD && !reel->ends_period)
		pos.key += REEL_KEYS;
	else if (direction == PTD_FORWARD)
		pos = (struct ptd_pos){ ptd_period_at(ring, pos.psb).end, 0 };
	else if (pos.key)
		pos.key--;
	else if (pos.psb)
		pos = (struct ptd_pos){ ptd_period_start(ring, pos.psb - 1), UINT64_MAX };
	else
		return NULL;
	return pos.psb < ring->length ? get_reel(reels, ring, pos) : NULL;
}

/* Takes stop @number, which may be just off either end of @reel. */
static bool take_stop(struct ptd_reels *reels, const struct ptd_reel *reel, size_t number,
		      enum ptd_direction direction, struct ptd_spot *spot)
{
	while (reel && number >= reel->stops.count) {
		reel = get_neighbour(reels, reel, direction);
		number = reel && direction == PTD_BACKWARD ? reel->stops.count - 1 : 0;
	}
	if (reel)
		*spot = (struct ptd_spot){ reel->ring, reel->stops.items[number], number };
	return reel;
}

bool ptd_spot_find(struct ptd_reels *reels, const struct ptd_ring *ring, struct ptd_pos pos,
		   enum ptd_direction direction, struct ptd_spot *spot)
{
	const struct ptd_reel *reel;
	size_t low;

	if (!ring->length)
		return false;
	if (pos.psb >= ring->length)
		pos = (struct ptd_pos){ ptd_period_start(ring, ring->length), UINT64_MAX };
	reel = get_reel(reels, ring, pos);
	low = ptd_bisect(i, reel ? reel->stops.count : 0,
			 ptd_pos_before(reel->stops.items[i].pos, pos));
	return take_stop(reels, reel, low - (direction == PTD_BACKWARD), direction, spot);
}

bool ptd_spot_move(struct ptd_reels *reels, struct ptd_spot *spot, enum ptd_direction direction)
{
	return take_stop(reels, get_reel(reels, spot->ring, spot->stop.pos),
			 spot->number + direction, direction, spot);
}

bool ptd_spot_find_stand(struct ptd_reels *reels, const struct ptd_ring *ring, struct ptd_pos pos,
			 enum ptd_direction direction, struct ptd_spot *spot)
{
	struct ptd_spot at;
	bool is_found = ptd_spot_find(reels, ring, pos, direction, &at);

	while (is_found && !ptd_stop_is_stand(&at.stop))
		is_found = ptd_spot_move(reels, &at, direction);
	if (is_found)
		*spot = at;
	return is_found;
}

bool ptd_spot_backtrace(struct ptd_reels *reels, const struct ptd_spot *spot,
			struct ptd_backtrace *trace)
{
	const struct ptd_reel *reel = get_reel(reels, spot->ring, spot->stop.pos);
	__auto_type entries = trace->entries;
	const struct reel_stack *stack;

	if (!reel)
		return false;
	stack = &reel->stacks.items[spot->stop.stack];
	*trace = stack->head;
	trace->entries = entries;
	trace->entries.count = 0;
	for (uint32_t at = stack->innermost; at; at = reel->frames.items[at - 1].outer) {
		if (!ptd_vec_push(&trace->entries, reel->frames.items[at - 1].entry)) {
			reels->status = ptd_fail_memory(&reels->error);
			return false;
		}
	}
	if (!trace->entries.count)
		return false;
	trace->entries.items[0].at = spot->stop.place;
	trace->entries.items[0].left_by = PTD_FRAME_CALL;
	return true;
}
