/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, strings and lists that one function can both write and read, so the two cannot differ. */
#ifndef PTD_SAVED_WIRE_H
#define PTD_SAVED_WIRE_H

#include "base/out.h"

/* The first failure sticks. After it, numbers read as 0 and strings as empty. */
struct ptd_wire {
	struct ptd_out *out; /* NULL when reading */
	const uint8_t *at, *end;
	enum ptd_status status;
	const char *why;
};

void ptd_wire_fail(struct ptd_wire *wire, enum ptd_status status, const char *why);
/* Fails a read unless @condition holds. Returns whether all is still well. */
bool ptd_wire_require(struct ptd_wire *wire, bool condition, const char *why);

/* Writes @value and returns it, or returns what it reads. */
uint64_t ptd_wire_number(struct ptd_wire *wire, uint64_t value);

/* An integer or enum member, of any width. A signed one goes as its 64-bit two's complement. */
#define ptd_wire_field(wire, lvalue)                                          \
	do {                                                                  \
		uint64_t number_ = ptd_wire_number(wire, (uint64_t)(lvalue)); \
		if (!(wire)->out) {                                           \
			(lvalue) = (__typeof__(lvalue))number_;               \
			ptd_wire_require(wire, (uint64_t)(lvalue) == number_, \
					 "a number is out of range");         \
		}                                                             \
	} while (0)

/* When reading: the next @len bytes where they lie, or NULL. */
const uint8_t *ptd_wire_take(struct ptd_wire *wire, uint64_t len);
void ptd_wire_bytes(struct ptd_wire *wire, uint8_t *bytes, size_t len);
/* Strings are escaped as they are read. @text is an array of @size. */
void ptd_wire_chars(struct ptd_wire *wire, char *text, size_t size);
/* *@text is allocated, and NULL stands for the empty string unless @never_null. */
void ptd_wire_string(struct ptd_wire *wire, char **text, bool never_null);

typedef void (*ptd_wire_fn)(struct ptd_wire *wire, void *item, void *ctx);

/* A count, then each item. Items are zeroed before they are read. */
#define ptd_wire_list(wire, vec, limit, fn, ctx)                              \
	ptd_wire_items(wire, &(vec)->items, &(vec)->count, &(vec)->allocated, \
		       sizeof(__typeof__(*(vec)->items)), limit, fn, ctx)

void ptd_wire_items(struct ptd_wire *wire, void *items_pointer, size_t *count, size_t *allocated,
		    size_t item_size, size_t limit, ptd_wire_fn fn, void *ctx);

#endif
