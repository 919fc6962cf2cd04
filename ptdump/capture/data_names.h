/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the addresses of variables. A per-CPU one goes by its offset. */
#ifndef PTD_CAPTURE_DATA_NAMES_H
#define PTD_CAPTURE_DATA_NAMES_H

#include "base/vec.h"

struct __attribute__((packed)) ptd_data_name {
	uint64_t addr;
	uint32_t size;
	uint32_t name; /* offset in `text` */
};

/*
 * Few questions need these, so a saved folder's are used where they lie in its file, and checked
 * only when one is looked up. Nothing is allocated then.
 */
struct ptd_data_names {
	PTD_VEC(struct ptd_data_name) table; /* by address, once sealed */
	PTD_VEC(char) text;
};

/* False when memory is short. Past the limits on symbols, it adds nothing. */
bool ptd_data_names_add(struct ptd_data_names *names, uint64_t addr, uint64_t size,
			const char *name);
void ptd_data_names_seal(struct ptd_data_names *names);
void ptd_data_names_fini(struct ptd_data_names *names);

/* NULL if it is damaged. It is not escaped. */
const char *ptd_data_name(const struct ptd_data_names *names, const struct ptd_data_name *entry);
/* The variable that holds @addr, or NULL. The name is not escaped. */
const char *ptd_data_name_at(const struct ptd_data_names *names, uint64_t addr, uint64_t *offset);

#endif
