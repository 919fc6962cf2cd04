/* SPDX-License-Identifier: GPL-2.0 */
/* What the core needs from the program that runs it: crash, or vmcore-ptdump. */
#ifndef PTD_BASE_HOST_H
#define PTD_BASE_HOST_H

#include <stdatomic.h>

#include "base/status.h"

/* Any member may be NULL. The callbacks run on the thread that entered the core, and no other. */
struct ptd_host {
	/* One line, without a newline or the program's name. */
	void (*warn)(void *ctx, const char *message);
	/* @done of @total units of @what are finished. A NULL @what clears the display. */
	void (*progress)(void *ctx, const char *what, uint64_t done, uint64_t total);
	/* Set, perhaps by a signal handler, to make the core return PTD_CANCELLED soon. */
	const atomic_bool *cancel;
	void *ctx;
};

void ptd_warn(const struct ptd_host *host, const char *fmt, ...) PTD_PRINTF(2, 3);
void ptd_progress(const struct ptd_host *host, const char *what, uint64_t done, uint64_t total);

/* Safe on any thread. */
static inline bool ptd_cancelled(const struct ptd_host *host)
{
	return host->cancel && atomic_load_explicit(host->cancel, memory_order_relaxed);
}

static inline enum ptd_status ptd_check_cancel(const struct ptd_host *host, struct ptd_error *err)
{
	return ptd_cancelled(host) ? ptd_fail(err, PTD_CANCELLED, "interrupted") : PTD_OK;
}

#endif
