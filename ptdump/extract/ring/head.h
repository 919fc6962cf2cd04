/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where new trace meets old in a ring that was never stopped, from its packets alone. */
#ifndef PTD_EXTRACT_RING_HEAD_H
#define PTD_EXTRACT_RING_HEAD_H

#include "base/host.h"

#define PTD_PSB_BYTES 16
#define PTD_MAX_REVERSALS 16

extern const uint8_t ptd_psb[PTD_PSB_BYTES];

/* Somewhere in these bytes, which may run on round the ring's end, newer trace gives way to older. */
struct ptd_time_reversal {
	uint64_t start, size;
	uint64_t tsc; /* of the trace before it */
	bool at_end; /* it lies after the buffer's last PSB, or before its first */
};

struct ptd_time_reversals {
	/* A sound ring has one. With too many to list, the count goes on. */
	struct ptd_time_reversal list[PTD_MAX_REVERSALS];
	size_t count;
};

/* Finds each place where time goes backwards. @data is the ring in the order of its buffer. */
enum ptd_status ptd_find_reversals(const uint8_t *data, uint64_t size,
				   struct ptd_time_reversals *reversals,
				   const struct ptd_host *host, struct ptd_error *err);

/* Whether @bytes begin with a whole and well-formed PSB+. *@tsc is its time, or 0. */
bool ptd_read_psb(const uint8_t *bytes, size_t len, uint64_t *tsc);

/*
 * In a ring whose bytes from @zeros on are all 0, finds the packet that holds the last other byte.
 * Packets can end in zeros, so it may end later than @zeros.
 */
void ptd_find_last_packet(const uint8_t *data, uint64_t size, uint64_t zeros, uint64_t *start,
			  uint64_t *end);

#endif
