// SPDX-License-Identifier: GPL-2.0
/* Reading the logger's record, sound and damaged. */
#include <stdio.h>

#include "capture_case.h"

#define STOP_TSC 30000000000

static struct ptd_record *start_logger(struct capture_case *test)
{
	case_reset(test, CASE_CPUS);
	fake_add_logger(&test->kernel);
	case_add_rings(test, 2);
	return test->kernel.record;
}

static struct ptd_record_switch *add_switch(struct capture_case *test, uint64_t tsc, int32_t next)
{
	struct ptd_record_switch *entry = fake_add_sideband_entry(
		&test->kernel, &test->kernel.record_cpus[0].switches, sizeof(*entry), tsc);

	entry->next_pid = next;
	memset(entry->next_comm, '\n', sizeof(entry->next_comm));
	return entry;
}

static void needs_neither_symbols_nor_types(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_capture *capture = &test->capture;
	const struct ptd_timebase *clock = &capture->timebase;

	start_logger(test)->freeze_cpu = 1;
	test->kernel.fake->dump.no_symbols = test->kernel.fake->dump.no_types = "none";
	case_must_build(test);
	assert_int_equal(capture->rings.count, 2);
	case_assert_exact(test, "0", case_written(0));
	case_assert_exact(test, "1", case_written(1));
	assert_false(capture->damaged);
	assert_int_equal(case_ring(test, "0")->recorder, PTD_RECORDER_LOGGER);
	assert_int_equal(capture->machine.panic_cpu, 1);
	assert_int_equal(capture->machine.model, 94);
	assert_string_equal(capture->freeze.reason_text, "oops");
	assert_int_equal(capture->code.pages.count, 2);
	assert_true(clock->is_dmesg);
	assert_int_equal(clock->ns + ((STOP_TSC - clock->tsc) * clock->mult >> clock->shift),
			 9000000000);
}

static void stopped_and_error_bits_are_kept(void **state)
{
	struct capture_case *test = *state;

	start_logger(test);
	test->kernel.record_cpus[0].status = PTD_STATUS_STOPPED;
	case_must_build(test);
	case_assert_undamaged(test);
	assert_true(case_ring(test, "0")->has_status && case_ring(test, "0")->ended_early);
	assert_int_equal(case_ring(test, "0")->status, PTD_STATUS_STOPPED);
	assert_false(case_ring(test, "1")->ended_early);
}

static void resumed_logger_has_no_freeze_and_no_head(void **state)
{
	struct capture_case *test = *state;

	start_logger(test)->state = PTD_RECORD_RUNNING;
	test->kernel.record_cpus[0].state = PTD_RECORD_RUNNING;
	test->kernel.record_cpus[1].state = PTD_RECORD_NO_ANSWER;
	case_must_build(test);
	case_assert_undamaged(test);
	assert_int_equal(test->capture.freeze.reason, PTD_FREEZE_NONE);
	assert_true(case_ring(test, "0")->head_inferred && !case_ring(test, "0")->has_status);
	assert_says(case_findings(test, "1"), "did not answer");
}

static void logger_that_is_off_gives_way_to_perf(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, 100);

	fake_add_logger(&test->kernel);
	test->kernel.record->state = PTD_RECORD_OFF;
	assert_int_equal(case_build(test), PTD_NO_TRACE);
	assert_says(test->err.message, "intel_pt_log=on");
	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	case_must_build(test);
	case_assert_exact(test, "0", 100);
}

static void appended_members_are_passed_over(void **state)
{
	struct capture_case *test = *state;
	struct ptd_record *record = start_logger(test);
	struct ptd_record_cpu *cpus = test->kernel.record_cpus;

	record->size += 64;
	record->cpu_size *= 2;
	cpus[2] = cpus[1];
	memset(&cpus[1], 0xff, sizeof(*cpus));
	for (uint64_t tsc = 1; tsc <= 3; tsc++)
		fake_add_sideband_entry(&test->kernel, &cpus[0].syncs, 200, tsc);
	case_must_build(test);
	case_assert_undamaged(test);
	case_assert_exact(test, "1", case_written(1));
	assert_int_equal(test->capture.sideband.cpus.items[0].syncs.items[2].tsc, 3);
}

static void sideband_rings_give_their_newest_unbroken_run(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_cpu_sideband *sideband;
	struct ptd_record_switch *entries[20];

	start_logger(test);
	for (int i = 0; i < 20; i++)
		entries[i] = add_switch(test, i < 19 ? 1000 + i : STOP_TSC + 1, i);
	/* The freeze came just before entry 19 was stamped, and entry 20 has taken 12's slot. */
	entries[12]->stamp.seq = 0;
	case_must_build(test);
	case_assert_undamaged(test);
	sideband = &test->capture.sideband.cpus.items[0];
	assert_int_equal(sideband->switches_lost, 13);
	assert_int_equal(sideband->switches.count, 6);
	assert_int_equal(sideband->switches.items[0].next.pid, 13);
	assert_int_equal(strlen(sideband->switches.items[0].next.comm), 64);

	entries[16]->stamp.seq = 5;
	case_must_build(test);
	assert_says(test->warnings, "some of the logger's task switches are lost");
	assert_int_equal(test->capture.sideband.cpus.items[0].switches_lost, 17);
}

static void impossible_patch_is_not_believed(void **state)
{
	struct capture_case *test = *state;
	struct ptd_record *record = start_logger(test);

	for (uint16_t i = 0; i < 3; i++) {
		struct ptd_record_patch *patch =
			fake_add_sideband_entry(&test->kernel, &record->patches, sizeof(*patch), 1);

		patch->len = i == 1 ? 600 : 5;
	}
	case_must_build(test);
	assert_true(test->capture.damaged);
	assert_int_equal(test->capture.sideband.patches.count, 1);
	assert_int_equal(test->capture.sideband.patches_lost, 2);
}

static void held_freeze_takes_its_task_from_the_switches(void **state)
{
	struct capture_case *test = *state;

	start_logger(test)->flags = PTD_RECORD_HELD;
	add_switch(test, 1, 55);
	case_must_build(test);
	assert_true(test->capture.freeze.held);
	assert_int_equal(case_ring(test, "0")->task.pid, 55);
}

static void lost_page_array_is_salvaged(void **state)
{
	struct capture_case *test = *state;

	start_logger(test);
	test->kernel.record_cpus[0].pages = 0x1234;
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	assert_says(test->warnings, "salvage, from the saved RTIT_OUTPUT_BASE");
}

static void wrong_head_is_not_believed(void **state)
{
	struct capture_case *test = *state;

	start_logger(test);
	test->kernel.record_cpus[0].head += 512;
	case_must_build(test);
	assert_true(case_ring(test, "0")->head_inferred);
	case_assert_exact(test, "1", case_written(1));
}

static void assert_falls_back_on_perf(struct capture_case *test, const char *why)
{
	case_must_build(test);
	assert_true(test->capture.damaged);
	assert_says(test->warnings, why);
	assert_int_equal(test->capture.rings.count, 2);
	assert_says(case_findings(test, "1"), "perf's page array");
	assert_true(case_ring(test, "1")->head_inferred);
}

static void unusable_record_falls_back_on_perf(void **state)
{
	struct capture_case *test = *state;

	start_logger(test)->magic[0] = 0;
	assert_falls_back_on_perf(test, "it has been overwritten");
	start_logger(test)->version = 2;
	assert_falls_back_on_perf(test, "version 2");
	start_logger(test)->nr_cpus = UINT32_MAX;
	assert_falls_back_on_perf(test, "the limit of 16384");
	start_logger(test);
	fake_exclude(test->kernel.fake, test->kernel.record_cpus);
	assert_falls_back_on_perf(test, "CPU 1: the logger's entry cannot be used");
	start_logger(test);
	memset(&test->kernel.record_cpus[1], 0, sizeof(struct ptd_record_cpu));
	assert_falls_back_on_perf(test, "lacks some of the traced CPUs");
	case_assert_exact(test, "0", case_written(0));
}

#define MODULE_DATA (FAKE_MODULES + 0x123000)

struct listed_module {
	struct fake_list list;
	char name[56];
};

/* Moves the record to where a module has it, and lists one module called @name. */
static struct listed_module *start_module(struct capture_case *test, const char *name)
{
	static const struct fake_member members[] = {
		{ "module", "list", 0, 16 },
		{ "module", "name", offsetof(struct listed_module, name), 56 },
	};
	struct ptd_record *record = start_logger(test);
	struct fake_dump *fake = test->kernel.fake;
	struct fake_list *modules = fake_variable(fake, "modules", sizeof(*modules));
	struct listed_module *module = fake_alloc(fake, sizeof(*module));

	*strstr(fake->vmcoreinfo, PTD_RECORD_SYMBOL) = '_';
	fake_map_code(fake, MODULE_DATA, record);
	fake_members(fake, members, PTD_ARRAY_SIZE(members));
	fake_list_init(fake, modules);
	fake_list_add(fake, modules, &module->list);
	snprintf(module->name, sizeof(module->name), "%s", name);
	return module;
}

static enum ptd_recorder recorder_found(struct capture_case *test)
{
	case_must_build(test);
	return case_ring(test, "0")->recorder;
}

static void record_of_the_module_is_found_by_its_magic(void **state)
{
	struct capture_case *test = *state;

	start_module(test, PTD_LOGGER_MODULE);
	assert_int_equal(recorder_found(test), PTD_RECORDER_LOGGER);
	case_assert_exact(test, "1", case_written(1));

	start_module(test, PTD_LOGGER_MODULE)->list.next = 0xdead;
	assert_int_equal(recorder_found(test), PTD_RECORDER_LOGGER);

	start_module(test, PTD_LOGGER_MODULE);
	fake_rename(test->kernel.fake, "module", "list", NULL);
	test->kernel.fake->dump.no_symbols = test->kernel.fake->dump.no_types = "none";
	assert_int_equal(recorder_found(test), PTD_RECORDER_LOGGER);

	/* A sound list without the module spares the search. */
	start_module(test, "other");
	assert_int_not_equal(recorder_found(test), PTD_RECORDER_LOGGER);
}

static void loaded_module_with_no_record_is_damage(void **state)
{
	struct capture_case *test = *state;

	start_module(test, PTD_LOGGER_MODULE);
	test->kernel.record->magic[0] = 0;
	case_must_build(test);
	assert_true(test->capture.damaged);
	assert_says(test->warnings, "its module is loaded, but it is lost");
}

static void a_message_does_not_say_which_cpu_crashed(void **state)
{
	struct capture_case *test = *state;

	start_logger(test)->reason = PTD_FREEZE_MESSAGE;
	*test->kernel.panic_cpu = 1;
	case_must_build(test);
	assert_int_equal(test->capture.freeze.cpu, 0);
	assert_int_equal(test->capture.machine.panic_cpu, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(needs_neither_symbols_nor_types),
		CASE_TEST(stopped_and_error_bits_are_kept),
		CASE_TEST(resumed_logger_has_no_freeze_and_no_head),
		CASE_TEST(logger_that_is_off_gives_way_to_perf),
		CASE_TEST(appended_members_are_passed_over),
		CASE_TEST(sideband_rings_give_their_newest_unbroken_run),
		CASE_TEST(impossible_patch_is_not_believed),
		CASE_TEST(held_freeze_takes_its_task_from_the_switches),
		CASE_TEST(lost_page_array_is_salvaged),
		CASE_TEST(wrong_head_is_not_believed),
		CASE_TEST(unusable_record_falls_back_on_perf),
		CASE_TEST(record_of_the_module_is_found_by_its_magic),
		CASE_TEST(loaded_module_with_no_record_is_damage),
		CASE_TEST(a_message_does_not_say_which_cpu_crashed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
