// SPDX-License-Identifier: GPL-2.0
/* The page table walk, on tables built by the SDM's rules. */
#include "toy_dump.h"

#include "dump/paging.h"

#define PRESENT 1ull
#define LARGE 0x80ull
#define LARGE_PAT 0x1000ull
#define NX (1ull << 63)
#define SME (1ull << 47)
#define MODULES 0xffffffffc0000000ull
#define VMALLOC 0xffffc90000000000ull
#define DIRECT 0xffff888000000000ull
#define ROOT_PFN 1

struct machine {
	struct toy_dump *toy;
	unsigned int levels, next_pfn;
	uint64_t table_bits;
	struct ptd_paging paging;
};

struct range {
	uint64_t va, pa, size;
};

struct ranges {
	struct range items[8];
	uint64_t count, bytes;
};

static struct machine boot(struct toy_dump *toy, unsigned int levels, uint64_t sme_mask)
{
	struct machine machine = { toy, levels, ROOT_PFN + 1, PRESENT | sme_mask, { 0 } };
	struct ptd_error err;

	toy->info[0] = '\0';
	memset(toy->bytes, 0, sizeof(toy->bytes));
	toy_info(toy, "SYMBOL(init_top_pgt)=ffffffff81001000\nNUMBER(phys_base)=-16777216");
	toy_info(toy, "NUMBER(pgtable_l5_enabled)=%d\nNUMBER(sme_mask)=%lu", levels == 5, sme_mask);
	assert_int_equal(ptd_paging_init(&machine.paging, &toy->dump, &err), PTD_OK);
	return machine;
}

/* The entry for @va at @level, with the tables above it made as needed. */
static uint64_t *entry(struct machine *machine, uint64_t va, unsigned int level)
{
	uint64_t pfn = ROOT_PFN;

	for (unsigned int at = machine->levels;; at--) {
		uint64_t *slot = &machine->toy->tables[pfn][va >> (3 + 9 * at) & 511];

		if (at <= level)
			return slot;
		if (!*slot)
			*slot = machine->next_pfn++ * PTD_PAGE_SIZE | machine->table_bits;
		pfn = *slot / PTD_PAGE_SIZE % TOY_PAGES;
	}
}

static uint64_t translate(const struct machine *machine, uint64_t va)
{
	uint64_t pa;

	return ptd_paging_translate(&machine->paging, va, &pa) ? pa : PTD_NO_FRAME;
}

static enum ptd_status collect(void *ctx, uint64_t va, uint64_t pa, uint64_t size,
			       struct ptd_error *err)
{
	struct ranges *ranges = ctx;

	(void)err;
	if (ranges->count < PTD_ARRAY_SIZE(ranges->items))
		ranges->items[ranges->count] = (struct range){ va, pa, size };
	ranges->count++;
	ranges->bytes += size;
	return PTD_OK;
}

static struct ranges code_of(const struct machine *machine)
{
	struct ranges ranges = { 0 };
	struct ptd_error err;

	assert_int_equal(ptd_paging_each_code(&machine->paging, collect, &ranges, &err), PTD_OK);
	return ranges;
}

static void translates_each_page_size_with_four_and_five_levels(void **state)
{
	for (unsigned int i = 0; i < 4; i++) {
		uint64_t sme = i & 1 ? SME : 0;
		struct machine machine = boot(*state, 4 + i / 2, sme);

		*entry(&machine, MODULES, 1) = 0x7000 | PRESENT | sme | NX | LARGE;
		*entry(&machine, MODULES + 0x1000, 1) = 0x8000;
		*entry(&machine, VMALLOC, 2) = 0x600000 | PRESENT | LARGE | LARGE_PAT | sme;
		*entry(&machine, DIRECT, 3) = 0x80000000 | PRESENT | LARGE;
		assert_int_equal(translate(&machine, MODULES + 0x123), 0x7123);
		assert_int_equal(translate(&machine, MODULES + 0x1000), PTD_NO_FRAME);
		assert_int_equal(translate(&machine, VMALLOC + 0x10e234), 0x70e234);
		assert_int_equal(translate(&machine, DIRECT + 0x3fffffff), 0xbfffffff);
		assert_int_equal(translate(&machine, VMALLOC & ~(1ull << 60)), PTD_NO_FRAME);
	}
}

static void reads_across_pages_that_are_apart(void **state)
{
	struct machine machine = boot(*state, 4, 0);
	char text[5] = "";

	*entry(&machine, MODULES, 1) = 20 * PTD_PAGE_SIZE | PRESENT;
	*entry(&machine, MODULES + 0x1000, 1) = 10 * PTD_PAGE_SIZE | PRESENT;
	memset(machine.toy->tables[20], 'a', PTD_PAGE_SIZE);
	memset(machine.toy->tables[10], 'b', PTD_PAGE_SIZE);
	assert_true(ptd_paging_read(&machine.paging, MODULES + 0xffe, text, 4));
	assert_string_equal(text, "aabb");
	machine.toy->missing[10] = true;
	assert_false(ptd_paging_read(&machine.paging, MODULES + 0xffe, text, 4));
}

static void linear_maps_outlive_the_tables(void **state)
{
	struct toy_dump *toy = *state;
	struct machine machine;
	struct ptd_error err;

	toy_symbol(toy, "page_offset_base", toy->base);
	machine = boot(toy, 4, 0);
	toy->tables[0][0] = DIRECT;
	toy->missing[ROOT_PFN] = true;
	assert_int_equal(ptd_paging_init(&machine.paging, &toy->dump, &err), PTD_OK);
	assert_int_equal(translate(&machine, toy->base + 0x5008), 0x5008);
	assert_int_equal(translate(&machine, DIRECT + 0x5008), 0x5008);
	assert_int_equal(translate(&machine, MODULES), PTD_NO_FRAME);
}

static void lists_code_in_order_and_marks_lost_tables(void **state)
{
	const struct range want[] = {
		{ VMALLOC, 0x9000, 0x1000 },
		{ 0xffffffff81000000, 0x200000, 0x200000 },
		{ MODULES, 0x7000, 0x1000 },
		{ MODULES + 0x400000, PTD_NO_FRAME, 0x200000 },
	};

	for (unsigned int levels = 4; levels <= 5; levels++) {
		struct machine machine = boot(*state, levels, 0);
		struct ranges got;

		*entry(&machine, 0x400000, 1) = 0x6000 | PRESENT;
		*entry(&machine, VMALLOC, 1) = 0x9000 | PRESENT;
		*entry(&machine, 0xffffffff81000000, 2) = 0x200000 | PRESENT | LARGE;
		*entry(&machine, MODULES, 1) = 0x7000 | PRESENT;
		*entry(&machine, MODULES + 0x1000, 1) = 0x8000 | PRESENT | NX;
		*entry(&machine, MODULES + 0x200000, 1) = 0x8000 | PRESENT;
		*entry(&machine, MODULES + 0x200000, 2) |= NX;
		*entry(&machine, MODULES + 0x400000, 2) = TOY_PAGES * PTD_PAGE_SIZE | PRESENT;
		got = code_of(&machine);
		assert_int_equal(got.count, PTD_ARRAY_SIZE(want));
		assert_memory_equal(got.items, want, sizeof(want));
	}
}

static void a_table_that_points_at_itself_ends(void **state)
{
	struct machine machine = boot(*state, 5, 0);

	for (unsigned int i = 0; i < 512; i++)
		machine.toy->tables[ROOT_PFN][i] = ROOT_PFN * PTD_PAGE_SIZE | PRESENT;
	assert_in_range(code_of(&machine).bytes, 2ull << 30, (2ull << 30) + (16 << 20));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		toy_test(translates_each_page_size_with_four_and_five_levels),
		toy_test(reads_across_pages_that_are_apart),
		toy_test(linear_maps_outlive_the_tables),
		toy_test(lists_code_in_order_and_marks_lost_tables),
		toy_test(a_table_that_points_at_itself_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
