// SPDX-License-Identifier: GPL-2.0
/* The counts of loops and recursion. A count is how often the body ran. */
#include "scene.h"

SCENE(a_loop_tested_at_the_bottom)
{
	code("f: call g; jz f", "g: nop; nop; jz g.1; ret");
	packets("psb f; tnt TTTTTTN; tnt TN");
	expect(calls(""), "f -> g\n  loop in g, 7 times");
}

SCENE(a_loop_entered_at_its_test)
{
	code("f: call g; jz f", "g: jmp g.2; nop; jz g.1; ret");
	packets("psb f; tnt TTTTTTN; tnt TN");
	expect(calls(""), "f -> g\n  loop in g, 6 times");
}

SCENE(a_loop_tested_at_the_top)
{
	code("f: call g; jz f", "g: jz g.3; nop; jmp g; ret");
	packets("psb f; tnt NNNNNNT; tnt TN");
	expect(calls(""), "f -> g\n  loop in g, 6 times");
}

SCENE(a_loop_with_a_branch_in_its_body)
{
	code("f: call g; jz f", "g: jz g.2; nop; jz g; ret");
	packets("psb f; tnt TTNTTTNTNN; tnt TN");
	expect(calls(""), "f -> g\n  loop in g, 5 times");
}

SCENE(a_loop_that_calls)
{
	code("f: call g; jz f", "g: call leaf; jz g; ret", "leaf: ret");
	packets("psb f; tnt TTTTTN; tnt TN");
	expect(calls(""), "f -> g\n  g -> leaf\n  loop in g, 3 times (each with the line above)");
}

SCENE(nested_loops)
{
	code("f: call g; jz f", "g: nop; nop; jz g.1; jz g; ret");
	packets("psb f; tnt TTTTNT; tnt TTTTNT; tnt TTTTNN; tnt TN");
	expect(calls(""), "f -> g\n  loop in g, 5 times\n"
			  "  loop in g, 3 times (each with the line above)");
}

SCENE(two_calls_of_one_loop_are_not_added_up)
{
	code("f: call g; call g; jz f", "g: nop; jz g; ret");
	packets("psb f; tnt TTTTNT; tnt TTTTTNT; tnt N");
	expect(calls(""), "f -> g\n  loop in g, 5 times\nf.1 -> g\n  loop in g, 6 times");
}

SCENE(turns_that_differ_are_not_folded)
{
	code("f: call*; jz f", "a: ret", "b: ret");
	packets("psb f; tip a; tnt TT; tip b; tnt TT; tip a; tnt TN");
	expect(calls(""), "f -> a\nf -> b\nf -> a");
}

SCENE(a_loop_is_counted_across_psbs)
{
	code("f: call g; jz f", "g: nop; jz g; ret");
	packets("psb f; tnt TTT; psb g.1; tnt TTT; psb g; tnt TTN; tip f.1");
	expect(calls(""), "f -> g\n  loop in g, 9 times");
}

SCENE(an_interrupt_splits_a_loop_and_loses_no_turn)
{
	code("f: call g; jz f", "g: nop; jz g; ret", "irq: iret");
	packets("psb f; tnt TTTTT; fup g.1; tip irq; tip g.1; tnt TTTTTNT");
	expect(calls(""), "f -> g\n  loop in g, 5 times\n  g.1 -> irq (interrupt)\n"
			  "  loop in g, 6 times");
	expect_has(run("-v summary"), "loop in g, 11 times");
}

SCENE(recursion)
{
	code("f: call g", "g: jz g.2; call g; jz g.2");
	packets("psb f; tnt NNNNNNNNNT");
	expect(calls(""),
	       "f -> g\n  g.1 -> g\n    recursion in g, 9 times (each with the line above)");
	expect_has(stack(""), "g.2 < (recursion in g, ");
}

SCENE(mutual_recursion)
{
	code("f: jz f.3; call g; ud2; nop", "g: call f");
	packets("psb f; tnt NNNNNNT");
	expect_has(calls(""), "recursion in ");
	expect_has(calls(""), " times (each with the 2 lines above)");
	expect_has(stack(""), "g.1 < f.2 < (recursion in g, 6 times)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_loop_tested_at_the_bottom),
		scene_test(a_loop_entered_at_its_test),
		scene_test(a_loop_tested_at_the_top),
		scene_test(a_loop_with_a_branch_in_its_body),
		scene_test(a_loop_that_calls),
		scene_test(nested_loops),
		scene_test(two_calls_of_one_loop_are_not_added_up),
		scene_test(turns_that_differ_are_not_folded),
		scene_test(a_loop_is_counted_across_psbs),
		scene_test(an_interrupt_splits_a_loop_and_loses_no_turn),
		scene_test(recursion),
		scene_test(mutual_recursion),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
