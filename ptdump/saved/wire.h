/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, strings and lists that one function can both write and read, so the two cannot differ. */
#ifndef PTD_SAVED_WIRE_H
#define PTD_SAVED_WIRE_H

#include "base/out.h"

/* The first failure sticks. After it, numbers read as 0 and strings as empty. */
struct ptd_codec {
	struct ptd_out *out; /* NULL when reading */
	const uint8_t *at, *end;
	enum ptd_status status;
	const char *why;
};

void ptd_codec_fail(struct ptd_codec *codec, enum ptd_status status, const char *why);
/* Fails a read unless @condition holds. Returns whether all is still well. */
bool ptd_codec_require(struct ptd_codec *codec, bool condition, const char *why);

/* Writes @value and returns it, or returns what it reads. */
uint64_t ptd_codec_number(struct ptd_codec *codec, uint64_t value);

/* An integer or enum member, of any width. A signed one goes as its 64-bit two's complement. */
#define ptd_codec_field(codec, lvalue)                                          \
	do {                                                                    \
		uint64_t number_ = ptd_codec_number(codec, (uint64_t)(lvalue)); \
		if (!(codec)->out) {                                            \
			(lvalue) = (__typeof__(lvalue))number_;                 \
			ptd_codec_require(codec, (uint64_t)(lvalue) == number_, \
					  "a number is out of range");          \
		}                                                               \
	} while (0)

/* When reading: the next @len bytes where they lie, or NULL. */
const uint8_t *ptd_codec_take(struct ptd_codec *codec, uint64_t len);
void ptd_codec_bytes(struct ptd_codec *codec, uint8_t *bytes, size_t len);
/* Strings are escaped as they are read. @text is an array of @size. */
void ptd_codec_chars(struct ptd_codec *codec, char *text, size_t size);
/* *@text is allocated, and NULL stands for the empty string unless @never_null. */
void ptd_codec_string(struct ptd_codec *codec, char **text, bool never_null);

typedef void (*ptd_codec_fn)(struct ptd_codec *codec, void *item, void *ctx);

/* A count, then each item. Items are zeroed before they are read. */
#define ptd_codec_list(codec, vec, limit, fn, ctx)                              \
	ptd_codec_items(codec, &(vec)->items, &(vec)->count, &(vec)->allocated, \
			sizeof(__typeof__(*(vec)->items)), limit, fn, ctx)

void ptd_codec_items(struct ptd_codec *codec, void *items_pointer, size_t *count, size_t *allocated,
		     size_t item_size, size_t limit, ptd_codec_fn fn, void *ctx);

#endif
