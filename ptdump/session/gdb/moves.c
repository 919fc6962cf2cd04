// SPDX-License-Identifier: GPL-2.0
/* Moves as gdb asks, and says why it stopped: "Stop Reply Packets", in gdb's manual. */
#include <inttypes.h>

#include "report/text/value_words.h"
#include "session/gdb/server.h"

/* With this "signal", gdb ends whatever command it was running. */
#define PLAIN_STOP "T00"

bool ptd_gdb_set_trap(struct ptd_gdb_server *server, const char *packet)
{
	const char *text = packet + 1;
	struct ptd_trap trap;
	uint64_t kind;

	if (!ptd_gdb_take_number(&text, &kind) || kind > PTD_TRAP_ACCESS ||
	    !ptd_gdb_take(&text, ",") || !ptd_gdb_take_pair(&text, &trap.address, &trap.size) ||
	    *text || (kind >= PTD_TRAP_WRITE && (!trap.size || trap.size > PTD_MAX_WATCHED_BYTES)))
		return false;
	trap.kind = kind;
	if (*packet == 'z')
		ptd_traps_remove(&server->traps, trap);
	else if (!ptd_traps_add(&server->traps, trap))
		return false;
	ptd_out_puts(&server->reply, "OK");
	return true;
}

static bool is_broken_off(void *link)
{
	return ptd_gdb_is_broken_off(link);
}

static bool is_readable(struct ptd_gdb_server *server, struct ptd_lane *lane,
			const struct ptd_trap *trap)
{
	struct ptd_graded_byte bytes[PTD_WORD];
	size_t size = PTD_MIN(trap->size, PTD_WORD);
	bool is_known = true;

	ptd_memory_then(&server->travel, &server->stores, lane, trap->address, size, bytes);
	for (size_t i = 0; i < size; i++)
		is_known &= bytes[i].grade != PTD_NOT_KNOWN;
	return is_known;
}

/* gdb passes a store unless it sees the value change, and it cannot see that of two unknown ones. */
static bool would_pass_store(struct ptd_gdb_server *server, const struct ptd_halt *halt,
			     struct ptd_lane *origin, struct ptd_stand origin_stand)
{
	struct ptd_stand now = origin->stand;
	bool was_readable;

	if (halt->kind != PTD_HALT_TRAP || halt->trap.kind != PTD_TRAP_WRITE ||
	    is_readable(server, halt->lane, &halt->trap))
		return false;
	origin->stand = origin_stand;
	was_readable = is_readable(server, origin, &halt->trap);
	origin->stand = now;
	return !was_readable;
}

static void tell_of_watch(struct ptd_out *out, const struct ptd_run_plan *run,
			  const struct ptd_halt *halt, struct ptd_when origin)
{
	struct ptd_when when = halt->lane->stand.spot.stop.when;

	if (halt->is_doubtful)
		ptd_out_printf(out,
			       "This access to %" PRIx64 " is a lead to check" PTD_DOUBTFUL_TEXT
			       ".\n",
			       halt->trap.address);
	if (halt->lane != run->lane && when.by > origin.since && origin.by > when.since)
		ptd_out_puts(
			out,
			"The clock cannot say whether this came before or after the point that you left.\n");
}

static void tell(struct ptd_out *out, const struct ptd_run_plan *run, const struct ptd_halt *halt)
{
	bool is_forward = run->direction == PTD_FORWARD;

	if (halt->kind == PTD_HALT_GAP) {
		ptd_out_printf(out, "Passed a %s: %s.\n",
			       ptd_gaps[halt->gap].is_note ? "note" : "gap",
			       ptd_gaps[halt->gap].text);
	} else if (halt->kind == PTD_HALT_INTERRUPT) {
		ptd_out_puts(
			out,
			"This interrupt does not soon return to the same task, so it cannot be stepped over.\n");
	} else if (halt->kind == PTD_HALT_EDGE) {
		ptd_out_puts(out, "The trace of ");
		ptd_out_ring(out, ptd_lane_ring(halt->lane));
		ptd_out_puts(out, is_forward ? " ends here.\n" : " begins here.\n");
	}
	if (halt->unplaced_stores &&
	    (halt->kind == PTD_HALT_EDGE || halt->kind == PTD_HALT_BROKEN_OFF))
		ptd_out_printf(
			out,
			"%" PRIu64
			" stores on the way have no known address, and no watchpoint sees those.\n",
			halt->unplaced_stores);
	if (halt->uncovered) {
		ptd_out_puts(out, "The trace of ");
		ptd_out_ring(out, ptd_lane_ring(halt->uncovered));
		ptd_out_puts(
			out,
			" lacks some of the time that was passed, so a hit there may be missed.\n");
	}
}

static void put_reason(struct ptd_out *out, const struct ptd_run_plan *run,
		       const struct ptd_halt *halt)
{
	static const char *const traps[] = { "swbreak", "hwbreak", "watch", "rwatch", "awatch" };

	switch (halt->kind) {
	case PTD_HALT_STEPPED:
		ptd_out_puts(out, "T05");
		break;
	case PTD_HALT_TRAP:
		ptd_out_printf(out, "T05%s:", traps[halt->trap.kind]);
		if (halt->trap.kind >= PTD_TRAP_WRITE)
			ptd_out_printf(out, "%" PRIx64, halt->trap.address);
		ptd_out_puts(out, ";");
		break;
	case PTD_HALT_EDGE:
		ptd_out_printf(out, "T05replaylog:%s;",
			       run->direction == PTD_FORWARD ? "end" : "begin");
		break;
	default:
		ptd_out_puts(out, halt->kind == PTD_HALT_BROKEN_OFF ? "T02" : PLAIN_STOP);
	}
}

static void stop_at(struct ptd_gdb_server *server, struct ptd_lane *lane, bool is_step,
		    struct ptd_out *message)
{
	const struct ptd_register_values *registers =
		&ptd_gdb_unwinding(server, lane, is_step)->registers;

	if (!server->has_told_of_stand_in && (ptd_is_stand_in(registers->of[PTD_RSP].bits) ||
					      ptd_is_stand_in(registers->of[PTD_RBP].bits))) {
		server->has_told_of_stand_in = true;
		ptd_out_printf(
			message,
			"Where rsp or rbp is not known, gdb gets a stand-in to unwind with. It begins with %llx.\n",
			PTD_STAND_IN_BASE >> 32);
	}
	ptd_gdb_print(server->link, message);
	server->stopped = server->read = server->selected = lane;
	server->is_selection_unsure = false;
	ptd_out_printf(&server->reply, "thread:%zx;", ptd_gdb_thread_id(server, lane));
}

/* gdb keeps the registers that it has read until a thread moves, so `monitor goto` waits for that. */
static void go_to_position(struct ptd_gdb_server *server)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out message = { 0 };
	struct ptd_lane *lane = server->going_lane;

	server->going_lane = NULL;
	server->unwindings[lane - server->travel.lanes.items].frames.count = 0;
	ptd_lane_put(lane, &server->going_to);
	ptd_travel_follow(&server->travel, lane);
	ptd_out_puts(&server->reply, PLAIN_STOP);
	stop_at(server, lane, false, &message);
}

/*
 * After `thread apply`, the last thread that gdb asked after is not the selected one. So we report
 * such a step as a breakpoint that has since been removed. gdb takes that for the end of the step if
 * the thread is right. If not, it turns to the right one, and threads.c takes the step back.
 */
static void note_guess(struct ptd_gdb_server *server)
{
	server->before_guess.count = 0;
	if (!ptd_vec_reserve(&server->before_guess, server->travel.lanes.count))
		return;
	ptd_vec_for_each(lane, &server->travel.lanes)
		server->before_guess.items[server->before_guess.count++] = lane->stand;
}

static void run(struct ptd_gdb_server *server, struct ptd_lane *lane, enum ptd_direction direction,
		bool is_step, bool is_alone)
{
	struct ptd_run_plan run = { &server->travel, &server->traps, lane ?: server->selected,
				    direction,	     is_alone,	     is_broken_off,
				    server->link };
	struct ptd_stand origin = *ptd_lane_stand(&server->travel, run.lane);
	bool is_guess = !lane && is_step && server->is_selection_unsure;
	PTD_AUTO(ptd_out_fini) struct ptd_out message = { 0 };
	struct ptd_halt halt;

	server->before_guess.count = 0;
	if (server->going_lane) {
		go_to_position(server);
		return;
	}
	if (is_guess)
		note_guess(server);
	halt = (is_step ? ptd_run_step : ptd_run_on)(&run);
	if (halt.kind == PTD_HALT_TRAP && halt.trap.kind >= PTD_TRAP_WRITE)
		tell_of_watch(&message, &run, &halt, origin.spot.stop.when);
	tell(&message, &run, &halt);
	if (would_pass_store(server, &halt, run.lane, origin)) {
		ptd_out_printf(&message,
			       "A store to %" PRIx64 " is here, and the values are not known.\n",
			       halt.trap.address);
		ptd_out_puts(&server->reply, PLAIN_STOP);
	} else {
		halt.kind = is_guess && halt.kind == PTD_HALT_STEPPED ? PTD_HALT_TRAP : halt.kind;
		put_reason(&server->reply, &run, &halt);
	}
	stop_at(server, halt.lane, is_step, &message);
}

/* A signal is not delivered: nothing can change what ran. */
static bool take_action(const char **text, bool *is_step)
{
	char letter = **text;
	uint64_t signal;

	if (!letter || !strchr("cCsS", letter))
		return false;
	++*text;
	*is_step = letter == 's' || letter == 'S';
	return letter >= 'a' || ptd_gdb_take_number(text, &signal);
}

bool ptd_gdb_move(struct ptd_gdb_server *server, const char *packet)
{
	enum ptd_direction direction = ptd_gdb_take(&packet, "b") ? PTD_BACKWARD : PTD_FORWARD;
	bool is_step;

	if (!take_action(&packet, &is_step) || *packet)
		return false;
	run(server, server->locked, direction, is_step, server->locked);
	return true;
}

/* The first action says how which thread moves. If there is no other, it moves alone. */
bool ptd_gdb_move_threads(struct ptd_gdb_server *server, const char *text)
{
	struct ptd_lane *mover = NULL, *lane;
	bool is_step = false, steps;
	size_t count = 0;

	do {
		lane = NULL;
		if (!take_action(&text, &steps) ||
		    (ptd_gdb_take(&text, ":") && !ptd_gdb_take_thread(server, &text, &lane)))
			return false;
		if (!count++) {
			mover = lane;
			is_step = steps;
		}
	} while (ptd_gdb_take(&text, ";"));
	if (!*text)
		run(server, mover, PTD_FORWARD, is_step, mover && count == 1);
	return !*text;
}
