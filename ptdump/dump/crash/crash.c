// SPDX-License-Identifier: GPL-2.0
/*
 * The back end on crash.
 *
 * crash gives physical memory, types, and the paths of debuginfo. Where the dump allows, the rest comes from
 * the code that vmcore-ptdump uses, so that the two never disagree on a name or a missing page.
 */
#include "dump/crash/crash.h"

#include <string.h>
#include <sys/stat.h>

#include "dump/crash/ask.h"
#include "dump/format/layout.h"
#include "dump/kallsyms.h"
#include "dump/notes.h"
#include "dump/paging.h"
#include "dump/vmcoreinfo.h"

struct crash_dump {
	struct ptd_dump dump;
	struct ptd_input input;
	struct ptd_layout layout; /* left empty unless we know the file's format */
	struct stat file; /* as it was when it was opened */
	struct ptd_paging paging; /* left zeroed if crash has to translate for us */
	struct ptd_symtab symtab;
	char info_in_memory[PTD_PAGE_SIZE];
	struct ptd_debuginfo debuginfo;
	uint64_t stext;
};

static struct crash_dump *crash_of(struct ptd_dump *dump)
{
	return (struct crash_dump *)dump;
}

/* crash reads an ELF dump's excluded pages as zeros. */
static bool is_lost(const struct crash_dump *self, uint64_t pfn)
{
	const struct ptd_layout *layout = &self->layout;
	struct ptd_page_place place;

	if (layout->format == PTD_FORMAT_OTHER ||
	    (layout->split && (pfn < layout->first_pfn || pfn >= layout->end_pfn)))
		return false;
	return !ptd_layout_find(layout, &self->input, pfn, &place);
}

static bool read_phys(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len)
{
	if (pa / PTD_PAGE_SIZE >= PTD_MAX_PFN)
		return false;
	for (uint64_t pfn = pa / PTD_PAGE_SIZE; pfn * PTD_PAGE_SIZE < pa + len; pfn++)
		if (is_lost(crash_of(dump), pfn))
			return false;
	return ptd_crash_read(true, pa, dst, len);
}

static bool read_virt(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	const struct ptd_paging *paging = &crash_of(dump)->paging;

	return paging->levels ? ptd_paging_read(paging, va, dst, len) :
				ptd_crash_read(false, va, dst, len);
}

static bool symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	return ptd_symtab_address(&crash_of(dump)->symtab, name, addr) ||
	       ptd_crash_symbol(name, addr) || ptd_vmcoreinfo_symbol(dump, name, addr);
}

static enum ptd_status each_symbol(struct ptd_dump *dump, ptd_symbol_fn fn, void *ctx,
				   struct ptd_error *err)
{
	return ptd_symtab_each(&crash_of(dump)->symtab, fn, ctx, err);
}

static long member_offset(struct ptd_dump *dump, const char *type, const char *member)
{
	long offset, size;

	(void)dump;
	return ptd_crash_member(type, member, &offset, &size) ? offset : -1;
}

static long member_size(struct ptd_dump *dump, const char *type, const char *member)
{
	long offset, size;

	(void)dump;
	return ptd_crash_member(type, member, &offset, &size) ? size : -1;
}

static long struct_size(struct ptd_dump *dump, const char *type)
{
	return member_size(dump, type, NULL);
}

static bool vmcoreinfo(struct ptd_dump *dump, const char *key, char *value, size_t size)
{
	const struct crash_dump *self = crash_of(dump);

	return ptd_vmcoreinfo_find(self->layout.vmcoreinfo.items, self->layout.vmcoreinfo.count,
				   key, value, size) ||
	       ptd_vmcoreinfo_find(self->info_in_memory,
				   strnlen(self->info_in_memory, PTD_PAGE_SIZE), key, value, size);
}

static bool last_ip(struct ptd_dump *dump, unsigned int cpu, uint64_t *ip)
{
	return ptd_notes_last_ip(dump, ptd_layout_notes(&crash_of(dump)->layout), cpu, ip);
}

static const struct ptd_dump operations = {
	.read_virt = read_virt,
	.read_phys = read_phys,
	.symbol = symbol,
	.each_symbol = each_symbol,
	.struct_size = struct_size,
	.member_offset = member_offset,
	.member_size = member_size,
	.vmcoreinfo = vmcoreinfo,
	.last_ip = last_ip,
};

/* crash has found KASLR's offset, whether or not the dump states it. */
static enum ptd_status find_file(struct ptd_debuginfo *debuginfo, struct ptd_image *image,
				 const char *build_id, const struct ptd_debug_file **file,
				 struct ptd_error *err)
{
	struct crash_dump *self =
		(void *)((char *)debuginfo - offsetof(struct crash_dump, debuginfo));
	const char *path = ptd_crash_debug_path(image->module);

	if (!path)
		return PTD_OK;
	PTD_TRY(ptd_debug_file_open(&image->file, path, err));
	if (!*image->module)
		image->shift = self->stext - ptd_debug_file_text_start(&image->file);
	else if (*build_id && *image->file.build_id)
		PTD_TRY(ptd_build_check(&(struct ptd_build){ image->module, build_id, "" },
					&image->file, err));
	*file = &image->file;
	return PTD_OK;
}

/*
 * crash has accepted the file, so what we cannot parse is no error. What looks to us like raw memory
 * is to crash some hypervisor's format, with that memory inside.
 */
static enum ptd_status read_layout(struct crash_dump *self, const struct ptd_host *host,
				   struct ptd_error *err)
{
	const char *path = ptd_crash_dump_path();

	self->dump.has_no_registers = ptd_crash_reads_raw_image();
	if (!path || self->dump.has_no_registers)
		return PTD_OK;
	if (ptd_input_open(&self->input, path, err) != PTD_OK ||
	    fstat(self->input.fd, &self->file) ||
	    ptd_input_init(&self->input, host, err) != PTD_OK ||
	    ptd_layout_init(&self->layout, &self->input, err) != PTD_OK ||
	    self->layout.format == PTD_FORMAT_RAW) {
		ptd_layout_fini(&self->layout);
		self->layout = (struct ptd_layout){ 0 };
	}
	return ptd_check_cancel(host, err);
}

static bool read_variable(const char *name, uint64_t *value)
{
	uint64_t addr;

	return ptd_crash_symbol(name, &addr) && ptd_crash_read(false, addr, value, sizeof(*value));
}

/* vmcoreinfo_data was an array until 4.13 made it a pointer. */
static void read_info_in_memory(struct crash_dump *self)
{
	uint64_t addr;

	if (!read_variable("vmcoreinfo_data", &addr))
		return;
	if (!memcmp(&addr, "OSRELEAS", sizeof(addr)))
		ptd_crash_symbol("vmcoreinfo_data", &addr);
	if (!ptd_crash_read(false, addr, self->info_in_memory, PTD_PAGE_SIZE))
		self->info_in_memory[0] = '\0';
}

enum ptd_status ptd_dump_crash_open(struct ptd_dump **dump, struct ptd_debuginfo **debuginfo,
				    const struct ptd_host *host, struct ptd_error *err)
{
	struct crash_dump *self = calloc(1, sizeof(*self));
	struct ptd_error ignored;

	if (!self)
		return ptd_fail_memory(err);
	self->dump = operations;
	self->input.fd = -1;
	self->debuginfo.find_file = find_file;
	ptd_crash_symbol("_stext", &self->stext);
	*dump = &self->dump;
	*debuginfo = &self->debuginfo;

	PTD_TRY(read_layout(self, host, err));
	self->dump.max_pfn = self->layout.max_pfn;
	if (!self->dump.max_pfn && read_variable("max_pfn", &self->dump.max_pfn))
		self->dump.max_pfn = PTD_MIN(self->dump.max_pfn, PTD_MAX_PFN);
	if (!self->layout.vmcoreinfo.count)
		read_info_in_memory(self);
	ptd_paging_init(&self->paging, *dump, &ignored);
	if (ptd_kallsyms_load(&self->symtab, *dump, &ignored) == PTD_OK)
		return PTD_OK;
	return ptd_crash_symbols(&self->symtab, err);
}

bool ptd_dump_crash_is_current(struct ptd_dump *dump)
{
	const struct crash_dump *self = crash_of(dump);
	const struct stat *then = &self->file;
	struct stat now;

	return !dump->own_failure && !fstat(self->input.fd, &now) && now.st_size == then->st_size &&
	       !memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim));
}

void ptd_dump_crash_warn(struct ptd_dump *dump, const struct ptd_host *host)
{
	const char *path = ptd_crash_dump_path();

	if (!path)
		ptd_warn(
			host,
			"this is a live system, so the trace may change while it is read; 'vmcore-ptdump /proc/kcore' keeps it still");
	else if (crash_of(dump)->layout.cut)
		ptd_warn(host, "%s is truncated; using the pages that survive", path);
}

void ptd_dump_crash_free(struct ptd_dump **dump)
{
	struct crash_dump *self = crash_of(*dump);

	if (!self)
		return;
	ptd_debuginfo_fini(&self->debuginfo);
	ptd_symtab_fini(&self->symtab);
	ptd_layout_fini(&self->layout);
	ptd_input_fini(&self->input);
	free(self);
}
