// SPDX-License-Identifier: GPL-2.0
/*
 * Tries each version of an instruction against the packets ahead, and changes nothing in the walk.
 *
 * A TNT bit fits any conditional branch, so a wrong way shows only where it needs a bit and finds a
 * TIP, or the reverse. That is usually soon. Further patch sites on the way branch the search, so
 * the ways form a graph. Its nodes are states: a block, a place in the packets, and the CPU's return
 * stack. A way fits if it reaches the horizon, or anything that we cannot judge. Where several fit,
 * the walk can go on at a node that all of them pass through.
 */
#include <string.h>

#include "capture/ranges.h"
#include "decode/flow/walk.h"

#define HORIZON_PACKETS 24
#define MAX_NODES 1024
#define SLOT_BITS 11
#define MAX_CALLS 256
/* Sites in a loop that uses no packets would otherwise be tried without end. */
#define MAX_NODES_PER_BYTE 128

/* Besides the index of a node. */
#define DEAD (-1)
#define HORIZON (-2)

struct state {
	uint8_t packets, bit_count; /* used, and left of the last TNT */
	/* Up to PTD_RETURN_STACK: how many of the walker's own calls have returned. Past it, a call. */
	uint16_t stack;
	uint64_t bits;
};

struct node {
	/* Blocks that end in one instruction are one node, however far before it they begin. */
	uint64_t last_ip, target;
	uint8_t kind;
	struct state state;
	struct ptd_step
		*latest_start; /* among those blocks; NULL for one version of an instruction */
	int16_t next[2];
	int16_t rank; /* on the first way that fits, or -1 */
	bool fits, is_swept;
};

struct path_search {
	struct ptd_walker *w;
	struct ptd_flow_reader ahead;
	struct ptd_flow_packet packets[HORIZON_PACKETS];
	unsigned int packet_count, node_count, call_count;
	struct node nodes[MAX_NODES];
	struct {
		struct ptd_step *back;
		uint16_t outer;
	} calls[MAX_CALLS];
	uint16_t slots[1u << SLOT_BITS]; /* a node's index, plus 1 */
};

/* The next flow packet, or NULL at the horizon. */
static const struct ptd_flow_packet *peek(struct path_search *s, struct state state)
{
	if (state.packets == s->packet_count && s->packet_count < HORIZON_PACKETS) {
		if (s->packet_count || s->ahead.packet.kind == PTD_FLOW_NONE)
			ptd_flow_reader_next(&s->ahead);
		s->packets[s->packet_count++] = s->ahead.packet;
	}
	return state.packets < s->packet_count ? &s->packets[state.packets] : NULL;
}

static struct ptd_step *block_at(struct path_search *s, uint64_t ip)
{
	return ptd_blocks_get(&s->w->blocks, ip);
}

static bool push(struct path_search *s, struct state *state, const struct ptd_step *call)
{
	struct ptd_step *back = block_at(s, ptd_step_end(call));
	unsigned int i = 0;

	if (call->kind == PTD_STEP_CALL && call->target == back->ip)
		return true;
	while (i < s->call_count && (s->calls[i].back != back || s->calls[i].outer != state->stack))
		i++;
	if (i == MAX_CALLS)
		return false;
	s->call_count += i == s->call_count;
	s->calls[i].back = back;
	s->calls[i].outer = state->stack;
	state->stack = PTD_RETURN_STACK + 1 + i;
	return true;
}

static struct ptd_step *pop(const struct path_search *s, struct state *state)
{
	const struct ptd_returns *returns = &s->w->returns;
	unsigned int top = state->stack;

	if (top > PTD_RETURN_STACK) {
		state->stack = s->calls[top - PTD_RETURN_STACK - 1].outer;
		return s->calls[top - PTD_RETURN_STACK - 1].back;
	}
	state->stack += top < PTD_RETURN_STACK;
	return top < returns->depth ?
		       ptd_hop_block(&s->w->blocks.hops, returns->hops[returns->depth - top]) :
		       NULL;
}

static int visit(struct path_search *s, struct ptd_step *block, struct state state);

static int follow_tip(struct path_search *s, struct state state)
{
	const struct ptd_flow_packet *packet = peek(s, state);

	if (!packet || packet->kind == PTD_FLOW_OVERFLOW || packet->kind >= PTD_FLOW_END)
		return HORIZON;
	if (packet->kind != PTD_FLOW_TIP)
		return DEAD;
	state.packets++;
	return ptd_is_kernel_ip(packet->ip) && !packet->follows_pip ?
		       visit(s, block_at(s, packet->ip), state) :
		       HORIZON;
}

static int follow_return(struct path_search *s, struct state state)
{
	struct ptd_step *back = pop(s, &state);

	if (!state.bit_count || !ptd_ring_may_compress(s->w->ring))
		return follow_tip(s, state);
	if (!(state.bits >> --state.bit_count & 1))
		return DEAD;
	return back ? visit(s, back, state) : s->w->returns.incomplete ? HORIZON : DEAD;
}

/* Runs a block that needs a packet, which is a TNT or a TIP. */
static int follow_branch(struct path_search *s, struct ptd_step *block, struct state state)
{
	const struct ptd_flow_packet *packet = state.bit_count ? NULL : peek(s, state);

	if (packet && packet->kind == PTD_FLOW_TNT)
		state = (struct state){ state.packets + 1, packet->bit_count, state.stack,
					packet->bits };
	switch (block->kind) {
	case PTD_STEP_CONDITIONAL:
		if (!state.bit_count--)
			return DEAD;
		return visit(s,
			     block_at(s, state.bits >> state.bit_count & 1 ? block->target :
									     ptd_step_end(block)),
			     state);
	case PTD_STEP_RETURN:
		return follow_return(s, state);
	case PTD_STEP_CALL_INDIRECT:
		return push(s, &state, block) ? follow_tip(s, state) : HORIZON;
	case PTD_STEP_VM_ENTRY:
		return HORIZON;
	case PTD_STEP_TRAP:
		return DEAD;
	default:
		return follow_tip(s, state);
	}
}

/* The address that the flow must reach before any more packets are used, or 0. */
static uint64_t goal_of(const struct path_search *s, const struct ptd_flow_packet *packet)
{
	if (packet->kind == PTD_FLOW_END && !s->w->period.hole && s->w->next_psb.has_ip)
		return s->w->next_psb.ip;
	return (packet->kind == PTD_FLOW_FUP && !packet->abort) || packet->kind == PTD_FLOW_PLACE ?
		       packet->ip :
		       0;
}

static int follow(struct path_search *s, struct ptd_step *block, struct state state)
{
	const struct ptd_flow_packet *packet = state.bit_count ? NULL : peek(s, state);
	bool has_branches = state.bit_count || (packet && (packet->kind == PTD_FLOW_TNT ||
							   packet->kind == PTD_FLOW_TIP));
	bool leaves = packet && packet->kind == PTD_FLOW_DISABLE &&
		      !ptd_ring_has_filter(s->w->ring);
	uint64_t goal = packet ? goal_of(s, packet) : 0;

	if (block->kind == PTD_STEP_UNREADABLE)
		return block->gap == PTD_GAP_MISMATCH && goal != block->ip ? DEAD : HORIZON;
	if ((!has_branches && !leaves && !goal) || goal - block->ip < block->size)
		return HORIZON;
	if (block->kind == PTD_STEP_CALL && !push(s, &state, block))
		return HORIZON;
	if (block->kind <= PTD_STEP_JUMP || block->kind == PTD_STEP_CALL ||
	    block->kind == PTD_STEP_SIDEBAND)
		return visit(s, block_at(s, block->target), state);
	if (has_branches)
		return follow_branch(s, block, state);
	if (leaves)
		return block->kind == PTD_STEP_CONDITIONAL ? DEAD : HORIZON;
	return block->kind == PTD_STEP_TRAP && goal == ptd_step_end(block) ? HORIZON : DEAD;
}

static bool is_node_of(const struct node *node, const struct ptd_step *block, struct state state)
{
	return node->last_ip == ptd_step_last_ip(block) && node->kind == block->kind &&
	       node->target == block->target && node->state.packets == state.packets &&
	       node->state.bit_count == state.bit_count && node->state.stack == state.stack;
}

/* The slot that has the node, or that is to. */
static uint16_t *find_slot(struct path_search *s, const struct ptd_step *block, struct state state)
{
	uint64_t key = ptd_step_last_ip(block) + (state.packets << 24) + (state.bit_count << 16);
	size_t i = key * 0x9e3779b97f4a7c15ull >> (64 - SLOT_BITS);

	while (s->slots[i] && !is_node_of(&s->nodes[s->slots[i] - 1], block, state))
		i = (i + 1) % PTD_ARRAY_SIZE(s->slots);
	return &s->slots[i];
}

/* Whether the way that enters @block at its start gets to the packets' next address within it. */
static bool meets_goal(struct path_search *s, const struct ptd_step *block, struct state state)
{
	const struct ptd_flow_packet *packet = state.bit_count ? NULL : peek(s, state);

	return packet && goal_of(s, packet) - block->ip < PTD_MAX(block->size, 1);
}

static void fork_ways(struct path_search *s, struct node *node, const struct ptd_versions *versions)
{
	node->next[0] = versions->count ? DEAD : HORIZON;
	for (unsigned int i = 0; i < versions->count; i++)
		node->next[i] = visit(s, versions->steps[i], node->state);
}

static int visit(struct path_search *s, struct ptd_step *block, struct state state)
{
	struct ptd_walker *w = s->w;
	struct ptd_step *start = block->bytes ? NULL : block, goal;
	struct ptd_versions versions;
	struct node *node;
	uint16_t *slot;

	/* Of two ways into one block, only one may begin before the address that a FUP gives. */
	if (meets_goal(s, block, state)) {
		goal = (struct ptd_step){ .ip = goal_of(s, peek(s, state)), .kind = PTD_STEP_END };
		start = block_at(s, goal.ip);
		block = &goal;
	}
	slot = find_slot(s, block, state);
	if (!*slot && s->node_count == MAX_NODES)
		return HORIZON;
	node = &s->nodes[*slot ? *slot - 1u : s->node_count];
	if (*slot) {
		if (start && node->latest_start && start->ip > node->latest_start->ip)
			node->latest_start = start;
		return node->fits ? *slot - 1 : DEAD;
	}
	*slot = ++s->node_count;
	*node = (struct node){ ptd_step_last_ip(block), block->target, block->kind, state, start,
			       { DEAD, DEAD },		.rank = -1 };
	if (block->kind == PTD_STEP_VARIES) {
		versions = ptd_walk_versions(w, block,
					     (struct ptd_when){ w->now, w->flow->end_tsc });
		fork_ways(s, node, &versions);
	} else {
		node->next[0] = block->kind == PTD_STEP_END ? HORIZON : follow(s, block, state);
	}
	node->fits = node->next[0] != DEAD || node->next[1] != DEAD;
	return node->fits ? (int)(node - s->nodes) : DEAD;
}

static int first_way(const struct node *node)
{
	return node->next[node->next[0] == DEAD];
}

/* How far along the first way the ways from @index can get without touching it sooner. */
static int sweep(struct path_search *s, int index)
{
	struct node *node;
	int one, other;

	if (index < 0)
		return index == HORIZON ? MAX_NODES : 0;
	node = &s->nodes[index];
	if (node->rank >= 0 || node->is_swept)
		return PTD_MAX(node->rank, 0);
	node->is_swept = true;
	one = sweep(s, node->next[0]);
	other = sweep(s, node->next[1]);
	return PTD_MAX(one, other);
}

/* The first node after the root, and in its call frame, that no way that fits goes round. */
static const struct node *find_rejoin(struct path_search *s)
{
	int reach = 0;
	int16_t rank = 0;

	for (int i = 0; i >= 0; i = first_way(&s->nodes[i]))
		s->nodes[i].rank = rank++;
	for (int i = 0; i >= 0; i = first_way(&s->nodes[i])) {
		const struct node *node = &s->nodes[i];

		if (i && reach <= node->rank && !node->state.stack && node->latest_start)
			return node;
		for (size_t way = 0; way < PTD_ARRAY_SIZE(node->next); way++) {
			int farthest = sweep(s, node->next[way]);

			reach = PTD_MAX(reach, farthest);
		}
	}
	return NULL;
}

struct ptd_fit ptd_walk_try(struct ptd_walker *w, const struct ptd_versions *versions)
{
	size_t own_steps = w->flow->own_steps.used;
	struct state state = { .bit_count = w->bit_count, .bits = w->bits };
	const struct node *rejoin = NULL;
	struct ptd_fit fit = { 0 };
	struct path_search s;

	if (w->nodes_tried > MAX_NODES_PER_BYTE * (w->period.end - w->period.start))
		return (struct ptd_fit){ .fits = { true, true } };
	s.w = w;
	s.ahead = ptd_flow_reader_fork(&w->reader);
	s.packet_count = s.call_count = 0;
	s.node_count = 1;
	memset(s.slots, 0, sizeof(s.slots));
	s.nodes[0] = (struct node){ .state = state, .next = { HORIZON, DEAD } };
	/* Most sites never changed, and then the first version is right if the other is not. */
	s.nodes[0].next[1] = visit(&s, versions->steps[1], state);
	if (s.nodes[0].next[1] != DEAD || versions->is_open)
		s.nodes[0].next[0] = visit(&s, versions->steps[0], state);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(fit.fits); i++)
		fit.fits[i] = s.nodes[0].next[i] != DEAD;
	if (versions->is_open ? fit.fits[0] || fit.fits[1] : fit.fits[0] && fit.fits[1])
		rejoin = find_rejoin(&s);
	if (rejoin) {
		fit.rejoin = rejoin->latest_start;
		fit.packets = rejoin->state.packets;
		fit.bit_count = rejoin->state.bit_count;
	}
	w->flow->own_steps.used = own_steps;
	w->nodes_tried += s.node_count;
	return fit;
}
