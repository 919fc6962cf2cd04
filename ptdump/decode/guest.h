/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether a segment begins while the CPU runs a virtual machine. */
#ifndef PTD_DECODE_GUEST_H
#define PTD_DECODE_GUEST_H

#include "decode/packet.h"

/* Like ptd_cursor_seek(), and sets @non_root as of the start of @segment. */
bool ptd_cursor_seek_with_mode(struct ptd_cursor *cursor, const struct ptd_ring *ring,
			       const struct ptd_segment *segment, bool *non_root);

#endif
