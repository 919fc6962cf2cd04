// SPDX-License-Identifier: GPL-2.0
/* Files that hold memory as it is, in long stretches: ELF, LiME and raw images. */
#include "dump/format/formats.h"

enum ptd_status ptd_segments_add(struct ptd_layout *layout, const struct ptd_input *input,
				 uint64_t pa, struct ptd_span bytes, struct ptd_error *err)
{
	const uint64_t limit = PTD_MAX_PFN * PTD_PAGE_SIZE, skip = -pa % PTD_PAGE_SIZE;
	struct ptd_segment segment;

	if (!bytes.size || bytes.size > limit || pa > limit - bytes.size || bytes.offset > limit)
		return PTD_OK;
	if (bytes.offset + bytes.size > input->size) {
		layout->cut = true;
		bytes.size = input->size - PTD_MIN(bytes.offset, input->size);
	}
	segment = (struct ptd_segment){ .first = (pa + skip) / PTD_PAGE_SIZE,
					.end = (pa + bytes.size) / PTD_PAGE_SIZE,
					.offset = bytes.offset + skip };
	if (segment.first < segment.end && !ptd_vec_push(&layout->segments, segment))
		return ptd_fail_memory(err);
	return PTD_OK;
}

static int compare_segments(const void *left, const void *right)
{
	const struct ptd_segment *a = left, *b = right;

	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static uint64_t offset_of(const struct ptd_segment *segment, uint64_t pfn)
{
	return segment->offset + (pfn - segment->first) * PTD_PAGE_SIZE;
}

void ptd_segments_seal(struct ptd_layout *layout, bool holds_gaps)
{
	struct ptd_segment *all = layout->segments.items, *last = all;

	layout->max_pfn = 0;
	if (!layout->segments.count)
		return;
	qsort(all, layout->segments.count, sizeof(*all), compare_segments);
	for (const struct ptd_segment *next = all + 1; next < all + layout->segments.count;
	     next++) {
		uint64_t first = PTD_MAX(next->first, last->end);

		if (next->end <= last->end)
			continue;
		if ((holds_gaps || first == last->end) &&
		    offset_of(last, first) == offset_of(next, first))
			last->end = next->end;
		else
			*++last = (struct ptd_segment){ first, next->end, offset_of(next, first) };
	}
	layout->segments.count = last + 1 - all;
	layout->max_pfn = last->end;
}

/* The first segment that ends after @pfn, which is below max_pfn. */
static const struct ptd_segment *segment_from(const struct ptd_layout *layout, uint64_t pfn)
{
	size_t low = ptd_bisect(i, layout->segments.count, layout->segments.items[i].end <= pfn);

	return &layout->segments.items[low];
}

bool ptd_segments_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		       struct ptd_page_place *place)
{
	const struct ptd_segment *segment = segment_from(layout, pfn);

	*place = (struct ptd_page_place){ .data = { offset_of(segment, pfn), PTD_PAGE_SIZE } };
	return pfn >= segment->first && ptd_input_has(input, place->data.offset, PTD_PAGE_SIZE);
}

uint64_t ptd_segments_next(const struct ptd_layout *layout, uint64_t pfn)
{
	return PTD_MAX(pfn, segment_from(layout, pfn)->first);
}
