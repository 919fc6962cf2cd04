/* SPDX-License-Identifier: GPL-2.0 */
/* The two descriptors that lead to gdb. */
#ifndef PTD_SESSION_GDB_LINK_H
#define PTD_SESSION_GDB_LINK_H

#include <pthread.h>

#include "session/gdb/framing.h"

struct ptd_gdb_link {
	int in_fd;
	struct ptd_out out;
	bool is_trusted; /* so packets are not acknowledged */

	/* The rest is private. */
	struct ptd_gdb_reader reader;
	char input[4096];
	size_t taken, filled;
	bool has_ended;
	struct ptd_out last_sent;
	pthread_t keeper;
	pthread_mutex_t lock; /* of what follows, and of writing */
	pthread_cond_t closed;
	bool is_open, owes_reply;
};

/* From here on gdb is kept waiting, however long a reply takes. @link must not be moved. */
enum ptd_status ptd_gdb_link_open(struct ptd_gdb_link *link, int in_fd, int out_fd,
				  const struct ptd_host *host, struct ptd_error *err);
/* Takes a zeroed one too. */
void ptd_gdb_link_close(struct ptd_gdb_link *link);

/* Waits for a packet. @text lasts until the next, and is NULL once gdb has gone. */
enum ptd_status ptd_gdb_receive(struct ptd_gdb_link *link, const char **text,
				struct ptd_error *err);
/* Sends what @text has collected, and empties it. A failure shows at the next ptd_gdb_receive(). */
void ptd_gdb_send(struct ptd_gdb_link *link, struct ptd_out *text);
/* The same, for gdb to print. That is allowed during a run or a monitor command. */
void ptd_gdb_print(struct ptd_gdb_link *link, struct ptd_out *text);
/* Whether Ctrl-C has been typed, or gdb has gone. It does not wait. */
bool ptd_gdb_is_broken_off(struct ptd_gdb_link *link);

#endif
