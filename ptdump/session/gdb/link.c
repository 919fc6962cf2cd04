// SPDX-License-Identifier: GPL-2.0
/* The two descriptors that lead to gdb. */
#include "session/gdb/link.h"

#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "base/threads/thread.h"

#define PRINT_BYTES 512

/* gdb gives up on a reply after 2 seconds of silence, and ignores bytes between packets. */
static void *keep_waiting(void *arg)
{
	struct ptd_gdb_link *link = arg;
	struct timespec next;

	pthread_mutex_lock(&link->lock);
	while (link->is_open) {
		clock_gettime(CLOCK_REALTIME, &next);
		next.tv_sec++;
		if (pthread_cond_timedwait(&link->closed, &link->lock, &next) && link->owes_reply)
			link->owes_reply = write(link->out.fd, " ", 1) > 0;
	}
	pthread_mutex_unlock(&link->lock);
	return NULL;
}

enum ptd_status ptd_gdb_link_open(struct ptd_gdb_link *link, int in_fd, int out_fd,
				  const struct ptd_host *host, struct ptd_error *err)
{
	*link = (struct ptd_gdb_link){ in_fd, .lock = PTHREAD_MUTEX_INITIALIZER,
				       .closed = PTHREAD_COND_INITIALIZER, .is_open = true,
				       .owes_reply = true };
	ptd_out_init(&link->out, out_fd, "to gdb", host);
	if (!ptd_thread_start(&link->keeper, keep_waiting, link))
		link->is_open = false;
	return link->is_open ? PTD_OK : ptd_fail_errno(err, "cannot start a thread");
}

void ptd_gdb_link_close(struct ptd_gdb_link *link)
{
	if (!link->is_open)
		return;
	pthread_mutex_lock(&link->lock);
	link->is_open = false;
	pthread_cond_signal(&link->closed);
	pthread_mutex_unlock(&link->lock);
	pthread_join(link->keeper, NULL);
	ptd_out_fini(&link->out);
	ptd_out_fini(&link->last_sent);
}

static void write_bytes(struct ptd_gdb_link *link, const char *bytes, size_t len, bool owes_reply)
{
	struct ptd_error later;

	pthread_mutex_lock(&link->lock);
	ptd_out_write(&link->out, bytes, len);
	ptd_out_flush(&link->out, &later);
	link->owes_reply = owes_reply;
	pthread_mutex_unlock(&link->lock);
}

static void send_text(struct ptd_gdb_link *link, const char *text, size_t len, bool is_last)
{
	link->last_sent.text.count = 0;
	ptd_gdb_frame(&link->last_sent, text, len);
	link->out.error = link->out.error ?: link->last_sent.error;
	write_bytes(link, link->last_sent.text.items, link->last_sent.text.count, !is_last);
}

void ptd_gdb_send(struct ptd_gdb_link *link, struct ptd_out *text)
{
	link->out.error = link->out.error ?: text->error;
	send_text(link, text->text.items, text->text.count, true);
	text->text.count = 0;
}

void ptd_gdb_print(struct ptd_gdb_link *link, struct ptd_out *text)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out packet = { 0 };

	for (size_t done = 0; done < text->text.count; done += PRINT_BYTES) {
		packet.text.count = 0;
		ptd_out_puts(&packet, "O");
		ptd_gdb_put_hex(&packet, text->text.items + done,
				PTD_MIN(text->text.count - done, PRINT_BYTES));
		send_text(link, packet.text.items, packet.text.count, false);
	}
	text->text.count = 0;
}

/* False if there is no byte yet. */
static bool has_input(struct ptd_gdb_link *link, int timeout)
{
	ssize_t got;

	if (link->taken < link->filled)
		return true;
	if (link->has_ended ||
	    poll(&(struct pollfd){ link->in_fd, .events = POLLIN }, 1, timeout) <= 0)
		return false;
	got = read(link->in_fd, link->input, sizeof(link->input));
	link->has_ended = !got || (got < 0 && errno != EINTR && errno != EAGAIN);
	link->taken = 0;
	link->filled = PTD_MAX(got, 0);
	return got > 0;
}

/* Returns whether it is a packet to answer. */
static bool take_input(struct ptd_gdb_link *link, enum ptd_gdb_input input)
{
	if (input == PTD_GDB_RESEND && !link->is_trusted)
		write_bytes(link, link->last_sent.text.items, link->last_sent.text.count, false);
	if (input == PTD_GDB_BAD_SUM && !link->is_trusted) {
		write_bytes(link, "-", 1, false);
	} else if (input >= PTD_GDB_PACKET && input <= PTD_GDB_BAD_PACKET) {
		write_bytes(link, "+", !link->is_trusted, true);
		if (input != PTD_GDB_PACKET)
			send_text(link, "E01", 3, true);
	}
	return input == PTD_GDB_PACKET;
}

enum ptd_status ptd_gdb_receive(struct ptd_gdb_link *link, const char **text, struct ptd_error *err)
{
	*text = NULL;
	while (!link->has_ended && !link->out.error) {
		PTD_TRY(ptd_check_cancel(link->out.host, err));
		while (has_input(link, -1)) {
			if (take_input(link, ptd_gdb_read_byte(&link->reader,
							       link->input[link->taken++]))) {
				*text = link->reader.text;
				return PTD_OK;
			}
		}
	}
	return ptd_out_flush(&link->out, err);
}

bool ptd_gdb_is_broken_off(struct ptd_gdb_link *link)
{
	while (has_input(link, 0) && link->input[link->taken] != '$')
		if (ptd_gdb_read_byte(&link->reader, link->input[link->taken++]) == PTD_GDB_BREAK)
			return true;
	return link->has_ended;
}
