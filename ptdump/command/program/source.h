/* SPDX-License-Identifier: GPL-2.0 */
/* Opens SOURCE, with the debuginfo of --vmlinux. */
#ifndef PTD_COMMAND_PROGRAM_SOURCE_H
#define PTD_COMMAND_PROGRAM_SOURCE_H

#include "command/program/recognise.h"
#include "dump/file/vmlinux.h"
#include "session/session.h"

/* Starts zeroed, and must not be moved. */
struct ptd_opened_source {
	struct ptd_recognised found;
	struct ptd_vmlinux *vmlinux;
	struct ptd_session session;
};

/* It puts what it found in place of the first of the sources. Release @source even after a failure. */
enum ptd_status ptd_source_open(struct ptd_opened_source *source, struct ptd_options *options,
				const struct ptd_host *host, struct ptd_error *err);
void ptd_source_close(struct ptd_opened_source *source);

/* Writes the words that would open the same source again, for a shell. */
void ptd_source_write_operands(struct ptd_out *out, const struct ptd_options *options);

#endif
