/* SPDX-License-Identifier: GPL-2.0 */
/* What --vmlinux names: source lines, and the symbols and types that a dump may lack. */
#ifndef PTD_DUMP_FILE_VMLINUX_H
#define PTD_DUMP_FILE_VMLINUX_H

#include "dump/debug/debuginfo.h"
#include "dump/file/debug_folder.h"
#include "dump/file/types.h"
#include "dump/symtab.h"

struct ptd_vmlinux {
	struct ptd_debuginfo debuginfo; /* usable once its `check` has passed */
	bool needs_lines; /* the caller may set this; `check` then fails if there are none */
	const char *path;
	const struct ptd_host *host;
	struct ptd_debug_file kernel; /* from a folder: closed until it is chosen, or for good */
	uint64_t kaslr_offset;
	struct ptd_debug_folder folder; /* empty if @path is a file */
};

/* @path and @host must outlive @vmlinux, which the caller releases even after a failure. */
enum ptd_status ptd_vmlinux_open(struct ptd_vmlinux **vmlinux, const char *path,
				 const struct ptd_host *host, struct ptd_error *err);
/* For PTD_AUTO(). *@vmlinux may be NULL. */
void ptd_vmlinux_free(struct ptd_vmlinux **vmlinux);

/* Picks that kernel from the folder, or refuses a file of another build. Either text may be "". */
enum ptd_status ptd_vmlinux_choose(struct ptd_vmlinux *vmlinux, const char *build_id,
				   const char *release, struct ptd_error *err);

/* Fills an empty @symtab, relocated so that _stext lies at @stext. A failure leaves it empty. */
enum ptd_status ptd_vmlinux_symbols(const struct ptd_vmlinux *vmlinux, uint64_t stext,
				    struct ptd_symtab *symtab, struct ptd_error *err);
/* From its BTF, or else its DWARF. @vmlinux must outlive @types. */
enum ptd_status ptd_vmlinux_types(const struct ptd_vmlinux *vmlinux, struct ptd_types **types,
				  struct ptd_error *err);

#endif
