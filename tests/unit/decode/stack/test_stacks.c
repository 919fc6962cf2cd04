// SPDX-License-Identifier: GPL-2.0
/* Call stacks and depths through thunks, interrupts, switches and stray returns. */
#include "scene.h"

#define BEFORE_RING "(any outer frames were entered before the ring begins)"

SCENE(an_interrupt_and_an_nmi_nest_and_return)
{
	code("f: call g; call leaf; jz f", "g: nop; ret", "irq: call leaf; iret", "nmi: iret",
	     "leaf: ret");
	packets("psb f; fup g.1; tip irq; fup leaf; tip nmi; tip leaf; tnt T; tip g.1; tnt TTN");
	expect(calls(""), "f -> g\n"
			  "  g.1 -> irq (interrupt)\n"
			  "    irq -> leaf\n"
			  "      leaf -> nmi (interrupt)\n"
			  "f.1 -> leaf");
	expect(stack("-e 0:0+3"),
	       "nmi < (interrupt) < leaf < irq.1 < (interrupt) < g.1 < f.1 < " BEFORE_RING);
}

SCENE(a_tail_call_keeps_the_depth)
{
	code("f: call g; call leaf; jz f", "g: jmp h", "h: call leaf; ret", "leaf: ret");
	packets("psb f; tnt TTTN");
	expect(calls(""), "f -> g\n  g -> h (jump)\n  h -> leaf\nf.1 -> leaf");
	expect(stack("-e 0:0+3"), "leaf < h.1 (entered as g) < f.1 < " BEFORE_RING);
}

SCENE(retpolines_and_return_thunks_are_looked_through)
{
	code("f: call __x86_indirect_thunk_rax; call leaf; jz f", "g: jmp __x86_indirect_thunk_rax",
	     "leaf: jmp __x86_return_thunk", "__x86_return_thunk: ret",
	     "__x86_indirect_thunk_rax: call __x86_indirect_thunk_rax.2; int3; setret; jmp __x86_return_thunk");
	packets("psb f; tip g; tip leaf; tnt TTN");
	expect(calls(""), "f -> g\n  g -> leaf (jump)\nf.1 -> leaf");
}

/* As Linux 7.2 names them. */
SCENE(so_are_thunks_under_their_startup_names)
{
	code("f: call __pi___x86_indirect_thunk_rax; jz f", "g: jmp __pi___x86_return_thunk",
	     "__pi___x86_return_thunk: ret",
	     "__pi___x86_indirect_thunk_rax: call __pi___x86_indirect_thunk_rax.2; int3; setret; ret");
	packets("psb f; tip g; tnt TN");
	expect(calls(""), "f -> g");
}

SCENE(an_interrupt_inside_a_retpoline)
{
	code("f: call __x86_indirect_thunk_rax; call g; jz f", "g: ret", "irq: iret",
	     "__x86_indirect_thunk_rax: call __x86_indirect_thunk_rax.2; int3; setret; ret");
	packets("psb f; fup __x86_indirect_thunk_rax.3; tip irq; tip __x86_indirect_thunk_rax.3");
	packets("tip g; tnt TTN");
	expect_has(calls(""), "\nf -> g\nf.1 -> g");
}

/* The stuffed entries make the CPU's own stack miss, so the real return is not compressed. */
SCENE(return_stack_stuffing_is_no_recursion)
{
	code("f: call g; call leaf; jz f", "g: call g.2; int3; call g.4; int3; dropret; jz g; ret",
	     "leaf: ret");
	packets("psb f; tnt TN; tip f.1; tnt TN");
	expect(calls(""), "f -> g\nf.1 -> leaf");
}

SCENE(outer_frames_are_learned_from_their_returns)
{
	code("f: call g; call leaf; jz f", "g: call h; ret", "h: call leaf; ret", "leaf: ret");
	packets("psb h; tnt T; tip g.1; tip f.1; tnt TN");
	expect(calls(""), "    h -> leaf\nf.1 -> leaf");
	expect(stack("-e 0:0+1"), "leaf < h.1 < g.1 < f.1 < " BEFORE_RING);
}

SCENE(a_stack_lasts_across_psbs)
{
	code("f: call g; jz f", "g: call h; ret", "h: nop; jz h");
	packets("psb f; psb h.1; tnt T; psb h; tnt T");
	expect(stack(""), "h < g.1 < f.1 < " BEFORE_RING);
}

SCENE(user_mode_empties_the_stack)
{
	code("entry: call g", "g: jz g; sysret");
	packets("psb -; pge entry; tnt N; pgd -; pge entry; tnt T");
	expect(calls(""), "user mode -> entry\nentry -> g\ngap: user mode\n"
			  "user mode -> entry\nentry -> g");
	expect(stack(""), "g < entry.1 < (from user mode)");
}

SCENE(an_iret_that_only_serialises)
{
	code("f: call sync_core; jz f", "sync_core: iret; jz sync_core.1");
	packets("psb f; tip sync_core.1; tnt T");
	expect(stack(""), "sync_core.1 < f.1 < " BEFORE_RING);
}

SCENE(a_fault_that_is_fixed_up_returns_elsewhere)
{
	code("f: call copy; call leaf; jz f", "copy: nop; nop; ret", "asm_exc_page_fault: iret",
	     "leaf: ret");
	packets("psb f; fup copy.1; tip asm_exc_page_fault; tip copy.2; tnt TTN");
	expect(calls(""), "f -> copy\n  copy.1 -> asm_exc_page_fault (exception)\nf.1 -> leaf");
}

SCENE(a_stray_return_is_called_out)
{
	code("f: call g; jz f", "g: jmp its_return_thunk", "its_return_thunk: ret", "h: nop; jz h");
	packets("psb f; tip h.1; tnt N");
	expect(calls(""), "f -> g\n  g returned through its_return_thunk to h.1, not to f.1");
}

SCENE(a_return_that_skips_a_frame)
{
	code("f: call g; jz f", "g: call h; ret", "h: dropret; ret");
	packets("psb f; tip f.1; tnt N");
	expect_has(calls(""), "h.1 returned to f.1, not to g.1, skipping 1 frame");
	expect(stack(""), "f.2 < " BEFORE_RING);
}

SCENE(a_kretprobe_is_no_stray_return)
{
	code("f: call g; call leaf; jz f", "g: ret", "arch_rethook_trampoline: call leaf; ret",
	     "leaf: ret");
	packets("psb f; tip arch_rethook_trampoline; tnt T; tip f.1; tnt TN");
	expect(calls(""), "f -> g\n  arch_rethook_trampoline -> leaf\nf.1 -> leaf");
}

SCENE(a_live_patch_is_no_stray_return)
{
	code("f: call old; call leaf; jz f", "old: call ftrace_trampoline; ud2",
	     "ftrace_trampoline [__builtin__ftrace]: call leaf; ret", "live_patch [fix]: ret",
	     "leaf: ret");
	packets("psb f; tnt T; tip live_patch; tip f.1; tnt TN");
	expect_has(calls(""), "  old -> ftrace_trampoline [__builtin__ftrace]\n");
	expect_has(calls(""), "ftrace_trampoline.1 -> live_patch [fix] (jump)\nf.1 -> leaf");
}

SCENE(another_tasks_returns_are_not_stray)
{
	code("a: call schedule; ud2", "b: call schedule; call leaf; jz b",
	     "schedule: call __switch_to_asm; ret", "__switch_to_asm: jmp __switch_to",
	     "__switch_to: ret", "leaf: ret");
	packets("psb a; tnt T; tip b.1; tnt TN");
	expect_lacks(calls(""), "returned");
	expect_has(calls(""), "task switch\nb.1 -> leaf");
	expect_lacks(stack(""), "a.1");
}

SCENE(a_new_task_starts_with_no_frames)
{
	code("schedule: call __switch_to_asm; ret", "__switch_to_asm: jmp __switch_to",
	     "__switch_to: ret", "ret_from_fork: call g", "g: jz g");
	packets("psb schedule; tip ret_from_fork; tnt T");
	expect(stack(""), "g < ret_from_fork.1 < (the task began here)");
}

SCENE(callers_shows_each_entry_with_its_stack)
{
	code("f: call leaf; call g; jz f", "g: jmp leaf", "leaf: ret");
	packets("psb f; tnt TTN");
	expect_has(run("-v callers -f leaf"), "0:0+1 ");
	expect_has(run("-v callers -f leaf"), "#0  leaf\n    #1  f.1\n");
	expect_has(run("-v callers -f leaf"),
		   "by a jump from g\n    #0  leaf (entered as g)\n    #1  f.2\n");
}

SCENE(the_limit_on_depth_is_said)
{
	code("f: call g", "g: jz g.2; call g; ret");
	packets("psb f");
	for (int i = 0; i < PTD_MAX_CALL_DEPTH / 6; i++)
		packets("tnt NNNNNN");
	expect_has(stack(""), "f.1 < " BEFORE_RING);
	packets("tnt NNNNNN");
	expect_has(stack(""), "(outer frames were dropped at the limit on call depth)");
	expect_lacks(stack(""), "f.1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(an_interrupt_and_an_nmi_nest_and_return),
		scene_test(a_tail_call_keeps_the_depth),
		scene_test(retpolines_and_return_thunks_are_looked_through),
		scene_test(so_are_thunks_under_their_startup_names),
		scene_test(an_interrupt_inside_a_retpoline),
		scene_test(return_stack_stuffing_is_no_recursion),
		scene_test(outer_frames_are_learned_from_their_returns),
		scene_test(a_stack_lasts_across_psbs),
		scene_test(user_mode_empties_the_stack),
		scene_test(an_iret_that_only_serialises),
		scene_test(a_fault_that_is_fixed_up_returns_elsewhere),
		scene_test(a_stray_return_is_called_out),
		scene_test(a_return_that_skips_a_frame),
		scene_test(a_kretprobe_is_no_stray_return),
		scene_test(a_live_patch_is_no_stray_return),
		scene_test(another_tasks_returns_are_not_stray),
		scene_test(a_new_task_starts_with_no_frames),
		scene_test(callers_shows_each_entry_with_its_stack),
		scene_test(the_limit_on_depth_is_said),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
