/* SPDX-License-Identifier: GPL-2.0 */
/* Writes OUTDIR so that it is either whole or plainly unfinished, and never through a link. */
#ifndef PTD_BASE_OUTDIR_H
#define PTD_BASE_OUTDIR_H

#include "base/outdir_contents.h"
#include "base/outdir_names.h"
#include "base/temp.h"

struct ptd_outdir;

struct ptd_outdir_request {
	const char *path;
	bool replace; /* it may hold an earlier result */
	const char *source; /* the file or folder that is being read, or NULL */
};

/*
 * Creates the folder, or accepts it if empty. An earlier result stays as it is until
 * ptd_outdir_commit(), and other files beside it are left alone. Any other folder is refused and
 * left untouched.
 */
enum ptd_status ptd_outdir_open(const struct ptd_outdir_request *request,
				const struct ptd_host *host, struct ptd_outdir **outdir,
				struct ptd_error *err);

/* Whether it held no earlier result, so that a commit of part of the new one replaces nothing. */
bool ptd_outdir_is_new(const struct ptd_outdir *outdir);
/* Whether it is the source. Its raw files are then never touched, and are part of the new result. */
bool ptd_outdir_is_source(const struct ptd_outdir *outdir);

/* One of a result's files, while it is being written. */
struct ptd_outdir_file {
	char path[64];
	int fd; /* open for reading too */
	struct ptd_out out;
};

#define PTD_NO_OUTDIR_FILE \
	{                  \
		.fd = -1   \
	}

/* Refuses a name that someone else's file has. */
enum ptd_status ptd_outdir_create(struct ptd_outdir *outdir, struct ptd_outdir_file *file,
				  const char *stem, const char *suffix, struct ptd_error *err);
/* Waits until @file is on disk, closes it, and makes it part of the result. */
enum ptd_status ptd_outdir_finish(struct ptd_outdir *outdir, struct ptd_outdir_file *file,
				  struct ptd_error *err);
void ptd_outdir_file_fini(struct ptd_outdir_file *file);

/* Creates an unlinked file on OUTDIR's file system, or with NULL as ptd_temp_file() does. */
enum ptd_status ptd_outdir_temp_file(struct ptd_outdir *outdir, int *fd, struct ptd_error *err);

/* In a new folder, moves the finished files up, where they stay. It still has no manifest. */
enum ptd_status ptd_outdir_secure(struct ptd_outdir *outdir, struct ptd_error *err);

/*
 * Puts the finished files in place of the earlier result, with a manifest that has the keys of
 * @manifest. More files may follow, or take the place of some, in a later commit.
 */
enum ptd_status ptd_outdir_commit(struct ptd_outdir *outdir, json_t *manifest,
				  struct ptd_error *err);

/* Takes back what has been secured or committed in a new folder. */
void ptd_outdir_withdraw(struct ptd_outdir *outdir);

/* For PTD_AUTO(). Removes all that was not secured or committed. *@outdir may be NULL. */
void ptd_outdir_free(struct ptd_outdir **outdir);

#endif
