// SPDX-License-Identifier: GPL-2.0
/* vmcore-ptdump: the ptdump command, without crash. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "command/command.h"
#include "command/program/check.h"
#include "command/program/recognise.h"
#include "command/terminal.h"
#include "dump/file/file.h"
#include "dump/file/vmlinux.h"

#define PROGRAM "vmcore-ptdump"

static const char usage[] =
	"Usage: " PROGRAM " [options] SOURCE [OUTDIR]\n"
	"       " PROGRAM " --check [-J]\n\n"
	"Shows how each CPU reached a kernel crash, from the Intel Processor Trace in\n"
	"its dump. SOURCE is a dump by kdump or a hypervisor, /proc/vmcore, a crash's\n"
	"folder, a saved OUTDIR, a file of raw PT bytes, or /proc/kcore for a snapshot\n"
	"of the running kernel. With OUTDIR, it saves the trace there.\n\n";

static const char statuses[] =
	"\nExit status: 0 all decoded, 1 error, 2 bad usage, 3 no trace, 4 partial result.\n";

static atomic_bool cancel;
static volatile sig_atomic_t caught;

static void note_signal(int number)
{
	caught = number;
	atomic_store(&cancel, true);
}

/* The first signal lets us remove an unfinished OUTDIR; a second one kills at once. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESETHAND };
	struct sigaction inherited;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	/* These become failed writes, which are reported. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* If one of them is closed, the first file that we create would receive its output. */
static bool fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			return false;
	return true;
}

/* The options that need no SOURCE. */
static enum ptd_status inform(const struct ptd_options *options, const struct ptd_host *host,
			      struct ptd_error *err)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out;
	bool ready = true;

	ptd_out_init(&out, STDOUT_FILENO, "the output", host);
	if (options->help) {
		ptd_out_puts(&out, usage);
		ptd_options_describe(&out, PTD_STANDALONE);
		ptd_out_puts(&out, statuses);
	} else if (options->version) {
		ptd_out_puts(&out, PROGRAM " " PTD_VERSION "\n");
	} else {
		ready = ptd_check_machine(&out, "", options->json);
	}
	PTD_TRY(ptd_out_flush(&out, err));
	return ready ? PTD_OK : ptd_fail(err, PTD_NO_TRACE, "this machine is not ready");
}

static enum ptd_status decode(const struct ptd_options *options, enum ptd_source_kind kind,
			      const struct ptd_host *host, bool *partial, struct ptd_error *err)
{
	PTD_AUTO(ptd_vmlinux_free) struct ptd_vmlinux *vmlinux = NULL;
	PTD_AUTO(ptd_session_fini) struct ptd_session session = { .free_dump = ptd_dump_file_free };
	struct ptd_source *source = &session.source;
	const char *path = options->sources.items[0];

	if (options->vmlinux) {
		PTD_TRY(ptd_vmlinux_open(&vmlinux, options->vmlinux, host, err));
		vmlinux->needs_lines = options->query.source_lines;
		source->lines = &vmlinux->lines;
	}
	if (kind == PTD_SOURCE_FOLDER)
		source->folder = path;
	else if (kind == PTD_SOURCE_RAW)
		source->raw_file = path;
	else
		PTD_TRY(ptd_dump_file_open(&source->dump, options->sources.items,
					   options->sources.count, vmlinux, host, err));
	return ptd_command_run(options, &session, STDOUT_FILENO, host, partial, err);
}

static enum ptd_status run(int argc, char **argv, const struct ptd_host *host, bool *partial,
			   struct ptd_error *err)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	struct ptd_recognised found;

	PTD_TRY(ptd_options_parse(&options, PTD_STANDALONE, argc, argv, err));
	if (options.help || options.version || options.check)
		return inform(&options, host, err);
	PTD_TRY(ptd_recognise(&options, &found, err));
	options.sources.items[0] = found.path;
	return decode(&options, found.kind, host, partial, err);
}

int main(int argc, char **argv)
{
	struct ptd_terminal terminal;
	enum ptd_status status;
	struct ptd_error err;
	bool partial = false;

	if (!fill_standard_descriptors())
		return PTD_EXIT_ERROR;
	catch_signals();
	ptd_terminal_init(&terminal, PROGRAM, true, &cancel);
	status = run(argc, argv, &terminal.host, &partial, &err);
	ptd_terminal_fini(&terminal);

	/* Dying of the signal tells a calling shell to stop too. */
	if (status == PTD_CANCELLED && caught)
		raise(caught);
	if (status == PTD_CLOSED && signal(SIGPIPE, SIG_DFL) != SIG_ERR)
		raise(SIGPIPE);
	if (status != PTD_OK && status != PTD_CLOSED)
		ptd_terminal_say(&terminal, "", err.message);
	if (status == PTD_USAGE)
		ptd_terminal_say(&terminal, "", "see " PROGRAM " --help");
	return ptd_exit_status(status, partial);
}
