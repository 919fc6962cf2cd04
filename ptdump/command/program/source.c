// SPDX-License-Identifier: GPL-2.0
/* Opens SOURCE, with the debuginfo of --vmlinux. */
#include "command/program/source.h"

#include <ctype.h>

#include "dump/file/file.h"

enum ptd_status ptd_source_open(struct ptd_opened_source *opened, struct ptd_options *options,
				const struct ptd_host *host, struct ptd_error *err)
{
	struct ptd_source *source = &opened->session.source;

	opened->session.free_dump = ptd_dump_file_free;
	PTD_TRY(ptd_recognise(options, &opened->found, err));
	options->sources.items[0] = opened->found.path;
	if (options->vmlinux) {
		PTD_TRY(ptd_vmlinux_open(&opened->vmlinux, options->vmlinux, host, err));
		opened->vmlinux->needs_lines = ptd_query_needs_lines(&options->query);
		source->debuginfo = &opened->vmlinux->debuginfo;
	}
	if (opened->found.kind == PTD_SOURCE_FOLDER)
		source->folder = opened->found.path;
	else if (opened->found.kind == PTD_SOURCE_RAW)
		source->raw_file = opened->found.path;
	else
		return ptd_dump_file_open(&source->dump, options->sources.items,
					  options->sources.count, opened->vmlinux, host, err);
	return PTD_OK;
}

void ptd_source_close(struct ptd_opened_source *source)
{
	ptd_session_fini(&source->session);
	ptd_vmlinux_free(&source->vmlinux);
}

/* Bytes that could drive a terminal are left to printf, which any shell has. */
static void write_path(struct ptd_out *out, const char *path)
{
	bool is_plain = true;

	for (const char *at = path; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || strchr("_-+./:,@", *at);
	ptd_out_printf(out, "%s%s", is_plain ? "" : "'", *path == '-' ? "./" : "");
	for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
		if (*at == '\'')
			ptd_out_puts(out, "'\\''");
		else if (*at == '\n')
			ptd_out_puts(out, "'$'\\n''");
		else if (*at < ' ' || *at > '~')
			ptd_out_printf(out, "'\"$(printf '\\%03o')\"'", *at);
		else
			ptd_out_write(out, at, 1);
	}
	ptd_out_puts(out, is_plain ? "" : "'");
}

void ptd_source_write_operands(struct ptd_out *out, const struct ptd_options *options)
{
	ptd_out_puts(out, options->search ? "-s " : "");
	if (options->vmlinux) {
		ptd_out_puts(out, "--vmlinux ");
		write_path(out, options->vmlinux);
		ptd_out_puts(out, " ");
	}
	for (size_t i = 0; i < options->sources.count; i++) {
		ptd_out_puts(out, i ? " --split " : "");
		write_path(out, options->sources.items[i]);
	}
}
