// SPDX-License-Identifier: GPL-2.0
/* Takes gdb's packets, and answers those that are about the session as a whole. */
#include "session/gdb/server.h"

#include <inttypes.h>

#define MAX_COMMAND_BYTES 1024

/* With the OS ABI of Linux, gdb would look for the libraries of a process. */
static const char description[] =
	"<target><architecture>i386:x86-64</architecture><osabi>none</osabi></target>";

static bool say_stop(struct ptd_gdb_server *server, const char *text)
{
	if (!*text)
		ptd_out_printf(&server->reply, "T05thread:%zx;",
			       ptd_gdb_thread_id(server, server->stopped));
	return !*text;
}

static bool say_thread(struct ptd_gdb_server *server, const char *text)
{
	if (!*text)
		ptd_out_printf(&server->reply, "QC%zx", ptd_gdb_thread_id(server, server->stopped));
	return true;
}

static bool say_features(struct ptd_gdb_server *server, const char *text)
{
	(void)text;
	ptd_out_printf(
		&server->reply,
		"PacketSize=%x;QStartNoAckMode+;ReverseStep+;ReverseContinue+;swbreak+;hwbreak+;"
		"qXfer:features:read+;qXfer:threads:read+;qXfer:libraries:read+",
		PTD_GDB_PACKET_BYTES);
	return true;
}

static bool trust_link(struct ptd_gdb_server *server, const char *text)
{
	server->link->is_trusted |= !*text;
	ptd_out_puts(&server->reply, "OK");
	return !*text;
}

/* KASLR has moved all of vmlinux by as much as its first segment. gdb asks only if it has one. */
static bool say_offsets(struct ptd_gdb_server *server, const char *text)
{
	const struct ptd_symbols *symbols = &server->travel.question->capture->symbols;

	server->libraries.has_vmlinux = true;
	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const char *name = ptd_symbol_name(symbols, sym);

		if (!strcmp(name, "_text") || !strcmp(name, "_stext")) {
			ptd_out_printf(&server->reply, "TextSeg=%" PRIx64,
				       symbols->table.items[sym].addr);
			break;
		}
	}
	return !*text;
}

static bool send_part(struct ptd_gdb_server *server, const char *text, const char *whole,
		      size_t len)
{
	uint64_t offset, count;

	if (!ptd_gdb_take_pair(&text, &offset, &count) || *text || offset > len)
		return false;
	count = PTD_MIN(PTD_MIN(count, PTD_GDB_PACKET_BYTES / 2), len - offset);
	ptd_out_puts(&server->reply, offset + count < len ? "m" : "l");
	ptd_out_write(&server->reply, whole + offset, count);
	return true;
}

static bool send_description(struct ptd_gdb_server *server, const char *text)
{
	return ptd_gdb_take(&text, "target.xml:") &&
	       send_part(server, text, description, strlen(description));
}

static bool send_libraries(struct ptd_gdb_server *server, const char *text)
{
	return send_part(server, text, server->libraries.list.text.items,
			 server->libraries.list.text.count);
}

static bool send_threads(struct ptd_gdb_server *server, const char *text)
{
	if (*text == '0' || !server->threads.text.count) {
		server->threads.text.count = 0;
		ptd_gdb_list_threads(server, &server->threads);
	}
	return !server->threads.error &&
	       send_part(server, text, server->threads.text.items, server->threads.text.count);
}

static bool run_monitor(struct ptd_gdb_server *server, const char *text)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	char command[MAX_COMMAND_BYTES];
	struct ptd_error why;

	if (!ptd_gdb_take_string(&text, command, sizeof(command)) || *text)
		return false;
	/* After an error packet, gdb would add that the protocol has failed. */
	if (server->monitor(server, server->selected, command, &out, &why) != PTD_OK)
		ptd_out_printf(&out, "error: %s\n", why.message);
	ptd_gdb_print(server->link, &out);
	ptd_out_puts(&server->reply, "OK");
	return true;
}

static bool leave(struct ptd_gdb_server *server, const char *text)
{
	(void)text;
	server->is_over = true;
	ptd_out_puts(&server->reply, "OK");
	return true;
}

static const struct {
	const char *start;
	bool (*handle)(struct ptd_gdb_server *server, const char *text);
	bool takes_whole;
	const char *reply; /* if there is no handler */
} handlers[] = {
	{ "m", .handle = ptd_gdb_read_memory },
	{ "g", .handle = ptd_gdb_read_registers },
	{ "p", .handle = ptd_gdb_read_register },
	{ "H", .handle = ptd_gdb_set_thread },
	{ "T", .handle = ptd_gdb_check_thread },
	{ "Z", ptd_gdb_set_trap, .takes_whole = true },
	{ "z", ptd_gdb_set_trap, .takes_whole = true },
	{ "b", ptd_gdb_move, .takes_whole = true },
	{ "c", ptd_gdb_move, .takes_whole = true },
	{ "C", ptd_gdb_move, .takes_whole = true },
	{ "s", ptd_gdb_move, .takes_whole = true },
	{ "S", ptd_gdb_move, .takes_whole = true },
	{ "vCont;", .handle = ptd_gdb_move_threads },
	{ "vCont?", .reply = "vCont;c;C;s;S" },
	{ "?", .handle = say_stop },
	{ "qC", .handle = say_thread },
	{ "qSupported", .handle = say_features },
	{ "QStartNoAckMode", .handle = trust_link },
	{ "qAttached", .reply = "1" },
	{ "qOffsets", .handle = say_offsets },
	{ "qXfer:features:read:", .handle = send_description },
	{ "qXfer:libraries:read::", .handle = send_libraries },
	{ "qXfer:threads:read::", .handle = send_threads },
	{ "qRcmd,", .handle = run_monitor },
	{ "vFile:", .handle = ptd_gdb_use_file },
	{ "G", .reply = "E.a trace cannot be changed" },
	{ "P", .reply = "E.a trace cannot be changed" },
	{ "M", .reply = "E1e" },
	{ "X", .reply = "E1e" },
	{ "D", .handle = leave },
	{ "k", .handle = leave },
	{ "vKill", .handle = leave },
};

/* An empty reply says that we do not know the packet. */
static void answer(struct ptd_gdb_server *server, const char *packet)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(handlers); i++) {
		const char *text = packet;

		if (!ptd_gdb_take(&text, handlers[i].start))
			continue;
		if (!handlers[i].handle) {
			ptd_out_puts(&server->reply, handlers[i].reply);
		} else if (!handlers[i].handle(server, handlers[i].takes_whole ? packet : text)) {
			server->reply.text.count = 0;
			ptd_out_puts(&server->reply, "E01");
		}
		return;
	}
}

static void release(struct ptd_gdb_server **pointer)
{
	struct ptd_gdb_server *server = *pointer;

	for (size_t i = 0; server->unwindings && i < server->travel.lanes.count; i++)
		ptd_unwinding_fini(&server->unwindings[i]);
	free(server->unwindings);
	ptd_vec_fini(&server->before_guess);
	ptd_out_fini(&server->reply);
	ptd_out_fini(&server->threads);
	ptd_frame_shapes_fini(&server->shapes);
	ptd_libraries_fini(&server->libraries);
	ptd_traps_fini(&server->traps);
	ptd_later_stores_fini(&server->stores);
	ptd_travel_fini(&server->travel);
}

enum ptd_status ptd_gdb_serve(struct ptd_gdb_server *server, const struct ptd_question *question,
			      struct ptd_error *err)
{
	PTD_AUTO(release) struct ptd_gdb_server *held = server;
	const char *packet;

	PTD_TRY(ptd_travel_open(&held->travel, question, err));
	server->stopped = server->read = server->selected = server->travel.first_leader;
	server->unwindings = calloc(server->travel.lanes.count, sizeof(*server->unwindings));
	if (!server->unwindings)
		return ptd_fail_memory(err);
	PTD_TRY(ptd_libraries_find(&server->libraries, question->capture, server->places,
				   question->engine->host, err));
	while (!server->is_over) {
		PTD_TRY(ptd_gdb_receive(server->link, &packet, err));
		if (!packet)
			break;
		answer(server, packet);
		PTD_TRY(ptd_travel_verdict(&server->travel, err));
		ptd_gdb_send(server->link, &server->reply);
	}
	return PTD_OK;
}
