/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a ring at its PSBs into segments, each of which decodes without the others. */
#ifndef PTD_DECODE_PACKET_PERIOD_H
#define PTD_DECODE_PACKET_PERIOD_H

#include "capture/ring.h"

#define PTD_PSB_SIZE 16

/* One PSB period, or the bytes before the first. There is no index: any offset is as near. */
struct ptd_segment {
	uint64_t start, end;
	uint64_t readable; /* where its first hole begins, or else its end */
	const struct ptd_hole *hole; /* that hole, or NULL */
	bool synced; /* it starts with a PSB */
};

bool ptd_is_psb(const struct ptd_ring *ring, uint64_t offset);
/* The first PSB at or after @offset, or the ring's length. */
uint64_t ptd_next_psb(const struct ptd_ring *ring, uint64_t offset);
/* The start of the segment that holds @offset. */
uint64_t ptd_segment_start(const struct ptd_ring *ring, uint64_t offset);
/* The start of a segment at least @bytes before @offset, or 0. */
uint64_t ptd_segment_before(const struct ptd_ring *ring, uint64_t offset, uint64_t bytes);
struct ptd_segment ptd_segment_at(const struct ptd_ring *ring, uint64_t start);

#endif
