/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds who woke a task. The trace shows each wake-up, but not whose it is. An idle CPU has no task
 * that is ready, though, so the one that it runs next was made ready while it idled. If only one was
 * in that time, on all CPUs together, that was this one.
 */
#ifndef PTD_QUERY_WAKES_H
#define PTD_QUERY_WAKES_H

#include "query/runs.h"

struct ptd_wake {
	enum {
		PTD_WAKE_DIRECT, /* the waker puts the task on a run queue */
		PTD_WAKE_SENT, /* it leaves that to the CPU which is to run the task */
		PTD_WAKE_RECEIVED, /* and that CPU does so */
		PTD_WAKE_UNKNOWN, /* a task is moved, or anything may happen in a gap */
	} kind;
	const struct ptd_ring *ring;
	struct ptd_pos pos;
	struct ptd_when when;
	uint64_t earliest; /* of this one and all that follow it */
	struct ptd_task task;
	struct ptd_place caller; /* of the scheduler; zeroed if that is not on the stack */
	bool is_in_interrupt;
};

struct ptd_wakes {
	PTD_VEC(struct ptd_wake) all; /* by their latest times */
	uint64_t sending_ticks; /* the longest that one may take to reach its CPU */
};

/* Reads every ring of the capture, whole. Release @wakes even after a failure. */
enum ptd_status ptd_wakes_read(struct ptd_wakes *wakes, const struct ptd_question *question,
			       struct ptd_error *err);
void ptd_wakes_fini(struct ptd_wakes *wakes);

/* What began @run, which is not the first of @ring's. NULL unless that is certain. */
const struct ptd_wake *ptd_wake_of(const struct ptd_wakes *wakes, const struct ptd_ring *ring,
				   const struct ptd_run *run);

#endif
