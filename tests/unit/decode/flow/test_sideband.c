// SPDX-License-Identifier: GPL-2.0
/* Decoding with the logger's sideband: changed code, unloaded code and tasks. */
#include <stdio.h>

#include "scene.h"

#include <string.h>

#define SWITCHING                                                                         \
	"schedule: call log_switch; call __switch_to_asm; ret", "log_switch: rdtsc; ret", \
		"__switch_to_asm: jmp __switch_to", "__switch_to: ret"

static struct ptd_cpu_sideband *logged(int number)
{
	while (scene.sideband.cpus.count <= (size_t)number)
		assert_true(ptd_vec_push(&scene.sideband.cpus,
					 (struct ptd_cpu_sideband){ .traced = true }));
	cpu(number)->recorder = PTD_RECORDER_LOGGER;
	return &scene.sideband.cpus.items[number];
}

static void synced(uint64_t tsc, uint64_t patches)
{
	struct ptd_cpu_sideband *sideband = logged(0);

	scene.sideband.sync_fn = address("sync");
	assert_true(ptd_vec_push(&sideband->syncs, (struct ptd_sync){ tsc, patches }));
}

static void switched(int number, uint64_t tsc, int from, int to)
{
	struct ptd_cpu_sideband *sideband = logged(number);

	scene.sideband.switch_fn = address("log_switch");
	assert_true(ptd_vec_push(
		&sideband->switches,
		(struct ptd_switch){ tsc, { from, .comm = "task" }, { to, .comm = "task" } }));
}

static void code_event(uint64_t tsc, const char *place, bool gone, const char *name)
{
	struct ptd_code_event event = { tsc, address(place), 128, gone, "" };

	snprintf(event.name, sizeof(event.name), "%s", name);
	assert_true(ptd_vec_push(&scene.sideband.code_events, event));
}

/* Both paths use the same packets, so only the record can tell them apart. */
SCENE(a_static_key_flips_at_the_sync)
{
	code("f: jmp f.2; nop; jz f.4; call sync; jmp f", "sync: rdtsc; ret");
	patched(150, "f", "nop5", "jmp f.2");
	synced(160, 1);
	packets("psb f 100; tnt TNTT");
	expect(flow(""), "f f.1 f.2 f.4 f f.1 f.2 f.3 sync sync.1 f.4 f f.2");
	expect_has(run("-v insns -e 0:0+0"), "nop");
}

SCENE(a_key_flips_and_flips_back)
{
	code("f: nop5; nop; call sync; jz f", "sync: rdtsc; ret");
	patched(150, "f", "nop5", "jmp f.2");
	synced(160, 1);
	patched(170, "f", "jmp f.2", "nop5");
	synced(180, 2);
	packets("psb f 100; tnt TTTTT");
	expect(flow("-X sync"), "f f.1 f.2 f.3 f f.2 f.3 f f.1 f.2");
}

SCENE(a_psb_between_the_patch_and_the_sync)
{
	code("f: jmp f.2; nop; jz f", "sync: rdtsc; ret");
	patched(150, "f", "nop5", "jmp f.2");
	synced(160, 1);
	packets("psb f 100; tnt T; psb f 200; tnt T");
	expect(flow(""), "f f.1 f.2 f f.2");
}

SCENE(an_overflow_may_hide_the_sync)
{
	code("f: jmp f.2; nop; jz f", "sync: rdtsc; ret");
	patched(150, "f", "nop5", "jmp f.2");
	synced(160, 1);
	packets("psb f 100; tnt T; ovf; fup f; tnt T; psb f 200; tnt T");
	expect(flow(""), "f f.1 f.2 <overflow> <patching> f f.2");
}

SCENE(a_kprobe_is_set_and_stays)
{
	code("f: int3; call sync; jz f", "sync: rdtsc; ret", "asm_exc_int3: iret");
	patched(150, "f", "nop", "int3");
	synced(160, 1);
	packets("psb f 100; tnt TT; fup f; tip asm_exc_int3; tip f.1; tnt T");
	expect(flow("-X sync"), "f f.1 f.2 <exception> asm_exc_int3 f.1");
}

SCENE(a_kprobe_is_removed)
{
	code("f: nop; call sync; jz f", "sync: rdtsc; ret", "asm_exc_int3: iret");
	patched(150, "f", "int3", "nop");
	synced(160, 1);
	packets("psb f 100; fup f; tip asm_exc_int3; tip f.1; tnt TTT");
	expect(flow("-X sync"), "<exception> asm_exc_int3 f.1 f.2 f f.1");
}

/* The CPU reaches the slot before any sync, and before its clock has passed the patch's time. */
static void run_slot_that_held(uint8_t byte)
{
	code("f: jz f; jmp kprobe_insn_page", "kprobe_insn_page: nop5; jmp f", "sync: rdtsc; ret");
	patched(150, "kprobe_insn_page", "nop5", "nop5");
	memset(ptd_vec_last(&scene.sideband.patches)->old_bytes, byte, PTD_PATCH_BYTES);
	synced(300, 1);
	packets("psb f 100; tnt NT; psb f 200; tnt NT");
}

SCENE(a_new_kprobe_slot_runs_before_any_sync)
{
	run_slot_that_held(0);
	expect(flow(""), "f f.1 kprobe_insn_page kprobe_insn_page.1 f "
			 "f f.1 kprobe_insn_page kprobe_insn_page.1 f");
}

SCENE(a_slot_used_again_may_hold_either_probes_code)
{
	run_slot_that_held(0x90);
	expect(flow(""), "f f.1 <patching> f f.1 kprobe_insn_page kprobe_insn_page.1 f");
}

SCENE(flow_older_than_an_overflowed_log_is_unverified)
{
	code("f: jz f", "g: nop5");
	logged(0);
	scene.sideband.patches_lost = 9;
	patched(150, "g", "jmp f", "nop5");
	packets("psb f 100; tnt T; psb f 200; tnt T");
	expect(flow(""), "<unverified> f f");
}

SCENE(an_unloaded_module_is_named)
{
	code("f: call*; jz f");
	logged(0);
	code_event(150, "0xffffffffc0000000", true, "visitor");
	packets("psb f 100; tip 0xffffffffc0000000; tnt TN; tip f.1; tnt N");
	expect(flow(""), "f <unloaded> f.1");
	expect_has(calls(""), "(visitor)");
	assert_false(was_partial());
}

SCENE(a_later_module_lends_neither_code_nor_names)
{
	code("f: call*; jz f", "heir [second]: nop; ret");
	logged(0);
	code_event(150, "heir", true, "first");
	code_event(160, "heir", false, "second");
	packets("psb f 100; tip heir; tip f.1; tnt T");
	expect(flow(""), "f <unloaded> f.1");
	expect_lacks(calls(""), "heir");
	expect_lacks(run("-v branches"), "heir");
	packets("psb f 200; tip heir; tnt T");
	expect(flow(""), "f <unloaded> f.1 f heir heir.1");
}

/* Task 1 sleeps in a(), task 2 runs in b() and sleeps, and task 1 wakes. */
static void with_two_tasks(void)
{
	code("top: call a; ud2", "a: call schedule; jz a.1", "b: call schedule; jmp b", SWITCHING);
	switched(0, 110, 1, 2);
	switched(0, 150, 2, 1);
	packets("psb top 100; tnt TT; tip b.1; tnt TT; tip a.1; tnt T");
}

SCENE(no_task_is_named_when_the_symbols_are_lost)
{
	code("top: call a; ud2", "a: call schedule; jz a.1", "b: call schedule; jmp b", SWITCHING);
	switched(0, 110, 1, 2);
	packets("psb top 100; tnt TT; tip b.1");
	scene.symbols.table.count = 1;
	assert_null(strstr(run("-v stack"), "task 1"));
}

SCENE(a_task_gets_its_stack_back)
{
	with_two_tasks();
	expect_has(calls(""), "task switch to 2 (task)");
	expect_has(run("-v stack"), "task 1 (task)");
	expect_has(stack(""), "a.1 < top.1 < ");
	expect(flow("-p 2 -f a -f b"), "b.1 b");
	expect_has(flow("-p 3"), "error: task 3 is not known to have run");
}

SCENE(not_if_it_ran_on_another_cpu_meanwhile)
{
	with_two_tasks();
	switched(1, 120, 0, 1);
	switched(1, 130, 1, 0);
	expect_has(run("-v stack -c 0"), "task 1 (task)");
	expect_lacks(stack("-c 0"), "top");
}

SCENE(nor_if_another_cpus_record_is_lost)
{
	with_two_tasks();
	switched(1, 140, 7, 8);
	logged(1)->switches_lost = 5;
	expect_lacks(stack("-c 0"), "top");
}

SCENE(a_task_older_than_the_record_is_unknown)
{
	code("a: jz a", SWITCHING);
	switched(0, 500, 1, 2);
	logged(0)->switches_lost = 5;
	packets("psb a 100; tnt T");
	expect_has(run("-v stack"), "task unknown");
}

SCENE(a_task_in_a_lapse_of_the_record_is_unknown)
{
	code("a: jz a", SWITCHING);
	switched(0, 50, 1, 2);
	switched(0, 200, PTD_LAPSE_PID, PTD_LAPSE_PID);
	switched(0, 900, 3, 4);
	packets("psb a 100; tnt T; overwritten 300; psb a 500; tnt T");
	expect_has(run("-v stack -e 0:0+0"), "task 2 (task)");
	expect_has(run("-v stack"), "task unknown");
}

SCENE(a_task_last_seen_is_not_passed_off_as_the_final_one)
{
	code("a: jz a", SWITCHING);
	switched(0, 500, 1, 2);
	cpu(0)->task = (struct ptd_task){ 2, .comm = "task" };
	packets("psb a 100; tnt TT; missing 64");
	expect_has(run("-v summary"), "task 1 (task); at the dump it was 2 (task)");
}

SCENE(a_task_has_the_name_that_it_had_at_the_time)
{
	code("f: nop; call log_switch; nop; jz f.3", SWITCHING);
	switched(0, 110, 1, 1);
	snprintf(ptd_vec_last(&logged(0)->switches)->next.comm, 16, "renamed");
	packets("psb f 100; tnt TT");
	expect_has(run("-v stack -e 0:0+0"), "task 1 (task)");
	expect_has(run("-v stack"), "task 1 (renamed)");
	expect_lacks(calls(""), "task switch");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_task_has_the_name_that_it_had_at_the_time),
		scene_test(a_static_key_flips_at_the_sync),
		scene_test(a_key_flips_and_flips_back),
		scene_test(a_psb_between_the_patch_and_the_sync),
		scene_test(an_overflow_may_hide_the_sync),
		scene_test(a_kprobe_is_set_and_stays),
		scene_test(a_kprobe_is_removed),
		scene_test(a_new_kprobe_slot_runs_before_any_sync),
		scene_test(a_slot_used_again_may_hold_either_probes_code),
		scene_test(flow_older_than_an_overflowed_log_is_unverified),
		scene_test(an_unloaded_module_is_named),
		scene_test(a_later_module_lends_neither_code_nor_names),
		scene_test(no_task_is_named_when_the_symbols_are_lost),
		scene_test(a_task_gets_its_stack_back),
		scene_test(not_if_it_ran_on_another_cpu_meanwhile),
		scene_test(nor_if_another_cpus_record_is_lost),
		scene_test(a_task_older_than_the_record_is_unknown),
		scene_test(a_task_in_a_lapse_of_the_record_is_unknown),
		scene_test(a_task_last_seen_is_not_passed_off_as_the_final_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
