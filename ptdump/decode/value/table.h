/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from addresses to numbers. */
#ifndef PTD_DECODE_VALUE_TABLE_H
#define PTD_DECODE_VALUE_TABLE_H

#include "base/status.h"

struct ptd_table_slot {
	uint64_t key;
	uint32_t value; /* 0 in a free slot */
};

/* A zeroed one is empty. */
struct ptd_table {
	struct ptd_table_slot *slots;
	size_t count;
	unsigned int bits;
};

/* 0 if @key is not there. */
uint32_t ptd_table_get(const struct ptd_table *table, uint64_t key);
/* @value is not 0. False when memory is short. */
bool ptd_table_put(struct ptd_table *table, uint64_t key, uint32_t value);
void ptd_table_fini(struct ptd_table *table);

#endif
