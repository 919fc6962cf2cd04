// SPDX-License-Identifier: GPL-2.0
/* Spreads what is learned through the relations, and takes it back. */
#include "decode/value/net.h"

/* A watcher is a relation's number and one of its three slots. The last slot is the result. */
#define SLOT_BITS 2
#define RESULT 2

static uint32_t *next_watcher(const struct ptd_net *net, uint32_t watcher)
{
	return &net->relations.items[watcher >> SLOT_BITS]
			.next_watchers[watcher % (1 << SLOT_BITS)];
}

void ptd_net_clear(struct ptd_net *net)
{
	net->nodes.count = net->relations.count = net->undos.count = net->due.count = 0;
	net->is_assuming = false;
	net->work = 0;
	net->out_of_memory = !ptd_vec_push(&net->nodes,
					   (struct ptd_node){ .value = ptd_bits_of(0) }) ||
			     !ptd_vec_push(&net->relations, (struct ptd_relation){ 0 });
}

void ptd_net_fini(struct ptd_net *net)
{
	ptd_vec_fini(&net->nodes);
	ptd_vec_fini(&net->relations);
	ptd_vec_fini(&net->undos);
	ptd_vec_fini(&net->due);
}

static struct ptd_term add_node(struct ptd_net *net, struct ptd_bits value)
{
	uint32_t number = net->nodes.count;

	if (ptd_vec_push(&net->nodes, (struct ptd_node){ value, number, 1, 0 }))
		return (struct ptd_term){ 0, number };
	net->out_of_memory = true;
	return ptd_constant(0);
}

struct ptd_term ptd_net_unknown(struct ptd_net *net, unsigned int width)
{
	return add_node(net, (struct ptd_bits){ ~ptd_width_mask(width), 0 });
}

/* Swapping the successors of two watchers joins their circles, and doing it again parts them. */
static void splice(struct ptd_net *net, uint32_t a, uint32_t b)
{
	uint32_t after_a = *next_watcher(net, a);

	*next_watcher(net, a) = *next_watcher(net, b);
	*next_watcher(net, b) = after_a;
}

static bool remember(struct ptd_net *net, uint32_t node)
{
	net->out_of_memory |= !ptd_vec_push(
		&net->undos, (struct ptd_undo){ .old = net->nodes.items[node], .node = node });
	return !net->out_of_memory;
}

static void undo_to(struct ptd_net *net, size_t count)
{
	while (net->undos.count > count) {
		const struct ptd_undo *undo = &net->undos.items[--net->undos.count];

		net->nodes.items[undo->node] = undo->old;
		if (undo->spliced[0])
			splice(net, undo->spliced[0], undo->spliced[1]);
	}
}

void ptd_net_retract(struct ptd_net *net)
{
	undo_to(net, 0);
}

static void wake(struct ptd_net *net, uint32_t watcher)
{
	if (watcher)
		net->out_of_memory |= !ptd_vec_push(
			&net->due, (struct ptd_due){ *next_watcher(net, watcher), watcher });
}

static bool learn(struct ptd_net *net, struct ptd_term term, struct ptd_bits bits)
{
	struct ptd_node *root;

	term = ptd_net_resolve(net, term);
	if (!term.node)
		return !ptd_bits_differ(ptd_bits_of(term.offset), bits);
	root = &net->nodes.items[term.node];
	bits = ptd_bits_add(bits, ptd_bits_of(-term.offset), false);
	if (ptd_bits_differ(root->value, bits))
		return false;
	if ((bits.known & ~root->value.known) && remember(net, term.node)) {
		root->value.known |= bits.known;
		root->value.bits |= bits.bits;
		wake(net, root->watcher);
	}
	return true;
}

/* Hangs the root of @small under that of @large. */
static bool join(struct ptd_net *net, struct ptd_term small, struct ptd_term large)
{
	struct ptd_node *child = &net->nodes.items[small.node],
			*root = &net->nodes.items[large.node];
	struct ptd_bits had = child->value;

	if (!remember(net, small.node) || !remember(net, large.node))
		return true;
	wake(net, child->watcher);
	if (child->watcher && root->watcher) {
		splice(net, child->watcher, root->watcher);
		ptd_vec_last(&net->undos)->spliced[0] = child->watcher;
		ptd_vec_last(&net->undos)->spliced[1] = root->watcher;
	}
	root->watcher = root->watcher ?: child->watcher;
	root->size += child->size;
	child->parent = large.node;
	child->value = (struct ptd_bits){ 0, large.offset - small.offset };
	return learn(net, (struct ptd_term){ 0, small.node }, had);
}

static bool equate(struct ptd_net *net, struct ptd_term a, struct ptd_term b)
{
	a = ptd_net_resolve(net, a);
	b = ptd_net_resolve(net, b);
	if (a.node == b.node)
		return a.offset == b.offset;
	if (!a.node || !b.node)
		return learn(net, a.node ? a : b, ptd_bits_of(a.node ? b.offset : a.offset));
	return net->nodes.items[a.node].size < net->nodes.items[b.node].size ? join(net, a, b) :
									       join(net, b, a);
}

/*
 * Where a relation says that two numbers differ by a constant, it is worth joining them though
 * neither is known: two accesses through them are then seen to meet. Sets @pair to those two.
 */
static bool find_equals(enum ptd_op op, unsigned int width, const struct ptd_term terms[3],
			struct ptd_term pair[2])
{
	const struct ptd_term a = terms[0], b = terms[1];

	pair[0] = terms[RESULT];
	if (width < PTD_WORD)
		return false;
	switch (op) {
	case PTD_OP_ADD:
		pair[1] = (struct ptd_term){ a.offset + b.offset, a.node | b.node };
		return !a.node || !b.node;
	case PTD_OP_SUB:
		pair[1] = (struct ptd_term){ a.offset - b.offset, b.node ? 0 : a.node };
		return !b.node || a.node == b.node;
	case PTD_OP_EQUAL:
		pair[0] = a.node == b.node ? terms[RESULT] : a;
		pair[1] = a.node == b.node ? ptd_constant(a.offset == b.offset) : b;
		return a.node == b.node || (!terms[RESULT].node && terms[RESULT].offset);
	case PTD_OP_IMPLIES:
		pair[1] = b;
		return !a.node && a.offset;
	default:
		return false;
	}
}

static bool evaluate(struct ptd_net *net, const struct ptd_relation *relation)
{
	struct ptd_bits given[3], found[3];
	struct ptd_term terms[3], pair[2];

	net->work++;
	for (int i = 0; i < 3; i++)
		terms[i] = ptd_net_resolve(
			net, (struct ptd_term){ relation->offsets[i], relation->nodes[i] });
	if (find_equals(relation->op, relation->width, terms, pair))
		return equate(net, pair[0], pair[1]);
	for (int i = 0; i < 3; i++)
		given[i] = ptd_net_bits(net, terms[i]);
	ptd_bits_infer(relation->op, relation->width, given, found);
	for (int i = 0; i < 3; i++)
		if (ptd_bits_differ(given[i], found[i]) ||
		    ((found[i].known & ~given[i].known) && !learn(net, terms[i], found[i])))
			return false;
	return true;
}

/* Goes on from a first change, which @holds if it met no contradiction by itself. */
static bool spread(struct ptd_net *net, size_t undos, bool holds)
{
	for (size_t i = 0; holds && i < net->due.count; i++) {
		struct ptd_due part = net->due.items[i];

		for (uint32_t watcher = part.first;; watcher = *next_watcher(net, watcher)) {
			holds = evaluate(net, &net->relations.items[watcher >> SLOT_BITS]);
			if (!holds || watcher == part.last)
				break;
		}
	}
	net->due.count = 0;
	if (!holds)
		undo_to(net, undos);
	if (!net->is_assuming)
		net->undos.count = 0;
	return holds;
}

bool ptd_net_learn(struct ptd_net *net, struct ptd_term term, struct ptd_bits bits)
{
	size_t undos = net->undos.count;

	return spread(net, undos, learn(net, term, bits));
}

bool ptd_net_equate(struct ptd_net *net, struct ptd_term a, struct ptd_term b)
{
	size_t undos = net->undos.count;

	return spread(net, undos, equate(net, a, b));
}

/* The @terms are resolved. */
static void relate(struct ptd_net *net, enum ptd_op op, unsigned int width,
		   const struct ptd_term terms[3])
{
	uint32_t number = net->relations.count;

	if (!ptd_vec_push(&net->relations, (struct ptd_relation){ .op = op, .width = width })) {
		net->out_of_memory = true;
		return;
	}
	for (uint32_t slot = 0; slot < 3; slot++) {
		struct ptd_node *root = &net->nodes.items[terms[slot].node];
		uint32_t watcher = number << SLOT_BITS | slot;

		net->relations.items[number].offsets[slot] = terms[slot].offset;
		net->relations.items[number].nodes[slot] = terms[slot].node;
		*next_watcher(net, watcher) = watcher;
		if (root->watcher)
			splice(net, root->watcher, watcher);
		else if (terms[slot].node)
			root->watcher = watcher;
	}
}

struct ptd_term ptd_net_apply(struct ptd_net *net, enum ptd_op op, unsigned int width,
			      struct ptd_term a, struct ptd_term b)
{
	struct ptd_term terms[3] = { ptd_net_resolve(net, a), ptd_net_resolve(net, b) }, pair[2];
	struct ptd_bits given[3] = { ptd_net_bits(net, terms[0]), ptd_net_bits(net, terms[1]) };
	struct ptd_bits found[3];

	if (find_equals(op, width, terms, pair))
		return pair[1];
	ptd_bits_infer(op, width, given, found);
	if (ptd_bits_are_whole(found[RESULT]))
		return ptd_constant(found[RESULT].bits);
	if (op >= PTD_OP_EQUAL)
		found[RESULT].known = ~1ull;
	terms[RESULT] = add_node(net, found[RESULT]);
	relate(net, op, width, terms);
	return terms[RESULT];
}

struct ptd_term ptd_net_choose(struct ptd_net *net, struct ptd_term condition, struct ptd_term a,
			       struct ptd_term b)
{
	struct ptd_term otherwise, result;

	condition = ptd_net_resolve(net, condition);
	if (!condition.node)
		return condition.offset ? a : b;
	otherwise = ptd_net_apply(net, PTD_OP_XOR, PTD_WORD, condition, ptd_constant(1));
	result = ptd_net_unknown(net, PTD_WORD);
	relate(net, PTD_OP_IMPLIES, PTD_WORD,
	       (struct ptd_term[]){ condition, ptd_net_resolve(net, a), result });
	relate(net, PTD_OP_IMPLIES, PTD_WORD,
	       (struct ptd_term[]){ otherwise, ptd_net_resolve(net, b), result });
	return result;
}
