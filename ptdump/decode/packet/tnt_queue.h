/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the bits of many one-byte TNT packets at once. Those are most of any trace, and too simple to
 * be worth a library call each.
 */
#ifndef PTD_DECODE_PACKET_TNT_QUEUE_H
#define PTD_DECODE_PACKET_TNT_QUEUE_H

#include <string.h>

#include "decode/packet/flow_packet.h"

#define PTD_NO_TNT_BITS (1ull << 63)

struct ptd_tnt_queue {
	uint64_t bits; /* the next one is on top, and a 1 follows the last */
	const uint8_t *first, *next, *end; /* in the trace */
};

static inline unsigned int ptd_tnt_queue_count(const struct ptd_tnt_queue *queue)
{
	return 63 - __builtin_ctzll(queue->bits);
}

/* How many bits the packet @byte holds. */
static inline unsigned int ptd_tnt8_count(uint64_t byte)
{
	return 62 - __builtin_clzll(byte);
}

/* Puts the six bits of each of eight full packets together, on top. */
static inline uint64_t ptd_tnt8_join(uint64_t bytes)
{
	bytes = (bytes & 0x7e007e007e007e00) << 1 | (bytes & 0x007e007e007e007e) << 3;
	bytes = (bytes & 0xffff0000ffff0000) | (bytes & 0x0000ffff0000ffff) << 4;
	return (bytes & 0xffffffff00000000) | (bytes & 0x00000000ffffffff) << 8;
}

/* Adds the next packets' bits, with no branch on how many there are. */
PTD_ALWAYS_INLINE void ptd_tnt_queue_fill(struct ptd_tnt_queue *queue)
{
	unsigned int count = ptd_tnt_queue_count(queue), full;
	uint64_t bits = queue->bits & (queue->bits - 1), bytes, is_tnt;

	if (ptd_unlikely(count > PTD_TNT8_BITS || queue->next == queue->end))
		return;
	if (ptd_likely(queue->end - queue->next > (ptrdiff_t)sizeof(bytes))) {
		memcpy(&bytes, queue->next, sizeof(bytes));
		bytes = __builtin_bswap64(bytes);
		full = __builtin_clzll(((bytes & 0x8181818181818181) ^ 0x8080808080808080) | 1) / 8;
		bits |= (ptd_tnt8_join(bytes) & ~(UINT64_MAX >> PTD_TNT8_BITS * full)) >> count;
		count += PTD_TNT8_BITS * full;
		queue->next += full;
	}
	/* Any other packet is taken as a TNT with no bits, and is not passed. */
	bytes = *queue->next;
	is_tnt = !(bytes & 1) & (bytes > 2);
	bytes = 2 + (bytes - 2) * is_tnt;
	queue->next += is_tnt;
	queue->bits = bits | (2 * bytes + 2) << __builtin_clzll(bytes) >> count;
}

/* Gives back the packets of which no bit was used. Returns the rest, with the last lowest. */
static inline uint64_t ptd_tnt_queue_close(struct ptd_tnt_queue *queue, unsigned int *count)
{
	uint64_t bits = queue->bits >> 1 >> __builtin_ctzll(queue->bits);

	*count = ptd_tnt_queue_count(queue);
	while (*count && queue->next > queue->first && *count > ptd_tnt8_count(queue->next[-1])) {
		*count -= ptd_tnt8_count(*--queue->next);
		bits >>= ptd_tnt8_count(*queue->next);
	}
	return bits;
}

#endif
