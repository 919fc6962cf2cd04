// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a whole new result in the place of an earlier one.
 *
 * No system call swaps many files at once, so the stage's manifest serves as a journal. Before it
 * exists, OUTDIR has not been touched. Once it does, each new file is on disk, in the stage or
 * above it, and that is where readers look. Every step from there on can be taken twice, so whoever
 * opens the folder next finishes a move that was cut off.
 *
 * A file is deleted only if it has the checksum that ptdump noted when it wrote it.
 */
#include "base/outdir_move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/outdir_names.h"

#define MAX_KEPT_COPIES 1000

enum ptd_status ptd_read_earlier(const struct ptd_move_job *job, struct ptd_contents *earlier,
				 struct ptd_error *err)
{
	enum ptd_status status = ptd_contents_read(earlier, job->folder, PTD_MANIFEST_FILE, err);

	if (status == PTD_MISSING && job->stage >= 0)
		status = ptd_contents_read(earlier, job->stage, PTD_EARLIER_FILE, err);
	if (!earlier->is_ours)
		ptd_contents_fini(earlier);
	return ptd_is_damage(status) ? PTD_OK : status;
}

static bool is_as_listed(const struct ptd_contents *contents, const char *path, int parent,
			 const char *leaf)
{
	PTD_AUTO(ptd_close_fd) int fd = -1;
	struct ptd_error unused;
	uint64_t size;

	return ptd_open_regular(parent, leaf, O_NOFOLLOW, &fd, &size, &unused) == PTD_OK &&
	       ptd_contents_match(contents, path, fd);
}

enum ptd_status ptd_remove_files(const struct ptd_move_job *job, const struct ptd_contents *earlier,
				 const struct ptd_contents *next, struct ptd_error *err)
{
	const char *path, *leaf;
	json_t *entry;

	json_object_foreach(earlier->files, path, entry) {
		PTD_AUTO(ptd_close_fd)
		int parent = ptd_folder_open_parent(job->folder, path, false, &leaf);

		if (parent < 0 || ptd_contents_lists(next, path) ||
		    !is_as_listed(earlier, path, parent, leaf))
			continue;
		if (unlinkat(parent, leaf, 0))
			return ptd_fail_errno(err, "cannot remove %s/%s", job->path, path);
		/* These fail until they are empty. */
		if (leaf != path) {
			unlinkat(job->folder, PTD_KCORE_FOLDER, AT_REMOVEDIR);
			unlinkat(job->folder, PTD_PERF_FOLDER, AT_REMOVEDIR);
		}
	}
	return PTD_OK;
}

/* Someone may have added notes to it. */
static bool set_aside(const struct ptd_move_job *job, const char *path, int parent,
		      const char *leaf)
{
	char name[96];

	for (unsigned int copy = 1; copy <= MAX_KEPT_COPIES; copy++) {
		snprintf(name, sizeof(name), "%s.kept-%u", leaf, copy);
		if (ptd_folder_has(parent, name))
			continue;
		if (renameat(parent, leaf, parent, name))
			return false;
		ptd_warn(job->host,
			 "%s/%s is not known to be as ptdump wrote it, so it is kept as %s",
			 job->path, path, name);
		return true;
	}
	errno = EEXIST;
	return false;
}

static bool move_file(const struct ptd_move_job *job, const char *path,
		      const struct ptd_contents *earlier)
{
	PTD_AUTO(ptd_close_fd) int from = -1, to = -1;
	const char *leaf;

	from = ptd_folder_open_parent(job->stage, path, false, &leaf);
	if (from < 0 || !ptd_folder_has(from, leaf))
		return errno == ENOENT;
	to = ptd_folder_open_parent(job->folder, path, true, &leaf);
	if (to < 0 || (ptd_folder_has(to, leaf) && !is_as_listed(earlier, path, to, leaf) &&
		       !set_aside(job, path, to, leaf)))
		return false;
	return !renameat(from, leaf, to, leaf) && (leaf == path || ptd_sync(to));
}

enum ptd_status ptd_move_files(const struct ptd_move_job *job, const struct ptd_contents *next,
			       const struct ptd_contents *earlier, struct ptd_error *err)
{
	const char *path;
	json_t *entry;

	json_object_foreach(next->files, path, entry) {
		if (!move_file(job, path, earlier))
			return ptd_fail_errno(err, "cannot create %s/%s", job->path, path);
	}
	return ptd_sync(job->folder) ? PTD_OK :
				       ptd_fail_errno(err, "cannot write to %s", job->path);
}

enum ptd_status ptd_move_result(const struct ptd_move_job *job, const struct ptd_contents *next,
				struct ptd_error *err)
{
	PTD_AUTO(ptd_contents_fini) struct ptd_contents earlier = { 0 };

	PTD_TRY(ptd_read_earlier(job, &earlier, err));
	/* A folder with a manifest is finished, so it has none while old files and new are mixed. */
	if (ptd_folder_has(job->folder, PTD_MANIFEST_FILE) &&
	    !(earlier.is_ours ?
		      !renameat(job->folder, PTD_MANIFEST_FILE, job->stage, PTD_EARLIER_FILE) :
		      set_aside(job, PTD_MANIFEST_FILE, job->folder, PTD_MANIFEST_FILE)))
		return ptd_fail_errno(err, "cannot replace the result in %s", job->path);
	PTD_TRY(ptd_move_files(job, next, &earlier, err));
	PTD_TRY(ptd_remove_files(job, &earlier, next, err));
	if (renameat(job->stage, PTD_MANIFEST_FILE, job->folder, PTD_MANIFEST_FILE) ||
	    !ptd_sync(job->folder))
		return ptd_fail_errno(err, "cannot create %s/" PTD_MANIFEST_FILE, job->path);
	return PTD_OK;
}

enum ptd_status ptd_finish_move(const struct ptd_move_job *job, struct ptd_error *err)
{
	PTD_AUTO(ptd_contents_fini) struct ptd_contents next = { 0 };
	enum ptd_status status = ptd_contents_read(&next, job->stage, PTD_MANIFEST_FILE, err);

	if (status != PTD_OK)
		return ptd_is_damage(status) ? PTD_OK : status;
	return ptd_move_result(job, &next, err);
}
