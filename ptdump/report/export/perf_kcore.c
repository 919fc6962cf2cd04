// SPDX-License-Identifier: GPL-2.0
/* Writes the kernel's code and symbols as the copy of /proc that `perf record --kcore` keeps. */
#include <elf.h>
#include <inttypes.h>

#include "report/export/exports.h"

/* Pages that are in the capture and follow one another. */
struct page_run {
	const struct ptd_code_page *first;
	size_t count;
};

/* Moves a zeroed or used @run to the next one. False after the last. */
static bool next_run(const struct ptd_code *code, struct page_run *run)
{
	const struct ptd_code_page *pages = code->pages.items;
	size_t first = run->first ? run->first - pages + run->count : 0, end;

	while (first < code->pages.count && !pages[first].bytes)
		first++;
	if (first == code->pages.count)
		return false;
	end = first + 1;
	while (end < code->pages.count && pages[end].bytes &&
	       pages[end].addr == pages[end - 1].addr + PTD_PAGE_SIZE)
		end++;
	*run = (struct page_run){ pages + first, end - first };
	return true;
}

enum ptd_status ptd_perf_kcore(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const char zeros[PTD_PAGE_SIZE];
	const struct ptd_code *code = &question->capture->code;
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
	};
	Elf64_Phdr load = { .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_align = PTD_PAGE_SIZE };
	size_t padding;

	for (struct page_run run = { 0 }; next_run(code, &run);) {
		if (++header.e_phnum == PN_XNUM)
			return ptd_fail(err, PTD_LIMIT,
					"the kernel's code is in too many pieces for -x perf");
	}
	ptd_out_write(out, &header, sizeof(header));
	load.p_offset = sizeof(header) + header.e_phnum * sizeof(load);
	padding = -load.p_offset % PTD_PAGE_SIZE;
	load.p_offset += padding;
	for (struct page_run run = { 0 }; next_run(code, &run); load.p_offset += load.p_filesz) {
		load.p_vaddr = run.first->addr;
		load.p_filesz = load.p_memsz = run.count * PTD_PAGE_SIZE;
		ptd_out_write(out, &load, sizeof(load));
	}
	ptd_out_write(out, zeros, padding);
	ptd_vec_for_each(page, &code->pages) {
		if (page->bytes)
			ptd_out_write(out, page->bytes, PTD_PAGE_SIZE);
	}
	return PTD_OK;
}

/*
 * perf stretches each symbol up to the next, and drops one that starts outside kcore. So nameless
 * code gets a name, and so does the rest of a function whose first page we lack.
 */
static void put_symbol(struct ptd_out *out, const struct ptd_symbols *symbols, uint64_t addr)
{
	uint32_t sym = ptd_symbols_find(symbols, addr);
	uint64_t offset = addr - symbols->table.items[sym].addr;
	const char *name = sym ? ptd_symbol_name(symbols, sym) : "unnamed_code";

	ptd_out_printf(out, "%016" PRIx64 " T ", addr);
	/* perf takes a bracket for the start of a module, and stretches the symbol before over it. */
	for (const char *rest = name, *end;; rest = end + 1) {
		end = strchrnul(rest, '[');
		ptd_out_write(out, rest, end - rest);
		if (!*end)
			break;
		ptd_out_puts(out, "\\x5b");
	}
	/* If it finds _stext, perf drops the code above that run as overlapping our first map. */
	if (sym && (offset || !strcmp(name, "_stext")))
		ptd_out_printf(out, "+%#" PRIx64, offset);
	ptd_out_puts(out, "\n");
}

/* No line names its module: perf would not show it, and misjudges the symbol's end by it. */
enum ptd_status ptd_perf_kallsyms(const struct ptd_question *question, struct ptd_out *out,
				  struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	const struct ptd_symbol *table = symbols->table.items;
	size_t next = 1;

	for (struct page_run run = { 0 }; next_run(&question->capture->code, &run);) {
		uint64_t start = run.first->addr, size = run.count * PTD_PAGE_SIZE;
		uint64_t named_to = start;

		PTD_TRY(ptd_check_cancel(question->engine->host, err));
		for (; next < symbols->table.count; next++) {
			const struct ptd_symbol *symbol = &table[next];

			if (!symbol->size || symbol->addr + symbol->size <= start)
				continue;
			if (symbol->addr >= start + size)
				break;
			if (symbol->addr > named_to)
				put_symbol(out, symbols, named_to);
			put_symbol(out, symbols, PTD_MAX(symbol->addr, start));
			named_to = symbol->addr + symbol->size;
			if (named_to > start + size)
				break;
		}
		if (named_to - start < size)
			put_symbol(out, symbols, named_to);
	}
	return PTD_OK;
}

/* perf uses kcore only if this file is there, and lists every module that perf.data maps: none. */
enum ptd_status ptd_perf_modules(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	(void)question;
	return ptd_out_flush(out, err);
}
