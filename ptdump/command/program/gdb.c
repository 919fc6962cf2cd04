// SPDX-License-Identifier: GPL-2.0
/* --gdb: serves SOURCE to a gdb at the other end of two descriptors. */
#include "command/program/gdb.h"

#include <unistd.h>

#include "command/command.h"
#include "command/program/monitor.h"
#include "command/program/source.h"
#include "command/result.h"
#include "report/text/value_notes.h"

/* gdb shows standard error only while it waits for us, so the warnings come first. */
static enum ptd_status serve(void *server, const struct ptd_question *question,
			     struct ptd_error *err)
{
	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ring->length && ptd_ring_crashed(question->capture, scope->ring))
			ptd_values_of(question->values, scope->ring);
	ptd_result_warn(question);
	ptd_warn_of_values(question);
	return ptd_gdb_serve(server, question, err);
}

enum ptd_status ptd_serve_gdb(struct ptd_options *options, int in_fd, int out_fd,
			      const struct ptd_host *host, struct ptd_error *err)
{
	PTD_AUTO(ptd_source_close) struct ptd_opened_source source = { 0 };
	PTD_AUTO(ptd_gdb_link_close) struct ptd_gdb_link link = { 0 };
	struct ptd_gdb_server server = { &link,
					 { options->sources.items[0], options->vmlinux },
					 .monitor = ptd_monitor };
	bool partial;

	if (isatty(in_fd))
		return ptd_fail(
			err, PTD_USAGE,
			"--gdb is for gdb to run: gdb vmlinux -ex 'target remote | " PTD_PROGRAM
			" --gdb SOURCE'");
	PTD_TRY(ptd_gdb_link_open(&link, in_fd, out_fd, host, err));
	PTD_TRY(ptd_source_open(&source, options, host, err));
	options->serve = serve;
	options->server = &server;
	return ptd_command_run(options, &source.session, out_fd, host, &partial, err);
}
