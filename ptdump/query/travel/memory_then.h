/* SPDX-License-Identifier: GPL-2.0 */
/* What memory held when a CPU stood where it does. docs/gdb.md has the rules in words. */
#ifndef PTD_QUERY_TRAVEL_MEMORY_THEN_H
#define PTD_QUERY_TRAVEL_MEMORY_THEN_H

#include "query/travel/later_stores.h"

enum ptd_grade {
	PTD_NOT_KNOWN,
	PTD_ASSUMED,
	PTD_PROVED,
};

struct ptd_graded_byte {
	uint8_t value, grade;
};

/* Fills the @size @bytes, which do not wrap around. With -P, none is assumed. */
void ptd_memory_then(struct ptd_travel *travel, struct ptd_later_stores *stores,
		     struct ptd_lane *lane, uint64_t address, size_t size,
		     struct ptd_graded_byte *bytes);

#endif
