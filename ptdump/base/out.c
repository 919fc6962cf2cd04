// SPDX-License-Identifier: GPL-2.0
/* Buffered text output. */
#include "base/out.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/temp.h"

#define DRAIN_BYTES (64 << 10)
#define CANCEL_POLL_MS 50

/*
 * Signals are blocked on worker threads, so Ctrl-C cannot interrupt their write() to a pager that
 * has stopped reading. A pipe that polls as writable takes PIPE_BUF bytes without blocking.
 */
static int drain_to_fd(struct ptd_out *out, const char *text, size_t len)
{
	struct pollfd ready = { .fd = out->fd, .events = POLLOUT };
	bool wait = out->is_pipe;

	/* The reserve is for the disk that we fill, and the standard streams may go to another. */
	if (out->fd > STDERR_FILENO && !ptd_keeps_reserve(out->fd, len))
		return errno;
	while (len) {
		ssize_t written;

		if (ptd_cancelled(out->host))
			return ECANCELED;
		if (wait && poll(&ready, 1, CANCEL_POLL_MS) <= 0)
			continue;
		written = write(out->fd, text, wait ? PTD_MIN(len, PIPE_BUF) : len);
		if (written >= 0) {
			text += written;
			len -= written;
		} else if (errno == EAGAIN) {
			wait = true;
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

void ptd_out_init(struct ptd_out *out, int fd, const char *name, const struct ptd_host *host)
{
	struct stat info;

	*out = (struct ptd_out){
		.drain = drain_to_fd,
		.drain_at = DRAIN_BYTES,
		.fd = fd,
		.is_pipe = !fstat(fd, &info) && S_ISFIFO(info.st_mode),
		.name = name,
		.host = host,
	};
}

void ptd_out_fini(struct ptd_out *out)
{
	ptd_vec_fini(&out->text);
}

static void drain_bytes(struct ptd_out *out, const char *text, size_t len)
{
	if (!out->error && len)
		out->error = out->drain(out, text, len);
	out->drained += len;
}

static void drain(struct ptd_out *out)
{
	drain_bytes(out, out->text.items, out->text.count);
	out->text.count = 0;
}

enum ptd_status ptd_out_flush(struct ptd_out *out, struct ptd_error *err)
{
	if (out->drain)
		drain(out);
	switch (out->error) {
	case 0:
		return PTD_OK;
	case ECANCELED:
		return ptd_fail(err, PTD_CANCELLED, "interrupted");
	case EPIPE:
		return ptd_fail(err, PTD_CLOSED, "the output was closed");
	case ENOMEM:
		return ptd_fail_memory(err);
	default:
		errno = out->error;
		return ptd_fail_errno(err, "cannot write %s", out->name);
	}
}

char *ptd_out_make_room(struct ptd_out *out, size_t len)
{
	if (out->drain && out->text.count >= out->drain_at)
		drain(out);
	if (!out->error && !ptd_vec_reserve(&out->text, len))
		out->error = ENOMEM;
	return out->error ? NULL : out->text.items + out->text.count;
}

void ptd_out_write(struct ptd_out *out, const void *text, size_t len)
{
	char *at;

	if (out->drain && len >= out->drain_at) {
		drain(out);
		drain_bytes(out, text, len);
		return;
	}
	at = len ? ptd_out_begin(out, len) : NULL;
	if (at)
		ptd_out_end(out, ptd_put(at, text, len));
}

void ptd_out_printf(struct ptd_out *out, const char *fmt, ...)
{
	va_list args;
	size_t len;
	char *at;

	va_start(args, fmt);
	len = vsnprintf(NULL, 0, fmt, args);
	va_end(args);
	at = ptd_out_begin(out, len + 1);
	if (!at)
		return;
	va_start(args, fmt);
	vsnprintf(at, len + 1, fmt, args);
	va_end(args);
	ptd_out_end(out, at + len);
}
