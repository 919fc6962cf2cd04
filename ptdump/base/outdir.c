// SPDX-License-Identifier: GPL-2.0
/*
 * Writes OUTDIR. New files gather in a hidden folder inside it, the stage, and move up only once
 * they are on disk. Every step is relative to a descriptor, and none follows a link.
 */
#include "base/outdir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/outdir_move.h"
#include "base/signature.h"
#include "base/text.h"

#define CREATE_FILE (O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC)
#define DRAFT_FILE "draft.json"

struct ptd_outdir {
	struct ptd_move_job job;
	struct ptd_contents earlier, next; /* what is above the stage, and what is to be */
	struct stat source; /* zeroed if there is none */
	size_t created; /* how many of the path's last components we made */
	bool is_new, is_source;
	bool owns_stage; /* all that is in there may be removed */
	char path[];
};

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
	outdir->job.folder = ptd_folder_open(AT_FDCWD, path);
	if (outdir->job.folder < 0)
		return ptd_fail_errno(err, "cannot open the folder %s", path);
	/* Some network file systems have no locks, and are still worth writing to. */
	if (flock(outdir->job.folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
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
		"%s is not empty: it holds %s, which ptdump did not write; move that away, or name a new or empty folder",
		outdir->path, escaped);
}

static enum ptd_status check_content(struct ptd_outdir *outdir, bool replace, struct ptd_error *err)
{
	PTD_AUTO(ptd_names_fini) struct ptd_names names = { 0 };
	int folder = outdir->job.folder;

	if (!ptd_folder_list(folder, &names))
		return ptd_fail_errno(err, "cannot read %s", outdir->path);
	if (!names.list.count)
		return PTD_OK;
	outdir->job.stage = ptd_folder_open(folder, PTD_STAGE_FOLDER);
	PTD_TRY(ptd_read_earlier(&outdir->job, &outdir->earlier, err));
	if (!outdir->earlier.is_ours && ptd_folder_has(folder, PTD_MANIFEST_FILE))
		return ptd_fail(
			err, PTD_SYSTEM,
			"%s is not empty: its " PTD_MANIFEST_FILE
			" is damaged, or ptdump did not write it; name a new or empty folder",
			outdir->path);
	if (!outdir->earlier.is_ours && outdir->job.stage < 0)
		return refuse(outdir, names.list.items[0], err);
	if (!replace)
		return ptd_fail(err, PTD_SYSTEM,
				"%s is not empty: it holds an earlier result; -F replaces that",
				outdir->path);
	return PTD_OK;
}

/* Until OUTDIR has a manifest, the list of its earlier files is all that shows them to be ours. */
static bool clear_stage(const struct ptd_move_job *job)
{
	PTD_AUTO(ptd_names_fini) struct ptd_names names = { 0 };
	bool needs_list = !ptd_folder_has(job->folder, PTD_MANIFEST_FILE);
	bool is_clear = ptd_folder_list(job->stage, &names);

	ptd_vec_for_each(name, &names.list) {
		if (!needs_list || strcmp(*name, PTD_EARLIER_FILE))
			is_clear &= ptd_folder_remove(job->stage, *name);
	}
	return is_clear;
}

static enum ptd_status reclaim_stage(struct ptd_outdir *outdir, struct ptd_error *err)
{
	outdir->owns_stage = true;
	if (!clear_stage(&outdir->job))
		return ptd_fail_errno(err, "cannot write to %s", outdir->path);
	ptd_contents_fini(&outdir->earlier);
	return PTD_OK;
}

/* Finishes what a killed run had begun to move, and clears away the rest. */
static enum ptd_status settle_stage(struct ptd_outdir *outdir, struct ptd_error *err)
{
	struct ptd_move_job *job = &outdir->job;

	if (job->stage < 0 && !mkdirat(job->folder, PTD_STAGE_FOLDER, 0700))
		job->stage = ptd_folder_open(job->folder, PTD_STAGE_FOLDER);
	if (job->stage < 0)
		return ptd_fail_errno(err, "cannot create %s/" PTD_STAGE_FOLDER, outdir->path);
	PTD_TRY(ptd_finish_move(job, err));
	PTD_TRY(reclaim_stage(outdir, err));
	return ptd_read_earlier(job, &outdir->earlier, err);
}

static bool is_source(const struct ptd_outdir *outdir, int fd)
{
	struct stat info;

	return !fstat(fd, &info) && info.st_dev == outdir->source.st_dev &&
	       info.st_ino == outdir->source.st_ino;
}

/* A file keeps the checksum that it was saved with, so that damage since then still shows. */
static enum ptd_status keep_raw_files(struct ptd_outdir *outdir, struct ptd_error *err)
{
	const char *path;
	json_t *entry;

	outdir->next.format = outdir->earlier.format;
	json_object_foreach(outdir->earlier.files, path, entry) {
		PTD_AUTO(ptd_close_fd) int fd = -1;
		uint64_t size;

		if (!ptd_is_raw_file(path))
			continue;
		if (json_object_set(outdir->next.files, path, entry))
			return ptd_fail_memory(err);
		if (!ptd_contents_has_sum(&outdir->earlier, path) &&
		    !ptd_open_regular(outdir->job.folder, path, O_NOFOLLOW, &fd, &size, err) &&
		    ptd_contents_match(&outdir->earlier, path, fd) &&
		    !ptd_contents_add(&outdir->next, path, fd))
			return ptd_fail_errno(err, "cannot read %s/%s", outdir->path, path);
	}
	return PTD_OK;
}

/* With "/" or "/." at its end, the kernel would follow a link despite O_NOFOLLOW. */
static void trim_path(char *path)
{
	size_t len = strlen(path);

	while (len > 1 && (path[len - 1] == '/' || (path[len - 1] == '.' && path[len - 2] == '/')))
		path[--len] = '\0';
}

enum ptd_status ptd_outdir_open(const struct ptd_outdir_request *request,
				const struct ptd_host *host, struct ptd_outdir **result,
				struct ptd_error *err)
{
	size_t size = strlen(request->path) + 1;
	PTD_AUTO(ptd_outdir_free) struct ptd_outdir *outdir = calloc(1, sizeof(*outdir) + size);

	if (!outdir)
		return ptd_fail_memory(err);
	outdir->job = (struct ptd_move_job){ -1, -1, outdir->path, host };
	outdir->next = (struct ptd_contents){ .format = PTD_FORMAT, .files = json_object() };
	if (!outdir->next.files)
		return ptd_fail_memory(err);
	if (request->source && stat(request->source, &outdir->source))
		return ptd_fail_errno(err, "cannot open %s", request->source);
	trim_path(memcpy(outdir->path, request->path, size));
	PTD_TRY(open_path(outdir, err));
	PTD_TRY(check_content(outdir, request->replace, err));
	PTD_TRY(settle_stage(outdir, err));
	outdir->is_new = !outdir->earlier.is_ours;
	outdir->is_source = is_source(outdir, outdir->job.folder);
	if (outdir->is_source)
		PTD_TRY(keep_raw_files(outdir, err));
	*result = outdir;
	outdir = NULL;
	return PTD_OK;
}

bool ptd_outdir_is_new(const struct ptd_outdir *outdir)
{
	return outdir->is_new;
}

bool ptd_outdir_is_source(const struct ptd_outdir *outdir)
{
	return outdir->is_source;
}

/* A split dump's parts may be called dump.1 and on. */
static bool is_dump(const struct ptd_outdir *outdir, int parent, const char *leaf)
{
	PTD_AUTO(ptd_close_fd) int fd = -1;
	struct ptd_error unused;
	uint8_t start[16];
	uint64_t size;
	ssize_t len;

	if (ptd_open_regular(parent, leaf, O_NOFOLLOW, &fd, &size, &unused) != PTD_OK)
		return false;
	len = read(fd, start, sizeof(start));
	/* The kcore of an export is an ELF core too. */
	return is_source(outdir, fd) ||
	       (strcmp(leaf, "kcore") && len > 0 && ptd_is_dump_header(start, len));
}

static bool is_export(const char *path)
{
	return strchr(path, '/') || !strcmp(path, PTD_TIMELINE_FILE);
}

/* Whether the new result may take the place of whatever is at @path. */
static bool may_take(const struct ptd_outdir *outdir, const char *path)
{
	const char *leaf;
	PTD_AUTO(ptd_close_fd)
	int parent = ptd_folder_open_parent(outdir->job.folder, path, false, &leaf);

	if (parent < 0 || !ptd_folder_has(parent, leaf))
		return errno == ENOENT;
	/* Format 1 does not list its exports, so they will be set aside. */
	return (ptd_contents_lists(&outdir->earlier, path) ||
		(outdir->earlier.format == 1 && is_export(path))) &&
	       !is_dump(outdir, parent, leaf);
}

static enum ptd_status create_in_stage(struct ptd_outdir *outdir, struct ptd_outdir_file *file,
				       struct ptd_error *err)
{
	const char *leaf;
	PTD_AUTO(ptd_close_fd)
	int parent = ptd_folder_open_parent(outdir->job.stage, file->path, true, &leaf);

	file->fd = parent < 0 ? -1 : openat(parent, leaf, CREATE_FILE, 0600);
	if (file->fd < 0 || (leaf != file->path && !ptd_sync(parent)))
		return ptd_fail_errno(err, "cannot create %s/%s", outdir->path, file->path);
	ptd_out_init(&file->out, file->fd, file->path, outdir->job.host);
	return PTD_OK;
}

enum ptd_status ptd_outdir_create(struct ptd_outdir *outdir, struct ptd_outdir_file *file,
				  const char *stem, const char *suffix, struct ptd_error *err)
{
	snprintf(file->path, sizeof(file->path), "%s%s", stem, suffix);
	if (!ptd_is_result_file(file->path))
		return ptd_fail(err, PTD_UNSUPPORTED, "%s is not a file of OUTDIR", file->path);
	if (!may_take(outdir, file->path))
		return refuse(outdir, strchr(file->path, '/') ? PTD_PERF_FOLDER : file->path, err);
	return create_in_stage(outdir, file, err);
}

/* NFS may report a full disk no sooner than at close(). */
static enum ptd_status close_synced(struct ptd_outdir_file *file, struct ptd_error *err)
{
	int fd = file->fd;

	if (!ptd_sync(fd))
		return ptd_fail_errno(err, "cannot write %s", file->out.name);
	file->fd = -1;
	return close(fd) ? ptd_fail_errno(err, "cannot write %s", file->out.name) : PTD_OK;
}

enum ptd_status ptd_outdir_finish(struct ptd_outdir *outdir, struct ptd_outdir_file *file,
				  struct ptd_error *err)
{
	PTD_TRY(ptd_out_flush(&file->out, err));
	if (!ptd_contents_add(&outdir->next, file->path, file->fd))
		return ptd_fail_errno(err, "cannot read %s back", file->path);
	return close_synced(file, err);
}

void ptd_outdir_file_fini(struct ptd_outdir_file *file)
{
	ptd_out_fini(&file->out);
	ptd_close_fd(&file->fd);
}

/* Puts a manifest in the stage as @name, once it and all else there is on disk. */
static enum ptd_status write_manifest(struct ptd_outdir *outdir, json_t *manifest, const char *name,
				      struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = { DRAFT_FILE, .fd = -1 };
	const struct ptd_move_job *job = &outdir->job;

	PTD_TRY(create_in_stage(outdir, &file, err));
	file.out.name = PTD_MANIFEST_FILE;
	PTD_TRY(ptd_contents_write(&outdir->next, manifest, &file.out, err));
	PTD_TRY(ptd_out_flush(&file.out, err));
	PTD_TRY(close_synced(&file, err));
	if (!ptd_sync(job->stage) || !ptd_sync(job->folder) ||
	    renameat(job->stage, DRAFT_FILE, job->stage, name) || !ptd_sync(job->stage))
		return ptd_fail_errno(err, "cannot write to %s", outdir->path);
	return PTD_OK;
}

enum ptd_status ptd_outdir_secure(struct ptd_outdir *outdir, struct ptd_error *err)
{
	if (!outdir->is_new || !json_object_size(outdir->next.files))
		return PTD_OK;
	PTD_TRY(write_manifest(outdir, NULL, PTD_EARLIER_FILE, err));
	/* Should the move fail, the rings that are left in the stage stay there. */
	outdir->owns_stage = false;
	PTD_TRY(ptd_move_files(&outdir->job, &outdir->next, &outdir->earlier, err));
	outdir->owns_stage = true;
	return ptd_read_earlier(&outdir->job, &outdir->earlier, err);
}

enum ptd_status ptd_outdir_commit(struct ptd_outdir *outdir, json_t *manifest,
				  struct ptd_error *err)
{
	PTD_TRY(write_manifest(outdir, manifest, PTD_MANIFEST_FILE, err));
	outdir->owns_stage = false;
	PTD_TRY(ptd_move_result(&outdir->job, &outdir->next, err));
	PTD_TRY(reclaim_stage(outdir, err));
	outdir->earlier = outdir->next;
	outdir->earlier.is_ours = true;
	outdir->earlier.files = json_copy(outdir->next.files);
	return outdir->earlier.files ? PTD_OK : ptd_fail_memory(err);
}

void ptd_outdir_withdraw(struct ptd_outdir *outdir)
{
	const struct ptd_move_job *job = &outdir->job;
	struct ptd_error unused;

	if (!outdir->is_new || !outdir->earlier.is_ours || !outdir->owns_stage)
		return;
	renameat(job->folder, PTD_MANIFEST_FILE, job->stage, PTD_EARLIER_FILE);
	if (ptd_remove_files(job, &outdir->earlier, &(struct ptd_contents){ 0 }, &unused) == PTD_OK)
		unlinkat(job->stage, PTD_EARLIER_FILE, 0);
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
	if (outdir->owns_stage && clear_stage(&outdir->job))
		unlinkat(outdir->job.folder, PTD_STAGE_FOLDER, AT_REMOVEDIR);
	/* This leaves a folder that has anything in it. */
	remove_created_path(outdir);
	ptd_close_fd(&outdir->job.stage);
	ptd_close_fd(&outdir->job.folder);
	ptd_contents_fini(&outdir->earlier);
	ptd_contents_fini(&outdir->next);
	free(outdir);
	*pointer = NULL;
}

enum ptd_status ptd_outdir_temp_file(struct ptd_outdir *outdir, int *fd, struct ptd_error *err)
{
	if (!outdir)
		return ptd_temp_file(fd, err);
	*fd = openat(outdir->job.stage, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
	return *fd < 0 ? ptd_temp_file(fd, err) : PTD_OK;
}
