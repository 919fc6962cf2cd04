// SPDX-License-Identifier: GPL-2.0
/* The symbols of the kernel proper. */
#include "dump/symtab.h"

#include <string.h>
#include <xxhash.h>

#include "base/limits.h"

#define BUCKETS (1u << 16)

static uint32_t *bucket_of(const struct ptd_symtab *symtab, const char *name)
{
	return &symtab->buckets[XXH32(name, strlen(name), 0) % BUCKETS];
}

static void link_entry(struct ptd_symtab *symtab, struct ptd_symtab_entry *entry)
{
	uint32_t *bucket = bucket_of(symtab, symtab->text.items + entry->text + 1);

	entry->older = *bucket;
	*bucket = entry - symtab->entries.items + 1;
}

enum ptd_status ptd_symtab_add(struct ptd_symtab *symtab, uint64_t addr, char type,
			       const char *name, size_t len, struct ptd_error *err)
{
	struct ptd_symtab_entry entry = { addr, symtab->text.count, 0 };
	char *text;

	if (symtab->entries.count >= PTD_MAX_SYMBOLS)
		return ptd_fail(err, PTD_LIMIT, "more than %u symbols", PTD_MAX_SYMBOLS);
	if (symtab->text.count + len > PTD_MAX_SYMBOL_TEXT)
		return ptd_fail(err, PTD_LIMIT, "more than %u MiB of symbol names",
				PTD_MAX_SYMBOL_TEXT >> 20);
	symtab->buckets = symtab->buckets ?: calloc(BUCKETS, sizeof(*symtab->buckets));
	if (!symtab->buckets || !ptd_vec_reserve(&symtab->text, len + 2) ||
	    !ptd_vec_push(&symtab->entries, entry))
		return ptd_fail_memory(err);
	text = symtab->text.items + entry.text;
	text[0] = type;
	memcpy(text + 1, name, len);
	text[len + 1] = '\0';
	symtab->text.count += len + 2;
	link_entry(symtab, ptd_vec_last(&symtab->entries));
	return PTD_OK;
}

void ptd_symtab_fini(struct ptd_symtab *symtab)
{
	ptd_vec_fini(&symtab->entries);
	ptd_vec_fini(&symtab->text);
	free(symtab->buckets);
	symtab->buckets = NULL;
}

const struct ptd_symtab_entry *ptd_symtab_find(const struct ptd_symtab *symtab, const char *name)
{
	const struct ptd_symtab_entry *first = NULL, *global = NULL, *entry;

	for (uint32_t at = symtab->buckets ? *bucket_of(symtab, name) : 0; at; at = entry->older) {
		const char *text;

		entry = &symtab->entries.items[at - 1];
		text = symtab->text.items + entry->text;
		if (strcmp(text + 1, name))
			continue;
		first = entry;
		if (*text >= 'A' && *text <= 'Z')
			global = entry;
	}
	return global ?: first;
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
	if (!symtab->entries.count)
		return;
	qsort_r(symtab->entries.items, symtab->entries.count, sizeof(struct ptd_symtab_entry),
		compare_symbols, symtab->text.items);
	memset(symtab->buckets, 0, BUCKETS * sizeof(*symtab->buckets));
	ptd_vec_for_each(entry, &symtab->entries)
		link_entry(symtab, entry);
}
