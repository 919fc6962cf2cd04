// SPDX-License-Identifier: GPL-2.0
/* What the capture's tests share: a fake kernel, its capture, and checks on that. */
#include "capture_case.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define MEMORY (64u << 20)

static void keep_warning(void *ctx, const char *message)
{
	struct capture_case *test = ctx;
	size_t used = strlen(test->warnings);

	snprintf(test->warnings + used, sizeof(test->warnings) - used, "%s\n", message);
}

int case_setup(void **state)
{
	struct capture_case *test = calloc(1, sizeof(*test));

	if (!test)
		return -1;
	*state = test;
	test->host =
		(struct ptd_host){ .warn = keep_warning, .cancel = &test->cancel, .ctx = test };
	fake_trace(test->trace, sizeof(test->trace),
		   &(struct fake_trace_spec){ .seed = 1, .psb_period = 2100, .mtc_period = 20 });
	case_reset(test, CASE_CPUS);
	snprintf(test->folder, sizeof(test->folder), "/tmp/ptdump-test-XXXXXX");
	return mkdtemp(test->folder) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
	(void)info;
	(void)kind;
	(void)place;
	return remove(path);
}

int case_teardown(void **state)
{
	struct capture_case *test = *state;
	int result;

	ptd_capture_fini(&test->capture);
	ptd_outdir_free(&test->request.outdir);
	fake_kernel_fini(&test->kernel);
	result = nftw(test->folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	free(test);
	return result;
}

void case_reset(struct capture_case *test, unsigned int nr_cpus)
{
	fake_kernel_fini(&test->kernel);
	fake_kernel_init(&test->kernel, nr_cpus, MEMORY);
}

struct fake_ring_spec case_spec(const struct capture_case *test, int cpu, uint64_t written)
{
	return (struct fake_ring_spec){
		.cpu = cpu, .pages = 8, .max_order = 1, .trace = test->trace, .written = written
	};
}

uint64_t case_written(unsigned int cpu)
{
	return 10 * PAGE + 1234 + 5000 * cpu;
}

void case_add_rings(struct capture_case *test, unsigned int count)
{
	for (unsigned int cpu = 0; cpu < count; cpu++) {
		struct fake_ring_spec spec = case_spec(test, (int)cpu, case_written(cpu));

		(test->kernel.record ? fake_add_logger_ring : fake_add_ring)(&test->kernel, &spec,
									     &test->rings[cpu]);
	}
}

enum ptd_status case_build(struct capture_case *test)
{
	enum ptd_status status;

	ptd_capture_fini(&test->capture);
	test->warnings[0] = '\0';
	status = ptd_extract(&test->capture, &test->kernel.fake->dump, &test->request, &test->host,
			     &test->err);
	ptd_warn_of_losses(&test->capture, NULL, &test->host);
	return status;
}

void case_must_build(struct capture_case *test)
{
	if (case_build(test) != PTD_OK)
		fail_msg("%s\n%s", test->err.message, test->warnings);
}

const char *case_run(struct capture_case *test, const char *const *words, enum ptd_exit status)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = memfd_create("output", 0);
	PTD_AUTO(ptd_session_fini)
	struct ptd_session session = { .source.dump = &test->kernel.fake->dump };
	enum ptd_status result;
	bool partial = false;
	int count = 0;

	while (words[count])
		count++;
	assert_int_equal(
		ptd_options_parse(&options, PTD_IN_CRASH, count, (char *const *)words, &test->err),
		PTD_OK);
	result = ptd_command_run(&options, &session, fd, &test->host, &partial, &test->err);
	assert_int_equal(ptd_exit_status(result, partial), status);
	memset(test->output, 0, sizeof(test->output));
	assert_true(pread(fd, test->output, sizeof(test->output) - 1, 0) >= 0);
	return test->output;
}

const char *case_findings(struct capture_case *test, const char *name)
{
	const struct ptd_ring *ring = case_ring(test, name);
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_out_finding(&text, ptd_ring_failed(ring) ? &ring->failure : &ring->found_by);
	ptd_out_puts(&text, "\n");
	ptd_out_head_by(&text, ring);
	ptd_out_puts(&text, "\n");
	ptd_out_ring_notes(&text, ring);
	snprintf(test->output, sizeof(test->output), "%s", ptd_out_take(&text));
	return test->output;
}

const struct ptd_ring *case_ring(const struct capture_case *test, const char *name)
{
	ptd_vec_for_each(ring, &test->capture.rings) {
		if (!strcmp(ring->name, name))
			return ring;
	}
	fail_msg("there is no ring %s\n%s", name, test->warnings);
	abort();
}

void case_assert_true(const struct capture_case *test, const char *name, uint64_t written)
{
	const struct ptd_ring *ring = case_ring(test, name);
	const uint8_t *want = test->trace + written - ring->length;
	uint64_t at = 0;

	if (ptd_ring_failed(ring))
		fail_msg("%s", test->warnings);
	assert_int_equal(ring->length, PTD_MIN(written, ring->size));
	assert_int_equal(ring->head, written % ring->size);
	ptd_vec_for_each(hole, &ring->holes) {
		assert_true(hole->offset >= at);
		assert_memory_equal(ring->data + at, want + at, hole->offset - at);
		at = hole->offset + hole->size;
	}
	assert_memory_equal(ring->data + at, want + at, ring->length - at);
}

void case_assert_exact(const struct capture_case *test, const char *name, uint64_t written)
{
	case_assert_true(test, name, written);
	assert_int_equal(case_ring(test, name)->holes.count, 0);
	assert_false(case_ring(test, name)->head_inferred);
}

void case_assert_undamaged(const struct capture_case *test)
{
	assert_string_equal(test->warnings, "");
	assert_false(test->capture.damaged);
	ptd_vec_for_each(ring, &test->capture.rings)
		assert_false(ring->damaged);
}

void assert_says(const char *text, const char *wanted)
{
	if (!text || !strstr(text, wanted))
		fail_msg("\"%s\" does not say \"%s\"", text ?: "", wanted);
}

const char *case_path(const struct capture_case *test, const char *name)
{
	static char path[256];

	snprintf(path, sizeof(path), "%s/%s", test->folder, name);
	return path;
}

void case_write(const struct capture_case *test, const char *name, const char *text)
{
	FILE *file = fopen(case_path(test, name), "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}
