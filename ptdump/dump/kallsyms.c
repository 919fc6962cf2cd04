// SPDX-License-Identifier: GPL-2.0
/* Reads kallsyms. The format is that of the kernel's scripts/kallsyms.c and kernel/kallsyms.c. */
#include "dump/kallsyms.h"

#include <string.h>

#include "base/limits.h"
#include "dump/kallsyms_search.h"
#include "dump/vmcoreinfo.h"

/* KSYM_NAME_LEN: a token is part of a name. */
#define MAX_TOKEN_LENGTH 512
/* Expansion copies this much at a time, whatever the token's length. */
#define COPY_STEP 16

/* How an entry of the address table gives an address. Nothing in the dump says which applies. */
enum address_rule {
	ABSOLUTE_PER_CPU, /* 4.6 to 6.14, with SMP */
	FROM_BASE, /* 6.15 to 6.19, and without SMP */
	FROM_ENTRY, /* from 7.0 */
	WHOLE, /* kallsyms_addresses, without CONFIG_KALLSYMS_BASE_RELATIVE */
};

/* Reads on through memory of unknown extent, never touching a page before it is needed. */
struct name_stream {
	struct ptd_dump *dump;
	uint64_t next_read;
	size_t at, size;
	bool failed; /* sticks, and all bytes are then zero */
	uint8_t bytes[PTD_PAGE_SIZE];
};

struct tokens {
	uint16_t lengths[PTD_KALLSYMS_TOKENS];
	char text[PTD_KALLSYMS_TOKENS][MAX_TOKEN_LENGTH + COPY_STEP];
};

struct tables {
	struct ptd_kallsyms_tables at;
	uint64_t base;
	uint32_t count;
};

struct kallsyms_loader {
	struct ptd_symtab *symtab;
	struct ptd_dump *dump;
	uint64_t stext;
};

static void read_on(struct name_stream *stream)
{
	stream->at = 0;
	stream->size = PTD_PAGE_SIZE - stream->next_read % PTD_PAGE_SIZE;
	if (stream->failed || !stream->dump->read_virt(stream->dump, stream->next_read,
						       stream->bytes, stream->size)) {
		stream->failed = true;
		memset(stream->bytes, 0, stream->size);
	}
	stream->next_read += stream->size;
}

static inline uint8_t next_byte(struct name_stream *stream)
{
	if (ptd_unlikely(stream->at == stream->size))
		read_on(stream);
	return stream->bytes[stream->at++];
}

static uint64_t next_number(struct name_stream *stream, unsigned int size)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < size; i++)
		value |= (uint64_t)next_byte(stream) << 8 * i;
	return value;
}

static enum ptd_status fail_missing(struct ptd_error *err)
{
	return ptd_fail(err, PTD_MISSING, "a page of kallsyms is not in the dump");
}

static enum ptd_status fail_damaged(struct ptd_error *err, const char *how)
{
	return ptd_fail(err, PTD_CORRUPT, "kallsyms is damaged: %s", how);
}

static bool locate(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	return ptd_vmcoreinfo_symbol(dump, name, addr) || dump->symbol(dump, name, addr);
}

static bool locate_tables(struct ptd_kallsyms_tables *at, struct ptd_dump *dump)
{
	if (!locate(dump, "kallsyms_relative_base", &at->base))
		at->base = 0;
	at->whole = !locate(dump, "kallsyms_offsets", &at->addresses);
	return (!at->whole || locate(dump, "kallsyms_addresses", &at->addresses)) &&
	       locate(dump, "kallsyms_names", &at->names) &&
	       locate(dump, "kallsyms_num_syms", &at->count) &&
	       locate(dump, "kallsyms_token_table", &at->token_table) &&
	       locate(dump, "kallsyms_token_index", &at->token_index);
}

static enum ptd_status read_numbers(struct tables *tables, struct ptd_dump *dump,
				    struct ptd_error *err)
{
	if (!dump->read_virt(dump, tables->at.count, &tables->count, sizeof(tables->count)) ||
	    (tables->at.base &&
	     !dump->read_virt(dump, tables->at.base, &tables->base, sizeof(tables->base))))
		return fail_missing(err);
	if (tables->count > PTD_MAX_SYMBOLS)
		return ptd_fail(err, PTD_LIMIT, "kallsyms claims %u symbols; the limit is %u",
				tables->count, PTD_MAX_SYMBOLS);
	return PTD_OK;
}

static enum ptd_status read_tokens(struct tokens *tokens, struct ptd_dump *dump,
				   const struct tables *tables, struct ptd_error *err)
{
	struct name_stream stream = { .dump = dump, .next_read = tables->at.token_table };
	uint16_t starts[PTD_KALLSYMS_TOKENS];
	size_t offset = 0;

	if (!dump->read_virt(dump, tables->at.token_index, starts, sizeof(starts)))
		return fail_missing(err);
	for (unsigned int i = 0; i < PTD_KALLSYMS_TOKENS; i++) {
		size_t len = 0;

		/* The tokens follow each other, so the index doubles as a check on the table. */
		if (starts[i] != offset)
			return fail_damaged(err, "its tokens do not match their index");
		while ((tokens->text[i][len] = (char)next_byte(&stream)))
			if (++len == MAX_TOKEN_LENGTH)
				return fail_damaged(err, "a token has no end");
		if (stream.failed)
			return fail_missing(err);
		tokens->lengths[i] = len;
		offset += len + 1;
	}
	return PTD_OK;
}

/* Expands the next name, type letter first. Returns its length, or 0 if it is too long. */
static size_t next_name(struct name_stream *stream, const struct tokens *tokens, char *name)
{
	unsigned int count = next_byte(stream);
	size_t len = 0;

	/* Since 6.1. Names were under 128 bytes before, so no older table sets this bit. */
	if (count & 0x80)
		count = (count & 0x7f) | next_byte(stream) << 7;
	while (count--) {
		uint8_t token = next_byte(stream);

		if (len + tokens->lengths[token] > PTD_MAX_SYMBOL_LENGTH)
			return 0;
		for (size_t i = 0; i < tokens->lengths[token]; i += COPY_STEP)
			memcpy(name + len + i, tokens->text[token] + i, COPY_STEP);
		if (!tokens->lengths[token])
			return 0;
		len += tokens->lengths[token];
	}
	return len;
}

/* Each entry's addr is left as it stands in the address table. */
static enum ptd_status read_entries(struct ptd_symtab *symtab, struct ptd_dump *dump,
				    const struct tables *tables, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) struct tokens *tokens = calloc(1, sizeof(*tokens));
	struct name_stream addresses = { .dump = dump, .next_read = tables->at.addresses };
	struct name_stream names = { .dump = dump, .next_read = tables->at.names };
	char name[PTD_MAX_SYMBOL_LENGTH + COPY_STEP] = "";

	if (!tokens)
		return ptd_fail_memory(err);
	PTD_TRY(read_tokens(tokens, dump, tables, err));
	for (uint32_t i = 0; i < tables->count; i++) {
		uint64_t stored = next_number(&addresses, tables->at.whole ? 8 : 4);
		size_t len = next_name(&names, tokens, name);

		if (names.failed || addresses.failed)
			return fail_missing(err);
		if (len < 2)
			return fail_damaged(err, "a name is empty or too long");
		PTD_TRY(ptd_symtab_add(symtab, stored, name[0], name + 1, len - 1, err));
	}
	return PTD_OK;
}

static uint64_t address_of(const struct tables *tables, enum address_rule rule, size_t index,
			   uint64_t stored)
{
	int64_t offset = (int32_t)stored;

	switch (rule) {
	case ABSOLUTE_PER_CPU:
		return offset >= 0 ? stored : tables->base - 1 - offset;
	case FROM_BASE:
		return tables->base + stored;
	case FROM_ENTRY:
		return tables->at.addresses + 4 * index + offset;
	default:
		return stored;
	}
}

/* The right rule is the one that puts _stext where it is known to be. */
static enum ptd_status choose_rule(const struct ptd_symtab *symtab, const struct tables *tables,
				   uint64_t stext, enum address_rule *rule, struct ptd_error *err)
{
	const struct ptd_symtab_entry *entry = ptd_symtab_find(symtab, "_stext");
	enum address_rule last = tables->at.whole ? WHOLE : FROM_ENTRY;

	*rule = tables->at.base && !tables->at.whole ? ABSOLUTE_PER_CPU : last;
	for (; entry && *rule <= last; (*rule)++)
		if (address_of(tables, *rule, entry - symtab->entries.items, entry->addr) == stext)
			return PTD_OK;
	return fail_damaged(err, "it does not agree with VMCOREINFO on _stext");
}

/*
 * One wrong length byte can pair every later name with its neighbour's address, and so blame the
 * wrong function. These lie past the code, where such a slip shows.
 */
static bool agrees_with_vmcoreinfo(const struct ptd_symtab *symtab, struct ptd_dump *dump)
{
	static const char *const witnesses[] = { "init_top_pgt", "init_uts_ns", "vmap_area_list" };

	for (size_t i = 0; i < PTD_ARRAY_SIZE(witnesses); i++) {
		const struct ptd_symtab_entry *entry = ptd_symtab_find(symtab, witnesses[i]);
		uint64_t addr;

		if (entry && ptd_vmcoreinfo_symbol(dump, witnesses[i], &addr) &&
		    addr != entry->addr)
			return false;
	}
	return true;
}

static enum ptd_status load(const struct kallsyms_loader *loader,
			    const struct ptd_kallsyms_tables *at, struct ptd_error *err)
{
	struct ptd_symtab *symtab = loader->symtab;
	struct ptd_dump *dump = loader->dump;
	struct tables tables = { .at = *at };
	enum address_rule rule;
	uint64_t previous = 0;

	PTD_TRY(read_numbers(&tables, dump, err));
	PTD_TRY(read_entries(symtab, dump, &tables, err));
	PTD_TRY(choose_rule(symtab, &tables, loader->stext, &rule, err));
	ptd_vec_for_each(entry, &symtab->entries) {
		entry->addr = address_of(&tables, rule, entry - symtab->entries.items, entry->addr);
		if (entry->addr < previous)
			return fail_damaged(err, "its addresses are out of order");
		previous = entry->addr;
	}
	if (!agrees_with_vmcoreinfo(symtab, dump))
		return fail_damaged(err, "its names do not match its addresses");
	return PTD_OK;
}

static enum ptd_status try_tables(void *ctx, const struct ptd_kallsyms_tables *at,
				  struct ptd_error *err)
{
	const struct kallsyms_loader *loader = ctx;
	enum ptd_status status = load(loader, at, err);

	if (status != PTD_OK)
		ptd_symtab_fini(loader->symtab);
	return status;
}

enum ptd_status ptd_kallsyms_load(struct ptd_symtab *symtab, struct ptd_dump *dump,
				  struct ptd_error *err)
{
	struct kallsyms_loader loader = { .symtab = symtab, .dump = dump };
	struct ptd_kallsyms_tables at;
	uint64_t data;

	if (!locate(dump, "_stext", &loader.stext))
		return ptd_fail(err, PTD_MISSING, "VMCOREINFO does not give _stext");
	if (locate_tables(&at, dump))
		return try_tables(&loader, &at, err);
	/* This lies near the start of the data, which follows the read-only data. */
	if (!locate(dump, "init_uts_ns", &data))
		return ptd_fail(err, PTD_UNSUPPORTED,
				"VMCOREINFO locates neither kallsyms nor the kernel's data");
	return ptd_kallsyms_search(dump, loader.stext, data, try_tables, &loader, err);
}
