// SPDX-License-Identifier: GPL-2.0
/* Traces of a host that ran virtual machines, and of a kernel inside one. */
#include "scene.h"

/* A guest's kernel is at the same addresses as the host's, so `host` stands for its code too. */
static void with_kvm(void)
{
	code("run: call enter; jz run", "enter: vmresume; ud2", "vmexit: ret",
	     "host: jz host; jmp*");
}

SCENE(a_guest_span_is_marked_and_has_no_names)
{
	with_kvm();
	packets("psb run; vmcs 0x5000; pip 1; tip host; tnt TN; tip host; fup host; pip 0");
	packets("tip vmexit; tip run.1; tnt N");
	expect(flow(""), "run enter <guest> vmexit run.1");
	expect_lacks(run("-v packets"), "<host");
	expect_has(run("-v packets"), "<vmexit>");
	expect_lacks(run("-v branches"), "host");
	expect_lacks(calls(""), "host");
	expect_has(stack(""), "run.2 < (any outer");
	assert_false(was_partial());
}

SCENE(a_guest_that_ends_the_trace_is_named)
{
	with_kvm();
	packets("psb run; vmcs 0x5000; pip 1; tip host; tnt TN; pgd host; stop");
	expect(flow(""), "run enter <guest> <guest-tracestop>");
	expect_has(run("-v summary"), "a guest's code reached a TraceStop range");
}

/* Skylake writes the FUP of a PSB+ before its PIP. */
SCENE(a_psb_inside_the_guest)
{
	with_kvm();
	packets("psb+; fup host; pip 1; vmcs 0x5000; psbend; tnt TT; fup host; pip 0");
	packets("tip vmexit; tip run.1");
	expect(flow(""), "<guest> vmexit");
	expect_lacks(run("-v packets"), "<host");
}

/* In a kernel-only trace, a PSB+ that falls in the guest's user mode has no PIP. */
SCENE(a_psb_inside_the_guests_user_mode)
{
	with_kvm();
	packets("psb run; pip 1; pgd -; psb+; vmcs 0x5000; psbend; psb+; vmcs 0x5000; psbend");
	packets("pge host; tnt TT; fup host; pip 0; tip vmexit; tip run.1");
	expect_lacks(flow(""), "host");
	expect_has(flow(""), "<guest> vmexit");
	expect_lacks(run("-v packets"), "<host");
}

SCENE(a_psb_inside_the_hosts_user_mode)
{
	with_kvm();
	packets("psb+; pip 1; fup host; psbend; fup host; pip 0; tip vmexit; pgd -");
	packets("psb+; vmcs 0x5000; psbend; pge host; tnt N");
	expect_has(flow(""), " host");
}

/* TSC packets hold the guest's own TSC while it runs. */
SCENE(a_guests_tsc_is_not_the_hosts_time)
{
	with_kvm();
	packets("psb run 5000000000; pip 1; tip host");
	for (int i = 0; i < 20; i++)
		packets("psb+; tsc 77; pip 1; fup host; psbend; tsc 88");
	packets("fup host; pip 0; tip vmexit; tip run.1; psb run.1 5000001000; tnt N");
	packets("psb run.2 5000002000");
	expect_lacks(run("-v insns"), " 0.0000000");
	expect(flow("-t 5.000001-5.0000015"), "run.1");
}

SCENE(a_failed_entry_falls_through)
{
	code("enter: vmresume; jz enter");
	packets("psb enter; tnt N");
	expect(flow(""), "enter enter.1");
}

SCENE(a_guests_own_trace_is_decoded)
{
	with_kvm();
	scene.machine.is_guest = true;
	packets("psb+; tsc 77; pip 1; fup host; psbend; tnt TN");
	expect(flow(""), "host host");
	expect_has(run("-v packets"), "<host>");
	expect_has(run("-v insns"), " 0.000000077");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_guest_span_is_marked_and_has_no_names),
		scene_test(a_guest_that_ends_the_trace_is_named),
		scene_test(a_psb_inside_the_guest),
		scene_test(a_psb_inside_the_guests_user_mode),
		scene_test(a_psb_inside_the_hosts_user_mode),
		scene_test(a_guests_tsc_is_not_the_hosts_time),
		scene_test(a_failed_entry_falls_through),
		scene_test(a_guests_own_trace_is_decoded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
