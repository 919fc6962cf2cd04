// SPDX-License-Identifier: GPL-2.0
/* Cuts a ring at its PSBs into periods. */
#include "decode/packet/period.h"

#include <string.h>

static const uint8_t psb[PTD_PSB_SIZE] = { 0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82,
					   0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82 };

/* The first hole that overlaps @start to @end. */
static const struct ptd_hole *find_hole(const struct ptd_ring *ring, uint64_t start, uint64_t end)
{
	size_t low = ptd_bisect(i, ring->holes.count,
				ring->holes.items[i].offset + ring->holes.items[i].size <= start);

	if (low < ring->holes.count && ring->holes.items[low].offset < end)
		return &ring->holes.items[low];
	return NULL;
}

bool ptd_is_psb(const struct ptd_ring *ring, uint64_t offset)
{
	uint64_t after = offset + PTD_PSB_SIZE;

	if (offset >= ring->length || after > ring->length ||
	    memcmp(ring->data + offset, psb, PTD_PSB_SIZE))
		return false;
	/* The packet before a PSB may end in 02 82 too. The PSB is the end of such a run. */
	if (after + 2 <= ring->length && !memcmp(ring->data + after, psb, 2))
		return false;
	return !find_hole(ring, offset, after);
}

uint64_t ptd_next_psb(const struct ptd_ring *ring, uint64_t offset)
{
	while (offset < ring->length) {
		const uint8_t *hit = memmem(ring->data + offset, ring->length - offset, psb,
					    PTD_PSB_SIZE);

		if (!hit)
			break;
		offset = hit - ring->data;
		if (ptd_is_psb(ring, offset))
			return offset;
		offset += 2;
	}
	return ring->length;
}

uint64_t ptd_period_start(const struct ptd_ring *ring, uint64_t offset)
{
	uint64_t limit = offset < ring->length ? offset + 1 : ring->length;

	while (limit) {
		const uint8_t *hit = memrchr(ring->data, psb[0], limit);

		if (!hit)
			break;
		limit = hit - ring->data;
		if (ptd_is_psb(ring, limit))
			return limit;
	}
	return 0;
}

uint64_t ptd_period_before(const struct ptd_ring *ring, uint64_t offset, uint64_t bytes)
{
	return offset > bytes ? ptd_period_start(ring, offset - bytes) : 0;
}

struct ptd_period ptd_period_at(const struct ptd_ring *ring, uint64_t start)
{
	struct ptd_period period = { .start = start, .synced = ptd_is_psb(ring, start) };

	period.end = ptd_next_psb(ring, period.synced ? start + PTD_PSB_SIZE : start);
	period.hole = find_hole(ring, start, period.end);
	period.readable = period.hole ? PTD_MAX(period.hole->offset, start) : period.end;
	return period;
}
