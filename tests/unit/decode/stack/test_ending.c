// SPDX-License-Identifier: GPL-2.0
/* Where a view ends, and what the summary says of it. */
#include "scene.h"

#include <string.h>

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

static void logged(uint64_t ns, const char *text)
{
	assert_true(ptd_vec_push(&scene.log, (struct ptd_log_line){ ns, .text = strdup(text) }));
}

static void log_an_oops(uint64_t ns)
{
	logged(ns, "BUG: kernel NULL pointer dereference");
	logged(ns + 1, "#PF: supervisor read access");
	logged(ns + 2, "Oops: 0000 [#1] SMP");
	logged(ns + 3, "CPU: 0 PID: 7 Comm: sh");
	logged(ns + 4, "RIP: 0010:victim+0x2/0x9");
}

SCENE(where_the_report_is_all_the_log_tells_the_crash)
{
	with_a_kernel();
	logged(10, "kernel BUG at survived.c:1!");
	logged(11, "invalid opcode: 0000 [#1] SMP");
	for (int i = 0; i < 10; i++)
		logged(20, "life goes on");
	log_an_oops(200);
	packets("psb panic 500; tnt TTT");
	cpu(1);
	packets("psb spin 400; tnt T; fup spin.1; tip asm_exc_nmi; tnt T");
	cpu(2);
	packets("psb spin 100; tnt T; psb spin 300; tnt T");
	expect_has(run("-v summary"), "dereference\n  [0.000000] Oops: 0000 [#1] SMP\n");
	expect_has(
		run("-v summary"),
		"Comm: sh\n  [0.000000] RIP: 0010:victim+0x2/0x9\nSignature: bad address\nTo keep");
	expect_lacks(run("-v summary"), "survived.c");
	expect_lacks(run("-v summary"), "No crash is seen");
	expect_has(run("-v summary"), "CPU 1\n  Its ring begins after the crash");
	expect(flow("-c 2"), "spin spin.1");
}

SCENE(without_the_time_of_the_crash_no_other_cpu_is_shown)
{
	with_a_kernel();
	packets("psb panic 500; tnt TTT");
	cpu(1);
	packets("psb spin 400; tnt T");
	expect_has(run("-v summary"), "CPU 1\n  Its ring may begin after the crash");
	expect_lacks(run("-v summary"), "spin");
	expect_has(run("-v summary -a"), "spin");
}

SCENE(a_panic_at_the_end_of_a_long_report_is_not_its_cause)
{
	with_a_kernel();
	logged(100, "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!");
	logged(900, "Kernel panic - not syncing: softlockup: hung tasks");
	packets("psb f 500; tnt NT");
	expect_has(run("-v summary"), "only the kernel's report of the crash");
	expect_has(run("-v summary"), "stuck for 22s!\n  [0.000000] Kernel panic");
}

SCENE(a_ring_from_before_the_report_holds_more_than_it)
{
	with_a_kernel();
	log_an_oops(200);
	packets("psb spin 100; tnt T; ovf; fup panic; tnt TT");
	expect_lacks(run("-v summary"), "only the kernel's report");
	expect_has(run("-v summary"), "The trace does not show the crash");
}

static void with_the_module(enum ptd_freeze_reason reason, const char *at)
{
	code("f: jz f.2; call check; ud2", "check: call _printk; ud2",
	     "_printk: call ftrace_trampoline; ret", "ftrace_trampoline: call hook; ret",
	     "asm_exc_invalid_op: call report_bug", "report_bug: int3", "asm_exc_int3: call hook",
	     "asm_sysvec_timer: call check", "hook [intel_pt_log]: jz hook");
	scene.machine.panic_cpu = 0;
	scene.freeze = (struct ptd_freeze){ .reason = reason, .ip = address(at) };
	cpu(0)->recorder = PTD_RECORDER_LOGGER;
}

SCENE(the_modules_kprobe_is_not_the_fault)
{
	with_the_module(PTD_FREEZE_BUG, "f.2");
	packets("psb f; tnt T; fup f.2; tip asm_exc_invalid_op; fup report_bug; tip asm_exc_int3; tnt T");
	expect_has(run("-v summary"), "It took an invalid opcode trap at f.2.");
}

SCENE(nor_is_the_interrupt_in_which_a_hooked_function_is_called)
{
	with_the_module(PTD_FREEZE_WARN, "check.1");
	packets("psb f; fup f; tip asm_sysvec_timer; tnt T");
	expect_has(run("-v summary"), "  check called _printk.");
}

SCENE(a_message_on_another_cpu_is_not_the_crash)
{
	with_the_module(PTD_FREEZE_MESSAGE, "check.1");
	scene.machine.panic_cpu = 1;
	packets("psb f; tnt NT");
	cpu(1);
	packets("psb f; fup f; tip hook; tnt T");
	expect_has(run("-v summary"), "What ran after it is not traced");
	expect_has(run("-v summary"), "does not show the fault or the panic() call");
}

SCENE(a_panic_at_the_end_of_a_function_is_not_blamed_on_the_next)
{
	code("f: nop; call panic", "next: ret", "panic: jz panic");
	scene.freeze = (struct ptd_freeze){ PTD_FREEZE_PANIC, "panic", .ip = address("f.1") + 5 };
	packets("psb f; tnt T");
	expect_has(run("-v summary"), "Reason: panic, at f");
}

SCENE(an_overflow_in_the_report_does_not_hide_the_fault)
{
	with_a_kernel();
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; tnt N; fup show; ovf");
	packets("fup panic; tnt TT");
	expect_has(run("-v summary"), "It took a page fault at g.1.");
	expect(flow(""), "f g <exception>");
}

SCENE(before_the_report_the_log_tells_which_exception_was_fatal)
{
	with_a_kernel();
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; ovf; fup panic; tnt TT");
	expect_lacks(run("-v summary"), "It took a page fault");
	logged(2, "Oops: 0000 [#1] SMP");
	logged(4, "RIP: 0010:g+0x6/0xd");
	expect_has(run("-v summary"), "It took a page fault at g.1.");
}

SCENE(an_oops_that_the_kernel_survived_is_not_the_crash)
{
	code("f: nop; jmp*", "asm_exc_page_fault: call page_fault_oops",
	     "page_fault_oops: jz page_fault_oops; call __switch_to", "__switch_to: jz __switch_to",
	     "panic: jz panic");
	scene.machine.panic_cpu = 0;
	packets("psb f; fup f.1; tip asm_exc_page_fault; tnt T; ovf; fup page_fault_oops; tnt NT");
	packets("ovf; fup panic; tnt TT");
	expect_lacks(run("-v summary"), "It took a page fault");
}

SCENE(a_retpolines_ret_that_faults_is_no_smashed_stack)
{
	code("f: call __x86_indirect_thunk_rax; jz f",
	     "__x86_indirect_thunk_rax: call __x86_indirect_thunk_rax.2; int3; setret; ret",
	     "asm_exc_general_protection: call die_addr", "die_addr: jz die_addr");
	scene.machine.panic_cpu = 0;
	packets("psb f; fup __x86_indirect_thunk_rax.3; tip asm_exc_general_protection; tnt T");
	expect_has(run("-v summary"), "That RET carries out an indirect branch at f. Its target");
}

SCENE(folded_functions_are_all_named_and_aliases_are_not)
{
	static const char *const names[] = { "__g", "g_base", "__sched_text_start", "twin" };
	struct ptd_error err;

	with_a_kernel();
	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++)
		assert_int_equal(ptd_symbols_add(&scene.symbols, address("g"), address("g") + 1,
						 names[i], NULL, &err),
				 PTD_OK);
	assert_int_equal(ptd_symbols_seal(&scene.symbols, &err), PTD_OK);
	packets("psb f; tnt N; fup g.1; tip asm_exc_page_fault; tnt NTT");
	expect_has(run("-v summary"), "It took a page fault at g.1 (same code as twin).");
}

SCENE(a_cpu_whose_flow_is_lost_is_not_said_to_be_idle)
{
	code("default_idle: jz default_idle");
	packets("psb default_idle; tnt TT");
	expect_has(run("-v summary"), "CPU 0: idle");
	packets("ovf");
	expect_has(run("-v summary"), "It was last seen in default_idle (then: overflow");
}

SCENE(nor_is_one_whose_ring_ended_early)
{
	code("default_idle: jz default_idle");
	packets("psb default_idle; tnt TT");
	cpu(0)->ended_early = true;
	expect_has(run("-v summary"), "It was last seen in default_idle");
}

SCENE(a_cpu_that_asked_for_a_freeze_did_not_crash)
{
	with_the_module(PTD_FREEZE_REQUESTED, "check.1");
	packets("psb f; tnt NT");
	expect_has(run("-v summary"), "CPU 0 froze the trace");
	expect_lacks(run("-v summary"), "crashed");
}

SCENE(a_crash_is_seen_even_if_the_dump_has_lost_its_cpu)
{
	with_a_kernel();
	scene.machine.panic_cpu = -1;
	packets("psb f; tnt NT");
	expect_has(run("-v summary"), "The dump does not say which CPU crashed");
}

SCENE(no_entry_is_not_claimed_of_a_gap)
{
	with_a_kernel();
	packets("psb spin; tnt T; ovf; fup spin; tnt T");
	expect_has(run("-v callers -f g"), "-- one may lie in a gap: overflow");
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
		scene_test(where_the_report_is_all_the_log_tells_the_crash),
		scene_test(without_the_time_of_the_crash_no_other_cpu_is_shown),
		scene_test(a_panic_at_the_end_of_a_long_report_is_not_its_cause),
		scene_test(a_ring_from_before_the_report_holds_more_than_it),
		scene_test(the_modules_kprobe_is_not_the_fault),
		scene_test(nor_is_the_interrupt_in_which_a_hooked_function_is_called),
		scene_test(a_message_on_another_cpu_is_not_the_crash),
		scene_test(a_panic_at_the_end_of_a_function_is_not_blamed_on_the_next),
		scene_test(an_overflow_in_the_report_does_not_hide_the_fault),
		scene_test(before_the_report_the_log_tells_which_exception_was_fatal),
		scene_test(an_oops_that_the_kernel_survived_is_not_the_crash),
		scene_test(a_retpolines_ret_that_faults_is_no_smashed_stack),
		scene_test(folded_functions_are_all_named_and_aliases_are_not),
		scene_test(a_cpu_whose_flow_is_lost_is_not_said_to_be_idle),
		scene_test(nor_is_one_whose_ring_ended_early),
		scene_test(a_cpu_that_asked_for_a_freeze_did_not_crash),
		scene_test(a_crash_is_seen_even_if_the_dump_has_lost_its_cpu),
		scene_test(no_entry_is_not_claimed_of_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
