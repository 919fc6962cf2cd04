// SPDX-License-Identifier: GPL-2.0
/* What the fuzz targets share: taking an input apart, and running the command with checks. */
#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/temp.h"
#include "saved/saved.h"

#define CPU_SECONDS_PER_INPUT 20

static const char *const commands[] = {
	"-v info",
	"-F -r OUTDIR",
	"-s -v info",
	"-v summary",
	"-v summary -a -c panic",
	"-v stats -a",
	"-v stats -p 1 -X second",
	"-v calls",
	"-v calls -a -n all",
	"-v calls -a -n 5 -f first",
	"-v calls -m -a -n all",
	"-v calls -a -p 1 -X mod",
	"-v calls -a -t 200us",
	"-v stack",
	"-v stack -a -p 2",
	"-v stack -e 0:0+9",
	"-v callers -a -f second",
	"-v callers -m -f mod",
	"-v branches -a -n all",
	"-v branches -m -t 0-100",
	"-v insns -a -n all",
	"-v insns -n 7 -c 1",
	"-v insns -m -a -f first",
	"-v insns -e 1:0+30",
	"-v packets -a -n all",
	"-v packets -n 3 -t 1us",
	"-j 3 -v calls -a -n all",
	"-F OUTDIR",
	"-F -x timeline -a OUTDIR",
	"-F -x perf OUTDIR",
	"--share OUTDIR",
	"-J -a",
	"-J -v info",
	"-J -v stats -a",
	"-J -v calls -a -n all -d 1",
	"-v calls -a -m -d 0 -f second",
	"-J -v stack -a",
	"-v callers -a -g -f second",
	"-J -v callers -a -m -f first+8",
	"-J -v branches -a -n all",
	"-J -v insns -a -n all",
	"-J -v packets -a -n all",
	"-v log",
	"-J -v log -n 3",
	"-v tasks -a -n all",
	"-J -v tasks -a -p a*",
	"-v values -a -n all",
	"-J -v values -m -P",
	"-v origin",
	"-J -v origin -a -c 0 -w rsp",
	"-v origin -e 0:0+9 -w 0xffffffff81000000/4",
	"-v writes -a -A -w 0x0/1048576",
	"-v calls -a -A",
	"-J -v callers -a -A -f second",
};

void fuzz_fail(const char *what, const char *file, int line)
{
	fprintf(stderr, "%s:%d: required: %s\n", file, line, what);
	abort();
}

static void time_out(int number)
{
	(void)number;
	abort();
}

/* libFuzzer's own time-out goes by the clock, and so takes a busy machine for a hang. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	signal(SIGPROF, time_out);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = CPU_SECONDS_PER_INPUT },
		  NULL);
	fuzz_one((struct fuzz_input){ data, size });
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	return 0;
}

uint64_t fuzz_take(struct fuzz_input *input, size_t width)
{
	uint64_t value = 0;

	for (size_t i = 0; i < width && input->size; i++, input->size--)
		value |= (uint64_t)*input->bytes++ << 8 * i;
	return value;
}

struct fuzz_input fuzz_take_until(struct fuzz_input *input, const void *separator, size_t len)
{
	const uint8_t *end = memmem(input->bytes, input->size, separator, len);
	struct fuzz_input part = { input->bytes, end ? (size_t)(end - input->bytes) : input->size };
	size_t taken = part.size + (end ? len : 0);

	input->bytes += taken;
	input->size -= taken;
	return part;
}

static bool is_text(const char *text, size_t len, bool has_lines)
{
	for (; len; len--, text++)
		if ((*text < ' ' || *text > '~') &&
		    !(has_lines && (*text == '\n' || *text == '\t')))
			return false;
	return true;
}

static void check_message(void *ctx, const char *message)
{
	(void)ctx;
	fuzz_require(*message && is_text(message, strlen(message), false));
}

const struct ptd_host fuzz_host = { .warn = check_message };

void fuzz_check_status(enum ptd_status status, const struct ptd_error *err)
{
	if (status != PTD_OK)
		check_message(NULL, err->message);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
	(void)info, (void)kind, (void)place;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(fuzz_folder(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void)
{
	static char folder[PATH_MAX / 2];

	if (!*folder) {
		snprintf(folder, sizeof(folder), "%s/ptdump-fuzz-XXXXXX",
			 getenv("TMPDIR") ?: "/tmp");
		fuzz_require(mkdtemp(folder) && !atexit(remove_folder));
	}
	return folder;
}

static char *path_of(char path[PATH_MAX], const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", fuzz_folder(), name);
	return path;
}

void fuzz_write_file(const char *name, const void *bytes, size_t len)
{
	char path[PATH_MAX];
	PTD_AUTO(ptd_close_fd) int fd = open(path_of(path, name), O_WRONLY | O_CREAT, 0600);

	fuzz_require(fd >= 0 && ptd_write_at(fd, bytes, len, 0) && !ftruncate(fd, (off_t)len));
}

static void check_output(int fd)
{
	char text[16384];
	ssize_t len;

	for (off_t at = 0; (len = pread(fd, text, sizeof(text), at)) > 0; at += len)
		fuzz_require(is_text(text, len, true));
}

/* A folder that we wrote must load, which takes a manifest that is JSON. */
static void check_outdir(const char *path)
{
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	struct ptd_error err;

	if (ptd_saved_load(&capture, path, &(struct ptd_capture_request){ 0 }, &fuzz_host, &err))
		fuzz_fail(err.message, __FILE__, __LINE__);
}

enum ptd_status fuzz_run(struct ptd_options *options, const struct ptd_source *source)
{
	PTD_AUTO(ptd_close_fd) int out = memfd_create("output", 0);
	PTD_AUTO(ptd_session_fini) struct ptd_session session = { .source = *source };
	static char outdir[PATH_MAX];
	struct ptd_error err = { "" };
	enum ptd_status status;
	bool partial;

	fuzz_require(out >= 0);
	options->threads = PTD_MIN(options->threads ?: 1, 3);
	if (options->outdir)
		options->outdir = path_of(outdir, options->share ? "shared" : "out");
	if (options->share)
		nftw(outdir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	status = ptd_command_run(options, &session, out, &fuzz_host, &partial, &err);
	fuzz_check_status(status, &err);
	check_output(out);
	if (status == PTD_OK && options->outdir)
		check_outdir(outdir);
	return status;
}

enum ptd_status fuzz_run_choice(unsigned int choice, const struct ptd_source *source)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	char line[64], *argv[16] = { "ptdump" }, *rest = line;
	struct ptd_error err;
	int argc = 1;

	snprintf(line, sizeof(line), "%s", commands[choice % PTD_ARRAY_SIZE(commands)]);
	while (rest)
		argv[argc++] = strsep(&rest, " ");
	fuzz_require(ptd_options_parse(&options, PTD_IN_CRASH, argc, argv, &err) == PTD_OK);
	return fuzz_run(&options, source);
}
