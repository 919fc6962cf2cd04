/* SPDX-License-Identifier: GPL-2.0 */
/* Shares out work whose parts do not depend on each other. */
#ifndef PTD_BASE_THREADS_PARTS_H
#define PTD_BASE_THREADS_PARTS_H

#include "base/status.h"
#include "base/threads/crew.h"

struct ptd_parts {
	size_t count;
	unsigned int threads; /* at most */
	/* Nothing else runs with the same @thread meanwhile. Thread 0 is the caller's. */
	enum ptd_status (*run)(void *ctx, size_t part, unsigned int thread, struct ptd_error *err);
	void *ctx;
	size_t done; /* afterwards: the number of the first that failed, or `count` */
};

/* They begin in order, and none begins after a failure. The error is that of the first that fails. */
enum ptd_status ptd_parts_run(struct ptd_parts *parts, struct ptd_crew *crew,
			      struct ptd_error *err);

#endif
