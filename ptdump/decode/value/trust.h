/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides which assumptions about memory are safe enough to make. One that is wrong often meets no
 * contradiction, so those of a kind that often are wrong are not made at all. docs/values.md has
 * the rules in words, and what they achieve.
 */
#ifndef PTD_DECODE_VALUE_TRUST_H
#define PTD_DECODE_VALUE_TRUST_H

#include "decode/value/future.h"
#include "decode/value/model.h"

#define PTD_ALIAS_BITS 10

/* An access, with its number from 1, and its address as far as that is known. */
struct ptd_placed {
	const struct ptd_model_access *access;
	uint32_t number;
	struct ptd_term at;
};

/* A store to an address that is not known. */
struct ptd_stray {
	uint32_t number, base;
};

struct ptd_trust {
	const struct ptd_future *future;
	size_t calm_from; /* from this access on the window is near its end, and has no wait */
	struct ptd_signs signs;
	bool is_blind; /* it allows everything */
	/* Going back through the accesses, the last that were passed. */
	uint32_t wait;
	struct ptd_stray by_field[1u << PTD_ALIAS_BITS], to_list, any;
};

void ptd_trust_start(struct ptd_trust *trust, const struct ptd_model *model,
		     const struct ptd_future *future);
/* Comes before each way back through the accesses. Each of those is then passed, in turn. */
void ptd_trust_rewind(struct ptd_trust *trust);
void ptd_trust_pass(struct ptd_trust *trust, struct ptd_placed placed, uint64_t length);
/* Whether @from, which is about to be passed, may be linked to the load @to. */
bool ptd_trusts_link(const struct ptd_trust *trust, struct ptd_placed from, struct ptd_placed to);
/* The word at @last.at as it is after the window, if that may be taken for what @last left there. */
struct ptd_bits ptd_trusted_word(const struct ptd_trust *trust, struct ptd_placed last);
/* A link from @placed met a contradiction. True if that casts new doubt on others. */
bool ptd_trust_less(struct ptd_trust *trust, struct ptd_placed placed, bool was_to_future);

#endif
