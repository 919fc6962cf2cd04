// SPDX-License-Identifier: GPL-2.0
/* Calls into the program that runs the core. */
#include "base/host.h"

#include <stdarg.h>
#include <stdio.h>

void ptd_warn(const struct ptd_host *host, const char *fmt, ...)
{
	struct ptd_error text;
	va_list args;

	if (!host->warn)
		return;
	va_start(args, fmt);
	vsnprintf(text.message, sizeof(text.message), fmt, args);
	va_end(args);
	host->warn(host->ctx, text.message);
}

void ptd_progress(const struct ptd_host *host, const char *what, uint64_t done, uint64_t total)
{
	if (host->progress)
		host->progress(host->ctx, what, done, total);
}
