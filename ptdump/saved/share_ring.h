/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a ring without its user addresses and data. Every packet keeps its offset. */
#ifndef PTD_SAVED_SHARE_RING_H
#define PTD_SAVED_SHARE_RING_H

#include "capture/capture.h"

/* What stands for every user address. Below it are the NULL pointers, which stay. */
#define PTD_SHARED_ADDRESS 0x1000

static inline uint64_t ptd_shared_address(uint64_t addr)
{
	return addr >> 63 || addr < PTD_SHARED_ADDRESS ? addr : PTD_SHARED_ADDRESS;
}

enum ptd_status ptd_share_ring(const struct ptd_capture *capture, const struct ptd_ring *ring,
			       struct ptd_out *out, const struct ptd_host *host,
			       struct ptd_error *err);

#endif
