/* SPDX-License-Identifier: GPL-2.0 */
/* The back end on dump files, which needs neither crash nor debuginfo. */
#ifndef PTD_DUMP_FILE_FILE_H
#define PTD_DUMP_FILE_FILE_H

#include "dump/dump.h"

struct ptd_vmlinux;

/*
 * Opens the dump at @paths: one file, the parts of a split one, or /proc/kcore. A dump without
 * kallsyms or BTF opens too. @vmlinux, if not NULL, must be the dump's kernel's, and supplies what
 * the dump lacks. It and @host must outlive @dump.
 */
enum ptd_status ptd_dump_file_open(struct ptd_dump **dump, const char *const *paths, size_t count,
				   struct ptd_vmlinux *vmlinux, const struct ptd_host *host,
				   struct ptd_error *err);
/* For PTD_AUTO(). *@dump may be NULL. */
void ptd_dump_file_free(struct ptd_dump **dump);

#endif
