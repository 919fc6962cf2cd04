/* SPDX-License-Identifier: GPL-2.0 */
/* -g: the arrivals of all rings, with each distinct stack once. */
#ifndef PTD_QUERY_LIST_STACK_GROUPS_H
#define PTD_QUERY_LIST_STACK_GROUPS_H

#include "query/list/listing.h"

struct ptd_task_count {
	struct ptd_task task;
	uint64_t count;
};

struct ptd_stack_group {
	uint64_t count;
	PTD_VEC(struct ptd_task_count) tasks; /* the most frequent first */
	/* The last arrival. */
	const struct ptd_ring *ring;
	struct ptd_pos pos;
	struct ptd_when when;
	struct ptd_backtrace trace;
};

struct ptd_stack_groups {
	PTD_VEC(struct ptd_stack_group *) all; /* the most frequent first */
};

/* Release @groups even after a failure. */
enum ptd_status ptd_stack_groups_read(struct ptd_stack_groups *groups,
				      const struct ptd_question *question, struct ptd_error *err);
void ptd_stack_groups_fini(struct ptd_stack_groups *groups);

#endif
