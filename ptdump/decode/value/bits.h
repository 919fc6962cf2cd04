/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on numbers of which only some bits are known, forwards and backwards. */
#ifndef PTD_DECODE_VALUE_BITS_H
#define PTD_DECODE_VALUE_BITS_H

#include "base/registers.h"

/* No bit is set in `bits` that is not in `known`. */
struct ptd_bits {
	uint64_t known, bits;
};

/* Each relates two inputs, of which the low `width` bytes count, to a zero-extended result. */
enum ptd_op {
	PTD_OP_ADD,
	PTD_OP_SUB,
	PTD_OP_AND,
	PTD_OP_OR,
	PTD_OP_XOR,
	PTD_OP_SHL,
	PTD_OP_SHR,
	PTD_OP_SAR,
	PTD_OP_ROL,
	PTD_OP_BSWAP,
	PTD_OP_MUL,
	PTD_OP_MUL_HIGH,
	PTD_OP_DIV,
	PTD_OP_REMAINDER,
	PTD_OP_POPCNT,
	PTD_OP_LOWEST_BIT, /* of an input of 0, these two say nothing */
	PTD_OP_HIGHEST_BIT,
	/* These give 1 or 0. */
	PTD_OP_EQUAL,
	PTD_OP_BELOW,
	PTD_OP_LESS,
	/* If the first input is not 0, the result is the second. Otherwise it may be anything. */
	PTD_OP_IMPLIES,
};

static inline struct ptd_bits ptd_bits_of(uint64_t value)
{
	return (struct ptd_bits){ UINT64_MAX, value };
}

static inline bool ptd_bits_are_whole(struct ptd_bits x)
{
	return x.known == UINT64_MAX;
}

static inline struct ptd_bits ptd_bits_within(struct ptd_bits x, uint64_t mask)
{
	return (struct ptd_bits){ x.known & mask, x.bits & mask };
}

static inline bool ptd_bits_differ(struct ptd_bits a, struct ptd_bits b)
{
	return (a.bits ^ b.bits) & a.known & b.known;
}

/* The carry into a bit is known where the least and the greatest sum have the same one. */
static inline struct ptd_bits ptd_bits_add(struct ptd_bits a, struct ptd_bits b, bool carry)
{
	uint64_t a_most = a.bits | ~a.known, b_most = b.bits | ~b.known;
	uint64_t least = a.bits + b.bits + carry, most = a_most + b_most + carry;
	uint64_t known = a.known & b.known & ~(least ^ a.bits ^ b.bits ^ most ^ a_most ^ b_most);

	return (struct ptd_bits){ known, least & known };
}

/* A bit for each byte that is known whole. */
static inline uint8_t ptd_known_bytes(struct ptd_bits x)
{
	uint64_t all = x.known & x.known >> 4;

	all &= all >> 2;
	all &= all >> 1;
	return (all & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

/* The bits of those @bytes of @value. */
static inline struct ptd_bits ptd_bits_in_bytes(uint64_t value, uint8_t bytes)
{
	uint64_t known = 0;

	for (unsigned int i = 0; i < PTD_WORD; i++)
		known |= (bytes >> i & 1 ? 0xffull : 0) << 8 * i;
	return (struct ptd_bits){ known, value & known };
}

/*
 * Sets @found to what @given, which holds both inputs and then the result, implies about each of
 * the three. Where they cannot all be true, something in @found may contradict them.
 */
void ptd_bits_infer(enum ptd_op op, unsigned int width, const struct ptd_bits given[3],
		    struct ptd_bits found[3]);

#endif
