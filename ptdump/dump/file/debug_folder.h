/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file of one build in a folder of debuginfo, at any depth. */
#ifndef PTD_DUMP_FILE_DEBUG_FOLDER_H
#define PTD_DUMP_FILE_DEBUG_FOLDER_H

#include "base/vec.h"
#include "dump/debug/debug_file.h"

struct ptd_debug_entry {
	char *path;
	char key[64]; /* PTD_KERNEL_NAME, a module's name, or a build ID */
};

struct ptd_debug_folder {
	PTD_VEC(struct ptd_debug_entry) entries;
};

/* Adds to @folder, which starts zeroed, and which the caller releases even after a failure. */
enum ptd_status ptd_debug_folder_list(struct ptd_debug_folder *folder, const char *path,
				      bool is_deep, const struct ptd_host *host,
				      struct ptd_error *err);
void ptd_debug_folder_fini(struct ptd_debug_folder *folder);

/* As ptd_debug_file_open() does, for a file that a user named, and so may be anything. */
enum ptd_status ptd_debug_file_open_named(struct ptd_debug_file *file, const char *path,
					  struct ptd_error *err);

/*
 * Opens the closed @file, with DWARF if any that fits has some. It stays closed if nothing has that
 * name. If something has, but nothing fits, that is a failure.
 */
enum ptd_status ptd_debug_folder_find(const struct ptd_debug_folder *folder,
				      const struct ptd_build *build, struct ptd_debug_file *file,
				      struct ptd_error *err);

#endif
