// SPDX-License-Identifier: GPL-2.0
/* The symbols of the kernel proper. */
#include "dump/symtab.h"

#include <string.h>

#include "base/limits.h"

/* Only a few dozen names are ever looked up, so a scan over cheap hashes beats building an index. */
static uint32_t hash_of(const char *name, size_t len)
{
	const unsigned char *bytes = (const unsigned char *)name;

	return len ? len << 24 | bytes[0] << 16 | bytes[len / 2] << 8 | bytes[len - 1] : 0;
}

enum ptd_status ptd_symtab_add(struct ptd_symtab *symtab, uint64_t addr, char type,
			       const char *name, size_t len, struct ptd_error *err)
{
	struct ptd_symtab_entry entry = { addr, symtab->text.count, hash_of(name, len) };
	char *text;

	if (symtab->entries.count >= PTD_MAX_SYMBOLS)
		return ptd_fail(err, PTD_LIMIT, "more than %u symbols", PTD_MAX_SYMBOLS);
	if (symtab->text.count + len > PTD_MAX_SYMBOL_TEXT)
		return ptd_fail(err, PTD_LIMIT, "more than %u MiB of symbol names",
				PTD_MAX_SYMBOL_TEXT >> 20);
	if (!ptd_vec_reserve(&symtab->text, len + 2) || !ptd_vec_push(&symtab->entries, entry))
		return ptd_fail_memory(err);
	text = symtab->text.items + entry.text;
	text[0] = type;
	memcpy(text + 1, name, len);
	text[len + 1] = '\0';
	symtab->text.count += len + 2;
	return PTD_OK;
}

void ptd_symtab_fini(struct ptd_symtab *symtab)
{
	ptd_vec_fini(&symtab->entries);
	ptd_vec_fini(&symtab->text);
}

const struct ptd_symtab_entry *ptd_symtab_find(const struct ptd_symtab *symtab, const char *name)
{
	const struct ptd_symtab_entry *first = NULL;
	uint32_t hash = hash_of(name, strlen(name));

	ptd_vec_for_each(entry, &symtab->entries) {
		const char *text = symtab->text.items + entry->text;

		if (entry->hash != hash || strcmp(text + 1, name))
			continue;
		if (*text >= 'A' && *text <= 'Z')
			return entry;
		if (!first)
			first = entry;
	}
	return first;
}

bool ptd_symtab_address(const struct ptd_symtab *symtab, const char *name, uint64_t *addr)
{
	const struct ptd_symtab_entry *entry = ptd_symtab_find(symtab, name);

	if (entry)
		*addr = entry->addr;
	return entry;
}

enum ptd_status ptd_symtab_each(const struct ptd_symtab *symtab, ptd_symbol_fn fn, void *ctx,
				struct ptd_error *err)
{
	ptd_vec_for_each(entry, &symtab->entries) {
		const char *text = symtab->text.items + entry->text;

		PTD_TRY(fn(ctx, entry->addr, text[0], text + 1, err));
	}
	return PTD_OK;
}

/* The order of scripts/kallsyms.c: weak aliases last, then the fewest leading underscores. */
static int compare_symbols(const void *left, const void *right, void *text)
{
	const struct ptd_symtab_entry *a = left, *b = right;
	const char *a_text = (char *)text + a->text, *b_text = (char *)text + b->text;
	int order = (*a_text == 'W') - (*b_text == 'W');

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	if (!order)
		order = (int)strspn(a_text + 1, "_") - (int)strspn(b_text + 1, "_");
	return order ? order : strcmp(a_text + 1, b_text + 1);
}

void ptd_symtab_sort(struct ptd_symtab *symtab)
{
	if (symtab->entries.count)
		qsort_r(symtab->entries.items, symtab->entries.count,
			sizeof(struct ptd_symtab_entry), compare_symbols, symtab->text.items);
}
