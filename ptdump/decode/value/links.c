// SPDX-License-Identifier: GPL-2.0
/*
 * Each round goes back through the accesses, and pairs each with the next one to the same place. The
 * pairs are linked, the nearest first, so that a contradiction costs the one that reaches furthest.
 * Links make more addresses known, for the next round. One of those may turn out to be that of a
 * store between two accesses that were linked, and a contradiction casts doubt on links of its kind.
 * Then all is done again, with that in mind.
 */
#include "decode/value/links.h"

#include <string.h>

#define SLOT_BITS 15
#define MAX_USED_SLOTS (3u << (SLOT_BITS - 2))
#define MAX_RANGE (64u << 10)
/* A range of unknown length is taken to spoil this much. */
#define LIKELY_RANGE 64
#define MAX_ROUNDS 16
#define MAX_PASSES 2
#define MAX_WORK_PER_RELATION 256
#define REACH_CLASSES 34

/* Here an access goes by its number plus 1. These two stand for what follows the last. */
#define NONE 0
#define END (UINT32_MAX - 1)
#define UNLIMITED UINT32_MAX

/* One word, at an offset from a number that may be unknown. */
struct ptd_link_slot {
	uint64_t word;
	uint32_t base;
	uint16_t place; /* in `by_hash` */
	bool is_split; /* otherwise the first of `next` stands for all */
	uint32_t next[PTD_WORD]; /* the next access to each byte */
};

struct ptd_link_state {
	uint32_t limit; /* the first access known to overwrite it */
	uint32_t tried; /* the last that it was paired with */
	uint32_t linked; /* the furthest that it is linked to */
	bool has_tried_end;
};

struct ptd_link {
	uint32_t from, to;
	uint32_t after; /* the next link of its class, plus 1 */
	uint64_t address;
	uint8_t length; /* 0 if the two cover the same bytes */
	bool is_last; /* no access and no gap comes before the END */
};

struct round {
	struct ptd_links *links;
	struct ptd_model *model;
	const struct ptd_future *future; /* NULL if no links are wanted */
	uint32_t firsts[REACH_CLASSES], lasts[REACH_CLASSES];
	bool is_closed; /* a gap lies between here and the window's end */
	bool is_broken; /* some link passes over a store, or is now in doubt */
};

static struct ptd_model_access *access_at(const struct round *r, uint32_t number)
{
	return &r->model->accesses.items[number - 1];
}

static struct ptd_link_state *state_at(const struct round *r, uint32_t number)
{
	return &r->links->states.items[number - 1];
}

static void forget_slots(struct ptd_links *links)
{
	links->used.count = 0;
}

static struct ptd_link_slot *get_slot(struct ptd_links *links, uint32_t base, uint64_t word)
{
	size_t i = (word + ((uint64_t)base << 40)) * 0x9e3779b97f4a7c15ull >> (64 - SLOT_BITS);
	struct ptd_link_slot *slot;

	for (; links->by_hash[i] < links->used.count; i = (i + 1) % (1u << SLOT_BITS)) {
		slot = &links->used.items[links->by_hash[i]];
		if (slot->place != i)
			break;
		if (slot->word == word && slot->base == base)
			return slot;
	}
	links->by_hash[i] = links->used.count;
	slot = &links->used.items[links->used.count++];
	*slot = (struct ptd_link_slot){ word, base, .place = i };
	return slot;
}

static void propose(struct round *r, struct ptd_link link)
{
	unsigned int class = link.to == END ? REACH_CLASSES - 1 :
					      31 - __builtin_clz(link.to - link.from);
	uint32_t number = r->links->found.count + 1;

	if (!ptd_vec_push(&r->links->found, link)) {
		r->model->net.out_of_memory = true;
		return;
	}
	*(r->lasts[class] ? &r->links->found.items[r->lasts[class] - 1].after :
			    &r->firsts[class]) = number;
	r->lasts[class] = number;
}

static bool has_value(const struct ptd_model_access *access)
{
	return access->kind <= PTD_ACCESS_FILL;
}

/* The @length bytes at @at are next touched by access @to. */
static void pair(struct round *r, uint32_t from, uint32_t to, struct ptd_term at,
		 unsigned int length)
{
	const struct ptd_model_access *access = access_at(r, from);
	struct ptd_link_state *state = state_at(r, from);
	struct ptd_link link = { from, to ?: END, .address = at.offset, .length = length };

	if (access->releases)
		state->limit = from + 1;
	else if (to && access->kind != PTD_ACCESS_FILL)
		state->limit = PTD_MIN(state->limit, access_at(r, to)->kind == PTD_ACCESS_LOAD ?
							     state_at(r, to)->limit :
							     to);
	r->is_broken |= state->linked >= state->limit;
	if (!r->future || link.to >= state->limit || state->tried == link.to)
		return;
	if (to && access_at(r, to)->kind == PTD_ACCESS_LOAD &&
	    ptd_trusts_link(&r->links->trust, (struct ptd_placed){ access, from, at },
			    (struct ptd_placed){ access_at(r, to), to, at })) {
		if (access->kind != PTD_ACCESS_FILL && length == access->size &&
		    length == access_at(r, to)->size)
			link.length = 0;
		propose(r, link);
	} else if (!at.node && access->kind != PTD_ACCESS_FILL && !state->has_tried_end &&
		   state->limit == UNLIMITED) {
		link.to = END;
		link.is_last = !to && !r->is_closed;
		propose(r, link);
	}
}

/* Of the @count bytes from @first on, how many in a row have one next access. */
static unsigned int count_alike(struct ptd_link_slot *slot, unsigned int first, unsigned int count)
{
	unsigned int run = 1;

	if (ptd_likely(count == PTD_WORD && !slot->is_split))
		return count;
	for (unsigned int i = 1; !slot->is_split && i < PTD_WORD; i++)
		slot->next[i] = slot->next[0];
	slot->is_split = true;
	while (run < count && slot->next[first + run] == slot->next[first])
		run++;
	return run;
}

static void mark_bytes(struct round *r, uint32_t number, struct ptd_term at, uint64_t left,
		       bool is_paired)
{
	while (left) {
		struct ptd_link_slot *slot = get_slot(r->links, at.node, at.offset / PTD_WORD);
		unsigned int first = at.offset % PTD_WORD,
			     run = count_alike(slot, first, PTD_MIN(left, PTD_WORD - first));

		if (is_paired)
			pair(r, number, slot->next[first], at, run);
		slot->next[first] = number;
		slot->is_split = run < PTD_WORD;
		for (unsigned int i = 1; slot->is_split && i < run; i++)
			slot->next[first + i] = number;
		at.offset += run;
		left -= run;
	}
}

static void visit(struct round *r, uint32_t number)
{
	const struct ptd_model_access *access = access_at(r, number);
	struct ptd_term at = ptd_net_resolve(&r->model->net, access->address);
	struct ptd_term length = ptd_net_resolve(&r->model->net, access->length);
	uint64_t bytes = length.node ? LIKELY_RANGE : length.offset;

	/* A user's address may mean another page from one moment to the next. */
	if (!at.node && !(at.offset >> 63))
		bytes = 0;
	if (bytes > MAX_RANGE || r->links->used.count + bytes / PTD_WORD + 2 > MAX_USED_SLOTS) {
		forget_slots(r->links);
		r->is_closed = true;
		bytes = PTD_MIN(bytes, MAX_RANGE);
	}
	mark_bytes(r, number, at, bytes, has_value(access) && !length.node);
	ptd_trust_pass(&r->links->trust, (struct ptd_placed){ access, number, at }, bytes);
}

static void scan(struct round *r, size_t first)
{
	r->links->found.count = 0;
	ptd_trust_rewind(&r->links->trust);
	forget_slots(r->links);
	for (uint32_t number = r->model->accesses.count; number > first; number--) {
		visit(r, number);
		if (access_at(r, number)->follows_gap && number > 1) {
			forget_slots(r->links);
			r->is_closed = true;
		}
	}
}

static struct ptd_bits shift_up(struct ptd_bits x, unsigned int bytes)
{
	return (struct ptd_bits){ x.known << 8 * bytes, x.bits << 8 * bytes };
}

static struct ptd_bits take_bytes(struct ptd_bits x, unsigned int first, unsigned int count)
{
	return ptd_bits_within((struct ptd_bits){ x.known >> 8 * first, x.bits >> 8 * first },
			       ptd_width_mask(count));
}

/* How far @address lies into the value of @access. */
static unsigned int place_in(const struct ptd_net *net, const struct ptd_model_access *access,
			     uint64_t address)
{
	return (address - ptd_net_resolve(net, access->address).offset) % access->size;
}

static struct ptd_bits bytes_of(const struct ptd_net *net, const struct ptd_model_access *access,
				uint64_t address, unsigned int length)
{
	struct ptd_bits value = ptd_net_bits(net, access->value), found = { 0 };

	for (unsigned int i = 0; i < length; i++) {
		struct ptd_bits byte =
			shift_up(take_bytes(value, place_in(net, access, address + i), 1), i);

		found.known |= byte.known;
		found.bits |= byte.bits;
	}
	return found;
}

static struct ptd_bits read_end(const struct round *r, const struct ptd_link *link)
{
	const struct ptd_placed last = { access_at(r, link->from), link->from,
					 ptd_constant(link->address) };
	struct ptd_bits word = { 0 };

	if (last.access->kind == PTD_ACCESS_LOAD &&
	    ptd_future_is_settled(r->future, link->address)) {
		struct ptd_final_word settled = ptd_final_word(r->future->memory, link->address);

		word = settled.is_there ? ptd_bits_of(settled.bits) : word;
	} else if (link->is_last) {
		word = ptd_trusted_word(&r->links->trust, last);
	}
	return take_bytes(word, link->address % PTD_WORD, link->length);
}

enum outcome {
	NO_NEWS,
	LINKED,
	REFUTED,
};

static enum outcome give(struct ptd_net *net, const struct ptd_model_access *access,
			 uint64_t address, struct ptd_bits bytes)
{
	struct ptd_bits had = ptd_net_bits(net, access->value);

	bytes = shift_up(bytes, place_in(net, access, address));
	if (access->kind == PTD_ACCESS_FILL || !(bytes.known & ~had.known))
		return access->kind != PTD_ACCESS_FILL && ptd_bits_differ(had, bytes) ? REFUTED :
											NO_NEWS;
	return ptd_net_learn(net, access->value, bytes) ? LINKED : REFUTED;
}

/* Accesses that only overlap are not joined. Each round passes on what has become known. */
static enum outcome link_parts(struct round *r, const struct ptd_link *link)
{
	const struct ptd_model_access *from = access_at(r, link->from),
				      *to = access_at(r, link->to);
	struct ptd_net *net = &r->model->net;
	/* An earlier link of this round may have moved the origin of the address. */
	struct ptd_term a = ptd_net_resolve(net, from->address),
			b = ptd_net_resolve(net, to->address);
	uint64_t address = (int64_t)(b.offset - a.offset) > 0 ? b.offset : a.offset;
	unsigned int length =
		PTD_MIN(b.offset + to->size - address,
			a.offset + ptd_net_resolve(net, from->length).offset - address);
	enum outcome forwards, backwards;

	/* Some of the bytes that they share may have been overwritten in between. */
	if (length != link->length) {
		if (a.node || link->address - address >= length)
			return NO_NEWS;
		address = link->address;
		length = link->length;
	}
	forwards = give(net, to, address, bytes_of(net, from, address, length));
	if (forwards == REFUTED)
		return forwards;
	backwards = give(net, from, address, bytes_of(net, to, address, length));
	return forwards ?: backwards;
}

static bool try_link(struct round *r, const struct ptd_link *link)
{
	const struct ptd_model_access *from = access_at(r, link->from);
	struct ptd_link_state *state = state_at(r, link->from);
	struct ptd_net *net = &r->model->net;
	size_t undos = net->undos.count;
	enum outcome outcome;

	if (link->to == END)
		outcome = give(net, from, link->address, read_end(r, link));
	else if (link->length)
		outcome = link_parts(r, link);
	else
		outcome = ptd_net_equate(net, from->value, access_at(r, link->to)->value) ? LINKED :
											    REFUTED;
	if (link->to == END)
		state->has_tried_end = true;
	else if (outcome == REFUTED || !link->length)
		state->tried = link->to;
	if (outcome == REFUTED)
		r->is_broken |=
			ptd_trust_less(&r->links->trust,
				       (struct ptd_placed){ from, link->from,
							    ptd_net_resolve(net, from->address) },
				       link->to == END);
	if (net->undos.count == undos)
		return false;
	state->linked = PTD_MAX(state->linked, link->to);
	return true;
}

static bool has_work_left(const struct ptd_net *net)
{
	return !net->out_of_memory && net->work < MAX_WORK_PER_RELATION * net->relations.count;
}

/* Returns whether it must be done again. */
static bool make_pass(struct ptd_links *links, struct ptd_model *model,
		      const struct ptd_future *future)
{
	bool has_news = true, is_broken = false;

	ptd_vec_for_each(state, &links->states)
		*state = (struct ptd_link_state){ .limit = state->limit };
	ptd_vec_for_each(guess, &model->guesses)
		ptd_net_equate(&model->net, guess->a, guess->b);
	for (int number = 0; has_news && number < MAX_ROUNDS; number++) {
		struct round r = { links, model, .future = future };

		scan(&r, 0);
		has_news = false;
		for (int class = 0; class < REACH_CLASSES; class ++)
			for (uint32_t link = r.firsts[class]; link && has_work_left(&model->net);
			     link = links->found.items[link - 1].after)
				has_news |= try_link(&r, &links->found.items[link - 1]);
		is_broken |= r.is_broken;
	}
	return is_broken;
}

void ptd_links_assume(struct ptd_links *links, struct ptd_model *model,
		      const struct ptd_future *future)
{
	struct ptd_net *net = &model->net;

	links->by_hash = links->by_hash ?: calloc(1u << SLOT_BITS, sizeof(*links->by_hash));
	links->states.count = links->used.count = 0;
	net->out_of_memory |= !links->by_hash || !ptd_vec_reserve(&links->used, MAX_USED_SLOTS) ||
			      !ptd_vec_reserve(&links->states, model->accesses.count);
	if (net->out_of_memory)
		return;
	while (links->states.count < model->accesses.count)
		links->states.items[links->states.count++].limit = UNLIMITED;
	ptd_trust_start(&links->trust, model, future);
	net->is_assuming = true;
	for (int pass = 1; make_pass(links, model, future) && pass < MAX_PASSES; pass++) {
		ptd_net_retract(net);
		net->work = 0;
	}
}

void ptd_links_dare(struct ptd_links *links, struct ptd_model *model,
		    const struct ptd_future *future)
{
	links->trust.future = future;
	links->trust.is_blind = true;
	model->net.work = 0;
	make_pass(links, model, future);
}

void ptd_links_carry(struct ptd_links *links, struct ptd_model *model, size_t first,
		     struct ptd_carry *carry)
{
	struct round r = { links, model, .future = NULL };

	scan(&r, first);
	carry->signs = links->trust.signs;
	carry->is_closed = r.is_closed || model->is_after_gap;
	ptd_vec_for_each(slot, &links->used) {
		struct ptd_carried_word word = { 0 };

		for (unsigned int i = 0; !slot->base && i < PTD_WORD; i++) {
			uint32_t number = slot->next[slot->is_split ? i : 0];
			const struct ptd_model_access *next = number ? access_at(&r, number) : NULL;
			struct ptd_bits byte = { 0 };

			if (next && next->kind == PTD_ACCESS_LOAD)
				byte = bytes_of(&model->net, next, slot->word * PTD_WORD + i, 1);
			/* A load that says nothing hides nothing either. */
			word.touched |= (next && (next->kind != PTD_ACCESS_LOAD ||
						  byte.known == UINT8_MAX ||
						  state_at(&r, number)->limit != UNLIMITED))
					<< i;
			word.known |= (byte.known == UINT8_MAX) << i;
			word.bits |= byte.bits << 8 * i;
		}
		if (word.touched)
			model->net.out_of_memory |= !ptd_vec_push(&carry->words, word) ||
						    !ptd_table_put(&carry->by_address,
								   slot->word * PTD_WORD,
								   carry->words.count);
	}
}

/* A table of constants may hold the address of the next. */
void ptd_links_read_constants(struct ptd_model *model, struct ptd_final_memory *memory)
{
	bool has_news = true;

	for (int round = 0; has_news && round < MAX_ROUNDS; round++) {
		has_news = false;
		ptd_vec_for_each(access, &model->accesses) {
			struct ptd_term at = ptd_net_resolve(&model->net, access->address);
			struct ptd_final_word word;

			if (access->kind != PTD_ACCESS_LOAD || at.node ||
			    at.offset % PTD_WORD + access->size > PTD_WORD ||
			    !ptd_final_is_rodata(memory, at.offset))
				continue;
			word = ptd_final_word(memory, at.offset);
			if (!word.is_constant)
				continue;
			has_news |= ptd_net_resolve(&model->net, access->value).node &&
				    !model->is_contradicted;
			ptd_model_prove(model, access->value,
					take_bytes(ptd_bits_of(word.bits), at.offset % PTD_WORD,
						   access->size));
		}
	}
}

void ptd_links_fini(struct ptd_links *links)
{
	free(links->by_hash);
	ptd_vec_fini(&links->used);
	ptd_vec_fini(&links->states);
	ptd_vec_fini(&links->found);
}
