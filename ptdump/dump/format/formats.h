/* SPDX-License-Identifier: GPL-2.0 */
/* What layout.c needs from the reader of each format. */
#ifndef PTD_DUMP_FORMAT_FORMATS_H
#define PTD_DUMP_FORMAT_FORMATS_H

#include "dump/format/layout.h"

/* Where the headers say these are. Empty when they do not say. */
struct ptd_note_spans {
	struct ptd_span notes, vmcoreinfo;
};

/* Whether @span is all there, and of a size that notes can have. */
static inline bool ptd_span_is_usable(const struct ptd_input *input, struct ptd_span span)
{
	return span.size && span.size <= PTD_MAX_NOTE_BYTES &&
	       ptd_input_has(input, span.offset, span.size);
}

enum ptd_status ptd_elf_init(struct ptd_layout *layout, const struct ptd_input *input,
			     struct ptd_note_spans *spans, struct ptd_error *err);
bool ptd_elf_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		  struct ptd_page_place *place);
uint64_t ptd_elf_next(const struct ptd_layout *layout, uint64_t pfn);

enum ptd_status ptd_diskdump_init(struct ptd_layout *layout, const struct ptd_input *input,
				  struct ptd_note_spans *spans, struct ptd_error *err);
bool ptd_diskdump_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		       struct ptd_page_place *place);
uint64_t ptd_diskdump_next(const struct ptd_layout *layout, uint64_t pfn);

#endif
