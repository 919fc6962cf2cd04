/* SPDX-License-Identifier: GPL-2.0 */
/* The one command that crash and vmcore-ptdump both run. */
#ifndef PTD_COMMAND_COMMAND_H
#define PTD_COMMAND_COMMAND_H

#include "capture/capture.h"
#include "command/options.h"

enum ptd_exit {
	PTD_EXIT_OK,
	PTD_EXIT_ERROR,
	PTD_EXIT_USAGE,
	PTD_EXIT_NO_TRACE,
	PTD_EXIT_PARTIAL,
};

/* Exactly one of the first three is set. */
struct ptd_source {
	struct ptd_dump *dump;
	const char *folder; /* a saved OUTDIR */
	const char *raw_file;
	struct ptd_source_lines *lines; /* NULL when source lines cannot be had */
};

/*
 * Does what @options ask, writing results to @out_fd. On PTD_OK, @partial says whether damage left
 * them incomplete. Whatever happens, all that was acquired is released.
 */
enum ptd_status ptd_command_run(const struct ptd_options *options, const struct ptd_source *source,
				int out_fd, const struct ptd_host *host, bool *partial,
				struct ptd_error *err);

enum ptd_exit ptd_exit_status(enum ptd_status status, bool partial);

#endif
