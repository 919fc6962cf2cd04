/* SPDX-License-Identifier: GPL-2.0 */
/* Picks up the packets after damage that no PSB follows. */
#ifndef PTD_DECODE_PACKET_RESYNC_H
#define PTD_DECODE_PACKET_RESYNC_H

#include "capture/symbols.h"
#include "decode/packet/packet.h"

/*
 * After a bad packet: moves to the first packet that gives an address within a function, and from
 * which all the rest is sound. False, with the cursor as it was, if none does.
 */
bool ptd_packet_cursor_resync(struct ptd_packet_cursor *cursor, const struct ptd_symbols *symbols);
/* Likewise after @period's hole. It then sets @period's `hole` and `readable` to the next. */
bool ptd_packet_cursor_pass_hole(struct ptd_packet_cursor *cursor, struct ptd_period *period,
				 const struct ptd_symbols *symbols);

#endif
