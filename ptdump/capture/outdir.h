/* SPDX-License-Identifier: GPL-2.0 */
/* Writes OUTDIR so that it is either whole or plainly unfinished, and never through a link. */
#ifndef PTD_CAPTURE_OUTDIR_H
#define PTD_CAPTURE_OUTDIR_H

#include "base/temp.h"
#include "capture/outdir_names.h"

struct ptd_outdir;

/*
 * Creates @path, or accepts it if empty. With @replace it may hold an earlier result, which stays
 * as it is until ptd_outdir_commit(); other files beside that result are left alone. Any other
 * folder is refused and left untouched.
 */
enum ptd_status ptd_outdir_open(const char *path, bool replace, struct ptd_outdir **outdir,
				struct ptd_error *err);

/*
 * Creates a file, open for reading and writing. The caller closes @fd. @name must be one of a
 * result's, and not taken by someone else's file. Under perf.data/ it may be any path; folders are
 * made.
 */
enum ptd_status ptd_outdir_create(struct ptd_outdir *outdir, const char *name, int *fd,
				  struct ptd_error *err);

/* Creates an unlinked file on OUTDIR's file system, or with NULL as ptd_temp_file() does. */
enum ptd_status ptd_outdir_temp_file(struct ptd_outdir *outdir, int *fd, struct ptd_error *err);

/* Puts the new files in place of the earlier result, manifest.json last. */
enum ptd_status ptd_outdir_commit(struct ptd_outdir *outdir, struct ptd_error *err);

/* For PTD_AUTO(). Unless committed, removes what was created. *@outdir may be NULL. */
void ptd_outdir_free(struct ptd_outdir **outdir);

#endif
