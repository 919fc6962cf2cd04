// SPDX-License-Identifier: GPL-2.0
/* A hash table with open addressing, which is never over half full. */
#include "decode/value/table.h"

#include <stdlib.h>

#define FIRST_BITS 8

static struct ptd_table_slot *find_slot(const struct ptd_table *table, uint64_t key)
{
	size_t i = key * 0x9e3779b97f4a7c15ull >> (64 - table->bits);

	while (table->slots[i].value && table->slots[i].key != key)
		i = (i + 1) & ((1ull << table->bits) - 1);
	return &table->slots[i];
}

uint32_t ptd_table_get(const struct ptd_table *table, uint64_t key)
{
	return table->slots ? find_slot(table, key)->value : 0;
}

static bool grow(struct ptd_table *table)
{
	struct ptd_table larger = { NULL, table->count,
				    table->slots ? table->bits + 1 : FIRST_BITS };

	larger.slots = calloc(1ull << larger.bits, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; table->slots && i < 1ull << table->bits; i++)
		if (table->slots[i].value)
			*find_slot(&larger, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = larger;
	return true;
}

bool ptd_table_put(struct ptd_table *table, uint64_t key, uint32_t value)
{
	struct ptd_table_slot *slot;

	if ((!table->slots || 2 * table->count >> table->bits) && !grow(table))
		return false;
	slot = find_slot(table, key);
	table->count += !slot->value;
	*slot = (struct ptd_table_slot){ key, value };
	return true;
}

void ptd_table_fini(struct ptd_table *table)
{
	free(table->slots);
	*table = (struct ptd_table){ 0 };
}
