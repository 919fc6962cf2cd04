/* SPDX-License-Identifier: GPL-2.0 */
/* The packets of gdb's remote protocol: "Overview", in the appendix of gdb's manual. */
#ifndef PTD_SESSION_GDB_FRAMING_H
#define PTD_SESSION_GDB_FRAMING_H

#include "base/out.h"

#define PTD_GDB_PACKET_BYTES 16384

enum ptd_gdb_input {
	PTD_GDB_NOTHING,
	PTD_GDB_PACKET,
	PTD_GDB_BAD_SUM,
	PTD_GDB_BAD_PACKET, /* too long, or with a NUL in it */
	PTD_GDB_BREAK, /* Ctrl-C */
	PTD_GDB_RESEND,
};

/* Starts zeroed. */
struct ptd_gdb_reader {
	enum {
		PTD_GDB_BETWEEN,
		PTD_GDB_IN_TEXT,
		PTD_GDB_IN_SUM,
	} state;
	char text[PTD_GDB_PACKET_BYTES + 1]; /* of the last packet, terminated */
	size_t len;
	char digits[3];
	uint8_t sum;
	bool is_bad;
};

enum ptd_gdb_input ptd_gdb_read_byte(struct ptd_gdb_reader *reader, char byte);
/* Adds the frame and the checksum, and escapes what would end the packet. */
void ptd_gdb_frame(struct ptd_out *out, const char *text, size_t len);

/* Each of these moves @text past what it takes, and is false if that is not there. */
bool ptd_gdb_take(const char **text, const char *word);
bool ptd_gdb_take_number(const char **text, uint64_t *number);
/* "NUMBER,NUMBER" */
bool ptd_gdb_take_pair(const char **text, uint64_t *first, uint64_t *second);
/* Pairs of hex digits, as a string of under @size bytes with no NUL. */
bool ptd_gdb_take_string(const char **text, char *string, size_t size);

void ptd_gdb_put_hex(struct ptd_out *out, const void *bytes, size_t len);
/* @text is printable ASCII. */
void ptd_gdb_put_xml(struct ptd_out *out, const char *text);

#endif
