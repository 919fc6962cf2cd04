/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a whole new result in the place of an earlier one. */
#ifndef PTD_BASE_OUTDIR_MOVE_H
#define PTD_BASE_OUTDIR_MOVE_H

#include "base/outdir_contents.h"

struct ptd_move_job {
	int folder, stage; /* OUTDIR, and its PTD_STAGE_FOLDER */
	const char *path; /* of OUTDIR, for messages */
	const struct ptd_host *host;
};

/* Lists what ptdump has put in the folder. @earlier stays zeroed if nothing shows that it has. */
enum ptd_status ptd_read_earlier(const struct ptd_move_job *job, struct ptd_contents *earlier,
				 struct ptd_error *err);

/* Moves the listed files up, but no manifest, and replaces none of @earlier but its own. */
enum ptd_status ptd_move_files(const struct ptd_move_job *job, const struct ptd_contents *next,
			       const struct ptd_contents *earlier, struct ptd_error *err);

/* Moves up the stage's result, which @next lists. An earlier try may have got any part of the way. */
enum ptd_status ptd_move_result(const struct ptd_move_job *job, const struct ptd_contents *next,
				struct ptd_error *err);
/* The same, if a run that was cut off left a whole result in the stage. */
enum ptd_status ptd_finish_move(const struct ptd_move_job *job, struct ptd_error *err);

/* Removes the files of @earlier that are as it lists them, unless @next has them too. */
enum ptd_status ptd_remove_files(const struct ptd_move_job *job, const struct ptd_contents *earlier,
				 const struct ptd_contents *next, struct ptd_error *err);

#endif
