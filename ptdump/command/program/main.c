// SPDX-License-Identifier: GPL-2.0
/* vmcore-ptdump: the ptdump command, without crash. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/command.h"
#include "command/program/check.h"
#include "command/program/gdb.h"
#include "command/program/list.h"
#include "command/program/source.h"
#include "command/terminal.h"

static const char usage[] =
	"Usage: " PTD_PROGRAM " [options] SOURCE [OUTDIR]\n"
	"       gdb vmlinux -ex 'target remote | " PTD_PROGRAM " --gdb SOURCE'\n"
	"       " PTD_PROGRAM " --list [-J] SOURCE...\n"
	"       " PTD_PROGRAM " --check [-J]\n\n"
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
		ptd_out_puts(&out, PTD_PROGRAM " " PTD_VERSION "\n");
	} else {
		ready = ptd_check_machine(&out, "", options->query.json);
	}
	PTD_TRY(ptd_out_flush(&out, err));
	return ready ? PTD_OK : ptd_fail(err, PTD_NO_TRACE, "this machine is not ready");
}

static enum ptd_status list(const struct ptd_options *options, const struct ptd_host *host,
			    struct ptd_error *err)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out;

	ptd_out_init(&out, STDOUT_FILENO, "the output", host);
	return ptd_list_sources(options, &out, err);
}

static enum ptd_status decode(struct ptd_options *options, const struct ptd_host *host,
			      bool *partial, struct ptd_error *err)
{
	PTD_AUTO(ptd_source_close) struct ptd_opened_source source = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out operands = { 0 };
	struct stat info;

	/* A pattern in a shell may have matched two dumps. */
	if (options->outdir && !lstat(options->outdir, &info) && S_ISREG(info.st_mode))
		return ptd_fail(
			err, PTD_SYSTEM,
			"%s is a file, and not a folder to save to; for several dumps use --list",
			options->outdir);
	ptd_source_write_operands(&operands, options);
	options->query.program = PTD_PROGRAM;
	options->query.operands = ptd_out_take(&operands);
	PTD_TRY(ptd_source_open(&source, options, host, err));
	return ptd_command_run(options, &source.session, STDOUT_FILENO, host, partial, err);
}

static enum ptd_status run(int argc, char **argv, const struct ptd_host *host, bool *partial,
			   struct ptd_error *err)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };

	PTD_TRY(ptd_options_parse(&options, PTD_STANDALONE, argc, argv, err));
	if (options.help || options.version || options.check)
		return inform(&options, host, err);
	if (options.query.is_for_gdb)
		return ptd_serve_gdb(&options, STDIN_FILENO, STDOUT_FILENO, host, err);
	return options.list ? list(&options, host, err) : decode(&options, host, partial, err);
}

int main(int argc, char **argv)
{
	struct ptd_terminal terminal;
	enum ptd_status status;
	struct ptd_error err;
	bool partial = false;

	if (!fill_standard_descriptors())
		return PTD_EXIT_ERROR;
	/* Each ring frees buffers that the next one needs. Getting pages back from the kernel is slow. */
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	catch_signals();
	ptd_terminal_init(&terminal, PTD_PROGRAM, true, &cancel);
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
		ptd_terminal_say(&terminal, "", "see " PTD_PROGRAM " --help");
	return ptd_exit_status(status, partial);
}
