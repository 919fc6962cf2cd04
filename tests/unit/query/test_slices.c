// SPDX-License-Identifier: GPL-2.0
/* Slices of a view, long periods, and the same output on any number of threads. */
#include <string.h>

#include "scene.h"

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0, len = strlen(part);

	for (; *text; text++)
		count += *text == *part && !strncmp(text, part, len);
	return count;
}

static void expect_tail(const char *view, size_t count)
{
	PTD_AUTO(ptd_free_ptr) char *whole = strdup(run("-v %s -n all", view));
	const char *tail = run("-v %s -n %zu", view, count);

	assert_int_equal(count_of(tail, "\n"), count);
	expect(tail, whole + strlen(whole) - strlen(tail));
}

/* Each period runs 36 instructions. */
static void with_periods(int count)
{
	code("f: nop; nop; jz f");
	for (int i = 0; i < count; i++)
		packets("psb f; tnt TTTTTTTTTTTT");
}

SCENE(the_last_200_span_several_psbs)
{
	with_periods(40);
	assert_int_equal(count_of(run("-v insns -n all"), "\n"), 40 * 36);
	for (size_t count = 178; count <= 200; count++)
		expect_tail("insns", count);
	expect_tail("branches", 200);
	expect_tail("packets", 101);
}

SCENE(the_last_200_of_one_psb)
{
	with_periods(1);
	for (int i = 0; i < 50; i++)
		packets("tnt TTTTTT");
	expect_tail("insns", 200);
	expect(flow("-n 4"), "f.2 f f.1 f.2");
}

SCENE(fewer_than_were_asked_for)
{
	with_periods(2);
	assert_int_equal(count_of(run("-v insns -n 200"), "\n"), 72);
}

SCENE(a_position_ends_the_view_at_that_instruction)
{
	with_periods(2);
	expect(flow("-e 0:0+1"), "f f.1");
	expect(flow("-e 0:1b+0 -n 3"), "f.1 f.2 f");
	expect_has(flow("-e 0:1c+0"), "the nearest before is 1b");
	expect_has(flow("-e 0:1b+99"), "has only positions +0 to +36");
}

/* No address is sure within it, and it is longer than any batch may be. */
SCENE(a_period_of_over_a_million_steps)
{
	code("f: call g; jz f", "g: nop; jz g; ret");
	packets("psb f");
	for (int i = 0; i < 30000; i++)
		packets("tnt64 TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT");
	packets("tnt NTN");
	expect(calls(""), "f -> g\n  loop in g, 1410001 times");
	expect(flow("-n 4"), "g g.1 g.2 f.1");
	expect_has(run("-v insns -n 1"), " 0:0+2820004\n");
}

SCENE(a_period_of_many_batches_keeps_its_stack)
{
	code("f: call g", "g: call*; jmp g.2; jmp g.3; jmp g.4; jmp g.5; jmp g", "leaf: ret");
	packets("psb f");
	for (int i = 0; i < 90000; i++)
		packets("tip leaf; tnt T");
	packets("tip leaf");
	expect_has(stack(""), "leaf < g.1 < f.1 < ");
	expect_has(run("-v insns -n 1"), " 0:0+630001\n");
}

/* A seeded walk through a small program, with interrupts and overflows, and padded to many jobs. */
static void wander(unsigned int seed)
{
	for (unsigned int period = 0; period < 120; period++) {
		packets("psb f %u", 1000 + 100 * period + seed % 7);
		for (int turn = 0; turn < 12; turn++) {
			int choice = rand_r(&seed) % 16;

			if (choice == 0)
				packets("fup f; tip irq; tip f");
			else if (choice == 1)
				packets("ovf; fup f");
			else if (choice < 8)
				packets("tip leaf; tnt TT");
			else
				packets("tip g; tnt %sNTTT", "TTTTTTTT" + choice - 8);
		}
		for (int i = 0; i < 6; i++)
			packets("raw %0400d", 0);
	}
}

SCENE(threads_change_nothing)
{
	static const char *const commands[] = {
		"packets -n all", "insns -n all",    "insns -n 5000",	"branches -n all -m",
		"calls -n all",	  "calls -n 700 -m", "callers -f leaf", "stats",
		"stack",	  "summary",
	};

	code("f: call*; jz f", "g: jz g; call leaf; ret", "leaf: ret", "irq: iret");
	wander(1);
	cpu(1);
	wander(2);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(commands); i++) {
		PTD_AUTO(ptd_free_ptr) char *alone = strdup(run("-v %s -j 1", commands[i]));

		expect_lacks(alone, "error: ");
		assert_false(was_partial());
		assert_int_equal(strcmp(run("-v %s -j 2", commands[i]), alone), 0);
		assert_int_equal(strcmp(run("-v %s -j 5", commands[i]), alone), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(the_last_200_span_several_psbs),
		scene_test(the_last_200_of_one_psb),
		scene_test(fewer_than_were_asked_for),
		scene_test(a_position_ends_the_view_at_that_instruction),
		scene_test(a_period_of_over_a_million_steps),
		scene_test(a_period_of_many_batches_keeps_its_stack),
		scene_test(threads_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
