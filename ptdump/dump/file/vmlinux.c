// SPDX-License-Identifier: GPL-2.0
/* A kernel's vmlinux. Never a source of code bytes: the kernel patches its own text. */
#include "dump/file/vmlinux.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "dump/file/dwarf.h"
#include "dump/paging.h"

static enum ptd_status find_file(struct ptd_debuginfo *debuginfo, struct ptd_image *image,
				 const char *build_id, const struct ptd_debug_file **file,
				 struct ptd_error *err)
{
	struct ptd_vmlinux *self = (struct ptd_vmlinux *)debuginfo;
	Dwarf_Addr bias;

	if (*image->module) {
		PTD_TRY(ptd_debug_folder_find(&self->folder,
					      &(struct ptd_build){ image->module, build_id, "" },
					      &image->file, err));
		*file = image->file.session ? &image->file : NULL;
	} else if (self->kernel.session && ptd_debug_file_dwarf(&self->kernel, &bias, err)) {
		image->shift = self->kaslr_offset;
		*file = &self->kernel;
	}
	return PTD_OK;
}

static enum ptd_status check_kernel(struct ptd_debuginfo *debuginfo,
				    const struct ptd_kernel_identity *kernel, struct ptd_error *err)
{
	struct ptd_vmlinux *self = (struct ptd_vmlinux *)debuginfo;
	Dwarf_Addr bias;

	PTD_TRY(ptd_vmlinux_choose(self, kernel->build_id, kernel->release, err));
	self->kaslr_offset = kernel->kaslr_offset;
	if (!self->needs_lines)
		return PTD_OK;
	if (!self->kernel.session)
		ptd_warn(self->host, "%s holds no vmlinux, so only modules have source lines",
			 self->path);
	else if (!ptd_debug_file_dwarf(&self->kernel, &bias, err))
		return ptd_context(err, PTD_UNSUPPORTED, "source lines need DWARF");
	return PTD_OK;
}

enum ptd_status ptd_vmlinux_open(struct ptd_vmlinux **vmlinux, const char *path,
				 const struct ptd_host *host, struct ptd_error *err)
{
	struct ptd_vmlinux *self = calloc(1, sizeof(*self));
	struct stat info;

	*vmlinux = self;
	if (!self)
		return ptd_fail_memory(err);
	self->debuginfo.find_file = find_file;
	self->debuginfo.check = check_kernel;
	self->host = host;
	self->path = path;
	if (!stat(path, &info) && S_ISDIR(info.st_mode))
		return ptd_debug_folder_list(&self->folder, path, true, host, err);
	return ptd_debug_file_open_named(&self->kernel, path, err);
}

void ptd_vmlinux_free(struct ptd_vmlinux **vmlinux)
{
	if (!*vmlinux)
		return;
	ptd_debuginfo_fini(&(*vmlinux)->debuginfo);
	ptd_debug_file_fini(&(*vmlinux)->kernel);
	ptd_debug_folder_fini(&(*vmlinux)->folder);
	free(*vmlinux);
}

enum ptd_status ptd_vmlinux_choose(struct ptd_vmlinux *vmlinux, const char *build_id,
				   const char *release, struct ptd_error *err)
{
	const struct ptd_build build = { PTD_KERNEL_NAME, build_id, release };

	if (vmlinux->kernel.session)
		return ptd_build_check(&build, &vmlinux->kernel, err);
	return ptd_debug_folder_find(&vmlinux->folder, &build, &vmlinux->kernel, err);
}

static enum ptd_status need_kernel(const struct ptd_vmlinux *vmlinux, struct ptd_error *err)
{
	if (!vmlinux->kernel.session)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s holds no vmlinux", vmlinux->path);
	return PTD_OK;
}

static char type_letter(Elf *elf, const GElf_Sym *sym)
{
	GElf_Shdr shdr;
	char letter = 'a';

	if (sym->st_shndx != SHN_ABS && gelf_getshdr(elf_getscn(elf, sym->st_shndx), &shdr))
		letter = shdr.sh_flags & SHF_EXECINSTR ? 't' : 'd';
	if (GELF_ST_BIND(sym->st_info) == STB_WEAK)
		return letter == 't' ? 'W' : 'V';
	return GELF_ST_BIND(sym->st_info) == STB_GLOBAL ? (char)toupper(letter) : letter;
}

static enum ptd_status read_symbols(const struct ptd_vmlinux *vmlinux, uint64_t stext,
				    struct ptd_symtab *symtab, struct ptd_error *err)
{
	const struct ptd_symtab_entry *linked;
	Dwfl_Module *module = vmlinux->kernel.module;
	int count = dwfl_module_getsymtab(module);
	uint64_t shift;

	for (int i = 1; i < count; i++) {
		GElf_Addr addr;
		GElf_Sym sym;
		Elf *elf;
		const char *name = dwfl_module_getsym_info(module, i, &sym, &addr, NULL, &elf,
							   NULL);

		if (name && *name && strncmp(name, ".L", 2) && sym.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(sym.st_info) != STT_FILE)
			PTD_TRY(ptd_symtab_add(symtab, sym.st_value, type_letter(elf, &sym), name,
					       strlen(name), err));
	}
	linked = ptd_symtab_find(symtab, "_stext");
	if (!linked)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s has no kernel symbols",
				vmlinux->kernel.path);
	shift = stext - linked->addr;
	ptd_vec_for_each(entry, &symtab->entries)
		if (entry->addr >= PTD_KERNEL_MAP)
			entry->addr += shift;
	ptd_symtab_sort(symtab);
	return PTD_OK;
}

enum ptd_status ptd_vmlinux_symbols(const struct ptd_vmlinux *vmlinux, uint64_t stext,
				    struct ptd_symtab *symtab, struct ptd_error *err)
{
	enum ptd_status status = need_kernel(vmlinux, err) ?:
					 read_symbols(vmlinux, stext, symtab, err);

	if (status != PTD_OK)
		ptd_symtab_fini(symtab);
	return status;
}

enum ptd_status ptd_vmlinux_types(const struct ptd_vmlinux *vmlinux, struct ptd_types **types,
				  struct ptd_error *err)
{
	const Elf_Data *btf;
	Dwarf_Addr bias;
	Dwarf *dwarf;

	PTD_TRY(need_kernel(vmlinux, err));
	btf = ptd_debug_file_section(&vmlinux->kernel, ".BTF");
	if (btf && ptd_types_from_btf(types, btf->d_buf, btf->d_size, err) == PTD_OK)
		return PTD_OK;
	dwarf = ptd_debug_file_dwarf(&vmlinux->kernel, &bias, err);
	if (!dwarf)
		return ptd_context(err, PTD_UNSUPPORTED, "there is neither BTF nor DWARF");
	return ptd_types_from_dwarf(types, dwarf, err);
}
