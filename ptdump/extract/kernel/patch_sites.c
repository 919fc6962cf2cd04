// SPDX-License-Identifier: GPL-2.0
/* Reads the kernel's tables of static keys and static calls, which list where it patches itself. */
#include <string.h>

#include "extract/kernel/steps.h"

#define ENTRIES_PER_READ 256
#define TRAMPOLINE_PREFIX "__SCT__"
#define CALL_IS_TAIL 1

/* struct jump_entry and struct static_call_site begin with two offsets, each from its own place. */
struct table {
	const char *start, *stop;
	enum ptd_field module_entries, module_count;
	size_t entry_size;
	enum ptd_site_kind kind;
};

static const struct table tables[] = {
	{ "__start___jump_table", "__stop___jump_table", PTD_F_MODULE_JUMP_ENTRIES,
	  PTD_F_MODULE_JUMP_COUNT, 16, PTD_SITE_KEY },
	{ "__start_static_call_sites", "__stop_static_call_sites", PTD_F_MODULE_CALL_SITES,
	  PTD_F_MODULE_CALL_COUNT, 8, PTD_SITE_CALL },
};

static enum ptd_status add_site(struct ptd_kernel *kernel, struct ptd_site site,
				struct ptd_error *err)
{
	__auto_type sites = &kernel->capture->sideband.sites;

	if (sites->count >= PTD_MAX_SIDEBAND_ENTRIES)
		return PTD_LIMIT;
	return ptd_vec_push(sites, site) ? PTD_OK : ptd_fail_memory(err);
}

static enum ptd_status add_table(struct ptd_kernel *kernel, const struct table *table,
				 uint64_t addr, uint64_t count, struct ptd_error *err)
{
	int32_t words[4 * ENTRIES_PER_READ];

	for (size_t len; count; count -= len) {
		len = PTD_MIN(count, ENTRIES_PER_READ);
		PTD_TRY(ptd_check_cancel(kernel->host, err));
		if (!ptd_kernel_read(kernel, addr, words, len * table->entry_size))
			return PTD_MISSING;
		for (size_t i = 0; i < len; i++, addr += table->entry_size) {
			const int32_t *entry = &words[i * table->entry_size / sizeof(*words)];
			struct ptd_site site = { addr + entry[0], addr + 4 + entry[1],
						 table->kind };

			if (!entry[0])
				return PTD_MISSING;
			/* What follows the site is then the key's address, with flags in its low bits. */
			if (site.kind == PTD_SITE_CALL)
				site = (struct ptd_site){ site.addr, 0,
							  site.target & CALL_IS_TAIL ?
								  PTD_SITE_TAIL_CALL :
								  PTD_SITE_CALL };
			PTD_TRY(add_site(kernel, site, err));
		}
	}
	return PTD_OK;
}

static enum ptd_status add_module(struct ptd_kernel *kernel, uint64_t module, void *ctx,
				  struct ptd_error *err)
{
	const struct table *table = ctx;
	uint64_t count;

	if (!ptd_kernel_get(kernel, module, table->module_count, &count))
		return PTD_MISSING;
	return add_table(kernel, table, ptd_kernel_peek(kernel, module, table->module_entries),
			 count, err);
}

static enum ptd_status add_tables(struct ptd_kernel *kernel, struct ptd_error *err)
{
	uint64_t modules = ptd_kernel_symbol(kernel, "modules");

	/* Older kernels have whole addresses in there. */
	if (ptd_kernel_layout(kernel, PTD_F_JUMP_ENTRY_SIZEOF).offset != (long)tables[0].entry_size)
		return PTD_UNSUPPORTED;
	for (const struct table *table = tables; table < tables + PTD_ARRAY_SIZE(tables); table++) {
		uint64_t start = ptd_kernel_symbol(kernel, table->start);

		/* A kernel may have been built without static calls, or be too old for them. */
		if (!start && table->kind == PTD_SITE_CALL)
			continue;
		if (!start)
			return PTD_MISSING;
		PTD_TRY(add_table(
			kernel, table, start,
			(ptd_kernel_symbol(kernel, table->stop) - start) / table->entry_size, err));
		if (modules)
			PTD_TRY(ptd_kernel_walk(kernel, modules,
						ptd_kernel_layout(kernel, PTD_F_MODULE_LIST).offset,
						add_module, (void *)table, err));
	}
	return PTD_OK;
}

static enum ptd_status add_trampolines(struct ptd_kernel *kernel, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &kernel->capture->symbols;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		if (!strncmp(ptd_symbol_name(symbols, sym), TRAMPOLINE_PREFIX,
			     strlen(TRAMPOLINE_PREFIX)))
			PTD_TRY(add_site(kernel,
					 (struct ptd_site){ symbols->table.items[sym].addr, 0,
							    PTD_SITE_TAIL_CALL },
					 err));
	}
	return PTD_OK;
}

static int by_address(const void *left, const void *right)
{
	const struct ptd_site *a = left, *b = right;

	return (a->addr > b->addr) - (a->addr < b->addr);
}

enum ptd_status ptd_extract_sites(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_sideband *sideband = &kernel->capture->sideband;
	enum ptd_status status = add_trampolines(kernel, err);

	if (status == PTD_OK)
		status = add_tables(kernel, err);
	sideband->has_all_sites = status == PTD_OK;
	if (sideband->sites.count)
		qsort(sideband->sites.items, sideband->sites.count, sizeof(*sideband->sites.items),
		      by_address);
	return ptd_is_damage(status) ? PTD_OK : status;
}
