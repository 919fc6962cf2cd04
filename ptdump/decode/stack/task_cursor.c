// SPDX-License-Identifier: GPL-2.0
/* Ties perf's record of a CPU's tasks to its trace. */
#include "decode/stack/task_cursor.h"

/* The kernel may correct its idea of the TSC's rate, by a few parts in a million. */
#define MARGIN_NS 2000
/* From the start of the function that writes a name, to its reading of the clock. */
#define RENAME_MARGINS 5

void ptd_task_cursor_init(struct ptd_task_cursor *cursor, const struct ptd_capture *capture,
			  const struct ptd_ring *ring)
{
	const struct ptd_sideband *sideband = &capture->sideband;

	*cursor = (struct ptd_task_cursor){ .sideband = sideband };
	if ((size_t)ring->cpu < sideband->changes.count && capture->timebase.mult) {
		cursor->changes = sideband->changes.items[ring->cpu].all.items;
		cursor->count = sideband->changes.items[ring->cpu].all.count;
		cursor->margin = ptd_ns_to_ticks(capture, MARGIN_NS);
	}
	cursor->is_settled = !cursor->count;
}

/* Whether @earlier is before @later, by more than the clocks may differ. */
static bool is_before(const struct ptd_task_cursor *cursor, uint64_t earlier, uint64_t later)
{
	return earlier < later && later - earlier > cursor->margin;
}

/* How many changes were over by @tsc. */
static size_t count_over(const struct ptd_task_cursor *cursor, uint64_t tsc)
{
	return ptd_bisect(i, cursor->count, cursor->changes[i].by <= tsc);
}

static size_t skip_renames(const struct ptd_task_cursor *cursor, size_t index)
{
	while (index < cursor->count && cursor->changes[index].kind == PTD_CHANGE_RENAME)
		index++;
	return index;
}

/* Whether the task surely stays the same from change number @index on, up to @tsc. */
static bool lasts_until(const struct ptd_task_cursor *cursor, size_t index, uint64_t tsc)
{
	index = skip_renames(cursor, index);
	return index == cursor->count || is_before(cursor, tsc, cursor->changes[index].since);
}

/* How many changes came before @when, or 0 if a switch or a lapse may lie within it. */
static size_t seek(const struct ptd_task_cursor *cursor, struct ptd_when when)
{
	size_t passed = count_over(cursor, when.since), last = passed;

	while (last && cursor->changes[last - 1].kind == PTD_CHANGE_RENAME)
		last--;
	return last && is_before(cursor, cursor->changes[last - 1].by, when.since) &&
			       lasts_until(cursor, passed, when.by) ?
		       passed :
		       0;
}

/* Only a PSB in the middle of a switch leaves the count to what came before. */
void ptd_task_cursor_begin(struct ptd_task_cursor *cursor, uint64_t tsc)
{
	size_t passed = seek(cursor, (struct ptd_when){ tsc, tsc }), next = count_over(cursor, tsc);

	if (passed || tsc == PTD_TSC_UNKNOWN ||
	    (next < cursor->count && cursor->changes[next].kind == PTD_CHANGE_LAPSE &&
	     cursor->changes[next].since <= tsc)) {
		cursor->passed = passed;
		cursor->is_settled = true;
	}
}

void ptd_task_cursor_resume(struct ptd_task_cursor *cursor, struct ptd_when when, bool may_hide)
{
	if (cursor->count && (may_hide || !cursor->passed))
		cursor->passed = seek(cursor, when);
}

static bool may_be(const struct ptd_task_cursor *cursor, size_t index, struct ptd_when when)
{
	return index < cursor->count && cursor->changes[index].kind == PTD_CHANGE_SWITCH &&
	       !is_before(cursor, cursor->changes[index].by, when.since) &&
	       !is_before(cursor, when.by, cursor->changes[index].since);
}

void ptd_task_cursor_switch(struct ptd_task_cursor *cursor, struct ptd_when when)
{
	size_t next = skip_renames(cursor, cursor->passed);

	if (!cursor->passed || !may_be(cursor, next, when)) {
		next = skip_renames(
			cursor,
			count_over(cursor, when.since - PTD_MIN(when.since, cursor->margin)));
		if (!may_be(cursor, next, when) || !lasts_until(cursor, next + 1, when.by)) {
			cursor->passed = 0;
			return;
		}
	}
	cursor->passed = next + 1;
}

void ptd_task_cursor_rename(struct ptd_task_cursor *cursor, struct ptd_when when)
{
	const struct ptd_task_change *next;

	if (!cursor->passed || cursor->passed == cursor->count)
		return;
	next = &cursor->changes[cursor->passed];
	cursor->passed += next->kind == PTD_CHANGE_RENAME &&
			  (next->since <= when.by ||
			   next->since - when.by < RENAME_MARGINS * cursor->margin);
}
