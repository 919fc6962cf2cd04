// SPDX-License-Identifier: GPL-2.0
/* Gives gdb the registers and memory of a thread's moment. */
#include "session/gdb/own_library.h"
#include "session/gdb/server.h"

#define GDB_RIP PTD_REGISTERS
/* gdb reads a stack for its unwinder in such lines. If one fails, it asks for just the word. */
#define CACHE_LINE_BYTES 64
#define MAX_READ_BYTES (PTD_GDB_PACKET_BYTES / 2)

const struct ptd_unwinding *ptd_gdb_unwinding(struct ptd_gdb_server *server, struct ptd_lane *lane,
					      bool is_step)
{
	struct ptd_unwinding *unwinding = &server->unwindings[lane - server->travel.lanes.items];
	const struct ptd_spot *spot = &ptd_lane_stand(&server->travel, lane)->spot;

	/* The end is shown as the dump has it, however it was come to. */
	if (!ptd_spot_before(spot, &lane->end))
		unwinding->frames.count *= unwinding->spot.ring &&
					   !ptd_spot_before(&unwinding->spot, spot);
	if (!unwinding->spot.ring || ptd_spot_before(spot, &unwinding->spot) ||
	    ptd_spot_before(&unwinding->spot, spot))
		ptd_unwinding_move(unwinding, &server->travel, &server->shapes, spot, is_step);
	return unwinding;
}

static void put_register(struct ptd_gdb_server *server, uint64_t number)
{
	static const uint8_t first_eight[] = { PTD_RAX, PTD_RBX, PTD_RCX, PTD_RDX,
					       PTD_RSI, PTD_RDI, PTD_RBP, PTD_RSP };
	const struct ptd_unwinding *unwinding = ptd_gdb_unwinding(server, server->read, false);
	struct ptd_value value = { 0 };

	if (number == GDB_RIP)
		value = (struct ptd_value){ unwinding->spot.stop.place.ip, .known = UINT8_MAX };
	else if (number < PTD_REGISTERS)
		value = unwinding->registers.of[number < PTD_R8 ? first_eight[number] : number];
	if (ptd_value_is_known(value, PTD_WORD))
		ptd_gdb_put_hex(&server->reply, &value.bits, PTD_WORD);
	else
		ptd_out_puts(&server->reply, "xxxxxxxxxxxxxxxx");
}

bool ptd_gdb_read_registers(struct ptd_gdb_server *server, const char *text)
{
	for (unsigned int number = 0; !*text && number <= GDB_RIP; number++)
		put_register(server, number);
	return !*text;
}

bool ptd_gdb_read_register(struct ptd_gdb_server *server, const char *text)
{
	uint64_t number;

	if (!ptd_gdb_take_number(&text, &number) || *text)
		return false;
	put_register(server, number);
	return true;
}

static bool line_has_our_word(const struct ptd_unwinding *unwinding, uint64_t line)
{
	uint64_t word;

	for (unsigned int offset = 0; offset < CACHE_LINE_BYTES; offset += PTD_WORD)
		if (ptd_unwinding_word(unwinding, line + offset, &word))
			return true;
	return false;
}

/* Gives as many bytes as are known. */
static bool read_true_memory(struct ptd_gdb_server *server, uint64_t address, uint64_t size)
{
	struct ptd_graded_byte bytes[MAX_READ_BYTES];

	if (ptd_is_stand_in(address) || address >> 56 == PTD_MAIL_BASE >> 56)
		return false;
	ptd_memory_then(&server->travel, &server->stores, server->read, address, size, bytes);
	for (size_t i = 0; i < size && bytes[i].grade; i++)
		ptd_gdb_put_hex(&server->reply, &bytes[i].value, 1);
	return bytes[0].grade;
}

/* A user's own read is of just the bytes asked for, and so shows a smashed stack as it is. */
bool ptd_gdb_read_memory(struct ptd_gdb_server *server, const char *text)
{
	const struct ptd_unwinding *unwinding = ptd_gdb_unwinding(server, server->read, false);
	uint64_t address, size, word, refused_line = server->refused_line;

	server->refused_line = 0;
	if (!ptd_gdb_take_pair(&text, &address, &size) || *text || !size ||
	    address + (size - 1) < address)
		return false;
	if (size == PTD_WORD && (ptd_unwinding_mail(unwinding, &server->travel, address, &word) ||
				 (refused_line && address - refused_line < CACHE_LINE_BYTES &&
				  ptd_unwinding_word(unwinding, address, &word)))) {
		ptd_gdb_put_hex(&server->reply, &word, sizeof(word));
		return true;
	}
	if (size != CACHE_LINE_BYTES || address % size || !line_has_our_word(unwinding, address))
		return read_true_memory(server, address, PTD_MIN(size, MAX_READ_BYTES));
	server->refused_line = address;
	return false;
}
