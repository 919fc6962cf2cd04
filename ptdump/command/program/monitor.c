// SPDX-License-Identifier: GPL-2.0
/* The commands that gdb passes on after `monitor`. */
#include "command/program/monitor.h"

#include <inttypes.h>
#include <strings.h>

#include "command/values.h"
#include "report/text/backtrace.h"

struct call {
	struct ptd_gdb_server *server;
	struct ptd_lane *lane;
	const char *argument;
	struct ptd_out *out;
};

static enum ptd_status say_where(const struct call *call, struct ptd_error *err)
{
	const struct ptd_unwinding *unwinding = ptd_gdb_unwinding(call->server, call->lane, false);

	(void)err;
	ptd_out_ring(call->out, ptd_lane_ring(call->lane));
	ptd_out_puts(call->out, ", task ");
	ptd_out_task(call->out, &unwinding->trace.task);
	ptd_out_puts(call->out, ": ");
	ptd_gdb_write_stand(call->server, call->lane, call->out);
	ptd_out_puts(call->out, ", in ");
	ptd_out_full_place(call->out, call->server->travel.question->capture,
			   unwinding->spot.stop.place);
	ptd_out_puts(call->out, "\n");
	return PTD_OK;
}

static enum ptd_status say_stack(const struct call *call, struct ptd_error *err)
{
	PTD_TRY(say_where(call, err));
	ptd_backtrace_write(call->out, call->server->travel.question,
			    &ptd_gdb_unwinding(call->server, call->lane, false)->trace,
			    PTD_COUNT_ALL);
	return PTD_OK;
}

static enum ptd_status go_to(const struct call *call, struct ptd_error *err)
{
	struct ptd_gdb_server *server = call->server;
	struct ptd_options options = { 0 };
	const struct ptd_query *query = &options.query;
	struct ptd_lane *lane;

	server->going_lane = NULL;
	PTD_TRY(ptd_parse_position(&options, call->argument, err));
	PTD_TRY(ptd_travel_find(&server->travel, query->end_ring,
				(struct ptd_pos){ query->end_psb, 2 * query->end_count }, &lane,
				&server->going_to, err));
	server->going_lane = lane;
	ptd_out_puts(call->out, "Type continue to arrive at ");
	ptd_out_full_place(call->out, server->travel.question->capture,
			   server->going_to.stop.place);
	ptd_out_puts(call->out, ".\n");
	return PTD_OK;
}

static void say_grade(struct ptd_out *out, struct ptd_value value, unsigned int size)
{
	if (ptd_value_is_known(value, size))
		ptd_out_printf(out, " = 0x%" PRIx64 ", %s", value.bits & ptd_width_mask(size),
			       ptd_value_is_proved(value, size) ? "proved" : "assumed");
	else
		ptd_out_puts(out, " is not known");
}

static void say_register(const struct call *call, unsigned int reg, unsigned int size)
{
	const struct ptd_unwinding *unwinding = ptd_gdb_unwinding(call->server, call->lane, false);
	struct ptd_value value =
		ptd_spot_registers(&call->server->travel, &unwinding->spot).of[reg];
	struct ptd_value shown = unwinding->registers.of[reg];

	ptd_out_puts(call->out, ptd_register_name(reg, size));
	say_grade(call->out, value, size);
	if (ptd_value_is_known(shown, PTD_WORD) &&
	    (!ptd_value_is_known(value, PTD_WORD) || shown.bits != value.bits))
		ptd_out_puts(call->out, "; what gdb shows is a stand-in, to unwind with");
	ptd_out_puts(call->out, "\n");
}

static void say_memory(const struct call *call, uint64_t address, unsigned int size)
{
	struct ptd_travel *travel = &call->server->travel;
	struct ptd_graded_byte bytes[PTD_WORD];
	struct ptd_value value = { 0 }, dumped;
	bool lacks_page;

	ptd_memory_then(travel, &call->server->stores, call->lane, address, size, bytes);
	for (unsigned int i = 0; i < size; i++) {
		value.bits |= (uint64_t)bytes[i].value << 8 * i;
		value.known |= (bytes[i].grade != PTD_NOT_KNOWN) << i;
		value.proved |= (bytes[i].grade == PTD_PROVED) << i;
	}
	ptd_out_printf(call->out, "[%" PRIx64 "]", address);
	say_grade(call->out, value, size);
	dumped = ptd_final_value(travel->question->values, address, size, &lacks_page);
	if (!ptd_value_is_known(value, size) && ptd_value_is_known(dumped, size))
		ptd_out_printf(call->out, "; by the time of the dump it was 0x%" PRIx64,
			       dumped.bits);
	ptd_out_puts(call->out, lacks_page ? "; the dump lacks that page\n" : "\n");
}

static enum ptd_status say_value(const struct call *call, struct ptd_error *err)
{
	struct ptd_question question = *call->server->travel.question;
	struct ptd_options options = { 0 };
	const struct ptd_what *what = &options.query.what;
	struct ptd_watched watched;

	PTD_TRY(ptd_parse_what(&options, call->argument, err));
	if (what->kind == PTD_WHAT_REGISTER) {
		say_register(call, what->number, what->size);
		return PTD_OK;
	}
	if (what->size > PTD_WORD)
		return ptd_fail(err, PTD_USAGE, "a value has at most 8 bytes");
	question.query = &options.query;
	PTD_TRY(ptd_watched_find(&watched, &question, err));
	if (watched.is_per_cpu && !ptd_lane_ring(call->lane)->per_cpu)
		return ptd_fail(err, PTD_NOT_FOUND, "where this CPU has its own %s is not known",
				what->name);
	say_memory(call, ptd_watched_address(&watched, ptd_lane_ring(call->lane)), watched.size);
	return PTD_OK;
}

static const struct {
	const char *name, *argument;
	enum ptd_status (*run)(const struct call *call, struct ptd_error *err);
	const char *help;
} commands[] = {
	{ "where", "", say_where, "this thread's task, position and time" },
	{ "stack", "", say_stack, "its call stack, as the stack view has it" },
	{ "goto", "POS", go_to, "go to a position that a view printed, at the next continue" },
	{ "value", "WHAT", say_value,
	  "whether a register, or ADDRESS or SYMBOL[+OFFSET][/SIZE], is proved or assumed" },
};

enum ptd_status ptd_monitor(struct ptd_gdb_server *server, struct ptd_lane *lane,
			    const char *command, struct ptd_out *out, struct ptd_error *err)
{
	struct call call = { server, lane, .out = out };
	size_t len;

	command += strspn(command, " \t");
	len = strcspn(command, " \t");
	call.argument = command + len;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(commands); i++) {
		if (strlen(commands[i].name) != len ||
		    strncasecmp(command, commands[i].name, len) != 0)
			continue;
		if (!*commands[i].argument && !ptd_is_word(call.argument, ""))
			return ptd_fail(err, PTD_USAGE, "monitor %s takes no argument",
					commands[i].name);
		return commands[i].run(&call, err);
	}
	for (size_t i = 0; i < PTD_ARRAY_SIZE(commands); i++)
		ptd_out_printf(out, "monitor %-5s %-4s  %s\n", commands[i].name,
			       commands[i].argument, commands[i].help);
	return len && !ptd_is_word(command, "help") ?
		       ptd_fail(err, PTD_USAGE, "there is no such command") :
		       PTD_OK;
}
