// SPDX-License-Identifier: GPL-2.0
/* A kernel's vmlinux. Never a source of code bytes: the kernel patches its own text. */
#include "dump/file/vmlinux.h"

#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

#include "dump/file/dwarf.h"
#include "dump/paging.h"

static bool find_line(struct ptd_source_lines *lines, uint64_t addr, uint64_t kaslr_offset,
		      char *text, size_t size)
{
	const struct ptd_vmlinux *vmlinux = (struct ptd_vmlinux *)lines;

	return ptd_dwarf_line(vmlinux->dwarf, addr - kaslr_offset, vmlinux->tree, text, size);
}

static enum ptd_status check_lines(struct ptd_source_lines *lines, const char *build_id,
				   const char *release, struct ptd_error *err)
{
	return ptd_vmlinux_check((struct ptd_vmlinux *)lines, build_id, release, err);
}

enum ptd_status ptd_vmlinux_open(struct ptd_vmlinux **vmlinux, const char *path,
				 struct ptd_error *err)
{
	struct ptd_vmlinux *self = calloc(1, sizeof(*self));
	const void *id;
	GElf_Ehdr ehdr;
	ssize_t len;

	*vmlinux = self;
	if (!self)
		return ptd_fail_memory(err);
	self->lines = (struct ptd_source_lines){ find_line, check_lines };
	self->path = path;
	self->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (self->fd < 0)
		return ptd_fail_errno(err, "cannot open %s", path);
	elf_version(EV_CURRENT);
	self->elf = elf_begin(self->fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(self->elf, &ehdr) || ehdr.e_machine != EM_X86_64 ||
	    ehdr.e_type == ET_CORE)
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"%s is not an x86-64 vmlinux; --vmlinux wants the ELF file from the kernel's debug package, not vmlinuz",
			path);
	len = dwelf_elf_gnu_build_id(self->elf, &id);
	for (ssize_t i = 0; i < len && 2 * i + 2 < (ssize_t)sizeof(self->build_id); i++)
		snprintf(self->build_id + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	self->dwarf = dwarf_begin_elf(self->elf, DWARF_C_READ, NULL);
	if (self->dwarf)
		ptd_dwarf_find_tree(self->dwarf, self->tree);
	return PTD_OK;
}

void ptd_vmlinux_free(struct ptd_vmlinux **vmlinux)
{
	if (!*vmlinux)
		return;
	dwarf_end((*vmlinux)->dwarf);
	elf_end((*vmlinux)->elf);
	ptd_close_fd(&(*vmlinux)->fd);
	free(*vmlinux);
}

/* NULL unless the file has the section's bytes. */
static Elf_Data *section_data(Elf *elf, const char *wanted, GElf_Shdr *shdr)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, shdr) ?
					   elf_strptr(elf, names, shdr->sh_name) :
					   NULL;

		if (name && !strcmp(name, wanted) && shdr->sh_type != SHT_NOBITS)
			return elf_getdata(section, NULL);
	}
	return NULL;
}

enum ptd_status ptd_vmlinux_check(const struct ptd_vmlinux *vmlinux, const char *build_id,
				  const char *release, struct ptd_error *err)
{
	char banner[320];
	Elf_Data *rodata;
	GElf_Shdr shdr;

	if (*build_id && *vmlinux->build_id) {
		if (!strncmp(build_id, vmlinux->build_id, strlen(vmlinux->build_id)))
			return PTD_OK;
		return ptd_fail(err, PTD_NOT_FOUND,
				"%s has build ID %s, but the kernel that crashed (%s) has %s",
				vmlinux->path, vmlinux->build_id, release, build_id);
	}
	rodata = section_data(vmlinux->elf, ".rodata", &shdr);
	snprintf(banner, sizeof(banner), "Linux version %s (", release);
	if (*release && rodata && !memmem(rodata->d_buf, rodata->d_size, banner, strlen(banner)))
		return ptd_fail(err, PTD_NOT_FOUND, "%s is not Linux %s, the kernel that crashed",
				vmlinux->path, release);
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
	GElf_Shdr shdr;
	Elf_Data *data = section_data(vmlinux->elf, ".symtab", &shdr);
	uint64_t shift;
	GElf_Sym sym;

	for (int i = 1; data && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(vmlinux->elf, shdr.sh_link, sym.st_name);

		if (name && *name && strncmp(name, ".L", 2) && sym.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(sym.st_info) != STT_FILE)
			PTD_TRY(ptd_symtab_add(symtab, sym.st_value,
					       type_letter(vmlinux->elf, &sym), name, strlen(name),
					       err));
	}
	linked = ptd_symtab_find(symtab, "_stext");
	if (!linked)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s has no kernel symbols", vmlinux->path);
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
	enum ptd_status status = read_symbols(vmlinux, stext, symtab, err);

	if (status != PTD_OK)
		ptd_symtab_fini(symtab);
	return status;
}

enum ptd_status ptd_vmlinux_types(const struct ptd_vmlinux *vmlinux, struct ptd_types **types,
				  struct ptd_error *err)
{
	GElf_Shdr shdr;
	Elf_Data *btf = section_data(vmlinux->elf, ".BTF", &shdr);

	if (btf && ptd_types_from_btf(types, btf->d_buf, btf->d_size, err) == PTD_OK)
		return PTD_OK;
	if (!vmlinux->dwarf)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s has neither BTF nor DWARF",
				vmlinux->path);
	return ptd_types_from_dwarf(types, vmlinux->dwarf, err);
}
