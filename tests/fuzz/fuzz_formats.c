// SPDX-License-Identifier: GPL-2.0
/*
 * The flattened format, and the headers, notes and pages of any dump within it. An input is a flattened
 * file without its header, so that a few short records can make a large dump.
 */
#include "dump/file/page.h"
#include "dump/format/layout.h"
#include "harness.h"

#define FLAT_HEADER_BYTES 4096
#define PAGES_TRIED 64

static void check_extents(const struct ptd_input *input)
{
	uint64_t end = 0;

	ptd_vec_for_each(extent, &input->extents) {
		fuzz_require(extent->size && extent->offset >= end);
		fuzz_require(extent->stored_at + extent->size <= input->stored_size);
		end = extent->offset + extent->size;
	}
	fuzz_require(end == input->size);
}

/* A page that is said to be there can be read. */
static void check_pages(const struct ptd_layout *layout, const struct ptd_input *input)
{
	uint8_t bytes[PTD_PAGE_SIZE];
	struct ptd_page_place place;

	for (uint64_t i = 0, pfn = 0; i < PAGES_TRIED && pfn < PTD_MAX_PFN; i++, pfn++) {
		uint64_t next = ptd_layout_next(layout, pfn);

		fuzz_require(next >= pfn);
		fuzz_require(next == pfn || !ptd_layout_find(layout, input, pfn, &place));
		pfn = next;
		if (!ptd_layout_find(layout, input, pfn, &place))
			continue;
		fuzz_require(place.data.size <= sizeof(bytes) &&
			     ptd_input_read(input, place.data.offset, bytes, place.data.size));
		fuzz_require(
			ptd_page_fetch(&(struct ptd_stored_page){ input, place.data.offset,
								  place.data.size, place.flags },
				       bytes) ||
			layout->format == PTD_FORMAT_KDUMP);
	}
}

static void check_segments(const struct ptd_layout *layout)
{
	uint64_t end = 0;

	ptd_vec_for_each(segment, &layout->segments) {
		fuzz_require(segment->first >= end && segment->end > segment->first);
		end = segment->end;
	}
}

static void check_notes(const struct ptd_layout *layout)
{
	struct ptd_notes notes = ptd_layout_notes(layout);
	struct ptd_note note;

	while (ptd_notes_next(&notes, "CORE", 1, &note))
		fuzz_require(note.bytes + note.size <= layout->notes.items + layout->notes.count);
}

void fuzz_one(struct fuzz_input records)
{
	static const char header[] = PTD_FLAT_SIGNATURE "\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1";
	PTD_AUTO(ptd_free_ptr) uint8_t *file = calloc(1, FLAT_HEADER_BYTES + records.size);
	PTD_AUTO(ptd_input_fini)
	struct ptd_input input = { .buffer = file,
				   .stored_size = FLAT_HEADER_BYTES + records.size };
	PTD_AUTO(ptd_layout_fini) struct ptd_layout layout = { 0 };
	struct ptd_error err = { "" };
	enum ptd_status status;

	fuzz_require(file);
	memcpy(file, header, sizeof(header));
	memcpy(file + FLAT_HEADER_BYTES, records.bytes, records.size);
	status = ptd_input_init(&input, &fuzz_host, &err);
	if (status == PTD_OK) {
		fuzz_require(input.flattened);
		check_extents(&input);
		status = ptd_layout_init(&layout, &input, &err);
	}
	fuzz_check_status(status, &err);
	if (status == PTD_OK && layout.format != PTD_FORMAT_OTHER) {
		check_segments(&layout);
		check_pages(&layout, &input);
		check_notes(&layout);
	}
}
