/* SPDX-License-Identifier: GPL-2.0 */
/* What the capture's tests share: a fake kernel, its capture, and checks on that. */
#ifndef PTD_TESTS_CAPTURE_CASE_H
#define PTD_TESTS_CAPTURE_CASE_H

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "command/command.h"
#include "extract/extract.h"
#include "fake_kernel.h"
#include "report/text/findings.h"
#include "saved/saved.h"

#include <cmocka.h>

#define PAGE PTD_PAGE_SIZE
#define CASE_CPUS 4
#define CASE_TRACE_BYTES (1u << 20)

struct capture_case {
	struct fake_kernel kernel;
	struct fake_ring rings[CASE_CPUS];
	uint8_t trace[CASE_TRACE_BYTES];
	struct ptd_capture_request request;
	struct ptd_capture capture;
	struct ptd_error err;
	struct ptd_host host;
	atomic_bool cancel;
	char warnings[8192], output[8192];
	char folder[64]; /* empty, and removed afterwards */
};

int case_setup(void **state);
int case_teardown(void **state);
#define CASE_TEST(test) cmocka_unit_test_setup_teardown(test, case_setup, case_teardown)

/* Starts again with a kernel that has no rings. */
void case_reset(struct capture_case *test, unsigned int nr_cpus);
/* A ring of 8 pages in regions of mixed sizes, into which the trace's first @written bytes went. */
struct fake_ring_spec case_spec(const struct capture_case *test, int cpu, uint64_t written);
/* Adds such a ring, wrapped, for each of the first @count CPUs. */
void case_add_rings(struct capture_case *test, unsigned int count);
uint64_t case_written(unsigned int cpu);

enum ptd_status case_build(struct capture_case *test);
/* Builds, and fails the test if that fails. */
void case_must_build(struct capture_case *test);
/* Runs the command @words, which end with NULL, and checks its @status. Returns its output. */
const char *case_run(struct capture_case *test, const char *const *words, enum ptd_exit status);
const struct ptd_ring *case_ring(const struct capture_case *test, const char *name);
/* All that was found out about it, in words. */
const char *case_findings(struct capture_case *test, const char *name);
/* The ring holds the newest of the trace's first @written bytes, and has no hole. */
void case_assert_exact(const struct capture_case *test, const char *name, uint64_t written);
/* The same, but for its holes. */
void case_assert_true(const struct capture_case *test, const char *name, uint64_t written);
void case_assert_undamaged(const struct capture_case *test);
void assert_says(const char *text, const char *wanted);

/* Writes the path of @name in the case's folder to a buffer that the next call reuses. */
const char *case_path(const struct capture_case *test, const char *name);
void case_write(const struct capture_case *test, const char *name, const char *text);

#endif
