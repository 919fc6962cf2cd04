/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a dump file keeps its notes and each page.
 *
 * crash gives zeros for some pages that a file has lost, and zeros are valid
 * trace and valid code. The layout tells what is really there.
 */
#ifndef PTD_DUMP_FORMAT_LAYOUT_H
#define PTD_DUMP_FORMAT_LAYOUT_H

#include "dump/format/input.h"
#include "dump/notes.h"

#define PTD_MAX_NOTE_BYTES (64u << 20)
#define PTD_MAX_PFN (1ull << 40)
#define PTD_HIGH_MEMORY (1ull << 32)

struct ptd_span {
	uint64_t offset, size;
};

/* Page frames that lie in the file as they are, one after another. */
struct ptd_segment {
	uint64_t first, end;
	uint64_t offset;
};

enum ptd_format {
	PTD_FORMAT_OTHER, /* nothing else in the layout is set */
	PTD_FORMAT_ELF,
	PTD_FORMAT_KDUMP,
	PTD_FORMAT_LIME,
	PTD_FORMAT_RAW,
};

struct ptd_layout {
	enum ptd_format format;
	uint64_t max_pfn;
	bool cut; /* the file is shorter than its headers say, or its writer ran out of room */
	PTD_VEC(uint8_t) notes;
	PTD_VEC(char) vmcoreinfo; /* without a terminator */

	PTD_VEC(struct ptd_segment) segments; /* in order, not overlapping */

	/* The rest is for kdump-compressed files. A split one holds only some page frames. */
	bool split;
	uint64_t first_pfn, end_pfn;
	uint64_t bitmap_at, descriptors_at;
	PTD_VEC(uint64_t) ranks; /* how many pages the file holds before each block of the bitmap */
	struct ptd_bitmap_block *last_block; /* that was read, for the next look-up */
};

/* A page's bytes, of which there are no more than a page's. */
struct ptd_page_place {
	struct ptd_span data;
	/* In a kdump-compressed file: where its descriptor is, and how that says it is compressed. */
	uint64_t descriptor_at;
	uint32_t flags;
};

/* Checks the headers and fills a zeroed @layout. The caller releases it even after a failure. */
enum ptd_status ptd_layout_init(struct ptd_layout *layout, const struct ptd_input *input,
				struct ptd_error *err);
void ptd_layout_fini(struct ptd_layout *layout);
/* Lays a raw image out anew: @low_bytes of it are memory from 0, and the rest from 4 GiB. */
enum ptd_status ptd_raw_init(struct ptd_layout *layout, const struct ptd_input *input,
			     uint64_t low_bytes, struct ptd_error *err);

static inline struct ptd_notes ptd_layout_notes(const struct ptd_layout *layout)
{
	return (struct ptd_notes){ layout->notes.items, layout->notes.count };
}

/* False when the page was excluded, or is cut off. */
bool ptd_layout_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		     struct ptd_page_place *place);
/* Skips holes: the first page frame from @pfn on that may be in the file, or else PTD_MAX_PFN. */
uint64_t ptd_layout_next(const struct ptd_layout *layout, uint64_t pfn);

#endif
