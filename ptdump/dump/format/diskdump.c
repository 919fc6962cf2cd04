// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of a kdump-compressed dump, as makedumpfile's IMPLEMENTATION file gives it. In blocks
 * of a page: a header, a sub-header with the notes, a bitmap of the pages that are RAM, and one of
 * those that were saved. Then come a descriptor for each saved page, and the pages' data.
 */
#include "dump/format/formats.h"

#include <inttypes.h>
#include <string.h>

#define BLOCK PTD_PAGE_SIZE
#define PFNS_PER_BLOCK (8 * BLOCK)
#define STATUS_INCOMPLETE 8

struct header {
	char signature[8];
	int32_t version;
	char utsname[6][65];
	int64_t timestamp[2];
	uint32_t status, block_size, sub_header_blocks, bitmap_blocks, max_mapnr;
	uint32_t unused[4], nr_cpus;
};

struct sub_header {
	uint64_t phys_base;
	int32_t dump_level, split;
	uint64_t first_pfn_v2, end_pfn_v2;
	struct ptd_span vmcoreinfo; /* from version 3 */
	struct ptd_span notes; /* 4 */
	struct ptd_span erase_info; /* 5 */
	uint64_t first_pfn, end_pfn, max_mapnr; /* 6 */
};

struct descriptor {
	uint64_t offset;
	uint32_t size, flags;
	uint64_t page_flags;
};

/* Pages are mostly read in runs, so the count goes on from the last one. */
struct ptd_bitmap_block {
	uint64_t words[BLOCK / 8];
	bool is_read;
	uint64_t pfn, pages_before;
};

static enum ptd_status read_headers(const struct ptd_input *input, struct header *header,
				    struct sub_header *sub, struct ptd_error *err)
{
	if (!ptd_input_read(input, 0, header, sizeof(*header)) ||
	    !ptd_input_read(input, BLOCK, sub, sizeof(*sub)))
		return ptd_fail(err, PTD_CORRUPT, "the file ends inside its header");
	if (header->block_size != BLOCK)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"its page size is %u: the header is damaged, or not from x86-64",
				header->block_size);
	if (header->version < 2 || !header->sub_header_blocks ||
	    header->sub_header_blocks > PTD_MAX_NOTE_BYTES / BLOCK)
		return ptd_fail(err, PTD_CORRUPT, "the dump's header is damaged");
	if (header->version < 3)
		sub->vmcoreinfo.size = 0;
	if (header->version < 4)
		sub->notes.size = 0;
	if (header->version < 6) {
		sub->first_pfn = sub->first_pfn_v2;
		sub->end_pfn = sub->end_pfn_v2;
		sub->max_mapnr = header->max_mapnr;
	}
	return PTD_OK;
}

/* Counts the set bits of a bitmap block that stand for page frames in [@from, @to). */
static uint64_t count_pages(const uint64_t *block, uint64_t block_pfn, uint64_t from, uint64_t to)
{
	uint64_t count = 0, end = PTD_MIN(to, block_pfn + PFNS_PER_BLOCK);

	for (uint64_t pfn = PTD_MAX(from, block_pfn); pfn < end; pfn = (pfn | 63) + 1) {
		uint64_t word = block[(pfn - block_pfn) / 64] >> pfn % 64;

		if (end - pfn < 64)
			word &= (1ull << (end - pfn)) - 1;
		if (word)
			count += __builtin_popcountll(word);
	}
	return count;
}

static bool read_descriptor(const struct ptd_layout *layout, const struct ptd_input *input,
			    uint64_t index, struct ptd_page_place *place)
{
	uint64_t at = layout->descriptors_at + index * sizeof(struct descriptor);
	struct descriptor page;

	if (!ptd_input_has(input, at, sizeof(page)) ||
	    !ptd_input_read(input, at, &page, sizeof(page)))
		return false;
	*place = (struct ptd_page_place){ { page.offset, page.size }, at, page.flags };
	/* A descriptor that was never written is zeros. */
	return page.offset > at && page.size && page.size <= BLOCK &&
	       ptd_input_has(input, page.offset, page.size);
}

/* Data is written in order, but all zero pages share the first block of it. */
static bool has_lost_its_end(const struct ptd_layout *layout, const struct ptd_input *input,
			     uint64_t pages)
{
	uint64_t zero_page = layout->descriptors_at + pages * sizeof(struct descriptor);
	struct ptd_page_place place;

	for (uint64_t back = 1; back <= PTD_MIN(pages, PFNS_PER_BLOCK); back++) {
		if (!read_descriptor(layout, input, pages - back, &place))
			return true;
		if (place.data.offset != zero_page)
			break;
	}
	return false;
}

static enum ptd_status rank_pages(struct ptd_layout *layout, const struct ptd_input *input,
				  struct ptd_error *err)
{
	uint64_t block[BLOCK / 8], pages = 0;

	for (uint64_t pfn = 0; pfn < layout->end_pfn; pfn += PFNS_PER_BLOCK) {
		if (!ptd_input_read(input, layout->bitmap_at + pfn / 8, block, BLOCK))
			return ptd_fail(err, PTD_CORRUPT, "the file ends before its first page");
		if (!ptd_vec_push(&layout->ranks, pages))
			return ptd_fail_memory(err);
		pages += count_pages(block, pfn, layout->first_pfn, layout->end_pfn);
	}
	layout->cut |= has_lost_its_end(layout, input, pages);
	return PTD_OK;
}

enum ptd_status ptd_diskdump_init(struct ptd_layout *layout, const struct ptd_input *input,
				  struct ptd_note_spans *spans, struct ptd_error *err)
{
	struct sub_header sub;
	struct header header;
	uint64_t bitmap_bytes;

	PTD_TRY(read_headers(input, &header, &sub, err));
	bitmap_bytes = header.bitmap_blocks / 2 * BLOCK;
	if (header.bitmap_blocks % 2 || !sub.max_mapnr || sub.max_mapnr > 8 * bitmap_bytes ||
	    sub.max_mapnr > PTD_MAX_PFN)
		return ptd_fail(err, PTD_CORRUPT,
				"the dump's header is damaged: %" PRIu64 " pages, %u bitmap blocks",
				sub.max_mapnr, header.bitmap_blocks);
	if (sub.split && (sub.first_pfn > sub.end_pfn || sub.end_pfn > sub.max_mapnr))
		return ptd_fail(err, PTD_CORRUPT, "the header's range of split pages is damaged");

	layout->format = PTD_FORMAT_KDUMP;
	layout->cut |= header.status & STATUS_INCOMPLETE;
	layout->max_pfn = sub.max_mapnr;
	layout->split = sub.split;
	layout->first_pfn = sub.split ? sub.first_pfn : 0;
	layout->end_pfn = sub.split ? sub.end_pfn : sub.max_mapnr;
	layout->bitmap_at = (1 + header.sub_header_blocks) * BLOCK + bitmap_bytes;
	layout->descriptors_at = layout->bitmap_at + bitmap_bytes;
	/* The first bitmap is written whole before any page, so the file's size bounds our work. */
	if (bitmap_bytes > input->stored_size || layout->descriptors_at > input->size)
		return ptd_fail(err, PTD_CORRUPT, "the file ends before its first page");
	*spans = (struct ptd_note_spans){ sub.notes, sub.vmcoreinfo };
	layout->last_block = calloc(1, sizeof(*layout->last_block));
	return layout->last_block ? rank_pages(layout, input, err) : ptd_fail_memory(err);
}

bool ptd_diskdump_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		       struct ptd_page_place *place)
{
	struct ptd_bitmap_block *block = layout->last_block;
	uint64_t bit = pfn % PFNS_PER_BLOCK, first = pfn - bit;

	if (pfn < layout->first_pfn || pfn >= layout->end_pfn)
		return false;
	if (!block->is_read || block->pfn - first >= PFNS_PER_BLOCK) {
		block->is_read = ptd_input_read(input, layout->bitmap_at + first / 8, block->words,
						BLOCK);
		block->pfn = PTD_MAX(first, layout->first_pfn);
		block->pages_before = layout->ranks.items[pfn / PFNS_PER_BLOCK];
	}
	if (!block->is_read || !(block->words[bit / 64] >> bit % 64 & 1))
		return false;
	block->pages_before += count_pages(block->words, first, block->pfn, pfn) -
			       count_pages(block->words, first, pfn, block->pfn);
	block->pfn = pfn;
	return read_descriptor(layout, input, block->pages_before, place);
}

uint64_t ptd_diskdump_next(const struct ptd_layout *layout, uint64_t pfn)
{
	for (pfn = PTD_MAX(pfn, layout->first_pfn); pfn < layout->end_pfn;
	     pfn = (pfn | (PFNS_PER_BLOCK - 1)) + 1) {
		const uint64_t *rank = &layout->ranks.items[pfn / PFNS_PER_BLOCK];

		if (rank == ptd_vec_last(&layout->ranks) || rank[0] != rank[1])
			return pfn;
	}
	return PTD_MAX_PFN;
}
