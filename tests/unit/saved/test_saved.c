// SPDX-License-Identifier: GPL-2.0
/* Saving a capture, and loading folders that are sound, damaged or hostile. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture_case.h"
#include "saved/store.h"
#include "saved/store_triage.h"
#include "saved/store_values.h"

static uint64_t text_start(const struct capture_case *test)
{
	return FAKE_IMAGE + fake_phys(test->kernel.fake, test->kernel.text);
}

static void open_outdir(struct capture_case *test)
{
	struct ptd_outdir_request request = { .path = test->folder, .replace = true };

	assert_int_equal(ptd_outdir_open(&request, &test->host, &test->request.outdir, &test->err),
			 PTD_OK);
}

static void save(struct capture_case *test, const atomic_bool *walked)
{
	struct ptd_outdir *outdir = test->request.outdir;

	assert_int_equal(ptd_saved_write(&test->capture, outdir, walked, &test->err), PTD_OK);
	assert_int_equal(ptd_outdir_commit(outdir, NULL, &test->err), PTD_OK);
	ptd_outdir_free(&test->request.outdir);
}

static enum ptd_status load(struct capture_case *test)
{
	enum ptd_status status;

	ptd_capture_fini(&test->capture);
	test->warnings[0] = '\0';
	status = ptd_saved_load(&test->capture, test->folder, &test->request, &test->host,
				&test->err);
	ptd_warn_of_losses(&test->capture, NULL, &test->host);
	return status;
}

/* A logger's capture, with some of everything, and a hole in CPU 0's ring. */
static int setup(void **state)
{
	struct ptd_record_switch *task_switch;
	struct ptd_record_patch *patch;
	struct ptd_record_code *code;
	struct capture_case *test;
	struct fake_kernel *kernel;

	if (case_setup(state))
		return -1;
	test = *state;
	kernel = &test->kernel;
	fake_add_logger(kernel);
	case_add_rings(test, 2);
	fake_exclude(kernel->fake, test->rings[0].pages[5]);
	task_switch = fake_add_sideband_entry(kernel, &kernel->record_cpus[1].switches,
					      sizeof(*task_switch), 5);
	task_switch->next_pid = 321;
	patch = fake_add_sideband_entry(kernel, &kernel->record->patches, sizeof(*patch), 6);
	patch->len = 2;
	patch->old_bytes[1] = 0xcc;
	code = fake_add_sideband_entry(kernel, &kernel->record->code, sizeof(*code), 7);
	code->name[0] = 'm';
	open_outdir(test);
	case_must_build(test);
	return 0;
}

static void everything_comes_back(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_capture *capture = &test->capture;
	const struct ptd_timebase clock = capture->timebase;
	const struct ptd_symbols *symbols = &capture->symbols;

	save(test, NULL);
	assert_int_equal(load(test), PTD_OK);
	case_assert_true(test, "0", case_written(0));
	case_assert_exact(test, "1", case_written(1));
	assert_says(test->warnings, "CPU 0: 4096 bytes of trace are not in the dump");
	assert_int_equal(case_ring(test, "1")->ctl, FAKE_CTL);
	assert_string_equal(capture->machine.release, "6.1.0-fake");
	assert_int_equal(capture->timebase.ns, clock.ns);
	assert_string_equal(capture->freeze.reason_text, "oops");
	assert_int_equal(capture->sideband.cpus.items[1].switches.items[0].next.pid, 321);
	assert_int_equal(capture->sideband.patches.items[0].old_bytes[1], 0xcc);
	assert_string_equal(capture->sideband.code_events.items[0].name, "m");
	assert_string_equal(ptd_symbol_name(symbols, ptd_symbols_find(symbols, text_start(test))),
			    "first");
	assert_int_equal(ptd_symbols_find(symbols, text_start(test) + PAGE + 100), PTD_NO_SYMBOL);
}

static void large_files_switches_stay_out_of_memory(void **state)
{
	struct capture_case *test = *state;
	struct ptd_capture *capture = &test->capture;
	char *text = malloc(2u << 20);

	assert_non_null(text);
	memset(text, 'x', 2u << 20);
	text[(2u << 20) - 1] = '\0';
	assert_true(ptd_vec_push(&capture->log, (struct ptd_log_line){ .text = text }));
	assert_int_equal(capture->sideband.cpus.items[1].switches.allocated, 0);
	save(test, NULL);
	assert_int_equal(load(test), PTD_OK);
	assert_int_equal(capture->sideband.cpus.items[1].switches.allocated, 0);
	assert_int_equal(capture->sideband.cpus.items[1].switches.items[0].next.pid, 321);
}

static void code_that_is_left_out_is_told_from_code_that_is_damaged(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_code *code = &test->capture.code;
	uint64_t first = text_start(test), second = first + PAGE;
	uint8_t byte;

	save(test, NULL);
	for (int i = 0; i < 2; i++) {
		PTD_AUTO(ptd_free_ptr)
		atomic_bool *walked = calloc(code->pages.count, sizeof(*walked));

		open_outdir(test);
		assert_int_equal(load(test), PTD_OK);
		assert_int_equal(ptd_code_read(code, second, &byte, 1), 1);
		ptd_code_mark(code, walked, second, 1);
		save(test, walked);
	}
	assert_int_equal(load(test), PTD_OK);
	case_assert_exact(test, "1", case_written(1));
	assert_int_equal(ptd_code_read(code, first, &byte, 1), 0);
	assert_int_equal(ptd_code_why_lacking(code, first), PTD_CODE_LEFT_OUT);
	assert_int_equal(truncate(case_path(test, PTD_CODE_FILE), 100), 0);
	assert_int_equal(load(test), PTD_OK);
	assert_int_equal(ptd_code_why_lacking(code, second), PTD_CODE_ALTERED);
	assert_says(test->warnings, "code.bin has changed");
}

static void unfinished_and_newer_folders_are_refused(void **state)
{
	struct capture_case *test = *state;

	save(test, NULL);
	case_write(test, PTD_MANIFEST_FILE, "{\"format\": 3}");
	assert_int_equal(load(test), PTD_UNSUPPORTED);
	assert_says(test->err.message, "format 3");
	case_write(test, PTD_MANIFEST_FILE, "{\"format\"");
	assert_int_equal(load(test), PTD_CORRUPT);
	unlink(case_path(test, PTD_MANIFEST_FILE));
	assert_int_equal(load(test), PTD_MISSING);
	assert_says(test->err.message, "did not finish");
}

static void assert_ring_1_fails(struct capture_case *test, const char *why)
{
	assert_int_equal(load(test), PTD_OK);
	assert_says(case_findings(test, "1"), why);
	assert_true(case_ring(test, "1")->damaged);
	case_assert_true(test, "0", case_written(0));
	unlink(case_path(test, "dump.1"));
}

static void links_and_pipes_are_not_read(void **state)
{
	struct capture_case *test = *state;

	save(test, NULL);
	unlink(case_path(test, "dump.1"));
	assert_ring_1_fails(test, "is missing");
	assert_int_equal(symlink("dump.0", case_path(test, "dump.1")), 0);
	assert_ring_1_fails(test, "symbolic link");
	assert_int_equal(mkfifo(case_path(test, "dump.1"), 0600), 0);
	assert_ring_1_fails(test, "not a regular file");
	unlink(case_path(test, PTD_CODE_FILE));
	assert_int_equal(symlink("dump.0", case_path(test, PTD_CODE_FILE)), 0);
	assert_int_equal(load(test), PTD_CORRUPT);
}

static void rings_damaged_since_saving_say_so(void **state)
{
	static const uint8_t zeros[PAGE];
	struct capture_case *test = *state;
	int fd;

	save(test, NULL);
	assert_int_equal(truncate(case_path(test, "dump.0"), 3 * PAGE), 0);
	fd = open(case_path(test, "dump.1"), O_WRONLY);
	assert_true(ptd_write_at(fd, zeros, PAGE, 2 * PAGE));
	close(fd);
	assert_int_equal(load(test), PTD_OK);
	assert_says(test->warnings, "dump.0 has been cut short");
	assert_int_equal(case_ring(test, "0")->length, 3 * PAGE);
	assert_says(test->warnings,
		    "CPU 1: 4096 bytes of trace have changed since they were saved");
	case_assert_true(test, "1", case_written(1));
}

static void ring_cannot_name_another_file(void **state)
{
	struct capture_case *test = *state;
	struct ptd_ring *ring = &test->capture.rings.items[1];

	ring->cpu = -1;
	memcpy(ring->name, "0/../../other", sizeof("0/../../other"));
	save(test, NULL);
	assert_int_equal(load(test), PTD_CORRUPT);
	assert_says(test->err.message, "a name that ptdump does not give");
}

static enum ptd_status parse(const uint8_t *bytes, size_t len)
{
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	struct ptd_error err;
	enum ptd_status status = ptd_store_read(&capture, bytes, len, NULL, 0, &err);

	for (const char *at = capture.machine.release; *at; at++)
		assert_in_range(*at, ' ', '~');
	return status;
}

static void no_cut_or_changed_byte_gets_through_unchecked(void **state)
{
	struct capture_case *test = *state;
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out triage = { 0 }, values = { 0 };
	size_t without_values, without_triage;
	uint8_t *bytes;

	ptd_store_write(&test->capture, false, &out);
	/* A whole file may lack the last section, or two, or also the number and empty list before. */
	ptd_store_values(&(struct ptd_wire){ .out = &values }, &test->capture);
	without_values = out.text.count - values.text.count - 1;
	ptd_store_triage(&(struct ptd_wire){ .out = &triage }, &test->capture);
	without_triage = without_values - triage.text.count - 1;
	ptd_out_puts(&out, "\15a later release's section");
	bytes = (uint8_t *)out.text.items;
	assert_int_equal(parse(bytes, out.text.count), PTD_OK);
	for (size_t at = 0; at < out.text.count - sizeof("a later release's section"); at++) {
		assert_int_equal(parse(bytes, at), at == without_values || at == without_triage ||
								   at == without_triage - 2 ?
							   PTD_OK :
							   PTD_CORRUPT);
		for (unsigned int bit = 0; bit < 8; bit++) {
			bytes[at] ^= 1u << bit;
			assert_int_not_equal(parse(bytes, out.text.count), PTD_SYSTEM);
			bytes[at] ^= 1u << bit;
		}
	}
}

static void raw_file_is_one_ring(void **state)
{
	struct capture_case *test = *state;

	case_write(test, "trace", "bytes");
	ptd_capture_fini(&test->capture);
	assert_int_equal(ptd_saved_load_raw(&test->capture, case_path(test, "trace"), &test->err),
			 PTD_OK);
	assert_int_equal(case_ring(test, "0")->length, 5);
	assert_string_equal(case_ring(test, "0")->data, "bytes");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, case_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(everything_comes_back),
		TEST(large_files_switches_stay_out_of_memory),
		TEST(code_that_is_left_out_is_told_from_code_that_is_damaged),
		TEST(unfinished_and_newer_folders_are_refused),
		TEST(links_and_pipes_are_not_read),
		TEST(rings_damaged_since_saving_say_so),
		TEST(ring_cannot_name_another_file),
		TEST(no_cut_or_changed_byte_gets_through_unchecked),
		TEST(raw_file_is_one_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
