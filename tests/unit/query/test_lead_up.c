// SPDX-License-Identifier: GPL-2.0
/* The summary's account of a stalled CPU, and of the first WARN. */
#include "scene.h"

#define SECOND 1000000000ull

/* wait() polls ready() for ever. tick() is an interrupt that shares that function. */
static void start(void)
{
	code("top: call setup; call wait; ret", "setup: nop; ret", "wait: call ready; jz wait; ret",
	     "ready: nop; ret", "tick: call ready; iret", "other: nop; jz other; ret",
	     "timer: call wait; iret");
	cpu(0)->stall_tsc = 150;
}

static void spin(uint64_t from, int periods)
{
	for (int i = 0; i < periods; i++)
		packets("psb wait %llu; tnt TTTT; fup wait; tip tick; tnt T; tip wait; tnt TT",
			(unsigned long long)from + 100 * i);
}

SCENE(a_stall_is_shown_from_where_its_loop_began)
{
	start();
	packets("psb top 100; tnt TTTTT");
	spin(200, 8);
	packets("overwritten %llu", 2 * SECOND);
	spin(1000 + 2 * SECOND, 2);
	expect_has(
		run("-v summary"),
		"CPU 0 was stalled: no task switch, idle or return to user mode for at least 2.000000 s");
	expect_has(run("-v summary"), "It began to loop in wait at position 0:0+");
	expect_has(run("-v summary"), "The next 2.000000 s of its trace are overwritten");
	expect_has(strstr(run("-v summary"), "was stalled"), "top -> setup");
	expect_lacks(run("-v summary"), "another loop");
	expect_has(run("-v calls -n all"), "gap: trace that was overwritten (2.000000 s)");
	assert_false(was_partial());
}

SCENE(a_loop_inside_an_interrupt_is_found_there)
{
	start();
	packets("psb other 100; tnt TTT; fup other; tip timer; tnt TTTT");
	spin(200, 8);
	packets("overwritten %llu", 2 * SECOND);
	spin(1000 + 2 * SECOND, 2);
	expect_has(run("-v summary"), "It began to loop in wait");
	expect_has(strstr(run("-v summary"), "was stalled"), "timer -> wait");
}

SCENE(a_loop_that_is_not_the_final_one_is_not_passed_off_as_it)
{
	start();
	packets("psb top 100; tnt TTTTT");
	spin(200, 8);
	packets("overwritten %llu; psb other %llu; tnt TTTT", 2 * SECOND, 1000 + 2 * SECOND);
	expect_has(run("-v summary"), "may have gone on to another loop");
}

SCENE(a_ring_that_begins_in_the_loop_shows_no_entry)
{
	start();
	spin(100, 8);
	spin(2 * SECOND, 2);
	expect_has(run("-v summary"), "The trace does not show it entering a loop");
	cpu(0)->stall_tsc = 50;
	expect_has(run("-v summary"), "The trace does not show it entering a loop");
}

SCENE(a_short_stall_is_not_told)
{
	start();
	packets("psb top 100; tnt TTTTT");
	spin(200, 8);
	expect_lacks(run("-v summary"), "stalled");
}

SCENE(other_cpus_are_shown_only_if_their_trace_has_that_time)
{
	start();
	packets("psb top 100; tnt TTTTT");
	spin(200, 8);
	spin(2 * SECOND, 2);
	cpu(1);
	packets("psb other 90; tnt TTT; psb other 300; tnt TT");
	cpu(2);
	packets("psb other 5000; tnt TTT");
	cpu(3);
	packets("psb other 10; tnt TTT; overwritten 4000; psb other 5000; tnt TT");
	expect_has(strstr(run("-v summary"), "other CPUs"), "CPU 1, task unknown: It was in other");
	expect_has(run("-v summary"), "CPUs 2-3: no trace of that time is left");
}

SCENE(the_first_warn_is_found_by_its_trap)
{
	code("f: call g; jz f; ret", "g: nop; ud2; ret", "asm_exc_invalid_op: nop; iret");
	packets("psb f 100; fup g.1; tip asm_exc_invalid_op; tip g.2; tnt TT; psb g 900");
	scene.first_warn = (struct ptd_first_warn){ 150, address("g.1"), 0 };
	expect_has(run("-v summary"), "The first WARN came at 0.000000150 on CPU 0, at g.1");
	expect_has(run("-v summary"), "This is position 0:0+2,");
	expect_has(strstr(run("-v summary"), "first WARN"), "#1  g.1");
	scene.first_warn.tsc = 50;
	expect_has(run("-v summary"), "The trace does not show it.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_stall_is_shown_from_where_its_loop_began),
		scene_test(a_loop_inside_an_interrupt_is_found_there),
		scene_test(a_loop_that_is_not_the_final_one_is_not_passed_off_as_it),
		scene_test(a_ring_that_begins_in_the_loop_shows_no_entry),
		scene_test(a_short_stall_is_not_told),
		scene_test(other_cpus_are_shown_only_if_their_trace_has_that_time),
		scene_test(the_first_warn_is_found_by_its_trap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
