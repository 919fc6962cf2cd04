// SPDX-License-Identifier: GPL-2.0
/* The layout of an ELF dump: /proc/vmcore, makedumpfile -E, or a hypervisor's. */
#include "dump/format/formats.h"

#include <elf.h>

#include "base/limits.h"

/* Only the segment for the kernel's image overlaps others, so a look-up need not go far back. */
#define MAX_OVERLAPS 64
/* makedumpfile sets this in e_flags when the disk fills. */
#define DUMP_ELF_INCOMPLETE 1

static int compare_segments(const void *left, const void *right)
{
	const struct ptd_segment *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static enum ptd_status add_segment(struct ptd_layout *layout, const struct ptd_input *input,
				   const Elf64_Phdr *phdr, struct ptd_error *err)
{
	const uint64_t limit = PTD_MAX_PFN * PTD_PAGE_SIZE;
	struct ptd_segment segment = { .start = phdr->p_paddr,
				       .end = phdr->p_paddr + phdr->p_filesz,
				       .offset = phdr->p_offset };

	/* Beyond p_filesz lie excluded pages, which are not zeros whatever ELF says. */
	if (!phdr->p_filesz || phdr->p_filesz > limit || phdr->p_paddr > limit - phdr->p_filesz ||
	    phdr->p_offset > limit)
		return PTD_OK;
	if (phdr->p_offset + phdr->p_filesz > input->size) {
		layout->cut = true;
		segment.end = segment.start + input->size - PTD_MIN(phdr->p_offset, input->size);
	}
	return ptd_vec_push(&layout->segments, segment) ? PTD_OK : ptd_fail_memory(err);
}

static void sort_segments(struct ptd_layout *layout)
{
	uint64_t reach = 0;

	qsort(layout->segments.items, layout->segments.count, sizeof(struct ptd_segment),
	      compare_segments);
	ptd_vec_for_each(segment, &layout->segments)
		segment->reach = reach = PTD_MAX(reach, segment->end);
	layout->max_pfn = reach / PTD_PAGE_SIZE;
}

static enum ptd_status read_header(const struct ptd_input *input, Elf64_Ehdr *ehdr, uint64_t *count,
				   struct ptd_error *err)
{
	Elf64_Shdr first;

	if (!ptd_input_read(input, 0, ehdr, sizeof(*ehdr)))
		return ptd_fail(err, PTD_CORRUPT, "the file ends inside its ELF header");
	if (ehdr->e_type != ET_CORE)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"this ELF file is not a dump (a vmlinux goes after --vmlinux)");
	if (ehdr->e_ident[EI_CLASS] != ELFCLASS64 || ehdr->e_machine != EM_X86_64)
		return ptd_fail(err, PTD_UNSUPPORTED, "this is not a dump of an x86-64 machine");
	*count = ehdr->e_phnum;
	if (*count == PN_XNUM && ptd_input_read(input, ehdr->e_shoff, &first, sizeof(first)))
		*count = first.sh_info;
	if (*count > PTD_MAX_LIST_LENGTH)
		return ptd_fail(err, PTD_LIMIT, "more than %u ELF segments", PTD_MAX_LIST_LENGTH);
	if (*count && ehdr->e_phentsize != sizeof(Elf64_Phdr))
		return ptd_fail(err, PTD_CORRUPT, "the ELF header is damaged");
	return PTD_OK;
}

enum ptd_status ptd_elf_init(struct ptd_layout *layout, const struct ptd_input *input,
			     struct ptd_note_spans *spans, struct ptd_error *err)
{
	Elf64_Ehdr ehdr;
	Elf64_Phdr phdr;
	uint64_t count;

	PTD_TRY(read_header(input, &ehdr, &count, err));
	/* Xen's `xl dump-core` uses sections instead. */
	if (!count && ehdr.e_shnum && !input->flattened)
		return PTD_OK;
	layout->format = PTD_FORMAT_ELF;
	layout->cut |= ehdr.e_flags & DUMP_ELF_INCOMPLETE;
	for (uint64_t i = 0; i < count; i++) {
		if (!ptd_input_read(input, ehdr.e_phoff + i * sizeof(phdr), &phdr, sizeof(phdr)))
			return ptd_fail(err, PTD_CORRUPT, "the file ends inside its ELF headers");
		if (phdr.p_type == PT_NOTE && !spans->notes.size)
			spans->notes = (struct ptd_span){ phdr.p_offset, phdr.p_filesz };
		if (phdr.p_type == PT_LOAD)
			PTD_TRY(add_segment(layout, input, &phdr, err));
	}
	if (!layout->segments.count && input->cut)
		return ptd_fail(
			err, PTD_MISSING,
			"it is truncated, and makedumpfile -F -E writes last the headers that say which page is which");
	if (!layout->segments.count)
		return ptd_fail(err, PTD_CORRUPT, "the ELF headers list no memory");
	sort_segments(layout);
	return PTD_OK;
}

/* How many segments start at or below @start. */
static size_t segments_up_to(const struct ptd_layout *layout, uint64_t start)
{
	size_t low = 0, high = layout->segments.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (layout->segments.items[middle].start <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool ptd_elf_find(const struct ptd_layout *layout, const struct ptd_input *input, uint64_t pfn,
		  struct ptd_page_place *place)
{
	uint64_t start = pfn * PTD_PAGE_SIZE;
	size_t low = segments_up_to(layout, start);

	for (size_t back = 1; back <= PTD_MIN(low, MAX_OVERLAPS); back++) {
		const struct ptd_segment *segment = &layout->segments.items[low - back];
		uint64_t offset = segment->offset + (start - segment->start);

		if (segment->reach <= start)
			break;
		if (start + PTD_PAGE_SIZE <= segment->end &&
		    ptd_input_has(input, offset, PTD_PAGE_SIZE)) {
			*place = (struct ptd_page_place){ .data = { offset, PTD_PAGE_SIZE } };
			return true;
		}
	}
	return false;
}

uint64_t ptd_elf_next(const struct ptd_layout *layout, uint64_t pfn)
{
	size_t next = segments_up_to(layout, pfn * PTD_PAGE_SIZE);

	if (next && layout->segments.items[next - 1].reach > pfn * PTD_PAGE_SIZE)
		return pfn;
	if (next == layout->segments.count)
		return PTD_MAX_PFN;
	return layout->segments.items[next].start / PTD_PAGE_SIZE;
}
