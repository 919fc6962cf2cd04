/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about a ring's address filters and TraceStop ranges. */
#ifndef PTD_CAPTURE_RANGES_H
#define PTD_CAPTURE_RANGES_H

#include "capture/ring.h"

/* @type is PTD_ADDR_FILTER or PTD_ADDR_STOP. */
static inline bool ptd_ring_in_range(const struct ptd_ring *ring, uint64_t ip, unsigned int type)
{
	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++)
		if (PTD_CTL_ADDR_CFG(ring->ctl, i) == type && ip >= ring->ranges[i].first &&
		    ip <= ring->ranges[i].last)
			return true;
	return false;
}

static inline bool ptd_ring_has_filter(const struct ptd_ring *ring)
{
	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++)
		if (PTD_CTL_ADDR_CFG(ring->ctl, i) == PTD_ADDR_FILTER)
			return true;
	return ring->ctl & PTD_CTL_CR3_FILTER;
}

/* Whether its CPU may have run kernel code, since the ring began, that the ring does not show. */
static inline bool ptd_ring_is_partial(const struct ptd_ring *ring)
{
	return ring->follows_tasks || ring->ended_early || ptd_ring_has_filter(ring);
}

static inline bool ptd_ring_filters_out(const struct ptd_ring *ring, uint64_t ip)
{
	return !(ring->ctl & PTD_CTL_CR3_FILTER) && ptd_ring_has_filter(ring) &&
	       !ptd_ring_in_range(ring, ip, PTD_ADDR_FILTER);
}

#endif
