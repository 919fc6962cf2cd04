// SPDX-License-Identifier: GPL-2.0
/* The last resort: reads all memory, looking for ToPA tables and for the PSBs of a trace. */
#include "extract/ring/search.h"

#include <string.h>

#include "capture/files.h"
#include "extract/ring/head.h"
#include "extract/ring/topa.h"

/* The page allocator's largest block, and so the largest stretch of ring without a table. */
#define MAX_BLOCK_BYTES (4ull << 20)
#define MAX_PFN (1ull << 40)
#define PROGRESS_PAGES 4096

struct ring_search {
	struct ptd_kernel *kernel;
	/* Physical addresses, in order. */
	struct ptd_pages tables, synced; /* pages that may be tables, and pages with a PSB+ */
	bool *taken; /* for each of synced: it is in a ring already */
};

static void search_fini(struct ring_search *search)
{
	ptd_vec_fini(&search->tables.list);
	ptd_vec_fini(&search->synced.list);
	free(search->taken);
}

static bool has_psb(const uint8_t *page)
{
	const uint8_t *end = page + PTD_PAGE_SIZE;
	uint64_t tsc;

	for (; (page = memmem(page, end - page, ptd_psb, PTD_PSB_BYTES)); page += 2) {
		if (ptd_read_psb(page, end - page, &tsc))
			return true;
	}
	return false;
}

static enum ptd_status scan(struct ring_search *search, struct ptd_error *err)
{
	struct ptd_kernel *kernel = search->kernel;
	uint64_t frames = PTD_MIN(kernel->dump->max_pfn, MAX_PFN);
	uint64_t page[PTD_PAGE_SIZE / sizeof(uint64_t)];

	for (uint64_t frame = 1; frame < frames; frame++) {
		uint64_t addr = frame * PTD_PAGE_SIZE;

		if (frame % PROGRESS_PAGES == 0) {
			PTD_TRY(ptd_check_cancel(kernel->host, err));
			ptd_progress(kernel->host, "searching memory", frame, frames);
		}
		if (!ptd_kernel_page(kernel, addr, page))
			continue;
		if (ptd_topa_may_start(page[0]) && !ptd_vec_push(&search->tables.list, addr))
			return ptd_fail_memory(err);
		if (has_psb((uint8_t *)page) && !ptd_vec_push(&search->synced.list, addr))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

static int by_value(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Marks the PSBs in @pages as taken, and returns whether there were some and all were free. */
static bool take(struct ring_search *search, const uint64_t *pages, size_t count, bool only_look)
{
	const __auto_type synced = &search->synced.list;
	size_t free_pages = 0, taken_pages = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t *found = bsearch(&pages[i], synced->items, synced->count,
						sizeof(*pages), by_value);

		if (!found)
			continue;
		*(search->taken[found - synced->items] ? &taken_pages : &free_pages) += 1;
		search->taken[found - synced->items] |= !only_look;
	}
	return free_pages && !taken_pages;
}

/* Takes over @pages. */
static enum ptd_status collect(struct ring_search *search, struct ptd_pages *pages,
			       const char *what, uint64_t addr, struct ptd_error *err)
{
	PTD_AUTO(ptd_buffer_fini) struct ptd_buffer buffer;

	take(search, pages->list.items, pages->list.count, false);
	ptd_buffer_init(&buffer, search->kernel, -1);
	ptd_buffer_number(&buffer, search->kernel);
	buffer.pages = *pages;
	*pages = (struct ptd_pages){ 0 };
	buffer.ring.damaged = buffer.ring.ended_early = true;
	ptd_finding_set(&buffer.ring.found_by, PTD_FOUND_BY_SEARCH, addr, what);
	buffer.ring.why_inferred.kind = PTD_NO_HEAD_SAVED;
	ptd_buffer_note(&buffer, PTD_NOTE_SEARCHED, 0);
	return ptd_buffer_collect(&buffer, search->kernel, err);
}

static enum ptd_status try_table(struct ring_search *search, uint64_t table, struct ptd_error *err)
{
	PTD_AUTO(ptd_topa_fini) struct ptd_topa topa = { 0 };
	enum ptd_status status = ptd_topa_from_chain(&topa, search->kernel, table, err);

	if (status != PTD_OK)
		return ptd_is_damage(status) ? PTD_OK : status;
	if (!take(search, topa.pages.list.items, topa.pages.list.count, true))
		return PTD_OK;
	return collect(search, &topa.pages, "the ToPA table", topa.tables.items[0].addr, err);
}

/* Time goes backwards once in a ring, and more often in a block that holds several. */
static enum ptd_status is_one_ring(struct ring_search *search, const struct ptd_pages *pages,
				   bool *one, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) uint8_t *bytes = calloc(pages->list.count, PTD_PAGE_SIZE);
	struct ptd_time_reversals reversals;

	if (!bytes)
		return ptd_fail_memory(err);
	for (size_t i = 0; i < pages->list.count; i++)
		ptd_kernel_page(search->kernel, pages->list.items[i], bytes + i * PTD_PAGE_SIZE);
	PTD_TRY(ptd_find_reversals(bytes, pages->list.count * PTD_PAGE_SIZE, &reversals,
				   search->kernel->host, err));
	*one = reversals.count == 1;
	return PTD_OK;
}

/*
 * perf takes a ring from the page allocator in as few blocks as it can, most often one, and blocks
 * are aligned to their size. @first to @end are the pages of synced in the block at @start.
 */
static enum ptd_status try_block(struct ring_search *search, uint64_t start, uint64_t size,
				 size_t first, size_t end, struct ptd_error *err)
{
	PTD_AUTO(ptd_topa_fini) struct ptd_topa block = { 0 };
	const uint64_t *synced = search->synced.list.items;
	size_t middle = first;
	bool one = false;

	if (first == end)
		return PTD_OK;
	while (middle < end && synced[middle] < start + size / 2)
		middle++;
	if (size == PTD_PAGE_SIZE || (middle > first && middle < end)) {
		for (uint64_t at = 0; at < size; at += PTD_PAGE_SIZE) {
			if (!ptd_vec_push(&block.pages.list, start + at))
				return ptd_fail_memory(err);
		}
		if (take(search, block.pages.list.items, block.pages.list.count, true))
			PTD_TRY(is_one_ring(search, &block.pages, &one, err));
	}
	if (one)
		return collect(search, &block.pages, "the PSBs in the block", start, err);
	if (size == PTD_PAGE_SIZE)
		return PTD_OK;
	PTD_TRY(try_block(search, start, size / 2, first, middle, err));
	return try_block(search, start + size / 2, size / 2, middle, end, err);
}

enum ptd_status ptd_search_for_rings(struct ptd_kernel *kernel, struct ptd_error *err)
{
	PTD_AUTO(search_fini) struct ring_search search = { .kernel = kernel };
	const __auto_type synced = &search.synced.list;

	PTD_TRY(scan(&search, err));
	if (!synced->count)
		return PTD_OK;
	search.taken = calloc(synced->count, sizeof(*search.taken));
	if (!search.taken)
		return ptd_fail_memory(err);
	take(&search, kernel->claimed.items, kernel->claimed.count, false);
	ptd_vec_for_each(table, &search.tables.list)
		PTD_TRY(try_table(&search, *table, err));
	for (size_t first = 0, end = 0; first < synced->count; first = end) {
		uint64_t start = synced->items[first] - synced->items[first] % MAX_BLOCK_BYTES;

		while (end < synced->count && synced->items[end] - start < MAX_BLOCK_BYTES)
			end++;
		PTD_TRY(try_block(&search, start, MAX_BLOCK_BYTES, first, end, err));
	}
	return PTD_OK;
}
