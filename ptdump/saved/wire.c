// SPDX-License-Identifier: GPL-2.0
/* Numbers, strings and lists in capture.bin. */
#include "saved/wire.h"

#include "base/text.h"

#define MAX_NUMBER_BYTES 10
#define MAX_STRING_BYTES 16384

void ptd_wire_fail(struct ptd_wire *wire, enum ptd_status status, const char *why)
{
	if (wire->status != PTD_OK)
		return;
	wire->status = status;
	wire->why = why;
	wire->at = wire->end;
}

bool ptd_wire_require(struct ptd_wire *wire, bool condition, const char *why)
{
	if (!condition && !wire->out)
		ptd_wire_fail(wire, PTD_CORRUPT, why);
	return wire->status == PTD_OK;
}

static void write_number(struct ptd_out *out, uint64_t value)
{
	char *at = ptd_out_begin(out, MAX_NUMBER_BYTES);

	if (!at)
		return;
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	ptd_out_end(out, at);
}

uint64_t ptd_wire_number(struct ptd_wire *wire, uint64_t value)
{
	if (wire->out) {
		write_number(wire->out, value);
		return value;
	}
	value = 0;
	for (unsigned int shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
		uint8_t byte = *wire->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	ptd_wire_fail(wire, PTD_CORRUPT, "it is cut short");
	return 0;
}

const uint8_t *ptd_wire_take(struct ptd_wire *wire, uint64_t len)
{
	if (!ptd_wire_require(wire, len <= (uint64_t)(wire->end - wire->at), "it is cut short"))
		return NULL;
	wire->at += len;
	return wire->at - len;
}

void ptd_wire_bytes(struct ptd_wire *wire, uint8_t *bytes, size_t len)
{
	const uint8_t *from = wire->out ? NULL : ptd_wire_take(wire, len);

	if (wire->out)
		ptd_out_write(wire->out, bytes, len);
	else if (from)
		memcpy(bytes, from, len);
}

void ptd_wire_chars(struct ptd_wire *wire, char *text, size_t size)
{
	uint64_t len = ptd_wire_number(wire, wire->out ? strlen(text) : 0);
	const uint8_t *from;

	if (wire->out) {
		ptd_out_write(wire->out, text, len);
		return;
	}
	from = ptd_wire_take(wire, len);
	ptd_escape(text, size, from ? (const char *)from : "", len);
}

void ptd_wire_string(struct ptd_wire *wire, char **text, bool never_null)
{
	char copy[MAX_STRING_BYTES];

	copy[0] = '\0';
	ptd_wire_chars(wire, wire->out && *text ? *text : copy, sizeof(copy));
	if (wire->out || !(copy[0] || never_null))
		return;
	*text = strdup(copy);
	if (!*text)
		ptd_wire_fail(wire, PTD_SYSTEM, "out of memory");
}

void ptd_wire_items(struct ptd_wire *wire, void *items_pointer, size_t *count, size_t *allocated,
		    size_t item_size, size_t limit, ptd_wire_fn fn, void *ctx)
{
	uint64_t total = ptd_wire_number(wire, *count);

	if (!wire->out && total > limit)
		ptd_wire_fail(wire, PTD_LIMIT, "a list is longer than its limit");
	/* Room is made an item at a time, so that a false count takes no memory. */
	for (size_t i = 0; i < total && wire->status == PTD_OK; i++) {
		char *items;

		if (!wire->out && i == *allocated &&
		    !ptd_vec_grow(items_pointer, allocated, i + 1, item_size)) {
			ptd_wire_fail(wire, PTD_SYSTEM, "out of memory");
			return;
		}
		memcpy(&items, items_pointer, sizeof(items));
		if (!wire->out) {
			memset(items + i * item_size, 0, item_size);
			*count = i + 1;
		}
		fn(wire, items + i * item_size, ctx);
	}
}
