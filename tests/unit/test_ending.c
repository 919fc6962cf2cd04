// SPDX-License-Identifier: GPL-2.0
/* Where a view ends, and what the summary says of it. */
#include "scene.h"

static void with_a_kernel(void)
{
	code("f: call g; jz f", "g: jz g.3; nop; call panic; ret",
	     "asm_exc_page_fault: jz asm_exc_page_fault.2; call page_fault_oops; iret",
	     "page_fault_oops: call show; call panic", "show: nop; ret", "panic: jz panic",
	     "asm_exc_nmi: call crash_nmi_callback", "crash_nmi_callback: jz crash_nmi_callback",
	     "spin: nop; jz spin");
	scene.machine.panic_cpu = 0;
}

SCENE(a_view_ends_at_the_fatal_fault)
{
	with_a_kernel();
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; tnt NTT");
	expect(flow(""), "f g <exception>");
	expect(flow("-a -n 2"), "page_fault_oops.1 panic");
	expect_has(stack(""), "g.1 < f.1 < ");
	expect_has(run("-v summary"), "It took a page fault at g.1.");
}

SCENE(a_fault_while_printing_the_oops_is_not_the_fatal_one)
{
	with_a_kernel();
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; tnt N");
	packets("fup show; tip asm_exc_page_fault; tnt T; tip show.1; tnt T; tnt T");
	expect_has(run("-v summary"), "It took a page fault at g.1.");
}

SCENE(nor_is_a_second_oops)
{
	with_a_kernel();
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; tnt N");
	packets("fup show; tip asm_exc_page_fault; tnt NTT");
	expect_has(run("-v summary"), "It took a page fault at g.1.");
}

SCENE(nor_is_an_earlier_fault_that_was_handled)
{
	with_a_kernel();
	packets("psb f; fup g; tip asm_exc_page_fault; tnt T; tip g; tnt NT");
	expect_has(run("-v summary"), "g.2 called panic.");
	expect(flow("-n 2"), "g.1 g.2");
}

SCENE(a_smashed_return_is_told)
{
	with_a_kernel();
	packets("psb f; tnt T; tip 0xffffdead00000000; fup 0xffffdead00000000");
	packets("tip asm_exc_page_fault; tnt NTT");
	expect_has(run("-v summary"), "It took a page fault at ffffdead00000000.");
	expect_has(run("-v summary"), "g, called from f, returned to ffffdead00000000, not to f.1");
}

/* A call through a NULL pointer stays in kernel mode, whatever its address. */
SCENE(a_call_to_address_zero_is_not_user_mode)
{
	code("f: call g", "g: call*", "asm_exc_page_fault: call page_fault_oops",
	     "page_fault_oops: jz page_fault_oops");
	scene.machine.panic_cpu = 0;
	packets("psb f; raw 6d000000000000; raw 3d0000; tip asm_exc_page_fault 3; tnt T");
	expect(flow(""), "f g <exception>");
	expect_has(run("-v summary"), "It took a page fault at 0000000000000000.");
	expect_has(stack(""), "0000000000000000 < g.1 < f.1 < ");
}

SCENE(a_ring_that_holds_only_the_report_says_so)
{
	with_a_kernel();
	packets("psb panic; tnt TTT");
	expect_has(run("-v summary"), "only the kernel's report of the crash");
}

SCENE(a_ring_that_shows_no_crash_says_so)
{
	with_a_kernel();
	packets("psb spin; tnt TTT");
	expect_has(run("-v summary"), "does not show the fault or the panic() call");
}

SCENE(other_cpus_end_at_the_time_of_the_crash)
{
	with_a_kernel();
	packets("psb f 100; tnt N; fup g.1; tip asm_exc_page_fault; tnt N; psb show 200; tip page_fault_oops.1; tnt T");
	cpu(1);
	packets("psb spin 150; tnt T; psb spin 300; tnt T; fup spin.1; tip asm_exc_nmi; tnt T");
	expect(flow("-c 1"), "spin spin.1");
	expect_has(flow("-c 1 -a"), "<interrupt> asm_exc_nmi crash_nmi_callback");
}

SCENE(without_times_they_end_where_they_were_stopped)
{
	with_a_kernel();
	packets("psb f; tnt NT");
	cpu(1);
	packets("psb spin; tnt T; fup spin.1; tip asm_exc_nmi; tnt T");
	expect(flow("-c 1"), "spin spin.1 spin <interrupt>");
	expect_has(run("-v summary"), "other CPUs are shown where they were stopped");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_view_ends_at_the_fatal_fault),
		scene_test(a_fault_while_printing_the_oops_is_not_the_fatal_one),
		scene_test(nor_is_a_second_oops),
		scene_test(nor_is_an_earlier_fault_that_was_handled),
		scene_test(a_smashed_return_is_told),
		scene_test(a_call_to_address_zero_is_not_user_mode),
		scene_test(a_ring_that_holds_only_the_report_says_so),
		scene_test(a_ring_that_shows_no_crash_says_so),
		scene_test(other_cpus_end_at_the_time_of_the_crash),
		scene_test(without_times_they_end_where_they_were_stopped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
