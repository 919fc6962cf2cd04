// SPDX-License-Identifier: GPL-2.0
/* Finding perf's rings in sound dumps: every layout, every head, and every reason for having none. */
#include <stdio.h>
#include <sys/resource.h>

#include "capture_case.h"
#include "extract/kernel/steps.h"

static void buffer_type_has_either_name(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 2);
	case_must_build(test);
	case_assert_exact(test, "1", case_written(1));
	fake_rename(test->kernel.fake, "perf_buffer", NULL, "ring_buffer");
	case_must_build(test);
	case_assert_exact(test, "1", case_written(1));
	case_assert_undamaged(test);
}

static void only_ftraces_ring_buffer_is_an_error(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 2);
	fake_rename(test->kernel.fake, "perf_buffer", NULL, NULL);
	fake_members(test->kernel.fake, &(struct fake_member){ "ring_buffer", "buffers", 8, 8 }, 1);
	assert_int_equal(case_build(test), PTD_UNSUPPORTED);
	assert_says(test->err.message,
		    "no struct perf_buffer or ring_buffer with a member aux_pages");
}

static void no_symbols_gives_the_back_ends_remedy(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 1);
	test->kernel.fake->dump.no_symbols = "give --vmlinux";
	assert_int_equal(case_build(test), PTD_UNSUPPORTED);
	assert_says(test->err.message, "give --vmlinux");
}

static void check_spec(struct capture_case *test, const struct fake_ring_spec *spec)
{
	case_reset(test, 1);
	fake_add_ring(&test->kernel, spec, &test->rings[0]);
	case_must_build(test);
	case_assert_exact(test, "0", spec->written);
	case_assert_undamaged(test);
	assert_int_equal(case_ring(test, "0")->wrapped, spec->written >= spec->pages * PAGE);
	/* Every copy of the head was understood, since none was outvoted. */
	assert_int_equal(case_ring(test, "0")->notes.count, 0);
	assert_int_equal(case_ring(test, "0")->head_by.kind, PTD_HEAD_OF_DRIVER);
}

static void every_layout_and_edge(void **state)
{
	static const uint64_t written[] = { 0,	      96,	PAGE,	      8 * PAGE - 1,
					    8 * PAGE, 9 * PAGE, 8 * PAGE + 1, 16 * PAGE };
	struct capture_case *test = *state;

	for (unsigned int variant = 0; variant < 32; variant++) {
		for (size_t i = 0; i < PTD_ARRAY_SIZE(written); i++) {
			struct fake_ring_spec spec = case_spec(test, 0, written[i]);

			spec.topa = variant & 3;
			spec.stream = variant & 4;
			spec.at_region_end = variant & 8;
			spec.per_table = variant & 16 ? 2 : 0;
			check_spec(test, &spec);
		}
	}
}

static void any_geometry_and_head_unwraps(void **state)
{
	struct capture_case *test = *state;
	uint64_t seed = 2;

	for (unsigned int round = 0; round < 400; round++) {
		struct fake_ring_spec spec = case_spec(test, 0, 0);

		spec.pages = 1u << fake_random(&seed) % 7;
		spec.topa = fake_random(&seed) % 4;
		spec.max_order = fake_random(&seed) % 5;
		spec.per_table = fake_random(&seed) % 6;
		spec.stream = fake_random(&seed) % 2;
		spec.at_region_end = fake_random(&seed) % 2;
		spec.written = fake_random(&seed) % (3 * PAGE * spec.pages);
		if (fake_random(&seed) % 4 == 0)
			spec.written -= spec.written % PAGE;
		spec.seed = fake_random(&seed);
		check_spec(test, &spec);
	}
}

static void full_tables_are_chained(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, CASE_TRACE_BYTES - 5);

	spec.pages = 2048;
	spec.max_order = 0;
	check_spec(test, &spec);
	assert_int_equal(test->rings[0].nr_tables, 5);
}

static void packet_split_by_the_wrap_is_joined(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, 9 * PAGE);

	memcpy(test->trace + 8 * PAGE - 7, test->trace, 16);
	check_spec(test, &spec);
	assert_memory_equal(case_ring(test, "0")->data + 7 * PAGE - 7, test->trace, 16);
}

static void wrapped_ring_may_end_in_padding(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec early = case_spec(test, 0, 9 * PAGE);
	struct fake_ring_spec in_padding = case_spec(test, 0, 16 * PAGE - 50);

	memset(test->trace + 8 * PAGE - 100, 0, 100);
	check_spec(test, &early);
	check_spec(test, &in_padding);
}

static void young_ring_need_not_start_with_a_psb(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, 96);

	memset(test->trace, 0x86, 96);
	check_spec(test, &spec);
	spec.pages = 1;
	check_spec(test, &spec);
}

static void ring_with_no_psb_is_saved_all_the_same(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, 96);
	uint8_t saved[97];
	FILE *file;

	memset(test->trace, 0x06, spec.written);
	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	assert_says(case_run(test, (const char *[]){ "ptdump", test->folder, NULL }, PTD_EXIT_OK),
		    "[0] buffer dump: dump.0");
	assert_says(test->warnings, "CPU 0: no sync point");
	file = fopen(case_path(test, "dump.0"), "r");
	assert_non_null(file);
	assert_int_equal(fread(saved, 1, sizeof(saved), file), spec.written);
	fclose(file);
	assert_memory_equal(saved, test->trace, spec.written);
}

/* No saved registers, no `single`, RTIT_CTL in hw.config, and a stop that perf never hears of. */
static void oldest_driver(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, case_written(0));
	struct fake_dump *fake = test->kernel.fake;

	spec.topa = FAKE_OLD_TOPA;
	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	fake_rename(fake, "perf_buffer", NULL, "ring_buffer");
	fake_rename(fake, "pt", "output_base", NULL);
	fake_rename(fake, "pt", "output_mask", NULL);
	fake_rename(fake, "pt_buffer", "single", NULL);
	fake_rename(fake, "hw_perf_event", "aux_config", NULL);
	test->rings[0].event->hw.config = 0x2d04;
	test->rings[0].rb->aux_head = 0;
	test->kernel.cpus[0]->pt_ctx.handle.event = fake_virt(fake, test->rings[0].event);
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	case_assert_undamaged(test);
	assert_int_equal(case_ring(test, "0")->ctl, 0x2d04);
	assert_false(case_ring(test, "0")->has_output);
}

static void settings_and_task_are_read(void **state)
{
	struct capture_case *test = *state;
	struct fake_per_cpu *cpu = test->kernel.cpus[0];
	const struct ptd_ring *ring;

	case_add_rings(test, 1);
	test->rings[0].event->hw.aux_config |= (uint64_t)PTD_ADDR_STOP << 36;
	cpu->pt_ctx.filters[0] = (struct fake_filter){ 1, 2, 0 };
	cpu->pt_ctx.filters[1] = (struct fake_filter){ 0x1000, 0x1fff, 0 };
	cpu->current_task = fake_virt(test->kernel.fake,
				      fake_add_task(&test->kernel, 9, "a\033[2J\n\"0123456789"));
	case_must_build(test);
	ring = case_ring(test, "0");
	assert_int_equal(ring->recorder, PTD_RECORDER_PERF_SNAPSHOT);
	assert_int_equal(ring->ctl, test->rings[0].event->hw.aux_config);
	assert_int_equal(ring->ranges[0].last, 0);
	assert_int_equal(ring->ranges[1].first, 0x1000);
	assert_int_equal(ring->ranges[1].last, 0x1fff);
	assert_int_equal(ring->task.pid, 9);
	assert_string_equal(ring->task.comm, "a\\x1b[2J\\x0a\"012345678");
	assert_false(ring->ended_early);
}

static void stale_handles_are_skipped_with_the_reason(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 4);
	for (unsigned int cpu = 1; cpu < 4; cpu++)
		fake_free_ring(&test->kernel, &test->rings[cpu]);
	memset(test->rings[2].rb, 0x6b, sizeof(struct fake_rb));
	test->kernel.cpus[3]->pt_ctx.handle.rb = fake_virt(test->kernel.fake, test->rings[0].rb);
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	assert_says(case_findings(test, "1"), "the buffer has been freed");
	assert_says(case_findings(test, "2"), "freed or overwritten");
	assert_says(case_findings(test, "3"), "another CPU's");
	assert_says(test->warnings, "CPU 1: skipped: its last recording had ended");
	ptd_vec_for_each(ring, &test->capture.rings)
		assert_false(ring->damaged);
	assert_false(test->capture.damaged);
}

static void add_task_ring(struct capture_case *test, int32_t pid, unsigned int index, bool running)
{
	struct fake_ring_spec spec = case_spec(test, -1, case_written(index));

	spec.task = fake_add_task(&test->kernel, pid, "worker");
	spec.running = running;
	fake_add_ring(&test->kernel, &spec, &test->rings[index]);
}

static void task_ring_in_several_handles_is_listed_once(void **state)
{
	struct capture_case *test = *state;

	add_task_ring(test, 42, 0, false);
	for (unsigned int cpu = 0; cpu < 3; cpu++) {
		fake_leave_in_handle(&test->kernel, cpu, &test->rings[0], false);
		test->rings[0].head = 5;
		test->rings[0].output_mask = 5ull << 32 | 0x7f;
	}
	case_must_build(test);
	assert_int_equal(test->capture.rings.count, 1);
	case_assert_exact(test, "task-42", case_written(0));
	assert_int_equal(case_ring(test, "task-42")->cpu, -1);
	assert_string_equal(case_ring(test, "task-42")->task.comm, "worker");
	case_assert_undamaged(test);
}

static void scheduled_out_and_running_tasks(void **state)
{
	struct capture_case *test = *state;

	add_task_ring(test, 100, 0, false);
	test->rings[0].event->state = 0;
	add_task_ring(test, 20, 1, true);
	fake_leave_in_handle(&test->kernel, 0, &test->rings[1], false);
	fake_leave_in_handle(&test->kernel, 2, &test->rings[1], true);
	case_must_build(test);
	assert_int_equal(test->capture.rings.count, 2);
	assert_string_equal(test->capture.rings.items[0].name, "task-20");
	assert_true(case_ring(test, "task-20")->head_inferred);
	case_assert_exact(test, "task-100", case_written(0));
	assert_true(case_ring(test, "task-100")->ended_early);
	assert_says(case_findings(test, "task-100"), "scheduled out");
	case_assert_undamaged(test);
}

/* `perf record COMMAND` has a ring for each CPU, which the command's children write to as well. */
static void inherited_event_speaks_for_its_parents_ring(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 1, case_written(1));
	struct fake_task *task = fake_add_task(&test->kernel, 11, "child");
	struct fake_event *child = fake_alloc(test->kernel.fake, sizeof(*child));

	spec.task = fake_add_task(&test->kernel, 10, "parent");
	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	*child = *test->rings[0].event;
	child->rb = 0;
	fake_list_add(test->kernel.fake, &task->event_list, &child->event_entry);
	test->rings[0].event->state = 0;
	test->rings[0].event->hw.aux_config = 0;
	case_must_build(test);
	case_assert_exact(test, "1", case_written(1));
	assert_int_equal(case_ring(test, "1")->ctl, FAKE_CTL);
	assert_false(case_ring(test, "1")->ended_early);
	assert_says(case_findings(test, "1"), "only the tasks that perf was following");
}

static void offline_cpus_keep_their_rings(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 3);
	test->kernel.online[0] = 1;
	test->rings[2].event->state = -1;
	case_must_build(test);
	assert_int_equal(test->capture.rings.count, 3);
	case_assert_exact(test, "1", case_written(1));
	case_assert_exact(test, "2", case_written(2));
	assert_false(case_ring(test, "0")->offline);
	/* panic() marked one offline, and the other had been unplugged. */
	assert_true(case_ring(test, "1")->offline && !case_ring(test, "1")->ended_early);
	assert_true(case_ring(test, "2")->offline && case_ring(test, "2")->ended_early);
}

static void assert_no_trace(struct capture_case *test, const char *why)
{
	assert_int_equal(case_build(test), PTD_NO_TRACE);
	assert_says(test->err.message, why);
	assert_says(test->err.message, "perf record -a -S --switch-events -e intel_pt//k");
}

static void no_trace_says_why(void **state)
{
	struct capture_case *test = *state;
	uint32_t *features = test->kernel.cpuinfo->x86_capability;
	struct fake_ring_spec empty = case_spec(test, 0, 0);

	assert_no_trace(test, "never started");
	features[PTD_FEATURE_INTEL_PT / 32] = 0;
	assert_no_trace(test, "the CPU has no Intel PT");
	features[PTD_FEATURE_HYPERVISOR / 32] = 1u << PTD_FEATURE_HYPERVISOR % 32;
	assert_int_equal(case_build(test), PTD_NO_TRACE);
	assert_says(test->err.message,
		    "pt_mode=1 needs CONFIG_BROKEN; reproduce the crash on bare");

	case_reset(test, 1);
	case_add_rings(test, 1);
	fake_free_ring(&test->kernel, &test->rings[0]);
	assert_no_trace(test, "had ended before the crash");

	case_reset(test, 1);
	fake_add_ring(&test->kernel, &empty, &test->rings[0]);
	test->kernel.cpus[0]->pt_ctx.vmx_on = 1;
	assert_no_trace(test, "VMXON");
}

static void ring_that_ended_early_says_why(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec full = case_spec(test, 1, 8 * PAGE);

	case_add_rings(test, 1);
	test->kernel.cpus[0]->pt_ctx.vmx_on = 1;
	full.stream = true;
	fake_add_ring(&test->kernel, &full, &test->rings[1]);
	test->rings[1].event->pending_disable = 1;
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	assert_says(case_findings(test, "0"), "VMXON");
	assert_says(case_findings(test, "1"), "the buffer filled");
	assert_true(case_ring(test, "0")->ended_early && case_ring(test, "1")->ended_early);
}

static void only_wanted_cpus_are_copied(void **state)
{
	struct capture_case *test = *state;
	struct ptd_cpuset cpus = { 0 };

	case_add_rings(test, 3);
	*test->kernel.panic_cpu = 2;
	ptd_cpuset_add(&cpus, 3);
	test->request.cpus = &cpus;
	case_must_build(test);
	assert_int_equal(test->capture.rings.count, 1);
	assert_true(case_ring(test, "2")->left_out);
	test->request.with_panic_cpu = true;
	case_must_build(test);
	assert_false(case_ring(test, "2")->left_out);
	assert_int_equal(test->capture.rings.count, 1);
	case_assert_exact(test, "2", case_written(2));
}

static void many_cpus_need_few_descriptors(void **state)
{
	struct capture_case *test = *state;
	struct rlimit before, few;
	enum ptd_status status;

	case_reset(test, 512);
	for (int cpu = 0; cpu < 512; cpu++) {
		struct fake_ring_spec spec = case_spec(test, cpu, PAGE + cpu + 1);

		spec.pages = 1;
		fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	}
	getrlimit(RLIMIT_NOFILE, &before);
	few = (struct rlimit){ 32, before.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &few), 0);
	status = case_build(test);
	setrlimit(RLIMIT_NOFILE, &before);
	assert_int_equal(status, PTD_OK);
	case_assert_exact(test, "511", PAGE + 512);
	/* libipt reads this byte. */
	assert_int_equal(case_ring(test, "511")->data[PAGE], 0);
}

static void can_be_cancelled(void **state)
{
	struct capture_case *test = *state;

	case_add_rings(test, 2);
	test->cancel = true;
	assert_int_equal(case_build(test), PTD_CANCELLED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(buffer_type_has_either_name),
		CASE_TEST(only_ftraces_ring_buffer_is_an_error),
		CASE_TEST(no_symbols_gives_the_back_ends_remedy),
		CASE_TEST(every_layout_and_edge),
		CASE_TEST(any_geometry_and_head_unwraps),
		CASE_TEST(full_tables_are_chained),
		CASE_TEST(packet_split_by_the_wrap_is_joined),
		CASE_TEST(wrapped_ring_may_end_in_padding),
		CASE_TEST(young_ring_need_not_start_with_a_psb),
		CASE_TEST(ring_with_no_psb_is_saved_all_the_same),
		CASE_TEST(oldest_driver),
		CASE_TEST(settings_and_task_are_read),
		CASE_TEST(stale_handles_are_skipped_with_the_reason),
		CASE_TEST(task_ring_in_several_handles_is_listed_once),
		CASE_TEST(scheduled_out_and_running_tasks),
		CASE_TEST(inherited_event_speaks_for_its_parents_ring),
		CASE_TEST(offline_cpus_keep_their_rings),
		CASE_TEST(no_trace_says_why),
		CASE_TEST(ring_that_ended_early_says_why),
		CASE_TEST(only_wanted_cpus_are_copied),
		CASE_TEST(many_cpus_need_few_descriptors),
		CASE_TEST(can_be_cancelled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
