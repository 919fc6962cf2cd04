/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A net of unknown numbers and the relations between them. What is learned of one spreads at once
 * to all that it bears on, and is taken back whole if that leads to a contradiction.
 */
#ifndef PTD_DECODE_VALUE_NET_H
#define PTD_DECODE_VALUE_NET_H

#include "base/vec.h"
#include "decode/value/bits.h"

/* A node's number, plus a constant. Node 0 is the number 0. */
struct ptd_term {
	uint64_t offset;
	uint32_t node;
};

/* Nodes that differ by a known constant form a tree, whose root has what is known of them all. */
struct ptd_node {
	struct ptd_bits value; /* below a root, `bits` is the difference from the parent */
	uint32_t parent, size;
	uint32_t watcher; /* one of a circle of the relations' slots that name the tree, or 0 */
};

struct ptd_relation {
	uint64_t offsets[3];
	uint32_t nodes[3], next_watchers[3];
	uint8_t op, width;
};

struct ptd_undo {
	struct ptd_node old;
	uint32_t node;
	uint32_t spliced[2]; /* the watchers whose circles were joined, or 0 */
};

struct ptd_due {
	uint32_t first, last; /* part of a circle of watchers */
};

/* A zeroed one needs ptd_net_clear(). */
struct ptd_net {
	PTD_VEC(struct ptd_node) nodes;
	PTD_VEC(struct ptd_relation) relations;
	PTD_VEC(struct ptd_undo) undos;
	PTD_VEC(struct ptd_due) due;
	bool is_assuming; /* what is learned from now on can be retracted */
	uint64_t work; /* relations evaluated */
	bool out_of_memory; /* nothing in it may then be believed */
};

void ptd_net_clear(struct ptd_net *net);
void ptd_net_fini(struct ptd_net *net);

static inline struct ptd_term ptd_constant(uint64_t value)
{
	return (struct ptd_term){ value, 0 };
}

static inline struct ptd_term ptd_term_plus(struct ptd_term term, uint64_t offset)
{
	return (struct ptd_term){ term.offset + offset, term.node };
}

/* The same number, as a constant if it is known, and else by the root of its tree. */
static inline struct ptd_term ptd_net_resolve(const struct ptd_net *net, struct ptd_term term)
{
	const struct ptd_node *node = &net->nodes.items[term.node];

	for (; node->parent != term.node; node = &net->nodes.items[term.node])
		term = (struct ptd_term){ term.offset + node->value.bits, node->parent };
	return ptd_bits_are_whole(node->value) ? ptd_constant(term.offset + node->value.bits) :
						 term;
}

static inline struct ptd_bits ptd_net_bits(const struct ptd_net *net, struct ptd_term term)
{
	term = ptd_net_resolve(net, term);
	if (!term.node)
		return ptd_bits_of(term.offset);
	return ptd_bits_add(net->nodes.items[term.node].value, ptd_bits_of(term.offset), false);
}

/* A new number, which fits in @width bytes. */
struct ptd_term ptd_net_unknown(struct ptd_net *net, unsigned int width);
/* The result of @op. Neither of these two may follow an assumption. */
struct ptd_term ptd_net_apply(struct ptd_net *net, enum ptd_op op, unsigned int width,
			      struct ptd_term a, struct ptd_term b);
/* @a if @condition is 1, and @b if it is 0. */
struct ptd_term ptd_net_choose(struct ptd_net *net, struct ptd_term condition, struct ptd_term a,
			       struct ptd_term b);

/* Each gives false, and changes nothing, if that contradicts what is known. */
bool ptd_net_learn(struct ptd_net *net, struct ptd_term term, struct ptd_bits bits);
bool ptd_net_equate(struct ptd_net *net, struct ptd_term a, struct ptd_term b);
/* Takes back all that was learned since `is_assuming` was set. */
void ptd_net_retract(struct ptd_net *net);

#endif
