// SPDX-License-Identifier: GPL-2.0
/* Rings far longer than the index's first look back: a position has one answer from anywhere. */
#include <stdlib.h>
#include <string.h>

#include "decode/stack/reel.h"
#include "scene.h"

#define PERIODS 200

static void pad(unsigned int lines)
{
	while (lines--)
		packets("raw %0400d", 0);
}

static void with_tasks(void)
{
	code("f: call*; jz f; ret", "__switch_to: ret", "schedule: call __switch_to; ret",
	     "nap: call schedule; ret", "a: call nap; call leaf; ret", "b: call nap; ret",
	     "leaf: ret", "irq: iret");
}

/* Tasks that sleep and wake, between interrupts and overflows, in periods of over 2 KiB. */
static void wander(unsigned int seed)
{
	with_tasks();
	for (unsigned int period = 0; period < PERIODS; period++) {
		packets("psb f %u", 1000 + 100 * period);
		for (int turn = 0; turn < 3; turn++) {
			int choice = rand_r(&seed) % 64;

			if (choice == 0)
				packets("ovf; fup f");
			else if (choice < 3)
				packets("tip %s; tnt TTTT%s", choice & 1 ? "a" : "b",
					choice & 1 ? "TT" : "T");
			else if (choice < 8)
				packets("fup f; tip irq; tip f");
			else
				packets("tip leaf; tnt TT");
		}
		pad(12);
	}
}

static const char *const questions[] = {
	"calls -n 3",
	"stack",
	"calls -n 40 -t 5us",
	"stack -t 0.000002-0.000009",
	"calls -n 9 -X leaf",
	"callers -f leaf -n 2",
	"summary",
	"calls -n 100",
	"calls -t 0.000004-0.000005",
};

SCENE(a_slice_is_the_end_of_the_whole)
{
	wander(1);
	for (int filtered = 0; filtered < 2; filtered++) {
		const char *filter = filtered ? "-X irq" : "";
		PTD_AUTO(ptd_free_ptr) char *whole = strdup(run("-v calls -n all %s", filter));

		expect_has(whole, "task switch");
		for (int count = 1; count < 200; count += 7) {
			const char *tail = run("-v calls -n %d %s", count, filter);

			assert_true(*tail);
			expect(tail, whole + strlen(whole) - strlen(tail));
		}
	}
}

SCENE(a_second_question_gets_the_answer_that_it_gets_alone)
{
	char *alone[PTD_ARRAY_SIZE(questions)];
	unsigned int seed = 1;

	wander(2);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(questions); i++) {
		alone[i] = strdup(run("-v %s", questions[i]));
		expect_lacks(alone[i], "error: ");
	}
	scene_keeps_indexes = true;
	for (int round = 0; round < 60; round++) {
		size_t i = rand_r(&seed) % PTD_ARRAY_SIZE(questions);

		expect(run("-v %s", questions[i]), alone[i]);
	}
	for (size_t i = 0; i < PTD_ARRAY_SIZE(questions); i++)
		free(alone[i]);
}

SCENE(a_stray_return_is_seen_however_old_its_call_is)
{
	code("top: call f; nop", "f: jz f; ret", "wrong: call leaf; jz wrong", "leaf: ret");
	packets("psb top; tnt T");
	for (int period = 0; period < 400; period++) {
		packets("psb f; tnt T");
		pad(12);
	}
	packets("tnt N; tip wrong; tnt TT");
	expect_has(calls("-n 3"), "f.1 returned to wrong, not to top.1");
}

SCENE(a_return_out_of_unseen_calls_indents_the_lines_before_it)
{
	code("inner: call leaf; ret", "outer: nop; call leaf; jz outer", "leaf: ret");
	packets("psb inner; tnt T");
	for (int period = 0; period < 40; period++) {
		packets("psb inner.1");
		pad(12);
	}
	packets("psb inner.1; tip outer; tnt TN");
	expect(calls(""), "  inner -> leaf\nouter.1 -> leaf");
}

static void with_a_sleeper(void)
{
	code("top: call mid; nop", "mid: call*; jz mid.1", "a: call nap; ret",
	     "nap: call schedule; ret", "schedule: call __switch_to; ret", "__switch_to: ret",
	     "other: jz other; call __switch_to");
}

/* A task sleeps, another runs for @kib KiB of trace, and the first is back. */
static void sleep_for(unsigned int kib)
{
	packets("psb top; tip a; tip other");
	for (unsigned int done = 0; done < kib; done += 8) {
		packets("psb other; tnt T");
		pad(40);
	}
	packets("tnt N; tip schedule.1; tip nap.1; tip a.1; tip mid.1; tnt T");
}

/* Another task may have slept in the same place, and moved here. */
SCENE(a_woken_task_gets_no_frames_from_a_sleep_that_merely_fits)
{
	with_a_sleeper();
	sleep_for(16);
	expect_has(run("-v callers -f nap"), "top");
	expect_lacks(run("-v stack"), "top");
}

static void changed(enum ptd_change_kind kind, uint64_t tsc, int32_t pid, uint32_t slept_at)
{
	struct ptd_sideband *sideband = &scene.sideband;
	struct ptd_task_change change = { tsc, tsc, pid, sideband->tasks.count, slept_at, kind };

	assert_true(sideband->changes.count ||
		    ptd_vec_push(&sideband->changes, (struct ptd_task_changes){ 0 }));
	assert_true(ptd_vec_push(&sideband->tasks, (struct ptd_task){ .pid = pid }));
	assert_true(ptd_vec_push(&sideband->changes.items->all, change));
}

/* Task 7 sleeps, task 8 runs, and task @woken returns through the same functions as 7 would. */
static void wake(int32_t woken, uint32_t slept_at)
{
	with_a_sleeper();
	changed(PTD_CHANGE_LAPSE, 0, 7, 0);
	changed(PTD_CHANGE_SWITCH, 100000, 8, 0);
	changed(PTD_CHANGE_SWITCH, 200000, woken, slept_at);
	packets("psb top 50000; tip a; psb schedule 100000; tip other; psb other 200000");
	packets("tnt N; tip schedule.1; tip nap.1; tip a.1; tip mid.1; tnt T");
}

SCENE(a_woken_task_gets_the_frames_of_its_own_sleep)
{
	wake(7, 1);
	expect_has(run("-v stack"), "task 7");
	expect_has(run("-v stack"), "when it last slept --\n    #1  top.1");
}

SCENE(a_task_from_another_cpu_gets_no_frames)
{
	wake(9, 0);
	expect_has(run("-v stack"), "task 9");
	expect_lacks(run("-v stack"), "top");
}

SCENE(a_second_ring_of_one_task_can_be_named)
{
	code("f: nop; nop; jz f");
	packets("psb f; tnt T");
	ptd_ring_identify(cpu(0), (struct ptd_ring_id){ PTD_RING_OF_TASK, 7, 1 });
	expect_has(run("-v insns -n 1"), " task-7-1:0+2\n");
	expect(flow("-e task-7-1:0+1"), "f f.1");
	expect_has(flow("-e task-7:0+1"), "ring task-7 has no trace");
}

SCENE(a_spot_moves_both_ways_over_periods)
{
	static const struct {
		const char *place;
		size_t frames;
	} path[] = { { "f", 1 }, { "g", 2 }, { "g.1", 2 }, { "f.1", 1 },
		     { "f", 1 }, { "g", 2 }, { "g.1", 2 } };
	static const struct ptd_host host;
	PTD_AUTO(ptd_indexes_fini) struct ptd_indexes indexes = { 0 };
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 };
	PTD_AUTO(ptd_reels_fini) struct ptd_reels reels = { &indexes, .engine = &engine };
	PTD_AUTO(ptd_backtrace_fini) struct ptd_backtrace trace = { 0 };
	struct ptd_error err;
	struct ptd_spot spot;

	code("f: call g; jz f", "g: nop; ret");
	packets("psb f; psb g.1; psb g.1; tip f.1; tnt TT");
	assert_int_equal(ptd_engine_init(&engine, &scene, 1, &host, &err), PTD_OK);
	assert_true(ptd_spot_find(&reels, cpu(0), (struct ptd_pos){ 0 }, PTD_FORWARD, &spot));
	for (int step = PTD_FORWARD; step >= PTD_BACKWARD; step -= 2) {
		size_t seen = 0;

		do {
			size_t at = step == PTD_FORWARD ? seen : PTD_ARRAY_SIZE(path) - 1 - seen;

			if (!ptd_stop_is_stand(&spot.stop))
				continue;
			assert_in_range(seen++, 0, PTD_ARRAY_SIZE(path) - 1);
			assert_true(ptd_spot_backtrace(&reels, &spot, &trace));
			expect(scene_place(trace.entries.items[0].at.ip), path[at].place);
			assert_int_equal(trace.entries.count, path[at].frames);
		} while (ptd_spot_move(&reels, &spot, step));
		assert_int_equal(seen, PTD_ARRAY_SIZE(path));
	}
	assert_int_equal(reels.status, PTD_OK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_slice_is_the_end_of_the_whole),
		scene_test(a_second_question_gets_the_answer_that_it_gets_alone),
		scene_test(a_stray_return_is_seen_however_old_its_call_is),
		scene_test(a_return_out_of_unseen_calls_indents_the_lines_before_it),
		scene_test(a_woken_task_gets_no_frames_from_a_sleep_that_merely_fits),
		scene_test(a_woken_task_gets_the_frames_of_its_own_sleep),
		scene_test(a_task_from_another_cpu_gets_no_frames),
		scene_test(a_second_ring_of_one_task_can_be_named),
		scene_test(a_spot_moves_both_ways_over_periods),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
