/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a ring at its PSBs into periods, each of which decodes without the others. */
#ifndef PTD_DECODE_PACKET_PERIOD_H
#define PTD_DECODE_PACKET_PERIOD_H

#include "capture/ring.h"

#define PTD_PSB_SIZE 16

/* One PSB period, or the bytes before the first. There is no index: any offset is as near. */
struct ptd_period {
	uint64_t start, end;
	uint64_t readable; /* where its first hole begins, or else its end */
	const struct ptd_hole *hole; /* that hole, or NULL */
	bool synced; /* it starts with a PSB */
};

bool ptd_is_psb(const struct ptd_ring *ring, uint64_t offset);
/* The first PSB at or after @offset, or the ring's length. */
uint64_t ptd_next_psb(const struct ptd_ring *ring, uint64_t offset);
/* The start of the period that holds @offset. */
uint64_t ptd_period_start(const struct ptd_ring *ring, uint64_t offset);
/* The start of a period at least @bytes before @offset, or 0. */
uint64_t ptd_period_before(const struct ptd_ring *ring, uint64_t offset, uint64_t bytes);
struct ptd_period ptd_period_at(const struct ptd_ring *ring, uint64_t start);

#endif
