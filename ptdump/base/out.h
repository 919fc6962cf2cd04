/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered text output, fast enough for hundreds of megabytes a second. */
#ifndef PTD_BASE_OUT_H
#define PTD_BASE_OUT_H

#include <string.h>

#include "base/host.h"
#include "base/vec.h"

/*
 * The first failure sticks and later text is dropped, so writers need not check each call:
 * ptd_out_flush() reports it. A zeroed ptd_out only collects text in memory.
 */
struct ptd_out {
	PTD_VEC(char) text;
	/* Takes the text whenever enough has gathered. Returns 0 or an errno value. */
	int (*drain)(struct ptd_out *out, const char *text, size_t len);
	size_t drain_at;
	uint64_t drained; /* bytes */
	void *ctx;
	int fd;
	bool is_pipe;
	const char *name; /* for error messages */
	const struct ptd_host *host;
	int error;
};

/* Writes to @fd, which stays the caller's. A stalled pipe does not delay cancellation. */
void ptd_out_init(struct ptd_out *out, int fd, const char *name, const struct ptd_host *host);
/* Drops whatever has not been flushed. */
void ptd_out_fini(struct ptd_out *out);
enum ptd_status ptd_out_flush(struct ptd_out *out, struct ptd_error *err);

void ptd_out_write(struct ptd_out *out, const void *text, size_t len);
void ptd_out_printf(struct ptd_out *out, const char *fmt, ...) PTD_PRINTF(2, 3);

/* How many bytes it has been given. */
static inline uint64_t ptd_out_size(const struct ptd_out *out)
{
	return out->drained + out->text.count;
}

static inline void ptd_out_puts(struct ptd_out *out, const char *text)
{
	ptd_out_write(out, text, strlen(text));
}

/* Empties an @out that collects text, and returns that. It lasts until the next write. */
static inline const char *ptd_out_take(struct ptd_out *out)
{
	ptd_out_write(out, "", 1);
	out->text.count = 0;
	return out->error ? "out of memory" : out->text.items;
}

char *ptd_out_make_room(struct ptd_out *out, size_t len);

/*
 * The quick way to write: get room for at most @len bytes, fill it with the ptd_put_*() functions,
 * which each return the new end, and pass that to ptd_out_end(). NULL after a failure. Those that
 * put numbers may scribble on a few bytes past the end that they return.
 */
static inline char *ptd_out_begin(struct ptd_out *out, size_t len)
{
	if (ptd_likely(out->text.allocated - out->text.count >= len))
		return out->text.items + out->text.count;
	return ptd_out_make_room(out, len);
}

static inline void ptd_out_end(struct ptd_out *out, const char *end)
{
	out->text.count = end - out->text.items;
}

static inline char *ptd_put(char *at, const void *text, size_t len)
{
	memcpy(at, text, len);
	return at + len;
}

static inline char *ptd_put_str(char *at, const char *text)
{
	return ptd_put(at, text, strlen(text));
}

static inline char *ptd_put_spaces(char *at, size_t count)
{
	memset(at, ' ', count);
	return at + count;
}

/* The eight hex digits of @value, in the order in which they are to be stored. */
static inline uint64_t ptd_hex_digits(uint32_t value)
{
	uint64_t x = value;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
	/* Adding 6 carries out of the nibbles that are letters. */
	x += 0x3030303030303030 +
	     ((x + 0x0606060606060606) >> 4 & 0x0101010101010101) * ('a' - '9' - 1);
	return __builtin_bswap64(x);
}

/* The last @digits digits, 1 to 16. Needs room for 16. */
static inline char *ptd_put_hex_width(char *at, uint64_t value, unsigned int digits)
{
	uint64_t first = value << (64 - 4 * digits);

	ptd_put(at, &(uint64_t){ ptd_hex_digits(first >> 32) }, 8);
	if (digits > 8)
		ptd_put(at + 8, &(uint64_t){ ptd_hex_digits(first) }, 8);
	return at + digits;
}

static inline char *ptd_put_hex(char *at, uint64_t value)
{
	return ptd_put_hex_width(at, value, (67 - __builtin_clzll(value | 1)) / 4);
}

static inline unsigned int ptd_decimal_digits(uint64_t value)
{
	unsigned int digits = 1;

	for (; value >= 10000; value /= 10000)
		digits += 4;
	return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Exactly @digits digits, with leading zeros. */
static inline char *ptd_put_dec_width(char *at, uint64_t value, unsigned int digits)
{
	for (unsigned int i = digits; i--; value /= 10)
		at[i] = (char)('0' + value % 10);
	return at + digits;
}

/* The four digits of @value, one to a byte, in the order in which they are to be stored. */
static inline uint32_t ptd_four_digits(uint32_t value)
{
	uint32_t pairs = value / 100 | value % 100 << 16;
	/* 103 / 1024 is near enough to a tenth for numbers under 100. */
	uint32_t tens = (pairs * 103 >> 10) & 0x000f000f;

	return tens | (pairs - 10 * tens) << 8;
}

/* Under 10000. Such numbers are of unpredictable length, so this writes four bytes, with no branch. */
static inline char *ptd_put_short_dec(char *at, uint32_t value)
{
	uint32_t digits = ptd_four_digits(value), zeros = __builtin_ctz(digits | 1u << 24) / 8;

	return ptd_put(at, &(uint32_t){ (digits | 0x30303030) >> 8 * zeros }, 4) - zeros;
}

static inline char *ptd_put_dec(char *at, uint64_t value)
{
	if (value < 10000)
		return ptd_put_short_dec(at, value);
	if (value >= 100000000)
		return ptd_put_dec_width(at, value, ptd_decimal_digits(value));
	return ptd_put(ptd_put_short_dec(at, (uint32_t)value / 10000),
		       &(uint32_t){ ptd_four_digits((uint32_t)value % 10000) | 0x30303030 }, 4);
}

#endif
