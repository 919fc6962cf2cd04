// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that is seen to change is likely to change unseen too: on another CPU, or through an
 * address that is not known. There are no types to go by, so a field is known by its offset.
 */
#include "decode/value/trust.h"

#include <string.h>

#include "dump/paging.h"

/* How many accesses a link may reach over, to memory that changes and to any other. */
#define CHANGING_REACH 30
#define STEADY_REACH 400
/* So many accesses before a fault, even what changes has seldom done so by the dump. */
#define FAULT_REACH 600
#define LINE_BYTES 64
#define STACK_BYTES (16u << 10)
/* A list_head is reached through a pointer to itself, whatever it is a field of. */
#define LIST_HEAD_BYTES 16

enum sign {
	FIELD_CHANGES,
	WORD_CHANGES,
	LINE_CHANGED, /* since its last access that we saw */
	IS_STACK,
	STACK_CHANGED, /* likewise */
};

static uint64_t hash_of(enum sign sign, uint64_t key, unsigned int bits)
{
	return (key + ((uint64_t)sign << 58)) * 0x9e3779b97f4a7c15ull >> (64 - bits);
}

static bool has_sign(const struct ptd_trust *trust, enum sign sign, uint64_t key)
{
	uint64_t hash = hash_of(sign, key, PTD_SIGN_BITS);

	return trust->signs.bits[hash / 64] >> hash % 64 & 1;
}

/* Returns whether it is new. */
static bool add_sign(struct ptd_trust *trust, enum sign sign, uint64_t key)
{
	uint64_t hash = hash_of(sign, key, PTD_SIGN_BITS);
	bool is_new = !has_sign(trust, sign, key);

	trust->signs.bits[hash / 64] |= 1ull << hash % 64;
	return is_new;
}

/* Only an access to the stack may lack an opcode. */
static uint64_t field_of(const struct ptd_model_access *access)
{
	const struct ptd_memory_operand *memory = &access->opcode->memory;

	return (memory->displacement * 2 + memory->is_per_cpu) * 16 + access->size;
}

static bool is_on_stack(const struct ptd_trust *trust, struct ptd_placed placed)
{
	return placed.access->is_on_stack ||
	       (!placed.at.node && has_sign(trust, IS_STACK, placed.at.offset / STACK_BYTES));
}

static bool word_changes(const struct ptd_trust *trust, struct ptd_placed placed)
{
	return !placed.at.node && has_sign(trust, WORD_CHANGES, placed.at.offset / PTD_WORD);
}

void ptd_trust_start(struct ptd_trust *trust, const struct ptd_model *model,
		     const struct ptd_future *future)
{
	trust->future = future;
	trust->is_blind = false;
	trust->calm_from = model->accesses.count;
	while (trust->calm_from && model->accesses.count - trust->calm_from < FAULT_REACH &&
	       !model->accesses.items[trust->calm_from - 1].follows_wait)
		trust->calm_from--;
	trust->signs = future->carry_count ? future->carries[future->carry_count - 1].signs :
					     (struct ptd_signs){ 0 };
	ptd_vec_for_each(access, &model->accesses)
		if (access->kind == PTD_ACCESS_STORE && !access->is_on_stack)
			add_sign(trust, FIELD_CHANGES, field_of(access));
}

void ptd_trust_rewind(struct ptd_trust *trust)
{
	trust->wait = 0;
	trust->to_list = trust->any = (struct ptd_stray){ 0 };
	memset(trust->by_field, 0, sizeof(trust->by_field));
}

void ptd_trust_pass(struct ptd_trust *trust, struct ptd_placed placed, uint64_t length)
{
	const struct ptd_model_access *access = placed.access;
	const struct ptd_stray stray = { placed.number, placed.at.node };

	if (access->follows_wait)
		trust->wait = placed.number;
	if (access->is_on_stack) {
		if (!placed.at.node)
			add_sign(trust, IS_STACK, placed.at.offset / STACK_BYTES);
	} else if (!placed.at.node && access->kind != PTD_ACCESS_LOAD) {
		for (uint64_t done = 0; done < length; done += PTD_WORD)
			add_sign(trust, WORD_CHANGES, (placed.at.offset + done) / PTD_WORD);
	} else if (access->kind == PTD_ACCESS_STORE) {
		trust->by_field[hash_of(FIELD_CHANGES, field_of(access), PTD_ALIAS_BITS)] = stray;
		trust->any = stray;
		if (access->size == PTD_WORD &&
		    access->opcode->memory.displacement < LIST_HEAD_BYTES)
			trust->to_list = stray;
	} else if (access->kind != PTD_ACCESS_LOAD) {
		trust->any = stray;
	}
}

static bool comes_between(struct ptd_stray stray, struct ptd_placed to)
{
	return stray.number && stray.number < to.number && stray.base != to.at.node;
}

/* A function clears a variable before it passes its address on, for another to fill in. */
static bool clears_variable(const struct ptd_model_access *access)
{
	return access->kind != PTD_ACCESS_LOAD && !access->value.node && !access->value.offset &&
	       access->opcode && (access->opcode->memory.size || access->opcode->is_string);
}

bool ptd_trusts_link(const struct ptd_trust *trust, struct ptd_placed from, struct ptd_placed to)
{
	const struct ptd_model_access *access = from.access;
	bool changes, is_global;

	if (trust->is_blind)
		return true;
	if (is_on_stack(trust, from) || to.access->is_on_stack)
		return !clears_variable(access) || !comes_between(trust->any, to);
	if (access->opcode->memory.is_per_cpu)
		return true;
	/* What is changed under a lock prefix is there for other CPUs to change. */
	if (((access->opcode->is_locked || to.access->opcode->is_locked) &&
	     access->opcode != to.access->opcode) ||
	    comes_between(trust->by_field[hash_of(FIELD_CHANGES, field_of(access), PTD_ALIAS_BITS)],
			  to))
		return false;
	is_global = !from.at.node && from.at.offset >= PTD_KERNEL_MAP &&
		    access->kind == PTD_ACCESS_LOAD;
	changes = is_global || has_sign(trust, FIELD_CHANGES, field_of(access)) ||
		  word_changes(trust, from);
	if (changes && ((trust->wait && trust->wait <= to.number) ||
			(access->size == PTD_WORD && comes_between(trust->to_list, to))))
		return false;
	return trust->future->is_crash ||
	       to.number - from.number <= (changes ? CHANGING_REACH : STEADY_REACH);
}

static bool is_pointer(struct ptd_bits word)
{
	return ptd_bits_are_whole(word) && word.bits >> 56 == UINT8_MAX;
}

/* Offsets are shared by many types. Near the crash, a pointer is believed in spite of its own. */
static bool trusts_field(const struct ptd_trust *trust, struct ptd_placed last,
			 struct ptd_bits word)
{
	const struct ptd_model_access *access = last.access;
	const struct ptd_future *future = trust->future;

	if ((future->is_fault && last.number >= trust->calm_from) ||
	    (future->is_crash && access->size == PTD_WORD && access->opcode->memory.is_per_cpu))
		return true;
	return !word_changes(trust, last) &&
	       (!has_sign(trust, FIELD_CHANGES, field_of(access)) ||
		(future->is_crash && access->kind == PTD_ACCESS_LOAD && access->size == PTD_WORD &&
		 is_pointer(word)));
}

struct ptd_bits ptd_trusted_word(const struct ptd_trust *trust, struct ptd_placed last)
{
	const struct ptd_future *future = trust->future;
	uint64_t address = last.at.offset - last.at.offset % PTD_WORD;
	struct ptd_bits word = { 0 };

	if (trust->is_blind)
		return ptd_future_word(future, address, true);
	if (is_on_stack(trust, last)) {
		if ((last.access->is_on_stack || future->is_crash) &&
		    !has_sign(trust, STACK_CHANGED, address / STACK_BYTES))
			word = ptd_future_word(future, address, !future->ran_on);
	} else if (!has_sign(trust, LINE_CHANGED, address / LINE_BYTES) &&
		   (future->is_crash || trusts_field(trust, last, word))) {
		word = ptd_future_word(future, address,
				       !future->ran_on ||
					       !ptd_future_is_own_variable(future, address));
		word = trusts_field(trust, last, word) ? word : (struct ptd_bits){ 0 };
	}
	return word;
}

bool ptd_trust_less(struct ptd_trust *trust, struct ptd_placed placed, bool was_to_future)
{
	bool is_new;

	if (is_on_stack(trust, placed))
		return was_to_future &&
		       add_sign(trust, STACK_CHANGED, placed.at.offset / STACK_BYTES);
	is_new = add_sign(trust, FIELD_CHANGES, field_of(placed.access));
	return (was_to_future && add_sign(trust, LINE_CHANGED, placed.at.offset / LINE_BYTES)) ||
	       is_new;
}
