// SPDX-License-Identifier: GPL-2.0
/* The clock, time spans, and the order of merged CPUs. */
#include <string.h>

#include "decode/flow/locate.h"
#include "scene.h"

/* The last time that CPU 0's packets tell. */
static uint64_t now(void)
{
	return ptd_ring_times(&scene, cpu(0)).by;
}

/* A crystal tick is 100 TSC ticks, and the TSC runs at 20 times the bus clock. */
static void with_mtc(uint64_t frequency)
{
	code("f: jmp*");
	scene.machine.tsc_art_num = 200;
	scene.machine.tsc_art_den = 2;
	scene.machine.max_nonturbo_ratio = 20;
	cpu(0)->ctl |= PTD_CTL_MTC_EN | frequency << 14;
}

SCENE(mtc_counts_from_the_tma)
{
	with_mtc(3);
	packets("psb+; tsc 10030; tma 0x7f5 30; psbend");
	assert_int_equal(now(), 10030);
	packets("mtc 0xff"); /* crystal tick 0x7f8 */
	assert_int_equal(now(), 10300);
	packets("mtc 0");
	assert_int_equal(now(), 11100);
	packets("mtc 3"); /* two were dropped */
	assert_int_equal(now(), 13500);
}

SCENE(a_slow_mtc_has_bits_that_the_tma_lacks)
{
	with_mtc(9);
	packets("psb+; tsc 10000; tma 0xfff0 0; psbend; mtc 0x80");
	assert_int_equal(now(), 10000 + 0x10 * 100);
	packets("mtc 0x81");
	assert_int_equal(now(), 10000 + 0x210 * 100);
}

SCENE(a_late_mtc_is_not_a_whole_turn_ahead)
{
	with_mtc(3);
	packets("psb+; tsc 10000; tma 0x11 0; psbend; mtc 2");
	assert_int_equal(now(), 10000);
	packets("mtc 3");
	assert_int_equal(now(), 10700);
}

SCENE(a_tsc_after_deep_sleep_restarts_the_count)
{
	with_mtc(3);
	packets("psb+; tsc 10000; tma 0 0; psbend; mtc 1; tsc 9000000; tma 0x107 0; mtc 0x21");
	assert_int_equal(now(), 9000100);
}

SCENE(cycles_are_scaled_by_the_cores_ratio)
{
	with_mtc(3);
	packets("psb+; tsc 10000; tma 0 0; cbr 40; psbend; cyc 100; cyc 100");
	assert_int_equal(now(), 10100);
	packets("cbr 10; cyc 100");
	assert_int_equal(now(), 10300);
}

SCENE(cycles_do_not_pass_the_next_mtc)
{
	with_mtc(3);
	packets("psb+; tsc 10000; tma 4 0; cbr 10; psbend; cyc 300; mtc 1");
	assert_int_equal(now(), 10400);
}

/* The lost bytes may hold any number of turns of the MTC's eight bits. */
SCENE(mtc_tells_no_time_after_lost_trace)
{
	with_mtc(3);
	packets("psb+; tsc 10000; tma 0 0; fup f; psbend; tip f; missing 64; tip f 2; mtc 1");
	packets("tip f; tip f");
	expect(flow(""), "f <trace-missing> f f");
	expect_lacks(run("-v insns"), "0.000010800");
}

SCENE(a_tsc_past_56_bits)
{
	const uint64_t wrap = 3ull << 56;

	code("f: jz f");
	scene.timebase.tsc = wrap + 50;
	scene.timebase.ns = 2000000050;
	packets("psb f 0xffffffffffff9c; tnt T; psb f 100; tnt T");
	assert_int_equal(ptd_ring_times(&scene, cpu(0)).since, wrap - 100);
	assert_int_equal(now(), wrap + 100);
	expect_has(run("-v insns"), " 1.999999900 ");
	expect_has(run("-v insns"), " 2.000000100 ");
}

/* The CPU holds TNT bits back, so these branches may have run before the timing packet. */
SCENE(a_time_is_not_given_to_branches_that_may_precede_it)
{
	code("f: jz f; jmp*", "g: jmp*");
	packets("psb f 100; tsc 200; tnt TN; tip g; tip f; tip f");
	expect_lacks(run("-v insns -e 0:0+1"), "0.000000200");
}

SCENE(a_span_takes_what_began_in_it)
{
	code("a: jmp*", "b: jmp*", "c: jmp*");
	packets("psb a 1000; tip b; psb b 2000; tip c; psb c 3000; tip a");
	expect(flow("-t 0.000002-0.0000029"), "b");
	expect(flow("-t 1us"), "b c");
	expect_has(flow("-t 5-6"), "covers 0.000001000-0.000003000");
}

static void with_two_cpus(uint64_t second_starts)
{
	code("a: jmp*", "b: jmp*");
	packets("psb a 1000; tip a; psb a 2000");
	cpu(1);
	packets("psb b %u; tip b; psb b 9000", (unsigned int)second_starts);
}

SCENE(a_merge_in_sure_order_has_no_doubt)
{
	const char *merged;

	with_two_cpus(3000);
	assert_true(
		ptd_vec_push(&scene.log, (struct ptd_log_line){ 2500, .text = strdup("between") }));
	merged = run("-v branches -m");
	expect_lacks(merged, "order unknown");
	expect_has(merged, " a\n[    0.000002] between\n-- CPU 1's trace starts at 0.000003000\n");
}

SCENE(a_merge_says_where_the_clock_cannot_tell)
{
	with_two_cpus(1500);
	expect_has(run("-v branches -m"), "order unknown: the clock cannot tell whether CPU 1's");
}

SCENE(a_log_on_another_clock_is_left_out)
{
	with_two_cpus(3000);
	scene.timebase.is_dmesg = false;
	assert_true(
		ptd_vec_push(&scene.log, (struct ptd_log_line){ 2500, .text = strdup("between") }));
	expect_lacks(run("-v branches -m"), "between");
}

SCENE(a_trace_with_no_times_refuses_to_merge)
{
	code("a: jmp*");
	packets("psb a; tip a");
	expect_has(run("-v insns -m"), "error: -m needs timestamps");
	expect_has(run("-v insns -t 1us"), "error: -t needs times");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(mtc_counts_from_the_tma),
		scene_test(a_slow_mtc_has_bits_that_the_tma_lacks),
		scene_test(a_late_mtc_is_not_a_whole_turn_ahead),
		scene_test(a_tsc_after_deep_sleep_restarts_the_count),
		scene_test(cycles_are_scaled_by_the_cores_ratio),
		scene_test(cycles_do_not_pass_the_next_mtc),
		scene_test(mtc_tells_no_time_after_lost_trace),
		scene_test(a_tsc_past_56_bits),
		scene_test(a_time_is_not_given_to_branches_that_may_precede_it),
		scene_test(a_span_takes_what_began_in_it),
		scene_test(a_merge_in_sure_order_has_no_doubt),
		scene_test(a_merge_says_where_the_clock_cannot_tell),
		scene_test(a_log_on_another_clock_is_left_out),
		scene_test(a_trace_with_no_times_refuses_to_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
