/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a ring into runs: the stretches in which one task, with one name, had the CPU. */
#ifndef PTD_QUERY_RUNS_H
#define PTD_QUERY_RUNS_H

#include "query/question.h"

struct ptd_run {
	const struct ptd_task
		*task; /* NULL when unknown. It points into the runs, or the capture */
	enum ptd_gap gap; /* which may hide any number of tasks; or PTD_GAP_KINDS */
	bool is_switched_in; /* at its start */
	struct ptd_range range;
	struct ptd_when start, end;
	uint64_t insns;
};

struct ptd_runs {
	PTD_VEC(struct ptd_run) all;
	struct ptd_task idle;
};

/* From the ring's start to the end of @scope. Release @runs even after a failure. */
enum ptd_status ptd_runs_read(struct ptd_runs *runs, const struct ptd_question *question,
			      const struct ptd_scope *scope, struct ptd_error *err);
void ptd_runs_fini(struct ptd_runs *runs);

#endif
