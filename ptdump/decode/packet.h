/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a segment's packets through libipt, and expands their addresses. */
#ifndef PTD_DECODE_PACKET_H
#define PTD_DECODE_PACKET_H

#include <intel-pt.h>

#include "decode/segment.h"

struct ptd_cursor {
	struct pt_packet_decoder *decoder;
	const struct ptd_ring *ring;
	uint64_t offset, end;
	uint64_t decoder_offset; /* where libipt stands, or UINT64_MAX */
	uint64_t last_ip;
	uint64_t ip_before_overflow; /* until the next address */
	bool open_ended; /* no PSB follows, so the last packet may be cut short */
};

struct ptd_packet {
	struct pt_packet pt;
	uint64_t offset;
	uint64_t ip; /* of a TIP or FUP, in full; 0 when suppressed */
	const char *name; /* of a foreign packet */
};

enum ptd_packet_result {
	PTD_PACKET_OK,
	PTD_PACKET_END, /* the cursor stays at the first byte that was not used */
	PTD_PACKET_BAD, /* likewise; go on at the next PSB, or with ptd_cursor_resync() */
	/* The SDM defines it, but libipt 2.0 does not. pt.size is 0 if it cannot be stepped over. */
	PTD_PACKET_FOREIGN,
};

/* Points a zeroed or used @cursor at @segment. False when memory is short. */
bool ptd_cursor_seek(struct ptd_cursor *cursor, const struct ptd_ring *ring,
		     const struct ptd_segment *segment);
void ptd_cursor_fini(struct ptd_cursor *cursor);
enum ptd_packet_result ptd_packet_next(struct ptd_cursor *cursor, struct ptd_packet *packet);

#endif
