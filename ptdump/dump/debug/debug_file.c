// SPDX-License-Identifier: GPL-2.0
/* libdwfl unpacks a file, relocates a module, and follows a link to debuginfo. This says why not. */
#include "dump/debug/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
#define COMPRESSED_WITH_ZSTD 2
#define ZSTD_REMEDY "unpack it with objcopy --decompress-debug-sections"

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = dwfl_standard_find_debuginfo,
	.section_address = dwfl_offline_section_address,
};

enum ptd_status ptd_debug_file_open(struct ptd_debug_file *file, const char *path,
				    struct ptd_error *err)
{
	const unsigned char *id = NULL;
	GElf_Ehdr ehdr;
	GElf_Addr addr;
	int len;

	*file = (struct ptd_debug_file){ .path = path, .session = dwfl_begin(&callbacks) };
	if (!file->session)
		return ptd_fail_memory(err);
	file->module = dwfl_report_offline(file->session, "", path, -1);
	if (file->module && !dwfl_report_end(file->session, NULL, NULL))
		file->elf = dwfl_module_getelf(file->module, &addr);
	if (!gelf_getehdr(file->elf, &ehdr) || ehdr.e_machine != EM_X86_64 ||
	    ehdr.e_type == ET_CORE)
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"%s is not an x86-64 vmlinux; --vmlinux wants the ELF file from the kernel's debug package, or a folder with it",
			path);
	len = dwfl_module_build_id(file->module, &id, &addr);
	ptd_build_id_text(file->build_id, id, PTD_MAX(len, 0));
	return PTD_OK;
}

void ptd_debug_file_fini(struct ptd_debug_file *file)
{
	dwfl_end(file->session);
	*file = (struct ptd_debug_file){ 0 };
}

static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
	GElf_Shdr shdr;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &shdr) ?
					   elf_strptr(elf, names, shdr.sh_name) :
					   NULL;

		if (name && !strcmp(name, wanted))
			return section;
	}
	return NULL;
}

Elf_Data *ptd_debug_file_section(const struct ptd_debug_file *file, const char *name)
{
	Elf_Data *data = elf_getdata(find_section(file->elf, name), NULL);

	return data && data->d_buf ? data : NULL;
}

uint64_t ptd_debug_file_text_start(const struct ptd_debug_file *file)
{
	GElf_Shdr shdr;

	return gelf_getshdr(find_section(file->elf, ".text"), &shdr) ? shdr.sh_addr : 0;
}

static void explain_lack(const struct ptd_debug_file *file, struct ptd_error *err)
{
	const char *cause = dwfl_errmsg(-1), *other = NULL, *link;
	GElf_Chdr chdr;
	GElf_Word crc;

	dwfl_module_info(file->module, NULL, NULL, NULL, NULL, NULL, NULL, &other);
	link = dwelf_elf_gnu_debuglink(file->elf, &crc);
	if (gelf_getchdr(find_section(file->elf, ".debug_info"), &chdr) &&
	    chdr.ch_type == COMPRESSED_WITH_ZSTD)
		ptd_error_set(
			err,
			"the DWARF in %s is compressed with zstd, which elfutils %s cannot read; " ZSTD_REMEDY,
			file->path, dwfl_version(NULL));
	else if (other)
		ptd_error_set(
			err,
			"the DWARF in %s cannot be read (%s); if it is compressed with zstd, " ZSTD_REMEDY,
			other, cause);
	else if (link)
		ptd_error_set(
			err,
			"%s has its debuginfo in %s, and no such file of this build is beside it or under /usr/lib/debug",
			file->path, link);
	else
		ptd_error_set(err, "%s has no debuginfo", file->path);
}

Dwarf *ptd_debug_file_dwarf(const struct ptd_debug_file *file, Dwarf_Addr *bias,
			    struct ptd_error *err)
{
	Dwarf *dwarf = dwfl_module_getdwarf(file->module, bias);

	if (!dwarf)
		explain_lack(file, err);
	return dwarf;
}

enum ptd_status ptd_build_check(const struct ptd_build *build, const struct ptd_debug_file *file,
				struct ptd_error *err)
{
	bool is_kernel = !strcmp(build->name, PTD_KERNEL_NAME);
	const Elf_Data *rodata;
	char banner[320];

	if (*build->build_id && *file->build_id) {
		if (!strncmp(build->build_id, file->build_id, strlen(file->build_id)))
			return PTD_OK;
		return ptd_fail(err, PTD_NOT_FOUND, "%s has build ID %s, but the %s (%s) has %s",
				file->path, file->build_id,
				is_kernel ? "kernel that crashed" : "module that was loaded",
				is_kernel ? build->release : build->name, build->build_id);
	}
	if (!is_kernel)
		return ptd_fail(
			err, PTD_NOT_FOUND,
			"%s cannot be shown to be the module that was loaded: %s has no build ID",
			file->path, *file->build_id ? "the trace" : "it");
	rodata = ptd_debug_file_section(file, ".rodata");
	snprintf(banner, sizeof(banner), "Linux version %s (", build->release);
	if (*build->release && rodata &&
	    !memmem(rodata->d_buf, rodata->d_size, banner, strlen(banner)))
		return ptd_fail(err, PTD_NOT_FOUND, "%s is not Linux %s, the kernel that crashed",
				file->path, build->release);
	return PTD_OK;
}
