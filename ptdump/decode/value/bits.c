// SPDX-License-Identifier: GPL-2.0
/* What each operation implies about its result, and about its inputs. */
#include "decode/value/bits.h"

struct problem {
	struct ptd_bits a, b, result; /* the inputs are zero-extended */
	unsigned int size; /* in bits */
	uint64_t mask, sign;
	struct ptd_bits *found;
};

enum {
	A,
	B,
	RESULT
};

static struct ptd_bits make(uint64_t ones, uint64_t zeros)
{
	return (struct ptd_bits){ ones | zeros, ones };
}

static uint64_t zeros(struct ptd_bits x)
{
	return x.known & ~x.bits;
}

static struct ptd_bits invert(struct ptd_bits x)
{
	return make(zeros(x), x.bits);
}

static struct ptd_bits subtract(struct ptd_bits a, struct ptd_bits b)
{
	return ptd_bits_add(a, invert(b), true);
}

static struct ptd_bits exclusive_or(struct ptd_bits a, struct ptd_bits b)
{
	return (struct ptd_bits){ a.known & b.known, (a.bits ^ b.bits) & a.known & b.known };
}

static void infer_add(const struct problem *p)
{
	p->found[RESULT] = ptd_bits_add(p->a, p->b, false);
	p->found[A] = subtract(p->result, p->b);
	p->found[B] = subtract(p->result, p->a);
}

static void infer_sub(const struct problem *p)
{
	p->found[RESULT] = subtract(p->a, p->b);
	p->found[A] = ptd_bits_add(p->result, p->b, false);
	p->found[B] = subtract(p->a, p->result);
}

static void infer_and(const struct problem *p)
{
	p->found[RESULT] = make(p->a.bits & p->b.bits, zeros(p->a) | zeros(p->b));
	p->found[A] = make(p->result.bits, zeros(p->result) & p->b.bits);
	p->found[B] = make(p->result.bits, zeros(p->result) & p->a.bits);
}

static void infer_or(const struct problem *p)
{
	p->found[RESULT] = make(p->a.bits | p->b.bits, zeros(p->a) & zeros(p->b));
	p->found[A] = make(p->result.bits & zeros(p->b), zeros(p->result));
	p->found[B] = make(p->result.bits & zeros(p->a), zeros(p->result));
}

static void infer_xor(const struct problem *p)
{
	p->found[RESULT] = exclusive_or(p->a, p->b);
	p->found[A] = exclusive_or(p->result, p->b);
	p->found[B] = exclusive_or(p->result, p->a);
}

/* The CPU looks at 5 bits of a count, or at 6 for a whole word. */
static bool take_count(const struct problem *p, unsigned int *count)
{
	unsigned int mask = p->size == 64 ? 63 : 31;

	*count = p->b.bits & mask;
	return (p->b.known & mask) == mask;
}

static void infer_shl(const struct problem *p)
{
	unsigned int n;

	if (!take_count(p, &n))
		return;
	p->found[RESULT] = make(p->a.bits << n, zeros(p->a) << n | ((1ull << n) - 1));
	p->found[A] = make(p->result.bits >> n, (zeros(p->result) & p->mask) >> n);
}

static void infer_shr(const struct problem *p)
{
	unsigned int n;

	if (!take_count(p, &n))
		return;
	p->found[RESULT] = make(p->a.bits >> n, zeros(p->a) >> n | ~(UINT64_MAX >> n));
	p->found[A] = make(p->result.bits << n, zeros(p->result) << n);
}

static void infer_sar(const struct problem *p)
{
	uint64_t ones = p->a.bits, clear = zeros(p->a) & p->mask, copies;
	unsigned int n;

	if (!take_count(p, &n))
		return;
	n = PTD_MIN(n, p->size - 1);
	copies = p->mask & ~(p->mask >> n >> 1);
	p->found[RESULT] = make(ones >> n | (ones & p->sign ? copies : 0),
				clear >> n | (clear & p->sign ? copies : 0));
	p->found[A] = make(p->result.bits << n | (p->result.bits & copies ? p->sign : 0),
			   zeros(p->result) << n | (zeros(p->result) & copies ? p->sign : 0));
}

static struct ptd_bits rotate(const struct problem *p, struct ptd_bits x, unsigned int left)
{
	unsigned int right = (p->size - left) % p->size;

	x = ptd_bits_within(x, p->mask);
	return (struct ptd_bits){ x.known << left | x.known >> right,
				  x.bits << left | x.bits >> right };
}

static void infer_rol(const struct problem *p)
{
	unsigned int n;

	if (!take_count(p, &n))
		return;
	p->found[RESULT] = rotate(p, p->a, n % p->size);
	p->found[A] = rotate(p, p->result, -n % p->size);
}

static struct ptd_bits swap_bytes(const struct problem *p, struct ptd_bits x)
{
	return (struct ptd_bits){ __builtin_bswap64(x.known) >> (64 - p->size),
				  __builtin_bswap64(x.bits) >> (64 - p->size) };
}

static void infer_bswap(const struct problem *p)
{
	p->found[RESULT] = swap_bytes(p, p->a);
	p->found[A] = swap_bytes(p, p->result);
}

/* The bits below the lowest that is unknown. */
static uint64_t known_run(uint64_t known)
{
	return known & ~(known + 1);
}

/* An odd factor has an inverse, and each turn of Newton's method doubles its right bits. */
static struct ptd_bits undo_product(const struct problem *p, struct ptd_bits factor)
{
	uint64_t odd, inverse;
	unsigned int twos;

	if (!ptd_bits_are_whole(factor) || !factor.bits)
		return (struct ptd_bits){ 0 };
	twos = __builtin_ctzll(factor.bits);
	inverse = odd = factor.bits >> twos;
	for (int turn = 0; turn < 5; turn++)
		inverse *= 2 - odd * inverse;
	return ptd_bits_within(ptd_bits_of((p->result.bits >> twos) * inverse),
			       known_run((p->result.known & p->mask) >> twos));
}

static void infer_mul(const struct problem *p)
{
	bool is_zero = zeros(p->a) == UINT64_MAX || zeros(p->b) == UINT64_MAX;

	p->found[RESULT] = ptd_bits_within(ptd_bits_of(p->a.bits * p->b.bits),
					   is_zero ? UINT64_MAX :
						     known_run(p->a.known & p->b.known));
	p->found[A] = undo_product(p, p->b);
	p->found[B] = undo_product(p, p->a);
}

static void infer_equal(const struct problem *p)
{
	uint64_t unknown = ~(p->a.known & p->b.known);

	if (ptd_bits_differ(p->a, p->b) || !unknown) {
		p->found[RESULT] = ptd_bits_of(!ptd_bits_differ(p->a, p->b));
	} else if (p->result.bits & 1) {
		p->found[A] = p->b;
		p->found[B] = p->a;
	} else if ((p->result.known & 1) && !(unknown & (unknown - 1))) {
		p->found[A] = ptd_bits_within(invert(p->b), unknown);
		p->found[B] = ptd_bits_within(invert(p->a), unknown);
	}
}

/* The leading bits that all numbers from @least to @most share. */
static struct ptd_bits between(uint64_t least, uint64_t most)
{
	uint64_t differing = least == most ? 0 : UINT64_MAX >> __builtin_clzll(least ^ most);

	return ptd_bits_within(ptd_bits_of(least), least <= most ? ~differing : 0);
}

static void infer_below(const struct problem *p)
{
	uint64_t a_most = p->a.bits | ~p->a.known, b_most = p->b.bits | ~p->b.known;

	if (a_most < p->b.bits || p->a.bits >= b_most) {
		p->found[RESULT] = ptd_bits_of(a_most < p->b.bits);
	} else if (p->result.bits & 1) {
		p->found[A] = between(p->a.bits, PTD_MIN(a_most, b_most - 1));
		p->found[B] = between(PTD_MAX(p->b.bits, p->a.bits + 1), b_most);
	} else if (p->result.known & 1) {
		p->found[A] = between(PTD_MAX(p->a.bits, p->b.bits), a_most);
		p->found[B] = between(p->b.bits, PTD_MIN(b_most, a_most));
	}
}

/* With their signs flipped, signed numbers are in the order of unsigned ones. */
static void infer_less(const struct problem *p)
{
	struct ptd_bits sign = ptd_bits_of(p->sign);
	struct problem flipped = *p;

	flipped.a = exclusive_or(p->a, sign);
	flipped.b = exclusive_or(p->b, sign);
	infer_below(&flipped);
	p->found[A] = exclusive_or(p->found[A], sign);
	p->found[B] = exclusive_or(p->found[B], sign);
}

static void infer_implies(const struct problem *p)
{
	if (p->a.bits) {
		p->found[RESULT] = p->b;
		p->found[B] = p->result;
	} else if (ptd_bits_differ(p->b, p->result)) {
		p->found[A] = ptd_bits_of(0);
	}
}

/* The operations that go only forwards, and only from whole inputs. */
static void compute(const struct problem *p, enum ptd_op op)
{
	uint64_t a = p->a.bits, b = p->b.bits;

	if (!ptd_bits_are_whole(p->a) || !ptd_bits_are_whole(p->b))
		return;
	if (op == PTD_OP_MUL_HIGH)
		p->found[RESULT] = ptd_bits_of((unsigned __int128)a * b >> p->size);
	else if (op == PTD_OP_POPCNT)
		p->found[RESULT] = ptd_bits_of(__builtin_popcountll(a));
	else if (op == PTD_OP_LOWEST_BIT && a)
		p->found[RESULT] = ptd_bits_of(__builtin_ctzll(a));
	else if (op == PTD_OP_HIGHEST_BIT && a)
		p->found[RESULT] = ptd_bits_of(63 - __builtin_clzll(a));
	else if ((op == PTD_OP_DIV || op == PTD_OP_REMAINDER) && b)
		p->found[RESULT] = ptd_bits_of(op == PTD_OP_DIV ? a / b : a % b);
}

void ptd_bits_infer(enum ptd_op op, unsigned int width, const struct ptd_bits given[3],
		    struct ptd_bits found[3])
{
	static void (*const both_ways[])(const struct problem *p) = {
		[PTD_OP_ADD] = infer_add,	  [PTD_OP_SUB] = infer_sub,
		[PTD_OP_AND] = infer_and,	  [PTD_OP_OR] = infer_or,
		[PTD_OP_XOR] = infer_xor,	  [PTD_OP_SHL] = infer_shl,
		[PTD_OP_SHR] = infer_shr,	  [PTD_OP_SAR] = infer_sar,
		[PTD_OP_ROL] = infer_rol,	  [PTD_OP_BSWAP] = infer_bswap,
		[PTD_OP_MUL] = infer_mul,	  [PTD_OP_EQUAL] = infer_equal,
		[PTD_OP_BELOW] = infer_below,	  [PTD_OP_LESS] = infer_less,
		[PTD_OP_IMPLIES] = infer_implies,
	};
	const uint64_t mask = ptd_width_mask(width);
	const struct problem problem = {
		.a = { given[A].known | ~mask, given[A].bits & mask },
		.b = { given[B].known | ~mask, given[B].bits & mask },
		.result = given[RESULT],
		.size = 8 * width,
		.mask = mask,
		.sign = mask ^ mask >> 1,
		.found = found,
	};

	found[A] = found[B] = found[RESULT] = (struct ptd_bits){ 0 };
	if (both_ways[op])
		both_ways[op](&problem);
	else
		compute(&problem, op);
	for (int i = A; i <= RESULT; i++)
		found[i] = ptd_bits_within(found[i], mask);
	found[RESULT].known |= ~mask;
}
