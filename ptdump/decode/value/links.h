/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the assumptions about memory: that a load reads what the access before it left, and that
 * the last access leaves what is found later.
 */
#ifndef PTD_DECODE_VALUE_LINKS_H
#define PTD_DECODE_VALUE_LINKS_H

#include "decode/value/memory.h"
#include "decode/value/model.h"

struct ptd_carried_word {
	uint64_t bits;
	uint8_t known, touched; /* a bit for each byte. What is not touched is as it is later */
};

/* What a window tells the one before it, of the point at which they meet. */
struct ptd_carry {
	struct ptd_register_values registers;
	struct ptd_table by_address;
	PTD_VEC(struct ptd_carried_word) words;
	bool is_closed; /* by a gap: the other words are not known either */
};

/* What comes after a window. */
struct ptd_future {
	struct ptd_final_memory *memory;
	const struct ptd_carry *carries; /* from the ring's end back to this window */
	size_t carry_count;
	bool reaches_dump; /* after those, writable memory may be assumed to be the dump's */
	/* The CPU ran on after its trace ended, and so changed these. */
	uint64_t own_data, own_data_size;
	bool has_stale_stacks;
};

/* Room that is kept from one window to the next. Starts zeroed. */
struct ptd_links {
	struct ptd_link_slot *slots;
	uint32_t epoch;
	PTD_VEC(uint32_t) used;
	PTD_VEC(struct ptd_link_state) states;
	PTD_VEC(struct ptd_link) found;
};

/* Proves what was loaded from constant memory. */
void ptd_links_read_constants(struct ptd_model *model, struct ptd_final_memory *memory);
/* Makes the model's guesses, and those of memory, unless they contradict nearer ones. */
void ptd_links_assume(struct ptd_links *links, struct ptd_model *model,
		      const struct ptd_future *future);
/* Then sets the memory of a zeroed @carry to what it was before access number @first. */
void ptd_links_carry(struct ptd_links *links, struct ptd_model *model, size_t first,
		     struct ptd_carry *carry);
void ptd_links_fini(struct ptd_links *links);
void ptd_carry_fini(struct ptd_carry *carry);

#endif
