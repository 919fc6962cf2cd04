/* SPDX-License-Identifier: GPL-2.0 */
/* Steps inside a folder that is open. None follows a link, and each sets errno when it fails. */
#ifndef PTD_BASE_FOLDER_H
#define PTD_BASE_FOLDER_H

#include "base/vec.h"

struct ptd_names {
	PTD_VEC(char *) list;
};

void ptd_names_fini(struct ptd_names *names);

/* A descriptor, or -1. */
int ptd_folder_open(int parent, const char *name);
/* Opens the folder that holds @path, making it if @make, and points @leaf at the name in there. */
int ptd_folder_open_parent(int root, const char *path, bool make, const char **leaf);
bool ptd_folder_list(int folder, struct ptd_names *names);
/* Whether anything has this name. When that cannot be told, something may. */
bool ptd_folder_has(int folder, const char *name);
/* Removes a file, a link or a whole tree, if there is one. */
bool ptd_folder_remove(int folder, const char *name);

/* Opens a regular file to read it. @flags may be O_NOFOLLOW. The caller closes @fd even on failure. */
enum ptd_status ptd_open_regular(int folder, const char *name, int flags, int *fd, uint64_t *size,
				 struct ptd_error *err);

/* Waits until a file, or a folder's list of names, is on disk. */
bool ptd_sync(int fd);

#endif
