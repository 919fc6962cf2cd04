/* SPDX-License-Identifier: GPL-2.0 */
/* One-byte TNTs, PADs and near TIPs are most of any trace, and too simple to be worth a library call each. */
#ifndef PTD_DECODE_PACKET_QUICK_PACKETS_H
#define PTD_DECODE_PACKET_QUICK_PACKETS_H

#include <string.h>

#include "decode/packet/flow_packet.h"

#define PTD_PAD 0x00
#define PTD_TIP_16 0x2d
#define PTD_TIP_32 0x4d
#define PTD_NO_TNT_BITS (1ull << 63)

/* If the packet at @offset is a TIP that replaces 16 or 32 bits of the last address, its size. Else 0. */
static inline size_t ptd_near_tip(const struct ptd_packet_cursor *cursor, uint64_t offset,
				  uint64_t *ip)
{
	const uint8_t *bytes = cursor->ring->data + offset;
	uint32_t low;

	if (offset + sizeof(low) >= cursor->end || (*bytes != PTD_TIP_16 && *bytes != PTD_TIP_32) ||
	    cursor->ip_before_overflow)
		return 0;
	memcpy(&low, bytes + 1, sizeof(low));
	*ip = cursor->last_ip ^
	      ((cursor->last_ip ^ low) & (*bytes == PTD_TIP_16 ? UINT16_MAX : UINT32_MAX));
	return *bytes == PTD_TIP_16 ? 3 : 5;
}

/* The bits of several TNTs in a row. */
struct ptd_tnt_queue {
	uint64_t bits; /* the next one is on top, and a 1 follows the last */
	const uint8_t *first, *next, *end; /* in the trace */
};

static inline unsigned int ptd_tnt_queue_count(const struct ptd_tnt_queue *queue)
{
	return 63 - __builtin_ctzll(queue->bits);
}

static inline bool ptd_is_tnt8(uint64_t byte)
{
	return !(byte & 1) & (byte > 2);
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

	if (queue->next == queue->end || !ptd_is_tnt8(*queue->next) || count > PTD_TNT8_BITS)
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
	is_tnt = ptd_is_tnt8(bytes);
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
