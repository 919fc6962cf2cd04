// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU is a thread. gdb does not say which one is to step backward, so we go by the one that it
 * last asked after, which is how it selects one. See moves.c for when that may be wrong.
 */
#include "report/text/format.h"
#include "session/gdb/server.h"

bool ptd_gdb_take_thread(struct ptd_gdb_server *server, const char **text, struct ptd_lane **lane)
{
	uint64_t id;

	*lane = NULL;
	if (ptd_gdb_take(text, "-1"))
		return true;
	if (!ptd_gdb_take_number(text, &id))
		return false;
	ptd_vec_for_each(one, &server->travel.lanes)
		if (ptd_gdb_thread_id(server, one) == id)
			*lane = one;
	return *lane || !id;
}

/* gdb lists the threads at a stop. If it turns to another first, it has ignored that stop. */
static void take_back_guess(struct ptd_gdb_server *server, struct ptd_lane *meant)
{
	if (!server->before_guess.count || meant == server->stopped)
		return;
	for (size_t i = 0; i < server->before_guess.count; i++)
		server->travel.lanes.items[i].stand = server->before_guess.items[i];
	server->before_guess.count = 0;
	server->selected = meant;
}

bool ptd_gdb_set_thread(struct ptd_gdb_server *server, const char *text)
{
	bool is_for_reading = ptd_gdb_take(&text, "g");
	struct ptd_lane *lane;

	if ((!is_for_reading && !ptd_gdb_take(&text, "c")) ||
	    !ptd_gdb_take_thread(server, &text, &lane) || *text)
		return false;
	if (is_for_reading && lane)
		take_back_guess(server, lane);
	if (is_for_reading)
		server->read = lane ?: server->stopped;
	else
		server->locked = lane;
	ptd_out_puts(&server->reply, "OK");
	return true;
}

bool ptd_gdb_check_thread(struct ptd_gdb_server *server, const char *text)
{
	struct ptd_lane *lane;

	if (!ptd_gdb_take_thread(server, &text, &lane) || !lane || *text)
		return false;
	take_back_guess(server, lane);
	server->is_selection_unsure |= lane != server->selected;
	server->selected = lane;
	ptd_out_puts(&server->reply, "OK");
	return true;
}

void ptd_gdb_write_stand(struct ptd_gdb_server *server, struct ptd_lane *lane, struct ptd_out *out)
{
	const struct ptd_stand *stand = ptd_lane_stand(&server->travel, lane);
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	if (stand->presence == PTD_AWAY)
		ptd_out_printf(out, "not traced now (%s); last seen ",
			       ptd_gaps[stand->away_for].text);
	else if (stand->presence == PTD_NOT_YET)
		ptd_out_puts(out, "not traced yet; first seen ");
	ptd_out_printf(
		out, "at %s, time %s", ptd_pos_text(pos, stand->spot.ring, stand->spot.stop.pos),
		ptd_time_text(time, server->travel.question->capture, stand->spot.stop.when.since));
}

void ptd_gdb_list_threads(struct ptd_gdb_server *server, struct ptd_out *out)
{
	PTD_AUTO(ptd_backtrace_fini) struct ptd_backtrace trace = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	server->before_guess.count = 0;
	ptd_out_puts(out, "<threads>");
	ptd_vec_for_each(lane, &server->travel.lanes) {
		if (!ptd_spot_backtrace(&server->travel.reels,
					&ptd_lane_stand(&server->travel, lane)->spot, &trace))
			trace.task = (struct ptd_task){ .pid = -1 };
		ptd_out_ring(&text, ptd_lane_ring(lane));
		ptd_out_puts(&text, ", task ");
		ptd_out_task(&text, &trace.task);
		ptd_out_printf(out, "<thread id=\"%zx\" name=\"", ptd_gdb_thread_id(server, lane));
		ptd_gdb_put_xml(out, ptd_out_take(&text));
		ptd_out_puts(out, "\">");
		ptd_gdb_write_stand(server, lane, &text);
		ptd_gdb_put_xml(out, ptd_out_take(&text));
		ptd_out_puts(out, "</thread>");
	}
	ptd_out_puts(out, "</threads>");
}
