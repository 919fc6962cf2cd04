// SPDX-License-Identifier: GPL-2.0
/*
 * Writes OUTDIR. New files gather in a hidden folder inside it, and move up only once all are
 * whole. Every step is relative to a descriptor, and none follows a link.
 */
#include "capture/outdir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"

#define STAGE ".ptdump-unfinished"
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define CREATE_FILE (O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC)
#define MAX_TREE_DEPTH 16

struct ptd_outdir {
	int fd, stage_fd;
	size_t created; /* how many of the path's last components we made */
	bool committed;
	char path[];
};

struct names {
	PTD_VEC(char *) list;
};

static void names_fini(struct names *names)
{
	ptd_vec_for_each(name, &names->list)
		free(*name);
	ptd_vec_fini(&names->list);
}

/* Lists a folder before anything in it changes. False, with errno set, on failure. */
static bool list_folder(int fd, struct names *names)
{
	int own = openat(fd, ".", OPEN_FOLDER);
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

/* Removes a file, a link, or a folder up to @depth levels deep. */
static bool remove_entry(int parent, const char *name, unsigned int depth)
{
	PTD_AUTO(names_fini) struct names names = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1;

	if (!unlinkat(parent, name, 0) || errno == ENOENT)
		return true;
	if (errno != EISDIR || !depth)
		return false;
	fd = openat(parent, name, OPEN_FOLDER);
	if (fd < 0 || !list_folder(fd, &names))
		return false;
	ptd_vec_for_each(child, &names.list) {
		if (!remove_entry(fd, *child, depth - 1))
			return false;
	}
	return !unlinkat(parent, name, AT_REMOVEDIR);
}

static enum ptd_status create_path(struct ptd_outdir *outdir, struct ptd_error *err)
{
	char *path = outdir->path;

	for (char *end = path; *end;) {
		char kept;
		bool made;

		end += strspn(end, "/");
		end += strcspn(end, "/");
		kept = *end;
		*end = '\0';
		made = !mkdir(path, 0700);
		if (!made && errno != EEXIST)
			return ptd_fail_errno(err, "cannot create %s", path);
		*end = kept;
		outdir->created = made ? outdir->created + 1 : 0;
	}
	return PTD_OK;
}

static enum ptd_status open_path(struct ptd_outdir *outdir, struct ptd_error *err)
{
	const char *path = outdir->path;
	struct stat info;

	if (lstat(path, &info))
		PTD_TRY(create_path(outdir, err));
	else if (S_ISLNK(info.st_mode))
		return ptd_fail(
			err, PTD_SYSTEM,
			"%s is a symbolic link, which is never written through; name the folder itself",
			path);
	outdir->fd = open(path, OPEN_FOLDER);
	if (outdir->fd < 0)
		return ptd_fail_errno(err, "cannot open the folder %s", path);
	/* Some network file systems have no locks, and are still worth writing to. */
	if (flock(outdir->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return ptd_fail(err, PTD_SYSTEM, "another run is writing to %s", path);
	return PTD_OK;
}

static enum ptd_status refuse(const struct ptd_outdir *outdir, const char *name,
			      struct ptd_error *err)
{
	char escaped[PTD_ESCAPED_SIZE(64)];

	ptd_escape(escaped, sizeof(escaped), name, 64);
	return ptd_fail(
		err, PTD_SYSTEM,
		"%s is not empty: it holds %s, which ptdump did not write; name a new or empty folder",
		outdir->path, escaped);
}

static enum ptd_status check_content(const struct ptd_outdir *outdir, bool replace,
				     struct ptd_error *err)
{
	PTD_AUTO(names_fini) struct names names = { 0 };
	bool has_result = false;
	const char *other = NULL;

	if (!list_folder(outdir->fd, &names))
		return ptd_fail_errno(err, "cannot read %s", outdir->path);
	ptd_vec_for_each(name, &names.list) {
		bool is_ours = ptd_is_result_entry(outdir->fd, *name);
		bool is_stage = !strcmp(*name, STAGE);

		has_result |= is_stage || (is_ours && !strcmp(*name, PTD_CAPTURE_FILE));
		/* perf's own recordings can be folders of this name too. */
		if (!is_stage && (!is_ours || ptd_is_result_tree(*name)))
			other = *name;
	}
	if (other && !has_result)
		return refuse(outdir, other, err);
	if (names.list.count && !replace)
		return ptd_fail(err, PTD_SYSTEM,
				"%s is not empty: it holds an earlier result; -F replaces that",
				outdir->path);
	return PTD_OK;
}

static enum ptd_status open_stage(struct ptd_outdir *outdir, struct ptd_error *err)
{
	if (remove_entry(outdir->fd, STAGE, MAX_TREE_DEPTH) && !mkdirat(outdir->fd, STAGE, 0700))
		outdir->stage_fd = openat(outdir->fd, STAGE, OPEN_FOLDER);
	if (outdir->stage_fd < 0)
		return ptd_fail_errno(err, "cannot write to %s", outdir->path);
	return PTD_OK;
}

/* With "/" or "/." at its end, the kernel would follow a link despite O_NOFOLLOW. */
static void trim_path(char *path)
{
	size_t len = strlen(path);

	while (len > 1 && (path[len - 1] == '/' || (path[len - 1] == '.' && path[len - 2] == '/')))
		path[--len] = '\0';
}

enum ptd_status ptd_outdir_open(const char *path, bool replace, struct ptd_outdir **result,
				struct ptd_error *err)
{
	size_t size = strlen(path) + 1;
	PTD_AUTO(ptd_outdir_free) struct ptd_outdir *outdir = calloc(1, sizeof(*outdir) + size);

	if (!outdir)
		return ptd_fail_memory(err);
	outdir->fd = outdir->stage_fd = -1;
	trim_path(memcpy(outdir->path, path, size));
	PTD_TRY(open_path(outdir, err));
	PTD_TRY(check_content(outdir, replace, err));
	PTD_TRY(open_stage(outdir, err));
	*result = outdir;
	outdir = NULL;
	return PTD_OK;
}

/* Creates @path under @parent, and the folders on the way. Cuts @path up as it goes. */
static int create_below(int parent, char *path)
{
	PTD_AUTO(ptd_close_fd) int fd = -1;
	char *slash = strchr(path, '/');

	if (!slash)
		return openat(parent, path, CREATE_FILE, 0600);
	*slash = '\0';
	if (!strcmp(path, "..")) {
		errno = EINVAL;
		return -1;
	}
	if (mkdirat(parent, path, 0700) && errno != EEXIST)
		return -1;
	fd = openat(parent, path, OPEN_FOLDER);
	return fd < 0 ? -1 : create_below(fd, slash + 1);
}

enum ptd_status ptd_outdir_create(struct ptd_outdir *outdir, const char *name, int *fd,
				  struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) char *top = strndup(name, strcspn(name, "/"));
	PTD_AUTO(ptd_free_ptr) char *path = strdup(name);

	if (!top || !path)
		return ptd_fail_memory(err);
	if (strchr(name, '/') ? !ptd_is_result_tree(top) : !ptd_is_result_name(top))
		return ptd_fail(err, PTD_UNSUPPORTED, "%s is not a file of OUTDIR", name);
	if (!ptd_is_result_entry(outdir->fd, top))
		return refuse(outdir, top, err);
	*fd = create_below(outdir->stage_fd, path);
	return *fd < 0 ? ptd_fail_errno(err, "cannot create %s/%s", outdir->path, name) : PTD_OK;
}

static enum ptd_status remove_earlier_result(const struct ptd_outdir *outdir, struct ptd_error *err)
{
	PTD_AUTO(names_fini) struct names names = { 0 };

	if (!list_folder(outdir->fd, &names) || !remove_entry(outdir->fd, PTD_MANIFEST_FILE, 0))
		return ptd_fail_errno(err, "cannot replace the result in %s", outdir->path);
	ptd_vec_for_each(name, &names.list) {
		if (ptd_is_result_entry(outdir->fd, *name) &&
		    !remove_entry(outdir->fd, *name,
				  ptd_is_result_tree(*name) ? MAX_TREE_DEPTH : 0))
			return ptd_fail_errno(err, "cannot replace %s/%s", outdir->path, *name);
	}
	return PTD_OK;
}

static enum ptd_status move_up(const struct ptd_outdir *outdir, const struct names *names,
			       bool manifest, struct ptd_error *err)
{
	ptd_vec_for_each(name, &names->list) {
		if (manifest == !strcmp(*name, PTD_MANIFEST_FILE) &&
		    renameat(outdir->stage_fd, *name, outdir->fd, *name))
			return ptd_fail_errno(err, "cannot create %s/%s", outdir->path, *name);
	}
	return PTD_OK;
}

enum ptd_status ptd_outdir_commit(struct ptd_outdir *outdir, struct ptd_error *err)
{
	PTD_AUTO(names_fini) struct names names = { 0 };

	if (!list_folder(outdir->stage_fd, &names))
		return ptd_fail_errno(err, "cannot read %s", outdir->path);
	PTD_TRY(remove_earlier_result(outdir, err));
	/* The new files are now the only copy, so they stay even if a move fails. */
	outdir->committed = true;
	PTD_TRY(move_up(outdir, &names, false, err));
	PTD_TRY(move_up(outdir, &names, true, err));
	unlinkat(outdir->fd, STAGE, AT_REMOVEDIR);
	return PTD_OK;
}

static void remove_created_path(struct ptd_outdir *outdir)
{
	for (size_t left = outdir->created; left;) {
		char *slash = strrchr(outdir->path, '/');

		/* The path may end in the component that could not be made. */
		left -= !rmdir(outdir->path);
		if (!slash || slash == outdir->path)
			break;
		*slash = '\0';
	}
}

void ptd_outdir_free(struct ptd_outdir **pointer)
{
	struct ptd_outdir *outdir = *pointer;

	if (!outdir)
		return;
	if (!outdir->committed) {
		if (outdir->stage_fd >= 0)
			remove_entry(outdir->fd, STAGE, MAX_TREE_DEPTH);
		remove_created_path(outdir);
	}
	ptd_close_fd(&outdir->stage_fd);
	ptd_close_fd(&outdir->fd);
	free(outdir);
	*pointer = NULL;
}

enum ptd_status ptd_outdir_temp_file(struct ptd_outdir *outdir, int *fd, struct ptd_error *err)
{
	if (!outdir)
		return ptd_temp_file(fd, err);
	*fd = openat(outdir->stage_fd, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
	return *fd < 0 ? ptd_temp_file(fd, err) : PTD_OK;
}
