// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: a ring's memory, and its ToPA tables.
 *
 * See "Table of Physical Addresses" in volume 3 of the Intel SDM. Each entry
 * gives one region, and the last of a table leads to the next table. No entry
 * stops the trace, so the CPU goes round by itself.
 *
 * All of a ring's regions have one size. Each table is filled before the next
 * is begun, so the last is never full: that is how a dump tool, given one
 * table, finds the first.
 */

#include <linux/gfp.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include <asm/intel_pt.h>
#include <asm/io.h>

#include "module.h"

#define TOPA_END		BIT_ULL(0)
#define TOPA_INT		BIT_ULL(2)
#define TOPA_SIZE_SHIFT		6
#define TOPA_BASE_MASK		GENMASK_ULL(51, PAGE_SHIFT)
#define TOPA_REGIONS		((unsigned int)(PAGE_SIZE / sizeof(u64)) - 1)

/* RTIT_OUTPUT_MASK_PTRS. The bits below the index always read as ones. */
#define TOPA_INDEX_SHIFT	7
#define TOPA_OFFSET_SHIFT	32

/* The most that the page allocator gives in one piece. */
#define TOPA_MAX_ORDER		ilog2(MAX_ORDER_NR_PAGES)

static unsigned int topa_nr_tables(const struct pt_log_topa *topa)
{
	return DIV_ROUND_UP(topa->nr_regions, TOPA_REGIONS);
}

static u64 *topa_entry(const struct pt_log_topa *topa, unsigned int region)
{
	return &topa->tables[region / TOPA_REGIONS][region % TOPA_REGIONS];
}

/* The physical address of one of the ring's pages. */
u64 pt_log_topa_page(const struct pt_log_topa *topa, unsigned int index)
{
	return (*topa_entry(topa, index >> topa->order) & TOPA_BASE_MASK) +
	       (index & (BIT(topa->order) - 1)) * PAGE_SIZE;
}

/* Also undoes part of an allocation. */
void pt_log_topa_free(struct pt_log_topa *topa)
{
	unsigned int i;

	if (!topa->tables)
		return;

	for (i = 0; i < topa->nr_regions && topa->tables[i / TOPA_REGIONS]; i++) {
		u64 entry = *topa_entry(topa, i);

		if (entry)
			__free_pages(pfn_to_page(PHYS_PFN(entry)), topa->order);
	}
	for (i = 0; i < topa_nr_tables(topa); i++)
		free_page((unsigned long)topa->tables[i]);

	kfree(topa->tables);
	topa->tables = NULL;
}

static int topa_fill(struct pt_log_topa *topa, unsigned int pmi_pages, int node)
{
	/* A trace is not worth the OOM killer, and smaller regions will do. */
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	unsigned int i, nr_tables = topa_nr_tables(topa);
	struct page *page;

	topa->tables = kcalloc_node(nr_tables, sizeof(*topa->tables), GFP_KERNEL, node);
	if (!topa->tables)
		return -ENOMEM;

	for (i = 0; i < nr_tables; i++) {
		page = alloc_pages_node(node, gfp, 0);
		if (!page)
			return -ENOMEM;
		topa->tables[i] = page_address(page);
	}

	for (i = 0; i < topa->nr_regions; i++) {
		page = alloc_pages_node(node, gfp, topa->order);
		if (!page)
			return -ENOMEM;
		*topa_entry(topa, i) = page_to_phys(page) | topa->order << TOPA_SIZE_SHIFT;
		if (pmi_pages && IS_ALIGNED((i + 1) << topa->order, pmi_pages))
			*topa_entry(topa, i) |= TOPA_INT;
	}

	for (i = 0; i < nr_tables; i++)
		topa->tables[i][min(topa->nr_regions - i * TOPA_REGIONS, TOPA_REGIONS)] =
			virt_to_phys(topa->tables[(i + 1) % nr_tables]) | TOPA_END;

	return 0;
}

/*
 * The regions are as large as can be had, since the CPU pauses at each one's end.
 * Unless @pmi_pages is 0, it raises a PMI whenever it has filled so many pages.
 */
int pt_log_topa_alloc(struct pt_log_topa *topa, unsigned int nr_pages, unsigned int pmi_pages,
		      int node)
{
	int order, lowest = 0;

	/* Broadwell follows only one entry. */
	if (!intel_pt_validate_hw_cap(PT_CAP_topa_multiple_entries))
		lowest = ilog2(nr_pages);

	order = min_t(int, ilog2(pmi_pages ?: nr_pages), TOPA_MAX_ORDER);
	for (; order >= lowest; order--) {
		topa->order = order;
		topa->nr_regions = nr_pages >> order;
		if (!topa_fill(topa, pmi_pages, node))
			return 0;
		pt_log_topa_free(topa);
	}

	return -ENOMEM;
}

/* What the output registers must hold for the CPU to write at @head. */
void pt_log_topa_registers(const struct pt_log_topa *topa, u64 head, u64 *base, u64 *mask_ptrs)
{
	unsigned int region = head >> (PAGE_SHIFT + topa->order);
	u64 offset = head & ((PAGE_SIZE << topa->order) - 1);

	*base = virt_to_phys(topa->tables[region / TOPA_REGIONS]);
	*mask_ptrs = offset << TOPA_OFFSET_SHIFT | (region % TOPA_REGIONS) << TOPA_INDEX_SHIFT |
		     (BIT(TOPA_INDEX_SHIFT) - 1);
}

/* The reverse. Returns false if the registers do not point into this ring. */
bool pt_log_topa_head(const struct pt_log_topa *topa, u64 base, u64 mask_ptrs, u64 *head)
{
	u64 region_size = PAGE_SIZE << topa->order;
	u64 region = lower_32_bits(mask_ptrs) >> TOPA_INDEX_SHIFT;
	unsigned int i;

	for (i = 0; i < topa_nr_tables(topa); i++, region += TOPA_REGIONS) {
		if (base != virt_to_phys(topa->tables[i]))
			continue;

		*head = (region * region_size + (mask_ptrs >> TOPA_OFFSET_SHIFT)) &
			(topa->nr_regions * region_size - 1);

		return region <= topa->nr_regions;
	}

	return false;
}
