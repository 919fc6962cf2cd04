// SPDX-License-Identifier: GPL-2.0
/*
 * Reads ToPA tables. In the kernel's old layout and its new one alike, a table starts its page and
 * struct topa ends it, so only the hardware's own format is needed here.
 */
#include "extract/ring/topa.h"

#include <inttypes.h>
#include <string.h>

#include "extract/ring/head.h"

#define ENTRIES (PTD_PAGE_SIZE / sizeof(uint64_t))
#define ENTRY_END 1ull
#define ENTRY_RESERVED 0xfff0000000000c2aull
#define ENTRY_BASE(entry) ((entry)&0x000ffffffffff000ull)
#define ENTRY_BYTES(entry) (PTD_PAGE_SIZE << ((entry) >> 6 & 15))
/* The direct map is aligned to 1 GiB, so a page's two addresses agree in these bits. */
#define FRAME_IN_GIB(addr) ((addr)&0x3ffff000)

void ptd_topa_fini(struct ptd_topa *topa)
{
	ptd_vec_fini(&topa->pages.list);
	ptd_vec_fini(&topa->tables);
	ptd_vec_fini(&topa->regions);
}

bool ptd_topa_may_start(uint64_t entry)
{
	return !(entry & (ENTRY_RESERVED | ENTRY_END)) && ENTRY_BASE(entry) &&
	       ENTRY_BASE(entry) % ENTRY_BYTES(entry) == 0;
}

static enum ptd_status add_region(struct ptd_topa *topa, uint64_t base, uint64_t size,
				  struct ptd_error *err)
{
	__auto_type pages = &topa->pages.list;

	if (pages->count + size / PTD_PAGE_SIZE > PTD_MAX_RING_PAGES)
		return ptd_fail(err, PTD_LIMIT, "the ring is larger than the limit of %llu GiB",
				PTD_MAX_RING_BYTES >> 30);
	if (!ptd_vec_push(&topa->regions, pages->count) ||
	    !ptd_vec_reserve(pages, size / PTD_PAGE_SIZE))
		return ptd_fail_memory(err);
	for (uint64_t at = 0; at < size; at += PTD_PAGE_SIZE)
		pages->items[pages->count++] = base + at;
	return PTD_OK;
}

/* Sets *@regions to the index of the END entry. */
static enum ptd_status read_table(struct ptd_kernel *kernel, uint64_t addr, uint64_t *entries,
				  size_t *regions, struct ptd_error *err)
{
	size_t count = 0;

	PTD_TRY(ptd_check_cancel(kernel->host, err));
	if (!ptd_kernel_page(kernel, addr, entries))
		return ptd_fail(err, PTD_MISSING,
				"the ToPA table at %" PRIx64 " is not in the dump", addr);
	while (count < ENTRIES - 1 && ptd_topa_may_start(entries[count]))
		count++;
	if (!count || (entries[count] & (ENTRY_RESERVED | ENTRY_END)) != ENTRY_END)
		return ptd_fail(err, PTD_CORRUPT, "the ToPA table at %" PRIx64 " is damaged", addr);
	*regions = count;
	return PTD_OK;
}

static enum ptd_status too_many_tables(struct ptd_error *err)
{
	return ptd_fail(err, PTD_LIMIT, "the chain of ToPA tables is longer than the limit of %u",
			PTD_MAX_TOPA_TABLES);
}

static enum ptd_status add_table(struct ptd_topa *topa, struct ptd_kernel *kernel, uint64_t addr,
				 uint64_t *next, struct ptd_error *err)
{
	struct ptd_topa_table table = { .addr = addr, .first_region = topa->regions.count };
	uint64_t entries[ENTRIES];

	if (topa->tables.count >= PTD_MAX_TOPA_TABLES)
		return too_many_tables(err);
	PTD_TRY(read_table(kernel, addr, entries, &table.regions, err));
	for (size_t i = 0; i < table.regions; i++)
		PTD_TRY(add_region(topa, ENTRY_BASE(entries[i]), ENTRY_BYTES(entries[i]), err));
	*next = ENTRY_BASE(entries[table.regions]);
	return ptd_vec_push(&topa->tables, table) ? PTD_OK : ptd_fail_memory(err);
}

/* perf makes no ring whose size is not a power of two. */
static enum ptd_status finish(struct ptd_topa *topa, enum ptd_status status, struct ptd_error *err)
{
	size_t count = topa->pages.list.count;

	if (status == PTD_OK && (!count || count & (count - 1)))
		status = ptd_fail(err, PTD_CORRUPT, "the ToPA tables add up to %zu pages", count);
	if (status != PTD_OK)
		ptd_topa_fini(topa);
	return status;
}

static enum ptd_status add_listed_table(struct ptd_kernel *kernel, uint64_t node, void *topa,
					struct ptd_error *err)
{
	uint64_t next;

	return add_table(topa, kernel, node - node % PTD_PAGE_SIZE, &next, err);
}

enum ptd_status ptd_topa_from_list(struct ptd_topa *topa, struct ptd_kernel *kernel, uint64_t head,
				   struct ptd_error *err)
{
	return finish(topa, ptd_kernel_walk(kernel, head, 0, add_listed_table, topa, err), err);
}

/* The driver fills each table before it starts another, so the first follows the emptiest. */
static enum ptd_status find_first_table(struct ptd_kernel *kernel, uint64_t start, uint64_t *first,
					struct ptd_error *err)
{
	uint64_t entries[ENTRIES], table = start, landmark = 0;
	size_t fewest = ENTRIES, regions;

	for (unsigned int count = 1; count <= PTD_MAX_TOPA_TABLES; count++) {
		PTD_TRY(read_table(kernel, table, entries, &regions, err));
		table = ENTRY_BASE(entries[regions]);
		if (regions <= fewest) {
			fewest = regions;
			*first = table;
		}
		if (table == start)
			return PTD_OK;
		if (table == landmark)
			return ptd_fail(err, PTD_CORRUPT, "the ToPA tables do not form a ring");
		if (!(count & (count - 1)))
			landmark = table;
	}
	return too_many_tables(err);
}

enum ptd_status ptd_topa_from_chain(struct ptd_topa *topa, struct ptd_kernel *kernel,
				    uint64_t table, struct ptd_error *err)
{
	enum ptd_status status;
	uint64_t first = table;

	PTD_TRY(find_first_table(kernel, table, &first, err));
	table = first;
	do
		status = add_table(topa, kernel, table, &table, err);
	while (status == PTD_OK && table != first);
	return finish(topa, status, err);
}

/* A lost table and its index can pass for a range and its mask, but would hold no PSB. */
static bool is_single_range(struct ptd_kernel *kernel, uint64_t base, uint64_t size)
{
	uint8_t page[PTD_PAGE_SIZE];

	if (size < PTD_PAGE_SIZE || size & (size - 1) || base % size)
		return false;
	for (uint64_t at = 0;
	     at < size && ptd_kernel_page(kernel, base + at, page) && !ptd_cancelled(kernel->host);
	     at += sizeof(page)) {
		if (memmem(page, sizeof(page), ptd_psb, PTD_PSB_BYTES))
			return true;
	}
	return false;
}

enum ptd_status ptd_topa_from_registers(struct ptd_topa *topa, struct ptd_kernel *kernel,
					uint64_t base, uint64_t mask_ptrs, struct ptd_error *err)
{
	enum ptd_status status = ptd_topa_from_chain(topa, kernel, base, err);
	uint64_t size = (mask_ptrs & UINT32_MAX) + 1;

	if (!ptd_is_damage(status) || !is_single_range(kernel, base, size))
		return status;
	return finish(topa, add_region(topa, base, size, err), err);
}

bool ptd_topa_position(const struct ptd_topa *topa, uint64_t table, uint64_t index, uint64_t offset,
		       uint64_t *position)
{
	ptd_vec_for_each(known, &topa->tables) {
		bool same_kind = ptd_is_kernel_address(known->addr) == ptd_is_kernel_address(table);
		size_t region = known->first_region + index;
		uint64_t start, end;

		if (index >= known->regions ||
		    (same_kind ? known->addr / PTD_PAGE_SIZE != table / PTD_PAGE_SIZE :
				 FRAME_IN_GIB(known->addr) != FRAME_IN_GIB(table)))
			continue;
		start = topa->regions.items[region];
		end = region + 1 < topa->regions.count ? topa->regions.items[region + 1] :
							 topa->pages.list.count;
		*position = start * PTD_PAGE_SIZE + offset;
		return offset <= (end - start) * PTD_PAGE_SIZE;
	}
	return false;
}

bool ptd_topa_register_position(const struct ptd_topa *topa, uint64_t base, uint64_t mask_ptrs,
				uint64_t *position)
{
	uint64_t offset = mask_ptrs >> 32, low = mask_ptrs & UINT32_MAX;

	/* The low seven bits always read as ones. */
	if ((low & 0x7f) != 0x7f)
		return false;
	if (topa->tables.count)
		return ptd_topa_position(topa, base, low >> 7, offset, position);
	*position = offset;
	return low + 1 == topa->pages.list.count * PTD_PAGE_SIZE && offset <= low + 1;
}

/* The difference that most pairs have (Boyer and Moore's vote): the direct map's base, or 0. */
static uint64_t usual_difference(const uint64_t *array, const uint64_t *tables, size_t count)
{
	uint64_t leader = 0, lead = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t difference = array[i] - tables[i];

		if (!array[i] || FRAME_IN_GIB(difference))
			continue;
		if (!lead)
			leader = difference;
		lead += difference == leader ? 1 : -1;
	}
	return leader;
}

enum ptd_status ptd_topa_merge(const struct ptd_topa *topa, struct ptd_buffer *buffer,
			       struct ptd_error *err)
{
	const uint64_t *tables = topa->pages.list.items;
	size_t count = topa->pages.list.count, filled = 0, disputed = 0;
	__auto_type array = &buffer->pages.list;
	uint64_t difference;

	if (!count || (array->count && array->count != count))
		return PTD_OK;
	while (array->count < count) {
		if (!ptd_vec_push(array, 0))
			return ptd_fail_memory(err);
	}
	difference = usual_difference(array->items, tables, count);
	for (size_t i = 0; i < count; i++) {
		bool agreed = !array->items[i] || array->items[i] - tables[i] == difference;

		filled += !array->items[i];
		disputed += !agreed;
		array->items[i] = agreed ? tables[i] : 0;
	}
	if (filled && filled < count)
		ptd_buffer_note(buffer, PTD_NOTE_TOPA_SUPPLIED, filled);
	if (disputed)
		ptd_buffer_note(buffer, PTD_NOTE_TOPA_DISAGREES, disputed);
	return PTD_OK;
}

enum ptd_status ptd_pages_read(struct ptd_pages *pages, struct ptd_kernel *kernel, uint64_t array,
			       uint64_t count, bool physical, struct ptd_error *err)
{
	size_t known = 0;

	if (!ptd_vec_reserve(&pages->list, count))
		return ptd_fail_memory(err);
	for (size_t done = 0, part; done < count; done += part) {
		uint64_t *items = pages->list.items + done, addr = array + done * sizeof(*items);

		part = PTD_MIN(count - done, ENTRIES - addr % PTD_PAGE_SIZE / sizeof(*items));
		if (!ptd_kernel_read(kernel, addr, items, part * sizeof(*items)))
			memset(items, 0, part * sizeof(*items));
		for (size_t i = 0; i < part; i++) {
			if (items[i] % PTD_PAGE_SIZE ||
			    (physical ? items[i] >> 52 != 0 : !ptd_is_kernel_address(items[i])))
				items[i] = 0;
			known += items[i] != 0;
		}
	}
	pages->list.count = known ? count : 0;
	return PTD_OK;
}
