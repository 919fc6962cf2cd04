/* SPDX-License-Identifier: GPL-2.0 */
/* A call's arguments, and what it returned. */
#ifndef PTD_QUERY_VALUE_ARGUMENTS_H
#define PTD_QUERY_VALUE_ARGUMENTS_H

#include "dump/prototype.h"
#include "query/value/look.h"

/* Those that have been looked up. Starts zeroed. */
struct ptd_prototypes {
	struct ptd_table by_symbol;
	PTD_VEC(struct ptd_prototype) all;
};

struct ptd_argument {
	const char *name; /* its own, or else its register's */
	uint8_t reg, size;
	bool is_declared;
	struct ptd_value value;
};

/* Undeclared ones are left out unless they are known. It lasts until the next is read. */
struct ptd_arguments {
	struct ptd_argument items[PTD_REGISTER_ARGUMENTS];
	size_t count;
	struct ptd_argument result; /* its size is 0 if it is not known */
};

/* Of the entry to @function at @pos. @call_ip is that of the call, or 0 after a jump. */
void ptd_arguments_read(struct ptd_arguments *arguments, const struct ptd_question *question,
			const struct ptd_ring *ring, struct ptd_pos pos, uint32_t function,
			uint64_t call_ip);
void ptd_prototypes_fini(struct ptd_prototypes *prototypes);

#endif
