// SPDX-License-Identifier: GPL-2.0
/* Steps inside a folder that is open. */
#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TREE_DEPTH 16

void ptd_names_fini(struct ptd_names *names)
{
	ptd_vec_for_each(name, &names->list)
		free(*name);
	ptd_vec_fini(&names->list);
}

int ptd_folder_open(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int ptd_folder_open_parent(int root, const char *path, bool make, const char **leaf)
{
	const char *slash = strchr(path, '/');
	PTD_AUTO(ptd_free_ptr) char *first = NULL;
	PTD_AUTO(ptd_close_fd) int fd = -1;

	*leaf = path;
	if (!slash)
		return ptd_folder_open(root, ".");
	first = strndup(path, slash - path);
	if (!first || (make && mkdirat(root, first, 0700) && errno != EEXIST))
		return -1;
	fd = ptd_folder_open(root, first);
	return fd < 0 ? -1 : ptd_folder_open_parent(fd, slash + 1, make, leaf);
}

bool ptd_folder_list(int fd, struct ptd_names *names)
{
	int own = ptd_folder_open(fd, ".");
	DIR *folder = own < 0 ? NULL : fdopendir(own);
	const struct dirent *entry;
	int error;

	if (!folder) {
		ptd_close_fd(&own);
		return false;
	}
	for (errno = 0; (entry = readdir(folder)); errno = 0) {
		char *name;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		name = ptd_vec_reserve(&names->list, 1) ? strdup(entry->d_name) : NULL;
		if (!name)
			break;
		names->list.items[names->list.count++] = name;
	}
	error = errno;
	closedir(folder);
	errno = error;
	return !error;
}

bool ptd_folder_has(int folder, const char *name)
{
	struct stat info;

	return !fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) || errno != ENOENT;
}

static bool remove_tree(int parent, const char *name, unsigned int depth)
{
	PTD_AUTO(ptd_names_fini) struct ptd_names names = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1;

	if (!unlinkat(parent, name, 0) || errno == ENOENT)
		return true;
	if (errno != EISDIR || !depth)
		return false;
	fd = ptd_folder_open(parent, name);
	if (fd < 0 || !ptd_folder_list(fd, &names))
		return false;
	ptd_vec_for_each(child, &names.list) {
		if (!remove_tree(fd, *child, depth - 1))
			return false;
	}
	return !unlinkat(parent, name, AT_REMOVEDIR);
}

bool ptd_folder_remove(int folder, const char *name)
{
	return remove_tree(folder, name, MAX_TREE_DEPTH);
}

enum ptd_status ptd_open_regular(int folder, const char *name, int flags, int *fd, uint64_t *size,
				 struct ptd_error *err)
{
	struct stat info;

	/* Opening a FIFO would otherwise wait for ever. */
	*fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
	if (*fd < 0 && errno == ENOENT)
		return ptd_fail(err, PTD_MISSING, "%s is missing", name);
	if (*fd < 0 && errno == ELOOP && flags & O_NOFOLLOW)
		return ptd_fail(err, PTD_CORRUPT, "%s is a symbolic link, which is never followed",
				name);
	if (*fd < 0 || fstat(*fd, &info))
		return ptd_fail_errno(err, "cannot open %s", name);
	if (!S_ISREG(info.st_mode))
		return ptd_fail(err, PTD_CORRUPT, "%s is not a regular file", name);
	*size = info.st_size;
	return PTD_OK;
}

bool ptd_sync(int fd)
{
	/* EINVAL is how a file system says that it has nothing to wait for. */
	return !fsync(fd) || errno == EINVAL;
}
