// SPDX-License-Identifier: GPL-2.0
/* Names for the addresses of variables. */
#include "capture/data_names.h"

#include <string.h>

#include "base/limits.h"

#define MAX_TEXT_BYTES (256u << 20)

bool ptd_data_names_add(struct ptd_data_names *names, uint64_t addr, uint64_t size,
			const char *name)
{
	struct ptd_data_name entry = { addr, PTD_MIN(size, UINT32_MAX), names->text.count };
	size_t len = strlen(name) + 1;

	if (names->table.count == PTD_MAX_SYMBOLS || names->text.count + len > MAX_TEXT_BYTES)
		return true;
	if (!ptd_vec_reserve(&names->text, len) || !ptd_vec_push(&names->table, entry))
		return false;
	memcpy(names->text.items + entry.name, name, len);
	names->text.count += len;
	return true;
}

/* Of several at one address, the first that was added comes last, where a look-up ends. */
static int compare_names(const void *left, const void *right)
{
	const struct ptd_data_name *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	return (a->name < b->name) - (a->name > b->name);
}

void ptd_data_names_seal(struct ptd_data_names *names)
{
	if (names->table.count)
		qsort(names->table.items, names->table.count, sizeof(*names->table.items),
		      compare_names);
}

void ptd_data_names_fini(struct ptd_data_names *names)
{
	if (names->table.allocated)
		ptd_vec_fini(&names->table);
	if (names->text.allocated)
		ptd_vec_fini(&names->text);
}

const char *ptd_data_name(const struct ptd_data_names *names, const struct ptd_data_name *entry)
{
	return entry->name < names->text.count && !*ptd_vec_last(&names->text) ?
		       names->text.items + entry->name :
		       NULL;
}

const char *ptd_data_name_at(const struct ptd_data_names *names, uint64_t addr, uint64_t *offset)
{
	size_t low = ptd_bisect(i, names->table.count, names->table.items[i].addr <= addr);
	struct ptd_data_name found;

	if (!low)
		return NULL;
	found = names->table.items[low - 1];
	*offset = addr - found.addr;
	return *offset < found.size ? ptd_data_name(names, &found) : NULL;
}
