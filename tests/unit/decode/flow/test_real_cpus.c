// SPDX-License-Identifier: GPL-2.0
/* What real CPUs do, and the lab's does not. tests/system/decode/libipt-cases.t has their errata. */
#include "scene.h"

#include <stdio.h>

static void expect_decoded(const char *hex, const char *name)
{
	char function[64];

	snprintf(function, sizeof(function), "f: raw %s; jz f; jmp*", hex);
	code(function);
	packets("psb f; tnt TN");
	expect(flow(""), "f f.1 f f.1");
	expect_has(run("-v insns"), name);
	assert_false(was_partial());
}

/* The encodings are those of the SDM, and of Intel's Instruction Set Extensions and APX manuals. */
SCENE(instructions_that_are_newer_than_zydis)
{
	static const char *const known[][2] = {
		{ "f20f00f7", "lkgs" },
		{ "f20f0074240a", "lkgs" },
		{ "0f01c6", "wrmsrns" },
		{ "f20f01c6", "rdmsrlist" },
		{ "f30f01c6", "wrmsrlist" },
		{ "c4e77bf6c048000000", "rdmsr" },
		{ "c4e77af6c048000000", "wrmsrns" },
	};

	for (size_t i = 0; i < PTD_ARRAY_SIZE(known); i++) {
		expect_decoded(known[i][0], known[i][1]);
		scene_teardown(NULL);
		scene_setup(NULL);
	}
}

SCENE(jmpabs_is_an_indirect_branch_to_the_trace)
{
	code("f: raw d500a18000008100ffffff", "g: jz g");
	packets("psb f; tip g; tnt N");
	expect(flow(""), "f g");
}

SCENE(an_instruction_that_is_newer_still_is_named_as_that)
{
	code("f: nop; raw 62f7fc08ffc0; jz f");
	packets("psb f; tnt TN");
	expect(flow(""), "f <unknown-instruction>");
	assert_false(was_partial());
}

/* Under FRED, the return from an event is followed by a CFE packet and its FUP. */
SCENE(event_trace_packets_do_not_break_the_flow)
{
	code("f: nop; jz f", "handler: erets");
	packets("psb f; tnt T; raw 02530000100000000000"
		"00; raw 0213010e; fup f.1; tip handler");
	packets("raw 02138200; fup handler; tip f.1; raw d90001; tnt N");
	expect(flow(""), "f f.1 f <interrupt> handler f.1");
	assert_false(was_partial());
}

SCENE(an_overflow_may_swallow_the_entry_to_a_guest)
{
	code("enter: vmresume; ud2", "vmexit: jz vmexit", "host: jz host; jmp*");
	packets("psb+; vmcs 0x5000; pip 0; fup host; psbend; tnt N; tip enter; ovf");
	packets("fup host; tnt TT; fup host; pip 0; tip vmexit; tnt N");
	expect(flow(""), "host host.1 <overflow> vmexit");
}

/* The bits after the first two belong after the call, whose TIP the CPU held back. */
SCENE(a_deferred_tip_after_missing_code_is_not_bound_to_the_wrong_branch)
{
	code("f: jmp*", "g: jz g.2; jmp*; jmp*", "h: jz h", "k: jz k");
	packets("psb f; tip 0xffffffffc0000000; tnt NNTTTT; tip g; tnt N; tip h; tnt N");
	expect_lacks(flow(""), "g g.1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(instructions_that_are_newer_than_zydis),
		scene_test(jmpabs_is_an_indirect_branch_to_the_trace),
		scene_test(an_instruction_that_is_newer_still_is_named_as_that),
		scene_test(event_trace_packets_do_not_break_the_flow),
		scene_test(an_overflow_may_swallow_the_entry_to_a_guest),
		scene_test(a_deferred_tip_after_missing_code_is_not_bound_to_the_wrong_branch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
