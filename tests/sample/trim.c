// SPDX-License-Identifier: GPL-2.0
/*
 * Writes an ELF dump of only those pages that ptdump needs: all that building a capture reads,
 * less the code that never ran. Standard input lists the addresses that ran, in hex.
 */
#include <elf.h>
#include <stdio.h>

#include "capture/capture.h"
#include "dump/file/file.h"
#include "dump/file/part.h"
#include "dump/paging.h"
#include "extract/extract.h"

#define MAX_PAGES (1 << 20)
#define MAX_INSTRUCTION_BYTES 15

static bool needed[MAX_PAGES + 1];
static const struct ptd_layout *layout;

/* The linker's --wrap puts this in the way of every page that is read from the file. */
bool __real_ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t *page);
bool __wrap_ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t *page)
{
	bool present = __real_ptd_part_read(part, pfn, page);

	layout = &part->layout;
	if (present && pfn < MAX_PAGES)
		needed[pfn] = true;
	return present;
}

static void mark(const struct ptd_paging *paging, uint64_t va, bool is_needed)
{
	uint64_t pa;
	char byte;

	if (ptd_paging_translate(paging, va, &pa) && pa / PTD_PAGE_SIZE < MAX_PAGES &&
	    paging->dump->read_phys(paging->dump, pa, &byte, 1))
		needed[pa / PTD_PAGE_SIZE] = is_needed;
}

static bool starts_run(uint64_t pfn)
{
	return needed[pfn] && !(pfn && needed[pfn - 1]);
}

static void write_headers(void)
{
	Elf64_Ehdr ehdr = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_CORE,
			    .e_machine = EM_X86_64,
			    .e_version = EV_CURRENT,
			    .e_phoff = sizeof(ehdr),
			    .e_ehsize = sizeof(ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1 };
	Elf64_Phdr phdr = { .p_type = PT_NOTE, .p_filesz = layout->notes.count };

	for (uint64_t pfn = 0; pfn < MAX_PAGES; pfn++)
		ehdr.e_phnum += starts_run(pfn);
	phdr.p_offset = sizeof(ehdr) + ehdr.e_phnum * sizeof(phdr);
	fwrite(&ehdr, sizeof(ehdr), 1, stdout);
	fwrite(&phdr, sizeof(phdr), 1, stdout);
	for (uint64_t pfn = 0; pfn < MAX_PAGES; pfn++) {
		if (!starts_run(pfn))
			continue;
		phdr = (Elf64_Phdr){ .p_type = PT_LOAD,
				     .p_offset = phdr.p_offset + phdr.p_filesz,
				     .p_paddr = pfn * PTD_PAGE_SIZE };
		for (uint64_t next = pfn; needed[next]; next++)
			phdr.p_memsz = phdr.p_filesz += PTD_PAGE_SIZE;
		fwrite(&phdr, sizeof(phdr), 1, stdout);
	}
	fwrite(layout->notes.items, 1, layout->notes.count, stdout);
}

static enum ptd_status trim(const char *path, struct ptd_error *err)
{
	static const struct ptd_host host;
	PTD_AUTO(ptd_dump_file_free) struct ptd_dump *dump = NULL;
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	uint8_t page[PTD_PAGE_SIZE];
	struct ptd_paging paging;
	char line[32];

	PTD_TRY(ptd_dump_file_open(&dump, &path, 1, NULL, &host, err));
	PTD_TRY(ptd_extract(&capture, dump, &(struct ptd_capture_request){ 0 }, &host, err));
	PTD_TRY(ptd_paging_init(&paging, dump, err));
	ptd_vec_for_each(code, &capture.code.pages)
		mark(&paging, code->addr, false);
	while (fgets(line, sizeof(line), stdin)) {
		mark(&paging, strtoull(line, NULL, 16), true);
		mark(&paging, strtoull(line, NULL, 16) + 2 * MAX_INSTRUCTION_BYTES, true);
	}
	write_headers();
	for (uint64_t pfn = 0; pfn < MAX_PAGES; pfn++)
		if (needed[pfn] && dump->read_phys(dump, pfn * PTD_PAGE_SIZE, page, sizeof(page)))
			fwrite(page, sizeof(page), 1, stdout);
	return fflush(stdout) || ferror(stdout) ? ptd_fail_errno(err, "cannot write") : PTD_OK;
}

int main(int argc, char **argv)
{
	struct ptd_error err = { "usage: trim VMCORE <ADDRESSES >TRIMMED" };

	if (argc == 2 && trim(argv[1], &err) == PTD_OK)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
