// SPDX-License-Identifier: GPL-2.0
/* The table of names for code addresses. */
#include "capture/symbols.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

#define MAX_NAME_BYTES (1u << 30)

/* Entry 0 and the empty string, which both stand for "none". */
static bool add_placeholder(struct ptd_symbols *symbols)
{
	return symbols->table.count || (ptd_vec_push(&symbols->names, '\0') &&
					ptd_vec_push(&symbols->table, (struct ptd_symbol){ 0 }));
}

static enum ptd_status add_name(struct ptd_symbols *symbols, const char *name, uint32_t *offset,
				uint16_t *len, struct ptd_error *err)
{
	size_t raw_len = strnlen(name, PTD_MAX_SYMBOL_LENGTH + 1);

	if (raw_len > PTD_MAX_SYMBOL_LENGTH)
		return ptd_fail(err, PTD_LIMIT, "a name is longer than the limit of %u bytes",
				PTD_MAX_SYMBOL_LENGTH);
	if (symbols->names.count > MAX_NAME_BYTES)
		return ptd_fail(err, PTD_LIMIT, "the names take more than the limit of %u bytes",
				MAX_NAME_BYTES);
	if (!ptd_vec_reserve(&symbols->names, PTD_ESCAPED_SIZE(raw_len)))
		return ptd_fail_memory(err);
	*offset = symbols->names.count;
	/* Cut to the limit once escaped too, so that a saved name can always be added again. */
	*len = ptd_escape(symbols->names.items + *offset,
			  PTD_MIN(PTD_ESCAPED_SIZE(raw_len), PTD_MAX_SYMBOL_LENGTH + 1), name,
			  raw_len);
	symbols->names.count += *len + 1;
	return PTD_OK;
}

enum ptd_status ptd_symbols_add(struct ptd_symbols *symbols, uint64_t addr, uint64_t limit,
				const char *name, const char *module, struct ptd_error *err)
{
	struct ptd_symbol symbol = { .addr = addr, .size = PTD_MIN(limit - addr, UINT32_MAX) };
	const struct ptd_symbol *last;

	if (!add_placeholder(symbols))
		return ptd_fail_memory(err);
	if (limit <= addr || !*name)
		return PTD_OK;
	if (symbols->table.count > PTD_MAX_SYMBOLS)
		return ptd_fail(err, PTD_LIMIT, "there are more symbols than the limit of %u",
				PTD_MAX_SYMBOLS);
	PTD_TRY(add_name(symbols, name, &symbol.name, &symbol.name_len, err));
	last = ptd_vec_last(&symbols->table);
	if (module && !strcmp(module, symbols->names.items + last->module)) {
		symbol.module = last->module;
		symbol.module_len = last->module_len;
	} else if (module && *module) {
		PTD_TRY(add_name(symbols, module, &symbol.module, &symbol.module_len, err));
	}
	return ptd_vec_push(&symbols->table, symbol) ? PTD_OK : ptd_fail_memory(err);
}

/* Names are stored in the order in which they were added, so that order breaks ties. */
static int by_address(const void *left, const void *right)
{
	const struct ptd_symbol *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	return (a->name > b->name) - (a->name < b->name);
}

/* The kernel's own come first and in order, so it is mostly the modules' that need it. */
static void sort(struct ptd_symbol *table, size_t count)
{
	uint64_t lowest = UINT64_MAX;
	size_t sorted = 1;

	while (sorted < count && table[sorted].addr >= table[sorted - 1].addr)
		sorted++;
	for (size_t i = sorted; i < count; i++)
		lowest = PTD_MIN(lowest, table[i].addr);
	while (sorted && table[sorted - 1].addr > lowest)
		sorted--;
	qsort(table + sorted, count - sorted, sizeof(*table), by_address);
}

enum ptd_status ptd_symbols_seal(struct ptd_symbols *symbols, struct ptd_error *err)
{
	struct ptd_symbol *table;
	size_t count;

	if (!add_placeholder(symbols))
		return ptd_fail_memory(err);
	table = symbols->table.items;
	count = symbols->table.count;
	sort(table, count);
	for (size_t i = 1, next; i < count; i = next) {
		for (next = i + 1; next < count && table[next].addr == table[i].addr; next++)
			table[next].size = 0;
		if (next < count)
			table[i].size = PTD_MIN(table[i].size, table[next].addr - table[i].addr);
	}
	return PTD_OK;
}

void ptd_symbols_fini(struct ptd_symbols *symbols)
{
	ptd_vec_fini(&symbols->table);
	ptd_vec_fini(&symbols->names);
}

/* The index of the first symbol above @addr, among those before @high. */
static size_t first_above(const struct ptd_symbol *table, size_t high, uint64_t addr)
{
	return ptd_bisect(i, PTD_MAX(high, 1), !i || table[i].addr <= addr);
}

uint32_t ptd_symbols_find(const struct ptd_symbols *symbols, uint64_t addr)
{
	const struct ptd_symbol *table = symbols->table.items;
	size_t index = first_above(table, symbols->table.count, addr) - 1;

	if (index && !table[index].size)
		index = table[index].addr ? first_above(table, index, table[index].addr - 1) : 1;
	return addr - table[index].addr < table[index].size ? index : PTD_NO_SYMBOL;
}
