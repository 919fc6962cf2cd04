// SPDX-License-Identifier: GPL-2.0
/* The dead machine's physical memory, from a dump file or the parts of a split one. */
#include "dump/file/memory.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

/*
 * Each page may go in any place of one set, so that a few pages that are read in turn, as tables
 * and what they map are, never evict each other. The number of sets is prime, for round strides.
 */
#define CACHE_SETS 31
#define CACHE_WAYS 8

struct ptd_page_set {
	struct {
		uint64_t pfn;
		uint64_t used; /* memory->reads at its last use, or 0 if the place is free */
		bool present;
	} ways[CACHE_WAYS];
	uint8_t bytes[CACHE_WAYS][PTD_PAGE_SIZE];
};

/* Every part carries the whole of the notes, and with them the time of the crash. */
static bool is_same_crash(const struct ptd_layout *a, const struct ptd_layout *b)
{
	return a->split && b->split && a->max_pfn == b->max_pfn &&
	       a->notes.count == b->notes.count &&
	       (!a->notes.count || !memcmp(a->notes.items, b->notes.items, a->notes.count));
}

/* Finds the first stretch of page frames that no part is for. */
static bool find_gap(const struct ptd_memory *memory, uint64_t *first, uint64_t *end)
{
	const struct ptd_layout *whole = &memory->parts.items[0].layout;
	bool moved = true;

	if (!whole->split)
		return false;
	for (*first = 0; moved;) {
		moved = false;
		*end = whole->max_pfn;
		ptd_vec_for_each(part, &memory->parts) {
			if (part->layout.first_pfn > *first) {
				*end = PTD_MIN(*end, part->layout.first_pfn);
			} else if (part->layout.end_pfn > *first) {
				*first = part->layout.end_pfn;
				moved = true;
			}
		}
	}
	return *first < whole->max_pfn;
}

static enum ptd_status add_part(struct ptd_memory *memory, const char *path, struct ptd_error *err)
{
	struct ptd_part *part;
	enum ptd_status status;

	if (!ptd_vec_reserve(&memory->parts, 1))
		return ptd_fail_memory(err);
	part = &memory->parts.items[memory->parts.count++];
	status = ptd_part_open(part, path, memory->host, err);
	if (status != PTD_OK)
		return ptd_context(err, status, "%s", path);
	if (memory->parts.count > 1 &&
	    !is_same_crash(&memory->parts.items[0].layout, &part->layout))
		return ptd_fail(err, PTD_CORRUPT, "%s is not a part of the same split dump", path);
	if (part->layout.cut)
		ptd_warn(memory->host, "%s is truncated; using the pages that survive", path);
	return PTD_OK;
}

/* makedumpfile splits neither flattened nor packed files, so the headers alone can tell. */
static bool is_missing_part(const struct ptd_memory *memory, const char *path)
{
	PTD_AUTO(ptd_input_fini) struct ptd_input input = { .fd = -1 };
	PTD_AUTO(ptd_layout_fini) struct ptd_layout layout = { 0 };
	struct ptd_error ignored;

	if (ptd_input_open(&input, path, &ignored) != PTD_OK ||
	    ptd_layout_init(&layout, &input, &ignored) != PTD_OK || !layout.notes.count ||
	    !is_same_crash(&memory->parts.items[0].layout, &layout))
		return false;
	ptd_vec_for_each(part, &memory->parts)
		if (layout.first_pfn < part->layout.end_pfn &&
		    part->layout.first_pfn < layout.end_pfn)
			return false;
	return layout.first_pfn < layout.end_pfn;
}

static enum ptd_status add_siblings(struct ptd_memory *memory, const char *beside,
				    struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) char *copy = strdup(beside);
	const char *folder = copy ? dirname(copy) : NULL;
	DIR *listing = folder ? opendir(folder) : NULL;
	enum ptd_status status = PTD_OK;
	struct dirent *entry;

	if (!listing)
		return PTD_OK;
	while (status == PTD_OK && (entry = readdir(listing))) {
		char path[PATH_MAX];

		if (entry->d_type != DT_BLK && entry->d_type != DT_CHR &&
		    snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name) < PATH_MAX &&
		    is_missing_part(memory, path))
			status = add_part(memory, path, err);
	}
	closedir(listing);
	return status;
}

enum ptd_status ptd_memory_open(struct ptd_memory *memory, const char *const *paths, size_t count,
				const struct ptd_host *host, struct ptd_error *err)
{
	uint64_t first, end;

	memory->host = host;
	memory->cache = calloc(CACHE_SETS, sizeof(*memory->cache));
	if (!memory->cache)
		return ptd_fail_memory(err);
	PTD_TRY(add_part(memory, paths[0], err));
	for (size_t i = 1; i < count; i++)
		PTD_TRY(add_part(memory, paths[i], err));
	if (find_gap(memory, &first, &end))
		PTD_TRY(add_siblings(memory, paths[0], err));
	if (find_gap(memory, &first, &end))
		ptd_warn(
			host,
			"%s is part of a split dump, and the part with memory from %#llx to %#llx is not beside it; name that file with --split",
			paths[0], first * PTD_PAGE_SIZE, end * PTD_PAGE_SIZE);
	return PTD_OK;
}

void ptd_memory_fini(struct ptd_memory *memory)
{
	ptd_vec_for_each(part, &memory->parts)
		ptd_part_fini(part);
	ptd_vec_fini(&memory->parts);
	free(memory->cache);
}

void ptd_memory_forget(struct ptd_memory *memory)
{
	for (size_t i = 0; i < CACHE_SETS; i++)
		memset(memory->cache[i].ways, 0, sizeof(memory->cache[i].ways));
}

bool ptd_memory_place_hole(struct ptd_memory *memory, uint64_t low_bytes)
{
	struct ptd_part *part = memory->parts.items;

	ptd_memory_forget(memory);
	return ptd_raw_init(&part->layout, &part->input, low_bytes, &memory->failure) == PTD_OK;
}

static bool read_page(struct ptd_memory *memory, uint64_t pfn, uint8_t *page)
{
	ptd_vec_for_each(part, &memory->parts) {
		errno = 0;
		if (ptd_part_read(part, pfn, page))
			return true;
		if (errno == ENOMEM)
			ptd_error_set(&memory->failure, "out of memory");
	}
	return false;
}

/* NULL if the dump lacks that page. */
static const uint8_t *cached_page(struct ptd_memory *memory, uint64_t pfn)
{
	struct ptd_page_set *set = &memory->cache[pfn % CACHE_SETS];
	size_t way = 0, oldest = 0;

	for (; way < CACHE_WAYS && (set->ways[way].pfn != pfn || !set->ways[way].used); way++)
		oldest = set->ways[way].used < set->ways[oldest].used ? way : oldest;
	if (way == CACHE_WAYS) {
		way = oldest;
		set->ways[way].pfn = pfn;
		set->ways[way].present = read_page(memory, pfn, set->bytes[way]);
	}
	set->ways[way].used = ++memory->reads;
	return set->ways[way].present ? set->bytes[way] : NULL;
}

bool ptd_memory_read(struct ptd_memory *memory, uint64_t pa, void *dst, size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		const uint8_t *page = cached_page(memory, (pa + done) / PTD_PAGE_SIZE);
		uint64_t offset = (pa + done) % PTD_PAGE_SIZE;

		if (!page)
			return false;
		part = PTD_MIN(len - done, PTD_PAGE_SIZE - offset);
		memcpy((char *)dst + done, page + offset, part);
	}
	return true;
}

bool ptd_memory_locate(const struct ptd_memory *memory, uint64_t pfn,
		       struct ptd_stored_page *stored)
{
	ptd_vec_for_each(part, &memory->parts)
		if (ptd_part_locate(part, pfn, stored))
			return true;
	return false;
}

uint64_t ptd_memory_next(const struct ptd_memory *memory, uint64_t pfn)
{
	uint64_t next = PTD_MAX_PFN;

	ptd_vec_for_each(part, &memory->parts) {
		uint64_t candidate = ptd_layout_next(&part->layout, pfn);

		next = PTD_MIN(next, candidate);
	}
	return next;
}
