// SPDX-License-Identifier: GPL-2.0
/* Where a dump file keeps its notes and each page, whatever its format. */
#include "dump/format/formats.h"

#include <elf.h>
#include <string.h>

/* Lost notes are no error: the kernel's memory has copies of what matters in them. */
static enum ptd_status load_notes(struct ptd_layout *layout, const struct ptd_input *input,
				  struct ptd_note_spans spans, struct ptd_error *err)
{
	struct ptd_notes notes;
	struct ptd_note note;

	if (ptd_span_is_usable(input, spans.notes)) {
		if (!ptd_vec_reserve(&layout->notes, spans.notes.size))
			return ptd_fail_memory(err);
		if (ptd_input_read(input, spans.notes.offset, layout->notes.items,
				   spans.notes.size))
			layout->notes.count = spans.notes.size;
	}
	notes = ptd_layout_notes(layout);
	if (!ptd_span_is_usable(input, spans.vmcoreinfo) &&
	    ptd_notes_next(&notes, "VMCOREINFO", 0, &note))
		spans.vmcoreinfo = (struct ptd_span){
			spans.notes.offset + (note.bytes - layout->notes.items), note.size
		};
	if (!ptd_span_is_usable(input, spans.vmcoreinfo))
		return PTD_OK;
	if (!ptd_vec_reserve(&layout->vmcoreinfo, spans.vmcoreinfo.size))
		return ptd_fail_memory(err);
	if (ptd_input_read(input, spans.vmcoreinfo.offset, layout->vmcoreinfo.items,
			   spans.vmcoreinfo.size))
		layout->vmcoreinfo.count = spans.vmcoreinfo.size;
	return PTD_OK;
}

/* With paging, QEMU lists only what is mapped. But it still writes each block of RAM whole. */
static bool is_by_qemu(const struct ptd_layout *layout)
{
	struct ptd_notes notes = ptd_layout_notes(layout);
	struct ptd_note note;

	return ptd_notes_next(&notes, "QEMU", 0, &note);
}

enum ptd_status ptd_layout_init(struct ptd_layout *layout, const struct ptd_input *input,
				struct ptd_error *err)
{
	struct ptd_note_spans spans = { 0 };
	char magic[8];

	layout->cut = input->cut;
	if (!ptd_input_read(input, 0, magic, sizeof(magic)))
		return ptd_fail(err, PTD_CORRUPT, "the file is too short to be a dump");
	if (!memcmp(magic, ELFMAG, SELFMAG))
		PTD_TRY(ptd_elf_init(layout, input, &spans, err));
	else if (!memcmp(magic, PTD_KDUMP_SIGNATURE, sizeof(magic)))
		PTD_TRY(ptd_diskdump_init(layout, input, &spans, err));
	else if (!memcmp(magic, PTD_LIME_SIGNATURE, strlen(PTD_LIME_SIGNATURE)))
		PTD_TRY(ptd_lime_init(layout, input, err));
	else if (!ptd_is_dump_header((uint8_t *)magic, sizeof(magic)) && ptd_is_raw_memory(input))
		return ptd_raw_init(layout, input, PTD_HIGH_MEMORY, err);
	else if (input->flattened)
		return ptd_fail(err, PTD_CORRUPT, "the flattened file holds no dump header");
	PTD_TRY(load_notes(layout, input, spans, err));
	if (layout->segments.count)
		ptd_segments_seal(layout, is_by_qemu(layout));
	return PTD_OK;
}

void ptd_layout_fini(struct ptd_layout *layout)
{
	ptd_vec_fini(&layout->notes);
	ptd_vec_fini(&layout->vmcoreinfo);
	ptd_vec_fini(&layout->segments);
	ptd_vec_fini(&layout->ranks);
	free(layout->last_block);
	layout->last_block = NULL;
}

bool ptd_layout_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		     struct ptd_page_place *place)
{
	if (pfn >= layout->max_pfn || layout->format == PTD_FORMAT_OTHER)
		return false;
	if (layout->format == PTD_FORMAT_KDUMP)
		return ptd_diskdump_find(layout, input, pfn, place);
	return ptd_segments_find(layout, input, pfn, place);
}

uint64_t ptd_layout_next(const struct ptd_layout *layout, uint64_t pfn)
{
	if (pfn >= layout->max_pfn)
		return PTD_MAX_PFN;
	if (layout->format == PTD_FORMAT_OTHER)
		return pfn;
	return layout->format == PTD_FORMAT_KDUMP ? ptd_diskdump_next(layout, pfn) :
						    ptd_segments_next(layout, pfn);
}
