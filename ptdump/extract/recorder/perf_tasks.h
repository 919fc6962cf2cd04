/* SPDX-License-Identifier: GPL-2.0 */
/* Makes each CPU's list of task changes out of perf's records, and finds the tasks' names. */
#ifndef PTD_EXTRACT_RECORDER_PERF_TASKS_H
#define PTD_EXTRACT_RECORDER_PERF_TASKS_H

#include "extract/kernel/kernel.h"

#define PTD_COMM_BYTES 16

/* What one record says of tasks. A PID is -1 for a task that is half gone. */
struct ptd_task_record {
	enum {
		PTD_TASK_RECORD_OTHER,
		PTD_TASK_RECORD_LOST, /* some before it are */
		PTD_TASK_RECORD_OUT, /* `subject` is about to run */
		PTD_TASK_RECORD_IN,
		PTD_TASK_RECORD_NAME, /* of `subject` */
		PTD_TASK_RECORD_FORK, /* of `subject`, by `current` */
	} kind;
	uint64_t tsc;
	int32_t current, subject;
	char comm[PTD_COMM_BYTES];
};

/* Starts zeroed. */
struct ptd_perf_tasks {
	PTD_VEC(struct ptd_task_record) namings; /* the NAME and FORK records of all CPUs */
	/* No record of any CPU is lacking from the first time on, unless the second is set. */
	uint64_t whole_since;
	bool lacks_end;
	bool lacks_names; /* perf had not asked for those */
	uint64_t last_tsc; /* in the ring that is being read */
	bool is_in_lapse, lacks_start;
};

/* A CPU's records come in order, between the first and the last of these. False for want of memory. */
void ptd_perf_tasks_begin(struct ptd_perf_tasks *tasks, bool has_all);
bool ptd_perf_tasks_take(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes,
			 const struct ptd_task_record *record);
bool ptd_perf_tasks_end(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes,
			bool reaches_dump);

/* Completes the capture's lists. It needs the live tasks. */
enum ptd_status ptd_perf_tasks_settle(struct ptd_perf_tasks *tasks, struct ptd_capture *capture,
				      struct ptd_error *err);
void ptd_perf_tasks_fini(struct ptd_perf_tasks *tasks);

#endif
