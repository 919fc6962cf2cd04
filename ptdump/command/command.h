/* SPDX-License-Identifier: GPL-2.0 */
/* The one command that crash and vmcore-ptdump both run. */
#ifndef PTD_COMMAND_COMMAND_H
#define PTD_COMMAND_COMMAND_H

#include "command/options.h"
#include "session/session.h"

enum ptd_exit {
	PTD_EXIT_OK,
	PTD_EXIT_ERROR,
	PTD_EXIT_USAGE,
	PTD_EXIT_NO_TRACE,
	PTD_EXIT_PARTIAL,
};

/*
 * Does what @options ask, writing results to @out_fd. On PTD_OK, @partial says whether damage left
 * them incomplete. Whatever happens, nothing is held afterwards but what @session keeps.
 */
enum ptd_status ptd_command_run(const struct ptd_options *options, struct ptd_session *session,
				int out_fd, const struct ptd_host *host, bool *partial,
				struct ptd_error *err);

enum ptd_exit ptd_exit_status(enum ptd_status status, bool partial);

#endif
