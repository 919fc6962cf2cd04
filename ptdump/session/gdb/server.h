/* SPDX-License-Identifier: GPL-2.0 */
/* Answers gdb's packets: "Packets", in the appendix of gdb's manual. */
#ifndef PTD_SESSION_GDB_SERVER_H
#define PTD_SESSION_GDB_SERVER_H

#include "base/limits.h"
#include "query/travel/memory_then.h"
#include "query/travel/run.h"
#include "session/gdb/libraries.h"
#include "session/gdb/link.h"
#include "session/gdb/unwinding.h"

struct ptd_gdb_server;

/* Writes the answer to `monitor @command`, for the thread of @lane. */
typedef enum ptd_status ptd_monitor_fn(struct ptd_gdb_server *server, struct ptd_lane *lane,
				       const char *command, struct ptd_out *out,
				       struct ptd_error *err);

/* Set the first three members of a zeroed one. */
struct ptd_gdb_server {
	struct ptd_gdb_link *link;
	struct ptd_module_places places;
	ptd_monitor_fn *monitor;

	struct ptd_travel travel;
	struct ptd_later_stores stores;
	struct ptd_traps traps;
	struct ptd_libraries libraries;
	struct ptd_frame_shapes shapes;
	struct ptd_unwinding *unwindings; /* one for each lane */
	struct ptd_out reply, threads;

	struct ptd_lane *stopped; /* the thread of the last stop */
	struct ptd_lane *read; /* the one whose registers and memory are read */
	struct ptd_lane *locked; /* the only one that is to move, or NULL */
	struct ptd_lane *selected; /* the user's, as far as can be told */
	bool is_selection_unsure;
	/* Where all stood before a step of a thread that may have been the wrong one. */
	PTD_VEC(struct ptd_stand) before_guess;

	struct ptd_lane *going_lane; /* after `monitor goto`: the next move goes to that spot */
	struct ptd_spot going_to;
	uint64_t
		refused_line; /* the last read, if it was one of gdb's cache that we refused; or 0 */
	bool has_told_of_stand_in, is_over;
};

/* Serves a prepared @question until gdb goes. */
enum ptd_status ptd_gdb_serve(struct ptd_gdb_server *server, const struct ptd_question *question,
			      struct ptd_error *err);

/* The rest is shared by the server's own files. Handlers write `reply`, and are false for a bad packet. */

static inline size_t ptd_gdb_thread_id(const struct ptd_gdb_server *server,
				       const struct ptd_lane *lane)
{
	return ptd_lane_ring(lane)->cpu >= 0 ?
		       (size_t)ptd_lane_ring(lane)->cpu + 1 :
		       (size_t)(lane - server->travel.lanes.items) + 1 + PTD_MAX_CPUS;
}

/* threads.c. The first sets @lane to NULL for "any" or "all". */
bool ptd_gdb_take_thread(struct ptd_gdb_server *server, const char **text, struct ptd_lane **lane);
bool ptd_gdb_set_thread(struct ptd_gdb_server *server, const char *text);
bool ptd_gdb_check_thread(struct ptd_gdb_server *server, const char *text);
void ptd_gdb_list_threads(struct ptd_gdb_server *server, struct ptd_out *out);
/* Its position and time, and why it is not really there, if it is not. */
void ptd_gdb_write_stand(struct ptd_gdb_server *server, struct ptd_lane *lane, struct ptd_out *out);

/* state.c */
const struct ptd_unwinding *ptd_gdb_unwinding(struct ptd_gdb_server *server, struct ptd_lane *lane,
					      bool is_step);
bool ptd_gdb_read_registers(struct ptd_gdb_server *server, const char *text);
bool ptd_gdb_read_register(struct ptd_gdb_server *server, const char *text);
bool ptd_gdb_read_memory(struct ptd_gdb_server *server, const char *text);

/* moves.c. The first two take the whole packet. */
bool ptd_gdb_set_trap(struct ptd_gdb_server *server, const char *packet);
bool ptd_gdb_move(struct ptd_gdb_server *server, const char *packet);
bool ptd_gdb_move_threads(struct ptd_gdb_server *server, const char *text);

/* files.c */
bool ptd_gdb_use_file(struct ptd_gdb_server *server, const char *text);

#endif
