/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the assumptions about memory: that a load reads what the access before it left, and that
 * the last access leaves what is found later.
 */
#ifndef PTD_DECODE_VALUE_LINKS_H
#define PTD_DECODE_VALUE_LINKS_H

#include "decode/value/trust.h"

/* Room that is kept from one window to the next. Starts zeroed. */
struct ptd_links {
	uint16_t *by_hash; /* numbers in `used`. Those of forgotten slots are left there */
	struct ptd_trust trust;
	PTD_VEC(struct ptd_link_slot) used;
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
/* Last of all, makes the assumptions that trust.c would not. */
void ptd_links_dare(struct ptd_links *links, struct ptd_model *model,
		    const struct ptd_future *future);
void ptd_links_fini(struct ptd_links *links);

#endif
