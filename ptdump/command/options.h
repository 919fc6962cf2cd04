/* SPDX-License-Identifier: GPL-2.0 */
/* The one option table, and its parser. */
#ifndef PTD_COMMAND_OPTIONS_H
#define PTD_COMMAND_OPTIONS_H

#include "base/cpuset.h"
#include "base/out.h"
#include "report/view/views.h"

#define PTD_PROGRAM "vmcore-ptdump"

enum ptd_front_end {
	PTD_IN_CRASH, /* ptdump [options] [OUTDIR] */
	PTD_STANDALONE, /* vmcore-ptdump [options] SOURCE... [OUTDIR] */
};

#define PTD_EXPORT_PERF 1u
#define PTD_EXPORT_TIMELINE 2u

/* Strings point into the argument vector. */
struct ptd_options {
	struct ptd_query query;
	bool has_cpus, panic_cpu; /* -c */
	struct ptd_cpuset cpus;
	bool save_only, replace, search, share;
	unsigned int exports;
	unsigned int threads; /* 0 for one per core */
	const char *outdir;

	/* vmcore-ptdump only. */
	bool help, version, check, list;
	const char *vmlinux;
	/* With --gdb, the program sets these, to have the question in place of a view. */
	enum ptd_status (*serve)(void *server, const struct ptd_question *question,
				 struct ptd_error *err);
	void *server;
	PTD_VEC(const char *) sources; /* SOURCE, then each --split; with --list, each SOURCE */
};

/* Fills a zeroed @options, which the caller releases even after a failure. Skips argv[0]. */
enum ptd_status ptd_options_parse(struct ptd_options *options, enum ptd_front_end front_end,
				  int argc, char *const *argv, struct ptd_error *err);
void ptd_options_fini(struct ptd_options *options);

/* Writes the options and views, as both front ends' help shows them. */
void ptd_options_describe(struct ptd_out *out, enum ptd_front_end front_end);

ptd_view_fn *ptd_view_function(enum ptd_view view);

#endif
