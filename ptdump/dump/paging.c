// SPDX-License-Identifier: GPL-2.0
/* The kernel's page tables: SDM volume 3, "4-Level Paging and 5-Level Paging". */
#include "dump/paging.h"

#include "dump/vmcoreinfo.h"

#define ENTRIES 512
#define PRESENT (1ull << 0)
#define WRITABLE (1ull << 1)
#define LARGE (1ull << 7)
#define NO_EXECUTE (1ull << 63)
#define FRAME_BITS 0x000ffffffffff000ull

/* KERNEL_IMAGE_SIZE without KASLR, and its largest value. */
#define SMALL_IMAGE (512ull << 20)
#define LARGE_IMAGE (1ull << 30)

/*
 * Below PTD_KERNEL_MAP only stray pages are code, such as Hyper-V's hypercall page, while the
 * tables can be vast (KASAN's shadow) or, if damaged, circular. So that search has a budget.
 */
#define LOW_TABLES 32768
#define LOW_PAGES 4096

static unsigned int shift_of(unsigned int level)
{
	return 3 + 9 * level;
}

static bool is_leaf(uint64_t entry, unsigned int level)
{
	return level <= 1 || (level <= 3 && (entry & LARGE));
}

/* In a large page's entry, the low address bits hold PAT. */
static uint64_t leaf_frame(const struct ptd_paging *paging, uint64_t entry, unsigned int level)
{
	return entry & paging->frame_mask & ~0ull << shift_of(level);
}

static uint64_t kernel_half(const struct ptd_paging *paging)
{
	return ~0ull << (shift_of(paging->levels) + 8);
}

/* Returns the entry that maps @va, or 0. */
static uint64_t walk(const struct ptd_paging *paging, uint64_t va, uint64_t *pa)
{
	uint64_t table = paging->root, entry;

	/* The root has no user mappings worth reading. */
	if (va < kernel_half(paging))
		return 0;
	for (unsigned int level = paging->levels; level; level--) {
		uint64_t slot = table + (va >> shift_of(level)) % ENTRIES * sizeof(entry);

		if (!paging->dump->read_phys(paging->dump, slot, &entry, sizeof(entry)) ||
		    !(entry & PRESENT))
			break;
		if (is_leaf(entry, level)) {
			*pa = leaf_frame(paging, entry, level) + va % (1ull << shift_of(level));
			return entry;
		}
		table = entry & paging->frame_mask;
	}
	return 0;
}

bool ptd_paging_is_read_only(const struct ptd_paging *paging, uint64_t va)
{
	uint64_t pa;

	return (walk(paging, va, &pa) & (PRESENT | WRITABLE)) == PRESENT;
}

/* The linear maps come first, so that most of a dump can be read even with its tables lost. */
bool ptd_paging_translate(const struct ptd_paging *paging, uint64_t va, uint64_t *pa)
{
	if (va - PTD_KERNEL_MAP < paging->image_size)
		*pa = va - PTD_KERNEL_MAP + paging->phys_base;
	else if (va - paging->direct_base < paging->direct_size)
		*pa = va - paging->direct_base;
	else
		return paging->levels && walk(paging, va, pa);
	return true;
}

bool ptd_paging_read(const struct ptd_paging *paging, uint64_t va, void *dst, size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		uint64_t pa;

		part = PTD_MIN(len - done, PTD_PAGE_SIZE - (va + done) % PTD_PAGE_SIZE);
		if (!ptd_paging_translate(paging, va + done, &pa) ||
		    !paging->dump->read_phys(paging->dump, pa, (char *)dst + done, part))
			return false;
	}
	return true;
}

static bool find_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	return ptd_vmcoreinfo_symbol(dump, name, addr) || dump->symbol(dump, name, addr);
}

static bool read_variable(struct ptd_dump *dump, const char *name, void *value, size_t size)
{
	uint64_t addr;

	return dump->symbol(dump, name, &addr) && dump->read_virt(dump, addr, value, size);
}

static void find_direct_map(struct ptd_paging *paging)
{
	uint64_t base, pa, size = paging->dump->max_pfn * PTD_PAGE_SIZE;

	if (!read_variable(paging->dump, "page_offset_base", &base, sizeof(base)) ||
	    base < kernel_half(paging) || base >= PTD_KERNEL_MAP || base % LARGE_IMAGE)
		return;
	/* Where the tables survive, they must agree. */
	if (walk(paging, base + paging->root, &pa) && pa != paging->root)
		return;
	paging->direct_base = base;
	/* A hypervisor's dump can hold device memory far above RAM, which is not mapped here. */
	if (read_variable(paging->dump, "vmalloc_base", &pa, sizeof(pa)) && pa > base)
		size = PTD_MIN(size, pa - base);
	paging->direct_size = PTD_MIN(size, PTD_KERNEL_MAP - base);
}

enum ptd_status ptd_paging_init(struct ptd_paging *paging, struct ptd_dump *dump,
				struct ptd_error *err)
{
	struct ptd_paging found = { .dump = dump, .image_size = SMALL_IMAGE };
	uint64_t top, five_levels = 0, sme_mask = 0;

	/* Renamed in 4.13. */
	if (!find_symbol(dump, "init_top_pgt", &top) && !find_symbol(dump, "init_level4_pgt", &top))
		return ptd_fail(err, PTD_MISSING, "VMCOREINFO does not locate the page tables");
	if (!ptd_vmcoreinfo_number(dump, "NUMBER(phys_base)", &found.phys_base) &&
	    !read_variable(dump, "phys_base", &found.phys_base, sizeof(found.phys_base)))
		return ptd_fail(err, PTD_MISSING,
				"VMCOREINFO does not give the kernel's phys_base");
	if (top - PTD_KERNEL_MAP >= LARGE_IMAGE || (top | found.phys_base) % PTD_PAGE_SIZE)
		return ptd_fail(err, PTD_CORRUPT, "VMCOREINFO's page table address is damaged");
	if (!ptd_vmcoreinfo_number(dump, "NUMBER(KERNEL_IMAGE_SIZE)", &found.image_size) &&
	    top - PTD_KERNEL_MAP >= SMALL_IMAGE)
		found.image_size = LARGE_IMAGE;
	found.image_size = PTD_MIN(found.image_size, LARGE_IMAGE);
	ptd_vmcoreinfo_number(dump, "NUMBER(pgtable_l5_enabled)", &five_levels);
	ptd_vmcoreinfo_number(dump, "NUMBER(sme_mask)", &sme_mask);
	found.levels = five_levels ? 5 : 4;
	found.frame_mask = FRAME_BITS & ~sme_mask;
	found.root = top - PTD_KERNEL_MAP + found.phys_base;
	/* Not before now: @dump may be reading through @paging. */
	*paging = found;
	find_direct_map(paging);
	return PTD_OK;
}

struct code_walk {
	const struct ptd_paging *paging;
	ptd_code_fn fn;
	void *ctx;
	struct ptd_error *err;
	bool only_modules;
	unsigned int low_tables, low_pages;
};

static enum ptd_status visit_table(struct code_walk *search, uint64_t table, unsigned int level,
				   uint64_t start);

static enum ptd_status visit_entry(struct code_walk *search, uint64_t entry, unsigned int level,
				   uint64_t va)
{
	const struct ptd_paging *paging = search->paging;
	uint64_t size = 1ull << shift_of(level);
	bool is_low = va + (size - 1) < PTD_KERNEL_MAP;
	bool is_wanted = search->only_modules ?
				 va + (size - 1) >= PTD_KERNEL_MAP + paging->image_size :
				 !(entry & NO_EXECUTE);

	if (!(entry & PRESENT) || !is_wanted ||
	    (is_low && va - paging->direct_base < paging->direct_size &&
	     size <= paging->direct_size - (va - paging->direct_base)))
		return PTD_OK;
	if (!is_leaf(entry, level)) {
		if (is_low && search->low_tables >= LOW_TABLES)
			return PTD_OK;
		search->low_tables += is_low;
		return visit_table(search, entry & paging->frame_mask, level - 1, va);
	}
	if (is_low && (level > 1 || search->low_pages >= LOW_PAGES))
		return PTD_OK;
	search->low_pages += is_low;
	return search->fn(search->ctx, va, leaf_frame(paging, entry, level), size, search->err);
}

static enum ptd_status visit_table(struct code_walk *search, uint64_t table, unsigned int level,
				   uint64_t start)
{
	struct ptd_dump *dump = search->paging->dump;
	uint64_t entries[ENTRIES], last = start + (((uint64_t)ENTRIES << shift_of(level)) - 1);

	if (!dump->read_phys(dump, table, entries, sizeof(entries))) {
		start = PTD_MAX(start, PTD_KERNEL_MAP);
		if (last < start)
			return PTD_OK;
		return search->fn(search->ctx, start, PTD_NO_FRAME, last - start + 1, search->err);
	}
	for (uint64_t i = level == search->paging->levels ? ENTRIES / 2 : 0; i < ENTRIES; i++)
		PTD_TRY(visit_entry(search, entries[i], level, start + (i << shift_of(level))));
	return PTD_OK;
}

static enum ptd_status visit_root(struct code_walk *search)
{
	const struct ptd_paging *paging = search->paging;

	/* Sign-extended, so that the table's upper half lands on the kernel's addresses. */
	return visit_table(search, paging->root, paging->levels, kernel_half(paging) << 1);
}

enum ptd_status ptd_paging_each_code(const struct ptd_paging *paging, ptd_code_fn fn, void *ctx,
				     struct ptd_error *err)
{
	return visit_root(
		&(struct code_walk){ .paging = paging, .fn = fn, .ctx = ctx, .err = err });
}

enum ptd_status ptd_paging_each_of_modules(const struct ptd_paging *paging, ptd_code_fn fn,
					   void *ctx, struct ptd_error *err)
{
	return visit_root(&(struct code_walk){
		.paging = paging, .fn = fn, .ctx = ctx, .err = err, .only_modules = true });
}
