// SPDX-License-Identifier: GPL-2.0
/*
 * gdb's packets. An input is lines. Each is sent as a packet with the right checksum, or after "!" as
 * the bytes that it is, or after ":" as a monitor command. A first line that starts with "P" means -P.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "command/program/gdb.h"
#include "generator.h"
#include "session/gdb/framing.h"

#define MAX_LINES 200

static void add_line(struct ptd_out *out, struct fuzz_input line)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out command = { 0 };

	if (line.size && *line.bytes == '!') {
		ptd_out_write(out, line.bytes + 1, line.size - 1);
	} else if (line.size && *line.bytes == ':') {
		ptd_out_puts(&command, "qRcmd,");
		ptd_gdb_put_hex(&command, line.bytes + 1, line.size - 1);
		ptd_gdb_frame(out, command.text.items, command.text.count);
	} else {
		ptd_gdb_frame(out, (const char *)line.bytes, line.size);
	}
}

/* Replies are whole packets, and what gdb is to print is text. */
static void check_replies(int fd)
{
	struct ptd_gdb_reader reader = { 0 };
	char bytes[4096], printed[PTD_GDB_PACKET_BYTES];

	fuzz_require(!lseek(fd, 0, SEEK_SET));
	for (ssize_t len; (len = read(fd, bytes, sizeof(bytes))) > 0;) {
		for (ssize_t i = 0; i < len; i++) {
			enum ptd_gdb_input input = ptd_gdb_read_byte(&reader, bytes[i]);
			const char *text = reader.text + 1;

			fuzz_require(input != PTD_GDB_BAD_SUM);
			if (input != PTD_GDB_PACKET || *reader.text != 'O' || *text == 'K')
				continue;
			fuzz_require(ptd_gdb_take_string(&text, printed, sizeof(printed)) &&
				     !*text);
			for (text = printed; *text; text++)
				fuzz_require(*text == '\n' || (*text >= ' ' && *text <= '~'));
		}
	}
	fuzz_require(reader.state == PTD_GDB_BETWEEN);
}

void fuzz_one(struct fuzz_input input)
{
	PTD_AUTO(ptd_close_fd) int in = memfd_create("input", 0), out = memfd_create("output", 0);
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out bytes = { 0 };
	char *argv[] = { "ptdump", "--gdb", "-j1", (char *)fuzz_folder(), "-P" };
	int argc = PTD_ARRAY_SIZE(argv) - !(input.size && *input.bytes == 'P');
	struct ptd_error err = { "" };

	story_save_usual();
	for (int lines = 0; input.size && lines < MAX_LINES; lines++)
		add_line(&bytes, fuzz_take_until(&input, "\n", 1));
	/* The input's end would break the last run off. */
	ptd_gdb_frame(&bytes, "D", 1);
	fuzz_require(pwrite(in, bytes.text.items, bytes.text.count, 0) ==
		     (ssize_t)bytes.text.count);
	fuzz_require(ptd_options_parse(&options, PTD_STANDALONE, argc, argv, &err) == PTD_OK);
	fuzz_require(ptd_serve_gdb(&options, in, out, &fuzz_host, &err) == PTD_OK);
	check_replies(out);
}
