/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the time after a window: from the later windows, and from the dump. */
#ifndef PTD_DECODE_VALUE_FUTURE_H
#define PTD_DECODE_VALUE_FUTURE_H

#include "decode/value/bits.h"
#include "decode/value/memory.h"
#include "decode/value/window.h"

#define PTD_SIGN_BITS 17

/* A set of hashes, of the signs that some memory changes. trust.c makes them. */
struct ptd_signs {
	uint64_t bits[(1u << PTD_SIGN_BITS) / 64];
};

struct ptd_carried_word {
	uint64_t bits;
	uint8_t known, touched; /* a bit for each byte. What is not touched is as it is later */
};

/* What a window tells the one before it, of the point at which they meet. */
struct ptd_carry {
	struct ptd_register_values registers;
	struct ptd_table by_address;
	PTD_VEC(struct ptd_carried_word) words;
	struct ptd_signs signs;
	bool is_closed; /* by a gap: the other words are not known either */
};

struct ptd_future {
	struct ptd_final_memory *memory;
	uint64_t per_cpu; /* the ring's */
	const struct ptd_carry *carries; /* from the ring's ending back to this window */
	size_t carry_count;
	bool reaches_dump; /* after those, writable memory may be assumed to be the dump's */
	bool ran_on; /* the CPU did, untraced, and so changed its stack and its own variables */
	bool is_crash, is_fault; /* the window ends at the crash; and that is a fault */
};

/* The aligned word at @address, as it is when the window ends. */
struct ptd_bits ptd_future_word(const struct ptd_future *future, uint64_t address,
				bool may_use_dump);
/* Whether that word has not changed since the kernel booted, as far as can be told. */
bool ptd_future_is_settled(const struct ptd_future *future, uint64_t address);
bool ptd_future_is_own_variable(const struct ptd_future *future, uint64_t address);
void ptd_carry_fini(struct ptd_carry *carry);

#endif
