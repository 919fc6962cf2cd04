/* SPDX-License-Identifier: GPL-2.0 */
/* Ties the registers that the kernel saved to the points of a ring at which they held. */
#ifndef PTD_DECODE_VALUE_ANCHORS_H
#define PTD_DECODE_VALUE_ANCHORS_H

#include "decode/stack/ending.h"

/* The registers when the interrupt at `pos` struck. */
struct ptd_anchor {
	struct ptd_pos pos;
	struct ptd_saved_registers registers;
};

struct ptd_anchors {
	struct ptd_anchor items[2];
	size_t count;
};

/* Those that cannot be tied for certain are left out. */
struct ptd_anchors ptd_anchors_find(const struct ptd_capture *capture, const struct ptd_ring *ring,
				    const struct ptd_ending *ending);

#endif
