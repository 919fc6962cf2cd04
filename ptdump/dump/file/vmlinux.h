/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel's vmlinux: source lines, and the symbols and types that a dump may lack. */
#ifndef PTD_DUMP_FILE_VMLINUX_H
#define PTD_DUMP_FILE_VMLINUX_H

#include <elfutils/libdw.h>
#include <limits.h>

#include "dump/file/types.h"
#include "dump/symtab.h"

struct ptd_vmlinux {
	struct ptd_source_lines lines; /* usable if @dwarf is not NULL */
	const char *path;
	char build_id[41]; /* in hex, or empty */
	int fd;
	Elf *elf;
	Dwarf *dwarf;
	char tree[PATH_MAX]; /* where the sources were when it was built */
};

/* @path must outlive @vmlinux, which the caller releases even after a failure. */
enum ptd_status ptd_vmlinux_open(struct ptd_vmlinux **vmlinux, const char *path,
				 struct ptd_error *err);
/* For PTD_AUTO(). *@vmlinux may be NULL. */
void ptd_vmlinux_free(struct ptd_vmlinux **vmlinux);

/* Refuses a vmlinux of another build. Where @build_id is empty, only @release can be compared. */
enum ptd_status ptd_vmlinux_check(const struct ptd_vmlinux *vmlinux, const char *build_id,
				  const char *release, struct ptd_error *err);

/* Fills an empty @symtab, relocated so that _stext lies at @stext. A failure leaves it empty. */
enum ptd_status ptd_vmlinux_symbols(const struct ptd_vmlinux *vmlinux, uint64_t stext,
				    struct ptd_symtab *symtab, struct ptd_error *err);
/* From its BTF, or else its DWARF. @vmlinux must outlive @types. */
enum ptd_status ptd_vmlinux_types(const struct ptd_vmlinux *vmlinux, struct ptd_types **types,
				  struct ptd_error *err);

#endif
