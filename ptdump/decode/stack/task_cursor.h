/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ties perf's record of a CPU's tasks to its trace.
 *
 * The trace's clock is too coarse to place a switch, but the trace shows each one. So the cursor
 * takes its place from the time where that is certain, as at a PSB, and counts switches from there.
 * One that does not fit the time of its record leaves the task unknown.
 */
#ifndef PTD_DECODE_STACK_TASK_CURSOR_H
#define PTD_DECODE_STACK_TASK_CURSOR_H

#include "decode/flow/flow.h"

struct ptd_task_cursor {
	const struct ptd_sideband *sideband;
	const struct ptd_task_change *changes; /* none if perf has no record of this ring */
	size_t count;
	uint64_t margin; /* by which perf's clock and the trace's may differ, in TSC ticks */
	size_t passed; /* how many changes; 0 when that is not known */
	bool is_settled; /* it stands as it would, had it begun with the ring */
};

void ptd_task_cursor_init(struct ptd_task_cursor *cursor, const struct ptd_capture *capture,
			  const struct ptd_ring *ring);

/* A PSB period begins at @tsc. */
void ptd_task_cursor_begin(struct ptd_task_cursor *cursor, uint64_t tsc);
/* The flow goes on after a gap, which @may_hide switches. */
void ptd_task_cursor_resume(struct ptd_task_cursor *cursor, struct ptd_when when, bool may_hide);
void ptd_task_cursor_switch(struct ptd_task_cursor *cursor, struct ptd_when when);
/* perf is writing a task's new name. It need not be that of the running one. */
void ptd_task_cursor_rename(struct ptd_task_cursor *cursor, struct ptd_when when);

/* The change that was passed @back before the last, or NULL. */
static inline const struct ptd_task_change *ptd_task_cursor_change(
	const struct ptd_task_cursor *cursor, size_t back)
{
	return cursor->passed > back ? &cursor->changes[cursor->passed - 1 - back] : NULL;
}

/* The task that runs after @change. NULL if that is, or the task is not known. */
static inline const struct ptd_task *ptd_task_after(const struct ptd_task_cursor *cursor,
						    const struct ptd_task_change *change)
{
	return change && change->pid >= 0 ? &cursor->sideband->tasks.items[change->task] : NULL;
}

#endif
