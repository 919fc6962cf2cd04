// SPDX-License-Identifier: GPL-2.0
/* The back end on dump files, and on /proc/kcore, which is laid out like one. */
#include "dump/file/file.h"

#include <string.h>

#include "base/text.h"
#include "dump/file/hole.h"
#include "dump/file/page.h"
#include "dump/file/running.h"
#include "dump/file/vmlinux.h"
#include "dump/kallsyms.h"
#include "dump/notes.h"
#include "dump/paging.h"
#include "dump/vmcoreinfo.h"

/* An ELF note's, with the name "VMCOREINFO". */
#define NOTE_HEADER 24
#define REMEDY "pass the kernel's vmlinux with --vmlinux, or use ptdump in crash"

struct file_dump {
	struct ptd_dump dump;
	struct ptd_memory memory;
	struct ptd_running running;
	struct ptd_paging paging;
	struct ptd_symtab symtab;
	struct ptd_types *types;
	/* They came from the dump itself, so they may be shed. See symtab_of() and types_of(). */
	bool has_kallsyms, has_btf;
	const char *info; /* VMCOREINFO */
	size_t info_len;
	char found_info[PTD_PAGE_SIZE];
	struct ptd_error no_symbols, no_types;
};

static struct file_dump *file_of(struct ptd_dump *dump)
{
	return (struct file_dump *)dump;
}

static bool locate(struct ptd_dump *dump, uint64_t pa, struct ptd_stored_page *stored)
{
	return ptd_memory_locate(&file_of(dump)->memory, pa / PTD_PAGE_SIZE, stored);
}

static bool read_phys(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len)
{
	struct ptd_memory *memory = &file_of(dump)->memory;

	if (ptd_memory_read(memory, pa, dst, len))
		return true;
	if (*memory->failure.message)
		dump->own_failure = memory->failure.message;
	return false;
}

static bool read_virt(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	return ptd_paging_read(&file_of(dump)->paging, va, dst, len);
}

static const struct ptd_symtab *symtab_of(struct ptd_dump *dump)
{
	struct file_dump *self = file_of(dump);

	if (self->has_kallsyms && !self->symtab.entries.count) {
		/* Reading it looks up symbols. */
		self->has_kallsyms = false;
		if (ptd_kallsyms_load(&self->symtab, dump, &self->no_symbols) == PTD_OK)
			self->has_kallsyms = true;
		else
			dump->own_failure = self->no_symbols.message;
	}
	return &self->symtab;
}

/* NULL if there are none. */
static struct ptd_types *types_of(struct ptd_dump *dump)
{
	struct file_dump *self = file_of(dump);

	if (self->has_btf && !self->types &&
	    ptd_types_from_dump(&self->types, dump, &self->no_types) != PTD_OK) {
		self->has_btf = false;
		dump->own_failure = self->no_types.message;
	}
	return self->types;
}

static void shed_names(struct ptd_dump *dump)
{
	struct file_dump *self = file_of(dump);

	if (self->has_kallsyms)
		ptd_symtab_fini(&self->symtab);
	if (self->has_btf && self->types) {
		self->types->free(self->types);
		self->types = NULL;
	}
}

static bool symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	return ptd_symtab_address(symtab_of(dump), name, addr) ||
	       ptd_vmcoreinfo_symbol(dump, name, addr);
}

static enum ptd_status each_symbol(struct ptd_dump *dump, ptd_symbol_fn fn, void *ctx,
				   struct ptd_error *err)
{
	return ptd_symtab_each(symtab_of(dump), fn, ctx, err);
}

static struct ptd_member describe(struct ptd_dump *dump, const char *type, const char *member)
{
	struct ptd_types *types = types_of(dump);
	struct ptd_member found;

	if (types && types->find(types, type, member, &found))
		return found;
	return (struct ptd_member){ -1, -1 };
}

static long struct_size(struct ptd_dump *dump, const char *type)
{
	return describe(dump, type, NULL).size;
}

static long member_offset(struct ptd_dump *dump, const char *type, const char *member)
{
	return describe(dump, type, member).offset;
}

static long member_size(struct ptd_dump *dump, const char *type, const char *member)
{
	return describe(dump, type, member).size;
}

static bool prototype(struct ptd_dump *dump, const char *function, struct ptd_prototype *found)
{
	struct ptd_types *types = types_of(dump);

	return types && types->prototype && types->prototype(types, function, found);
}

static bool vmcoreinfo(struct ptd_dump *dump, const char *key, char *value, size_t size)
{
	return ptd_vmcoreinfo_find(file_of(dump)->info, file_of(dump)->info_len, key, value, size);
}

static bool last_ip(struct ptd_dump *dump, unsigned int cpu, uint64_t *ip)
{
	const struct ptd_layout *layout = &file_of(dump)->memory.parts.items[0].layout;

	return !dump->pause && ptd_notes_last_ip(dump, ptd_layout_notes(layout), cpu, ip);
}

static void refresh(struct ptd_dump *dump)
{
	ptd_memory_forget(&file_of(dump)->memory);
}

static enum ptd_status pause_logger(struct ptd_dump *dump, struct ptd_error *err)
{
	refresh(dump);
	return ptd_running_pause(&file_of(dump)->running, err);
}

static enum ptd_status resume_logger(struct ptd_dump *dump, struct ptd_error *err)
{
	return ptd_running_resume(&file_of(dump)->running, err);
}

static const struct ptd_dump operations = {
	.read_virt = read_virt,
	.read_phys = read_phys,
	.symbol = symbol,
	.each_symbol = each_symbol,
	.struct_size = struct_size,
	.member_offset = member_offset,
	.member_size = member_size,
	.prototype = prototype,
	.shed_names = shed_names,
	.vmcoreinfo = vmcoreinfo,
	.last_ip = last_ip,
};

/* Whether VMCOREINFO, as found in memory, is this kernel's and not a guest's or an earlier one's. */
static bool describes_this_kernel(void *ctx)
{
	struct file_dump *self = ctx;
	char release[65], uts[4 + 6 * 65];
	struct ptd_error ignored;
	uint64_t addr, pa;

	return vmcoreinfo(&self->dump, "OSRELEASE", release, sizeof(release)) &&
	       ptd_paging_init(&self->paging, &self->dump, &ignored) == PTD_OK &&
	       ptd_vmcoreinfo_symbol(&self->dump, "init_uts_ns", &addr) &&
	       ptd_paging_translate(&self->paging, addr, &pa) &&
	       read_phys(&self->dump, pa, uts, sizeof(uts)) &&
	       memmem(uts, sizeof(uts), release, strlen(release) + 1);
}

/*
 * A hypervisor puts VMCOREINFO in its dump only if the guest told it where that is. Since 4.13 the
 * kernel keeps the text at the start of a page, and a copy in a note at the start of another. Only
 * a text that has @key is taken.
 */
static enum ptd_status search_vmcoreinfo(struct file_dump *self, const char *key,
					 const struct ptd_host *host, struct ptd_error *err)
{
	static const char start[] = "OSRELEASE=";
	uint64_t end = self->memory.parts.items[0].layout.max_pfn;
	char value[65];

	for (uint64_t pfn = 0; (pfn = ptd_memory_next(&self->memory, pfn)) < end; pfn++) {
		PTD_TRY(ptd_check_cancel(host, err));
		if (pfn % 4096 == 0)
			ptd_progress(host, "searching for VMCOREINFO", pfn, end);
		if (!read_phys(&self->dump, pfn * PTD_PAGE_SIZE, self->found_info, PTD_PAGE_SIZE))
			continue;
		self->info = memmem(self->found_info, NOTE_HEADER + strlen(start), start,
				    strlen(start));
		if (!self->info)
			continue;
		self->info_len = strnlen(self->info, self->found_info + PTD_PAGE_SIZE - self->info);
		if (vmcoreinfo(&self->dump, key, value, sizeof(value)) &&
		    ptd_hole_guess(&self->memory, describes_this_kernel, self))
			return PTD_OK;
	}
	self->info_len = 0;
	if (self->memory.parts.items[0].layout.format == PTD_FORMAT_RAW)
		return ptd_fail(
			err, PTD_MISSING,
			"it looks like raw memory, but holds no kernel at its right address; it may be a dump whose header is damaged, or lack some ranges");
	return ptd_fail(
		err, PTD_MISSING,
		"the dump has no usable VMCOREINFO, in its notes or its memory; try ptdump in crash");
}

static enum ptd_status find_kernel(struct file_dump *self, const struct ptd_host *host,
				   struct ptd_error *err)
{
	const struct ptd_layout *layout = &self->memory.parts.items[0].layout;

	self->dump.max_pfn = layout->max_pfn;
	self->dump.has_no_registers = layout->format == PTD_FORMAT_RAW ||
				      layout->format == PTD_FORMAT_LIME;
	self->info = layout->vmcoreinfo.items;
	self->info_len = layout->vmcoreinfo.count;
	if (ptd_paging_init(&self->paging, &self->dump, err) == PTD_OK)
		return PTD_OK;
	return search_vmcoreinfo(self, "OSRELEASE", host, err);
}

static enum ptd_status choose_vmlinux(struct file_dump *self, struct ptd_vmlinux *vmlinux,
				      struct ptd_error *err)
{
	char build_id[PTD_BUILD_ID_SIZE], value[65] = "", release[PTD_ESCAPED_SIZE(64)];

	ptd_build_id_of_kernel(&self->dump, build_id);
	vmcoreinfo(&self->dump, "OSRELEASE", value, sizeof(value));
	ptd_escape(release, sizeof(release), value, sizeof(value));
	return ptd_vmlinux_choose(vmlinux, build_id, release, err);
}

/*
 * A hypervisor's dump that is taken while kdump is at work holds two kernels. The one that crashed
 * added the time of that to its VMCOREINFO.
 */
static enum ptd_status pass_capture_kernel(struct file_dump *self, const struct ptd_host *host,
					   struct ptd_error *err)
{
	enum ptd_status status;

	ptd_symtab_fini(&self->symtab);
	self->symtab = (struct ptd_symtab){ 0 };
	status = search_vmcoreinfo(self, "CRASHTIME", host, err);
	if (status == PTD_MISSING)
		ptd_error_set(err,
			      "it holds kdump's capture kernel, but not the kernel that crashed");
	return status;
}

/* @status is that of reading kallsyms. */
static enum ptd_status settle_symbols(struct file_dump *self, enum ptd_status status,
				      const struct ptd_vmlinux *vmlinux, struct ptd_error *err)
{
	struct ptd_error *why = &self->no_symbols;
	uint64_t stext;

	self->has_kallsyms = status == PTD_OK;
	/* Without CONFIG_KALLSYMS_ALL, kallsyms has no variables. */
	if (!ptd_symtab_find(&self->symtab, "init_task") && vmlinux &&
	    ptd_vmcoreinfo_symbol(&self->dump, "_stext", &stext)) {
		struct ptd_symtab full = { 0 };
		enum ptd_status other = ptd_vmlinux_symbols(vmlinux, stext, &full, why);

		if (other == PTD_OK) {
			ptd_symtab_fini(&self->symtab);
			self->symtab = full;
			self->has_kallsyms = false;
		}
		if (other == PTD_OK || other == PTD_SYSTEM)
			status = other;
	}
	if (status == PTD_SYSTEM)
		*err = *why;
	if (status == PTD_OK || status == PTD_SYSTEM)
		return status;
	ptd_error_set(why, "%s; " REMEDY, why->message);
	self->dump.no_symbols = why->message;
	self->dump.names_are_damaged = status != PTD_UNSUPPORTED;
	return PTD_OK;
}

static enum ptd_status load_types(struct file_dump *self, const struct ptd_vmlinux *vmlinux,
				  struct ptd_error *err)
{
	struct ptd_error *why = &self->no_types;
	enum ptd_status status = ptd_types_from_dump(&self->types, &self->dump, why);

	self->has_btf = status == PTD_OK;
	if (status != PTD_OK && status != PTD_SYSTEM && vmlinux) {
		enum ptd_status other = ptd_vmlinux_types(vmlinux, &self->types, why);

		if (other == PTD_OK || other == PTD_SYSTEM)
			status = other;
	}
	if (status == PTD_SYSTEM)
		*err = *why;
	if (status == PTD_OK || status == PTD_SYSTEM)
		return status;
	ptd_error_set(why, "%s; " REMEDY, why->message);
	self->dump.names_are_damaged |= status != PTD_UNSUPPORTED;
	self->dump.no_types = self->dump.no_symbols ? self->dump.no_symbols : why->message;
	return PTD_OK;
}

static enum ptd_status load(struct file_dump *self, const char *const *paths, size_t count,
			    struct ptd_vmlinux *vmlinux, const struct ptd_host *host,
			    struct ptd_error *err)
{
	enum ptd_status status, kallsyms = PTD_OK;

	if (ptd_is_running_kernel(paths[0])) {
		PTD_TRY(ptd_running_open(&self->running, paths[0], host, err));
		self->dump.pause = pause_logger;
		self->dump.resume = resume_logger;
		self->dump.refresh = refresh;
	} else {
		self->dump.locate = locate;
		self->dump.fetch = ptd_page_fetch;
	}
	PTD_TRY(ptd_memory_open(&self->memory, paths, count, host, err));
	status = find_kernel(self, host, err);
	if (status == PTD_OK)
		kallsyms = ptd_kallsyms_load(&self->symtab, &self->dump, &self->no_symbols);
	if (status == PTD_OK && ptd_dump_is_of_capture_kernel(&self->dump) &&
	    (status = pass_capture_kernel(self, host, err)) == PTD_OK)
		kallsyms = ptd_kallsyms_load(&self->symtab, &self->dump, &self->no_symbols);
	ptd_progress(host, NULL, 0, 0);
	if (status != PTD_OK)
		return ptd_context(err, status, "%s", paths[0]);
	if (vmlinux)
		PTD_TRY(choose_vmlinux(self, vmlinux, err));
	PTD_TRY(settle_symbols(self, kallsyms, vmlinux, err));
	status = ptd_hole_settle(&self->memory, &self->dump, err);
	if (status != PTD_OK)
		return ptd_context(err, status, "%s", paths[0]);
	self->dump.max_pfn = self->memory.parts.items[0].layout.max_pfn;
	/* Again, for the direct map, which only the symbols can locate. */
	PTD_TRY(ptd_paging_init(&self->paging, &self->dump, err));
	return load_types(self, vmlinux, err);
}

enum ptd_status ptd_dump_file_open(struct ptd_dump **dump, const char *const *paths, size_t count,
				   struct ptd_vmlinux *vmlinux, const struct ptd_host *host,
				   struct ptd_error *err)
{
	struct file_dump *self = calloc(1, sizeof(*self));
	enum ptd_status status;

	*dump = NULL;
	if (!self)
		return ptd_fail_memory(err);
	self->dump = operations;
	self->running.snapshot = -1;
	*dump = &self->dump;
	status = ptd_dump_verdict(*dump, load(self, paths, count, vmlinux, host, err), err);
	if (status != PTD_OK)
		ptd_dump_file_free(dump);
	return status;
}

void ptd_dump_file_free(struct ptd_dump **dump)
{
	struct file_dump *self = file_of(*dump);

	if (!self)
		return;
	if (self->types)
		self->types->free(self->types);
	ptd_symtab_fini(&self->symtab);
	ptd_memory_fini(&self->memory);
	ptd_running_fini(&self->running);
	free(self);
	*dump = NULL;
}
