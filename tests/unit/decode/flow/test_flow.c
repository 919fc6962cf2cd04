// SPDX-License-Identifier: GPL-2.0
/* The instruction flow: branches, returns, interrupts, overflows, filters and errata. */
#include "scene.h"

#include <inttypes.h>
#include <string.h>

#include "extract/ring/head_check.h"

#define RETPOLINE "__x86_indirect_thunk_rax: call __x86_indirect_thunk_rax.2; int3; setret; ret"

static void set_range(unsigned int type, const char *first, const char *last)
{
	cpu(0)->ctl |= (uint64_t)type << 32;
	cpu(0)->ranges[0].first = address(first);
	cpu(0)->ranges[0].last = address(last);
}

/* The retpoline's own return is not compressed, but still pops the CPU's stack. */
SCENE(a_compressed_return_after_a_retpoline)
{
	code("f: call __x86_indirect_thunk_rax; jz f", "g: ret", RETPOLINE);
	packets("psb f; tip g; tnt TN");
	expect(flow("-X __x86_indirect_thunk_rax"), "f g f.1");
}

SCENE(a_call_to_the_next_instruction_is_not_pushed)
{
	code("f: call g; jz f", "g: call g.1; dropret; ret");
	packets("psb f; tnt TN");
	expect(flow(""), "f g g.1 g.2 f.1");
}

SCENE(the_cpu_compresses_only_its_last_64_calls)
{
	code("f: call g; jz f", "g: jz g.2; call g; ret");
	packets("psb f");
	for (int i = 0; i < 64; i++)
		packets("tnt N");
	for (int i = 0; i < 1 + 64; i++)
		packets("tnt T");
	packets("tip f.1; tnt N");
	expect(flow("-n 3"), "g.2 g.2 f.1");
	assert_false(was_partial());
}

SCENE(a_deferred_tip_follows_the_bits_after_it)
{
	code("f: jz f; call*; jz f; jmp*", "g: jz g; ret", "h: jz h");
	packets("psb f; tnt NTNTN; tip g; tip h; tnt N");
	expect(flow(""), "f f.1 g g g.1 f.2 f.3 h");
}

SCENE(without_return_compression_a_return_takes_no_bit)
{
	code("f: call g; jz f", "g: jz g; ret");
	cpu(0)->ctl |= PTD_CTL_DIS_RETC;
	packets("psb f; tnt NN; tip f.1");
	expect(flow(""), "f g g.1 f.1");
}

SCENE(a_long_tnt_and_padding)
{
	code("f: jz f; jz f.3; nop; jz f");
	packets("psb f; pad; tnt64 TTNNN; pad; pad");
	expect(flow(""), "f f f f.1 f.2 f.3");
}

SCENE(nothing_is_invented_after_the_last_packet)
{
	code("f: jz f; nop; nop; jmp*");
	packets("psb f; tnt N");
	expect(flow(""), "f");
	packets("raw 4d00");
	expect(flow(""), "f");
	assert_false(was_partial());
}

/* The search for that address reads on to the ring's end, with the walker's own decoder. */
SCENE(the_flow_goes_on_at_an_address_right_after_a_misplaced_packet)
{
	code("f: jmp*", "g: jz g; jz g");
	packets("psb f; psbend; tip g 3; tnt NN");
	expect(flow(""), "<bad-packet> g g.1");
}

SCENE(a_jump_to_itself_ends)
{
	code("f: jz f; jmp f.1", "irq: jz irq");
	packets("psb f; tnt N");
	expect(flow(""), "f");
	packets("fup f.1; tip irq; tnt N");
	expect(flow(""), "f <spin> <interrupt> irq");
	assert_false(was_partial());
}

SCENE(bits_that_a_jump_to_itself_cannot_use_are_a_mismatch)
{
	code("f: jz f; jmp f.1");
	packets("psb f; tnt NT");
	expect(flow(""), "<mismatch>");
}

SCENE(an_interrupt_splits_a_block)
{
	code("f: nop; nop; nop; jz f", "irq: nop; iret");
	packets("psb f; fup f.2; cyc 3; pad; tip irq; tip f.2; tnt N");
	expect(flow(""), "f f.1 <interrupt> irq irq.1 f.2 f.3");
}

SCENE(an_nmi_before_a_handlers_first_instruction)
{
	code("f: nop; jz f", "irq: erets", "nmi: iret");
	packets("psb f; fup f.1; tip irq; fup irq; tip nmi; tip irq; tip f.1; tnt N");
	expect(flow(""), "f <interrupt> <interrupt> nmi irq f.1");
	expect_has(run("-v insns -f irq"), " erets ");
}

SCENE(a_trap_is_an_exception)
{
	code("f: nop; ud2; jz f", "asm_exc_invalid_op: iret");
	packets("psb f; fup f.1; tip asm_exc_invalid_op; tip f.2; tnt N");
	expect(flow(""), "f <exception> asm_exc_invalid_op f.2");
}

SCENE(a_cr3_write_does_not_end_tracing)
{
	code("f: setcr3; nop; sysret", "entry: jz entry");
	packets("psb f; pip 0; pgd -; psb -; pge entry; tnt N");
	expect(flow(""), "f f.1 f.2 <user> entry");
}

SCENE(user_branches_are_passed_over)
{
	code("f: sysret", "entry: jz entry; iret");
	cpu(0)->ctl |= PTD_CTL_USER;
	packets("psb f; exec 32; tip 0x8048000; tnt TTN; tip 0x8049000; tnt T");
	packets("fup 0x8049010; exec 64; tip entry; tnt N; tip 0x8049010");
	expect(flow(""), "f <user> entry entry.1 <user>");
	assert_false(was_partial());
}

SCENE(a_low_address_is_not_user_mode_where_that_is_not_traced)
{
	code("f: call g", "g: call*; jz g");
	packets("psb f; tip 0x41414141; tnt T; tip 0x41414150; psb 0x41414150; tnt T; tip g.1; tnt N");
	expect(flow(""), "f g <no-code> <no-code> g.1");
	expect_lacks(calls(""), "user mode");
}

SCENE(overflow_then_fup)
{
	code("f: call g", "g: jz g; nop; ret", "h: nop; call f");
	packets("psb f; tnt N; ovf; fup h.1; tnt N");
	expect(flow(""), "f g <overflow> h.1 f g");
	expect_has(calls(""), "resumes at h.1; the call stack restarts\nh.1 -> f\n  f -> g");
	expect(stack(""), "g.1 < f.1 < h.2 < (any outer frames were entered before a gap)");
	assert_false(was_partial());
}

SCENE(overflow_then_pge)
{
	code("f: jz f; sysret", "entry: jz entry");
	packets("psb f; tnt N; ovf; mtc 1; pge entry; tnt N");
	expect(flow(""), "f <overflow> entry");
}

SCENE(overflow_last)
{
	code("f: jz f; nop");
	packets("psb f; tnt T; ovf");
	expect(flow(""), "f <overflow>");
}

SCENE(overflow_inside_a_psb)
{
	code("f: jz f; nop", "g: jz g");
	packets("psb f; tnt T; psb+; ovf; fup g; tnt N");
	expect(flow(""), "f <overflow> g");
}

SCENE(overflow_between_a_fup_and_its_tip)
{
	code("f: nop; jz f", "g: jz g");
	packets("psb f; fup f.1; ovf; fup g; tnt N");
	expect(flow(""), "f <overflow> g");
}

/* SDM, "Overflow (OVF) Packet": compression afterwards refers to an address from before. */
SCENE(a_compressed_address_after_an_overflow)
{
	code("f: jz f", "g: jz g");
	cpu(0)->ctl |= PTD_CTL_USER;
	packets("psb f; tnt T; ovf; fup g 1; tnt T; ovf; fup f 2; tnt T; ovf; fup 0x401000; tnt T");
	expect(flow(""), "f <overflow> g <overflow> f <overflow> <user>");
}

/* Erratum SKD010 drops the FUP. A later interrupt's must not be taken for it. */
SCENE(overflow_with_no_fup)
{
	code("f: jz f", "g: nop; jmp*", "irq: jz irq");
	packets("psb f; tnt T; ovf; tnt TN; fup g; tip irq; tnt N");
	expect(flow(""), "f <overflow> <interrupt> irq");
}

SCENE(a_transaction_commits)
{
	code("f: xbegin f.4; nop; xend; jz f; ud2");
	packets("psb f; tsx 1 0; fup f; tsx 0 0; fup f.2; tnt N");
	expect(flow(""), "f f.1 f.2 f.3");
}

SCENE(a_transaction_aborts)
{
	code("f: xbegin f.4; nop; nop; xend; jz f");
	packets("psb f; tsx 1 0; fup f; tsx 0 1; fup f.2; tip f.4; tnt N");
	expect(flow(""), "f f.1 <transaction aborted> f.4");
}

SCENE(ptwrite_and_power_fups_are_no_interrupts)
{
	code("f: ptwrite; ptwrite; mwait; nop; jmp*", "irq: iret");
	packets("psb f; ptw 1; fup f; ptw 0; exstop 1; fup f.2; exstop 0");
	packets("fup f.3; tip irq; tip f.3; tip f");
	expect(flow(""), "f f.1 f.2 <interrupt> irq f.3 f.4");
}

/* Every start of tracing on Skylake looks like this. */
SCENE(erratum_bdm70_puts_a_fup_in_a_psb_while_off)
{
	code("f: nop; wrmsr; jz f");
	packets("psb f.1; pge f.2; tnt T; fup f.1; pgd -; psb f.1; pge f.2; tnt N");
	expect(flow(""), "f.2 f <off> f.2");
	assert_false(was_partial());
}

SCENE(an_smi_keeps_the_stack)
{
	code("f: call g", "g: nop; jz g");
	packets("psb f; fup g.1; pgd -; pge g.1; tnt T");
	expect(flow(""), "f g <off> g.1");
	expect_has(stack(""), "g < f.1 < ");
}

SCENE(a_call_leaves_the_filter)
{
	code("f: call g", "g: call out; jz g", "out: ret");
	set_range(PTD_ADDR_FILTER, "f", "g.2");
	packets("psb f; pgd out; pge g.1; tnt N");
	expect(flow(""), "f g <filter> g.1");
	expect_has(stack(""), "g.2 < f.1 < ");
	expect_has(stack(""), "inferred");
}

SCENE(erratum_skl014_drops_the_address_of_that_call)
{
	code("f: jmp g", "g: call out; jz g", "out: jmp*");
	set_range(PTD_ADDR_FILTER, "f", "g.2");
	packets("psb f; pgd -; pge g.1; tnt N");
	expect(flow(""), "f g <filter> g.1");
}

SCENE(a_conditional_branch_and_an_interrupt_leave_the_filter)
{
	code("f: nop; jz out", "out: nop");
	set_range(PTD_ADDR_FILTER, "f", "f.2");
	packets("psb f; fup f.1; pgd out; pge f.1; pgd out");
	expect(flow(""), "f <filter> f.1 <filter>");
}

SCENE(tracestop_ends_the_trace)
{
	code("f: nop; call halt", "halt: nop; ret");
	set_range(PTD_ADDR_STOP, "halt", "halt.2");
	packets("psb f; pgd halt; stop");
	expect(flow(""), "f f.1 <tracestop>");
	assert_false(was_partial());
}

SCENE(code_with_no_symbol_is_decoded)
{
	code("f: call*; jz f", "?jit: nop; call bpf_prog_1; ret", "bpf_prog_1 [bpf]: ret");
	packets("psb f; tip jit; tnt TTN");
	expect(flow(""), "f jit jit.1 bpf_prog_1 jit.2 f.1");
	expect(calls(""), "f -> ffffffff81000080\n  ffffffff81000081 -> bpf_prog_1 [bpf]");
}

SCENE(code_that_is_gone_is_a_gap_and_a_lost_page_is_damage)
{
	code("f: call*; jz f");
	packets("psb f; tip 0xffffffffc0000000; tnt TN; tip f.1; tnt N");
	expect(flow(""), "f <no-code> f.1");
	assert_false(was_partial());
	assert_true(
		ptd_vec_push(&scene.code.pages, (struct ptd_code_page){ .addr = 0xffffffffc0000000,
									.lack = PTD_CODE_LOST }));
	expect(flow(""), "f <code-missing> f.1");
	assert_true(was_partial());
	ptd_vec_last(&scene.code.pages)->lack = PTD_CODE_LEFT_OUT;
	expect(flow(""), "f <code-left-out> f.1");
	assert_true(was_partial());
}

/* The dump has a jump where a NOP ran. The code itself takes one bit and then a TIP. */
SCENE(a_mismatch_withdraws_to_the_last_sure_address)
{
	code("f: jmp*", "g: nop; jmp g.4; jz g; jmp*; jz g.5; jz g.6; ud2", "h: jz h");
	packets("psb f; tip g; tnt N; tip h; tnt N");
	expect(flow(""), "f <mismatch> h");
	assert_true(was_partial());
}

SCENE(an_address_that_was_never_code_is_no_freed_code)
{
	code("f: jmp*");
	strcpy(scene.machine.release, "6.1");
	packets("psb f; tip 0xffffffff91000000; tnt T");
	expect(flow(""), "f <mismatch>");
	packets("psb f; tip 0xffffffffc0100000; tnt T");
	expect(flow("-n 2"), "f <no-code>");
}

SCENE(a_branch_into_an_instruction_is_marked)
{
	code("f: jmp*", "g: nop; raw b890909090; jz g");
	packets("psb f; tip %#" PRIx64 "; tnt N", address("g.1") + 4);
	expect_has(flow(""), "f <astray> ");
	assert_false(was_partial());
}

/* As when old MTC packets count on from the new ones by chance. */
SCENE(old_trace_that_the_timing_took_for_new_is_left_in_doubt)
{
	struct ptd_error err;

	code("new: jz new", "old: jz old");
	packets("psb new; tnt TT");
	for (int i = 0; i < 300; i++)
		packets("pad");
	packets("tip old; tnt TTT; missing 8");
	ptd_vec_last(&cpu(0)->holes)->cause = PTD_HOLE_DOUBT;
	cpu(0)->wrapped = true;
	expect_has(flow(""), "old");
	assert_int_equal(ptd_check_heads(&scene, &(struct ptd_host){ 0 }, &err), PTD_OK);
	expect(flow(""), "new new <doubt>");
}

/* Old trace of the same loop fits the code, and the CPU may drop any number of MTC packets. */
SCENE(trace_that_no_later_psb_dates_is_marked)
{
	code("f: jz f");
	packets("psb f; tnt TT; psb f; tnt T; missing 8");
	ptd_vec_last(&cpu(0)->holes)->cause = PTD_HOLE_DOUBT;
	cpu(0)->head_inferred = cpu(0)->wrapped = true;
	expect(flow(""), "f f <unproved> f <doubt>");
	assert_false(was_partial());
	/* Such a ring holds no old trace. */
	cpu(0)->wrapped = false;
	expect(flow(""), "f f f <doubt>");
}

SCENE(a_loss_among_bytes_in_doubt_is_still_damage)
{
	code("f: jz f");
	packets("psb f; tnt TT; missing 8");
	ptd_vec_last(&cpu(0)->holes)->cause = PTD_HOLE_DOUBT;
	packets("missing 8");
	cpu(0)->damaged = true;
	expect(flow(""), "f f <doubt>");
	assert_true(was_partial());
	/* Unless the view does not reach it. */
	packets("psb f; tnt TTTT; psb f; tnt TTTT");
	expect(flow("-n 2"), "f f");
	assert_false(was_partial());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_compressed_return_after_a_retpoline),
		scene_test(a_call_to_the_next_instruction_is_not_pushed),
		scene_test(the_cpu_compresses_only_its_last_64_calls),
		scene_test(a_deferred_tip_follows_the_bits_after_it),
		scene_test(without_return_compression_a_return_takes_no_bit),
		scene_test(a_long_tnt_and_padding),
		scene_test(nothing_is_invented_after_the_last_packet),
		scene_test(the_flow_goes_on_at_an_address_right_after_a_misplaced_packet),
		scene_test(a_jump_to_itself_ends),
		scene_test(bits_that_a_jump_to_itself_cannot_use_are_a_mismatch),
		scene_test(an_interrupt_splits_a_block),
		scene_test(an_nmi_before_a_handlers_first_instruction),
		scene_test(a_trap_is_an_exception),
		scene_test(a_cr3_write_does_not_end_tracing),
		scene_test(user_branches_are_passed_over),
		scene_test(a_low_address_is_not_user_mode_where_that_is_not_traced),
		scene_test(overflow_then_fup),
		scene_test(overflow_then_pge),
		scene_test(overflow_last),
		scene_test(overflow_inside_a_psb),
		scene_test(overflow_between_a_fup_and_its_tip),
		scene_test(a_compressed_address_after_an_overflow),
		scene_test(overflow_with_no_fup),
		scene_test(a_transaction_commits),
		scene_test(a_transaction_aborts),
		scene_test(ptwrite_and_power_fups_are_no_interrupts),
		scene_test(erratum_bdm70_puts_a_fup_in_a_psb_while_off),
		scene_test(an_smi_keeps_the_stack),
		scene_test(a_call_leaves_the_filter),
		scene_test(erratum_skl014_drops_the_address_of_that_call),
		scene_test(a_conditional_branch_and_an_interrupt_leave_the_filter),
		scene_test(tracestop_ends_the_trace),
		scene_test(code_with_no_symbol_is_decoded),
		scene_test(code_that_is_gone_is_a_gap_and_a_lost_page_is_damage),
		scene_test(a_mismatch_withdraws_to_the_last_sure_address),
		scene_test(an_address_that_was_never_code_is_no_freed_code),
		scene_test(a_branch_into_an_instruction_is_marked),
		scene_test(old_trace_that_the_timing_took_for_new_is_left_in_doubt),
		scene_test(trace_that_no_later_psb_dates_is_marked),
		scene_test(a_loss_among_bytes_in_doubt_is_still_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
