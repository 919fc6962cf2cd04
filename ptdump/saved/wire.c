// SPDX-License-Identifier: GPL-2.0
/* Numbers, strings and lists in capture.bin. */
#include "saved/wire.h"

#include "base/text.h"

#define MAX_NUMBER_BYTES 10
#define MAX_STRING_BYTES 16384

void ptd_codec_fail(struct ptd_codec *codec, enum ptd_status status, const char *why)
{
	if (codec->status != PTD_OK)
		return;
	codec->status = status;
	codec->why = why;
	codec->at = codec->end;
}

bool ptd_codec_require(struct ptd_codec *codec, bool condition, const char *why)
{
	if (!condition && !codec->out)
		ptd_codec_fail(codec, PTD_CORRUPT, why);
	return codec->status == PTD_OK;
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

uint64_t ptd_codec_number(struct ptd_codec *codec, uint64_t value)
{
	if (codec->out) {
		write_number(codec->out, value);
		return value;
	}
	value = 0;
	for (unsigned int shift = 0; shift < 64 && codec->at < codec->end; shift += 7) {
		uint8_t byte = *codec->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	ptd_codec_fail(codec, PTD_CORRUPT, "it is cut short");
	return 0;
}

const uint8_t *ptd_codec_take(struct ptd_codec *codec, uint64_t len)
{
	if (!ptd_codec_require(codec, len <= (uint64_t)(codec->end - codec->at), "it is cut short"))
		return NULL;
	codec->at += len;
	return codec->at - len;
}

void ptd_codec_bytes(struct ptd_codec *codec, uint8_t *bytes, size_t len)
{
	const uint8_t *from = codec->out ? NULL : ptd_codec_take(codec, len);

	if (codec->out)
		ptd_out_write(codec->out, bytes, len);
	else if (from)
		memcpy(bytes, from, len);
}

void ptd_codec_chars(struct ptd_codec *codec, char *text, size_t size)
{
	uint64_t len = ptd_codec_number(codec, codec->out ? strlen(text) : 0);
	const uint8_t *from;

	if (codec->out) {
		ptd_out_write(codec->out, text, len);
		return;
	}
	from = ptd_codec_take(codec, len);
	ptd_escape(text, size, from ? (const char *)from : "", len);
}

void ptd_codec_string(struct ptd_codec *codec, char **text, bool never_null)
{
	char copy[MAX_STRING_BYTES];

	copy[0] = '\0';
	ptd_codec_chars(codec, codec->out && *text ? *text : copy, sizeof(copy));
	if (codec->out || !(copy[0] || never_null))
		return;
	*text = strdup(copy);
	if (!*text)
		ptd_codec_fail(codec, PTD_SYSTEM, "out of memory");
}

void ptd_codec_items(struct ptd_codec *codec, void *items_pointer, size_t *count, size_t *allocated,
		     size_t item_size, size_t limit, ptd_codec_fn fn, void *ctx)
{
	uint64_t total = ptd_codec_number(codec, *count);

	if (!codec->out && total > limit)
		ptd_codec_fail(codec, PTD_LIMIT, "a list is longer than its limit");
	/* Room is made an item at a time, so that a false count takes no memory. */
	for (size_t i = 0; i < total && codec->status == PTD_OK; i++) {
		char *items;

		if (!codec->out && i == *allocated &&
		    !ptd_vec_grow(items_pointer, allocated, i + 1, item_size)) {
			ptd_codec_fail(codec, PTD_SYSTEM, "out of memory");
			return;
		}
		memcpy(&items, items_pointer, sizeof(items));
		if (!codec->out) {
			memset(items + i * item_size, 0, item_size);
			*count = i + 1;
		}
		fn(codec, items + i * item_size, ctx);
	}
}
