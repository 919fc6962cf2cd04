// SPDX-License-Identifier: GPL-2.0
/* Statuses, and error messages that gain context on their way up. */
#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sets the message to "@fmt: @tail". Any argument may point into the old message. */
static void compose(struct ptd_error *err, const char *tail, const char *fmt, va_list args)
{
	struct ptd_error next;
	size_t used;

	vsnprintf(next.message, sizeof(next.message), fmt, args);
	used = strlen(next.message);
	if (tail && used + 3 < sizeof(next.message))
		snprintf(next.message + used, sizeof(next.message) - used, ": %.*s",
			 (int)(sizeof(next.message) - used - 3), tail);
	*err = next;
}

void ptd_error_set(struct ptd_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(err, NULL, fmt, args);
	va_end(args);
}

void ptd_error_set_errno(struct ptd_error *err, const char *fmt, ...)
{
	const char *cause = strerror(errno);
	va_list args;

	va_start(args, fmt);
	compose(err, cause, fmt, args);
	va_end(args);
}

void ptd_error_prefix(struct ptd_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(err, err->message, fmt, args);
	va_end(args);
}

void ptd_free_ptr(void *pointer_to_pointer)
{
	void *pointer;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

void ptd_close_fd(const int *fd)
{
	int error = errno;

	if (*fd >= 0)
		close(*fd);
	errno = error;
}
