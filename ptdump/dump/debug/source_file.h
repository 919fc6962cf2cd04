/* SPDX-License-Identifier: GPL-2.0 */
/* The source files that debuginfo names, and their text where they are at hand. */
#ifndef PTD_DUMP_DEBUG_SOURCE_FILE_H
#define PTD_DUMP_DEBUG_SOURCE_FILE_H

#include <elfutils/libdw.h>
#include <limits.h>

#include "base/mapping.h"
#include "base/vec.h"

struct ptd_source_file {
	char *name; /* "fs/read_write.c": without the top of the kernel's tree, and escaped */
	char *path; /* where it was when it was compiled */

	bool was_sought;
	struct ptd_mapping text;
	PTD_VEC(uint32_t) line_starts;
};

/* Starts zeroed. */
struct ptd_source_files {
	char tree[PATH_MAX]; /* where the kernel's sources were when it was built */
	void *by_path;
};

void ptd_source_files_find_tree(struct ptd_source_files *files, Dwarf *kernel);
/* The one entry for what @unit calls @name. NULL if @name is, or when memory is short. */
struct ptd_source_file *ptd_source_files_get(struct ptd_source_files *files, Dwarf_Die *unit,
					     const char *name);
void ptd_source_files_fini(struct ptd_source_files *files);

/* Copies a line, escaped and without its indentation. False if it is not at hand. */
bool ptd_source_file_line(const struct ptd_source_files *files, struct ptd_source_file *file,
			  int line, char *text, size_t size);

#endif
