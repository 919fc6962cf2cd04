// SPDX-License-Identifier: GPL-2.0
/* Registers the ptdump command with crash. `make extensions` finds ptdump.mk through this file. */
#include "command/command.h"
#include "command/terminal.h"
#include "dump/crash/crash.h"
#include "dump/crash/guard.h"

#include <defs.h>
#include <glob.h>

static const char introduction[] =
	"  Shows how each CPU reached the crash, from the Intel Processor Trace that\n"
	"  the kernel's logger or \"perf record -a -S -e intel_pt//k\" left in the dump.\n"
	"  With no arguments it prints a summary. With OUTDIR it saves each CPU's raw\n"
	"  trace (dump.N), packets (decode.N) and calls (calls.N), with all that\n"
	"  vmcore-ptdump needs to decode them again without the dump.\n";

static const char examples[] = "EXAMPLES\n"
			       "  The last calls of the CPU that crashed:\n\n"
			       "    crash> ptdump -v calls -c panic\n\n"
			       "  Its last 50 instructions, with source lines:\n\n"
			       "    crash> ptdump -v insns -c panic -n 50 -l\n\n"
			       "  Save a folder to attach to a bug report:\n\n"
			       "    crash> ptdump --share /tmp/trace";

/* crash wants the name, a line about it, the synopsis, and then printf formats up to a NULL. */
enum {
	HELP_OPTIONS = 4
};
static char *help_text[] = {
	"ptdump",
	"show the Intel PT trace that led to the crash",
	"[options] [OUTDIR]",
	(char *)introduction,
	[HELP_OPTIONS] = "",
	(char *)examples,
	NULL,
};
static char *options_help;
/* Kept from one command to the next, until the extension is unloaded. */
static struct ptd_session session;

static void describe_options(void)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	char *end;

	ptd_options_describe(&out, PTD_IN_CRASH);
	end = options_help = calloc(2 * out.text.count + 1, 1);
	if (!options_help)
		return;
	ptd_vec_for_each(letter, &out.text) {
		if (*letter == '%')
			*end++ = '%';
		*end++ = *letter;
	}
	help_text[HELP_OPTIONS] = options_help;
}

/* There is no shell in front of a crash command to expand a leading tilde. */
static enum ptd_status expand_home(const char **path, char **expanded, struct ptd_error *err)
{
	int len = (int)strcspn(*path, "/");
	PTD_AUTO(ptd_free_ptr) char *prefix = strndup(*path, len);
	glob_t home = { 0 };
	bool exists = prefix && !glob(prefix, GLOB_TILDE_CHECK, NULL, &home);

	if (exists && asprintf(expanded, "%s%s", home.gl_pathv[0], *path + len) < 0)
		*expanded = NULL;
	globfree(&home);
	if (!exists)
		return ptd_fail(err, PTD_USAGE, "there is no home folder %.*s", len, *path);
	*path = *expanded;
	return *path ? PTD_OK : ptd_fail_memory(err);
}

static enum ptd_status open_session(const struct ptd_host *host, struct ptd_error *err)
{
	struct ptd_source *source = &session.source;
	enum ptd_status status = PTD_OK;

	if (!source->dump || !ptd_dump_crash_is_current(source->dump)) {
		ptd_session_fini(&session);
		session.free_dump = ptd_dump_crash_free;
		session.is_lasting = true;
		status = ptd_dump_crash_open(&source->dump, &source->debuginfo, host, err);
	}
	if (status == PTD_OK)
		ptd_dump_crash_warn(source->dump, host);
	else
		ptd_session_fini(&session);
	return status;
}

static enum ptd_status run(struct ptd_terminal *terminal, struct ptd_error *err)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	PTD_AUTO(ptd_free_ptr) char *outdir = NULL;
	bool partial = false;

	PTD_TRY(ptd_options_parse(&options, PTD_IN_CRASH, argcnt, args, err));
	if (options.outdir && *options.outdir == '~')
		PTD_TRY(expand_home(&options.outdir, &outdir, err));
	PTD_TRY(open_session(&terminal->host, err));
	/* fp is the pager, pipe or file that crash set up for this command. */
	fflush(fp);
	PTD_TRY(ptd_command_run(&options, &session, fileno(fp), &terminal->host, &partial, err));
	if (partial)
		ptd_warn(&terminal->host, "the dump is damaged, so this result is partial");
	return PTD_OK;
}

static bool asks_for_help(void)
{
	return argcnt == 2 &&
	       (!strcmp(args[1], "help") || !strcmp(args[1], "-h") || !strcmp(args[1], "--help"));
}

static void cmd_ptdump(void)
{
	/* A progress line would be drawn over a pager's screen. */
	bool progress = !(pc->redirect & (REDIRECT_TO_PIPE | REDIRECT_TO_STDPIPE));
	struct ptd_terminal terminal;
	struct sigaction saved;
	enum ptd_status status;
	struct ptd_error err;
	char safe[sizeof(err)];

	if (asks_for_help()) {
		cmd_usage("ptdump", COMPLETE_HELP | MUST_HELP);
		return;
	}
	ptd_terminal_init(&terminal, "ptdump", progress, ptd_crash_catch_interrupt(&saved));
	fflush(stdout);
	status = run(&terminal, &err);
	ptd_terminal_fini(&terminal);
	ptd_crash_release_interrupt(&saved);

	/* Only the session is held from here on, so crash is free to jump. */
	if (status == PTD_OK || status == PTD_CLOSED)
		return;
	/* As for any other command: this also ends `repeat` and a script of commands. */
	if (status == PTD_CANCELLED)
		raise(SIGINT);
	ptd_escape(safe, sizeof(safe), err.message, sizeof(err.message));
	error(FATAL, "%s%s\n", safe,
	      status == PTD_USAGE ? "\nEnter \"help ptdump\" for details." : "");
}

static struct command_table_entry commands[] = {
	{ .name = "ptdump", .func = cmd_ptdump, .help_data = help_text },
	{ 0 },
};

static void __attribute__((constructor)) ptdump_load(void)
{
	describe_options();
	register_extension(commands);
}

static void __attribute__((destructor)) ptdump_unload(void)
{
	ptd_session_fini(&session);
	free(options_help);
}
