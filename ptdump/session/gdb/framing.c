// SPDX-License-Identifier: GPL-2.0
/* The packets of gdb's remote protocol. */
#include "session/gdb/framing.h"

#include <ctype.h>

#define CTRL_C 3
#define ESCAPE '}'
#define ESCAPE_BIT 0x20

static int digit_value(char digit)
{
	if (!isxdigit((unsigned char)digit))
		return -1;
	return digit <= '9' ? digit - '0' : (digit | 32) - 'a' + 10;
}

/* -1 unless @text begins with two hex digits. */
static int byte_value(const char *text)
{
	int high = digit_value(text[0]), low = high < 0 ? -1 : digit_value(text[1]);

	return low < 0 ? -1 : high * 16 + low;
}

static enum ptd_gdb_input take_sum_digit(struct ptd_gdb_reader *reader, char byte)
{
	bool is_second = reader->digits[0];

	reader->digits[is_second] = byte ?: '?';
	if (!is_second)
		return PTD_GDB_NOTHING;
	reader->state = PTD_GDB_BETWEEN;
	if (byte_value(reader->digits) != reader->sum)
		return PTD_GDB_BAD_SUM;
	return reader->is_bad ? PTD_GDB_BAD_PACKET : PTD_GDB_PACKET;
}

enum ptd_gdb_input ptd_gdb_read_byte(struct ptd_gdb_reader *reader, char byte)
{
	/* Inside a packet it would be escaped, so the one before it was cut short. */
	if (byte == '$') {
		reader->state = PTD_GDB_IN_TEXT;
		reader->len = reader->sum = 0;
		reader->digits[0] = '\0';
		reader->is_bad = false;
	} else if (reader->state == PTD_GDB_BETWEEN) {
		return byte == CTRL_C ? PTD_GDB_BREAK :
		       byte == '-'    ? PTD_GDB_RESEND :
					PTD_GDB_NOTHING;
	} else if (reader->state == PTD_GDB_IN_SUM) {
		return take_sum_digit(reader, byte);
	} else if (byte == '#') {
		reader->state = PTD_GDB_IN_SUM;
		reader->text[reader->len] = '\0';
	} else {
		reader->sum += byte;
		reader->is_bad |= !byte || reader->len == PTD_GDB_PACKET_BYTES;
		if (!reader->is_bad)
			reader->text[reader->len++] = byte;
	}
	return PTD_GDB_NOTHING;
}

void ptd_gdb_frame(struct ptd_out *out, const char *text, size_t len)
{
	char *start = ptd_out_begin(out, 2 * len + sizeof("$#") + 16), *at = start;
	uint8_t sum = 0;

	if (!at)
		return;
	*at++ = '$';
	for (size_t i = 0; i < len; i++) {
		bool is_special = text[i] == '$' || text[i] == '#' || text[i] == '*' ||
				  text[i] == ESCAPE;

		if (is_special)
			*at++ = ESCAPE;
		*at++ = (char)(is_special ? text[i] ^ ESCAPE_BIT : text[i]);
	}
	while (++start < at)
		sum += *start;
	*at++ = '#';
	ptd_out_end(out, ptd_put_hex_width(at, sum, 2));
}

bool ptd_gdb_take(const char **text, const char *word)
{
	size_t len = strlen(word);

	if (strncmp(*text, word, len) != 0)
		return false;
	*text += len;
	return true;
}

bool ptd_gdb_take_number(const char **text, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; digit_value(**text) >= 0; ++*text) {
		if (*number >> 60)
			return false;
		*number = *number << 4 | digit_value(**text);
	}
	return *text != start;
}

bool ptd_gdb_take_pair(const char **text, uint64_t *first, uint64_t *second)
{
	return ptd_gdb_take_number(text, first) && ptd_gdb_take(text, ",") &&
	       ptd_gdb_take_number(text, second);
}

bool ptd_gdb_take_string(const char **text, char *string, size_t size)
{
	size_t len = 0;

	for (; byte_value(*text) >= 0; *text += 2) {
		if (len + 1 == size || !byte_value(*text))
			return false;
		string[len++] = (char)byte_value(*text);
	}
	string[len] = '\0';
	return true;
}

void ptd_gdb_put_hex(struct ptd_out *out, const void *bytes, size_t len)
{
	char *at = ptd_out_begin(out, 2 * len + 16);

	for (size_t i = 0; at && i < len; i++)
		at = ptd_put_hex_width(at, ((const uint8_t *)bytes)[i], 2);
	if (at)
		ptd_out_end(out, at);
}

void ptd_gdb_put_xml(struct ptd_out *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			ptd_out_printf(out, "&#%d;", *text);
		else
			ptd_out_write(out, text, 1);
	}
}
