/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A checksum for each block of dump.N and code.bin. The manifest's checksum shows that a file has
 * changed, and these show which parts of it can still be trusted.
 */
#ifndef PTD_SAVED_SUMS_H
#define PTD_SAVED_SUMS_H

#include <xxhash.h>

#include "base/status.h"

#define PTD_SUM_BLOCK 4096ull
#define PTD_SUM_BYTES 4

static inline uint64_t ptd_sum_count(uint64_t length)
{
	return (length + PTD_SUM_BLOCK - 1) / PTD_SUM_BLOCK;
}

/* Of block number @block among @length bytes. */
static inline uint32_t ptd_sum_of(const uint8_t *bytes, uint64_t length, uint64_t block)
{
	uint64_t start = block * PTD_SUM_BLOCK;

	return (uint32_t)XXH64(bytes + start, PTD_MIN(length - start, PTD_SUM_BLOCK), 0);
}

static inline bool ptd_sum_holds(const uint8_t *sums, const uint8_t *bytes, uint64_t length,
				 uint64_t block)
{
	uint32_t sum = ptd_sum_of(bytes, length, block);

	return !__builtin_memcmp(sums + block * PTD_SUM_BYTES, &sum, PTD_SUM_BYTES);
}

#endif
