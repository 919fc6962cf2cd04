/* SPDX-License-Identifier: GPL-2.0 */
/* A vmlinux or a module, as distributions ship it: perhaps compressed, perhaps split in two. */
#ifndef PTD_DUMP_DEBUG_DEBUG_FILE_H
#define PTD_DUMP_DEBUG_DEBUG_FILE_H

#include <elfutils/libdwfl.h>

#include "dump/build_id.h"

#define PTD_KERNEL_NAME "vmlinux"

/* A zeroed one is closed. */
struct ptd_debug_file {
	const char *path;
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	char build_id[PTD_BUILD_ID_SIZE];
};

/* @path must outlive @file, which the caller releases even after a failure. */
enum ptd_status ptd_debug_file_open(struct ptd_debug_file *file, const char *path,
				    struct ptd_error *err);
/* Leaves it closed. */
void ptd_debug_file_fini(struct ptd_debug_file *file);

/* Its own DWARF, or that of the file which it names. If there is none, @err has the cause. */
Dwarf *ptd_debug_file_dwarf(const struct ptd_debug_file *file, Dwarf_Addr *bias,
			    struct ptd_error *err);
/* Where .text, and so _stext, was linked; or 0. */
uint64_t ptd_debug_file_text_start(const struct ptd_debug_file *file);
/* NULL unless the file has that section's bytes. */
Elf_Data *ptd_debug_file_section(const struct ptd_debug_file *file, const char *name);

struct ptd_build {
	const char *name; /* PTD_KERNEL_NAME, or a module's */
	const char *build_id; /* may be "" */
	const char *release; /* of the kernel proper, or "" */
};

/* Refuses a file of another build. Where there is no build ID, only the release can be compared. */
enum ptd_status ptd_build_check(const struct ptd_build *build, const struct ptd_debug_file *file,
				struct ptd_error *err);

#endif
