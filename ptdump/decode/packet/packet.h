/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a period's packets through libipt, and expands their addresses. */
#ifndef PTD_DECODE_PACKET_PACKET_H
#define PTD_DECODE_PACKET_PACKET_H

#include <intel-pt.h>

#include "capture/capture.h"
#include "decode/packet/period.h"

struct ptd_packet_cursor {
	struct pt_packet_decoder *decoder;
	const struct ptd_ring *ring;
	struct pt_errata errata; /* of the CPU that wrote it */
	uint64_t offset, end;
	uint64_t decoder_offset; /* where libipt stands, or UINT64_MAX */
	uint64_t last_ip;
	uint64_t ip_before_overflow; /* until the next address */
	bool open_ended; /* no PSB follows, so the last packet may be cut short */
};

/* Packets that libipt 2.0 does not read, and that change no flow. */
enum ptd_extra_packet {
	PTD_EXTRA_NONE,
	PTD_EXTRA_CFE,
	PTD_EXTRA_EVD,
	PTD_EXTRA_TRIG,
	PTD_EXTRA_BAD_TMA, /* erratum SKZ84 */
	PTD_EXTRA_CUT_CYC, /* erratum SKD007 */
};

/* In the first byte of a CFE's or a TRIG's payload: the next FUP says where it happened. */
#define PTD_EXTRA_HAS_IP 0x80

struct ptd_packet {
	struct pt_packet pt;
	/* Where pt.type is ppt_unknown; pt.size still counts. */
	enum ptd_extra_packet extra;
	const uint8_t *payload;
	uint64_t offset;
	uint64_t ip; /* of a TIP or FUP, in full; 0 when suppressed */
	const char *name; /* of a foreign packet */
};

enum ptd_packet_result {
	PTD_PACKET_OK,
	PTD_PACKET_END, /* the cursor stays at the first byte that was not used */
	PTD_PACKET_BAD, /* likewise; go on at the next PSB, or with ptd_packet_cursor_resync() */
	/* Of PEBS, which we do not read. pt.size is 0 if it cannot be stepped over. */
	PTD_PACKET_FOREIGN,
};

/* Points a zeroed or used @cursor at @period. False when memory is short. */
bool ptd_packet_cursor_seek(struct ptd_packet_cursor *cursor, const struct ptd_machine *machine,
			    const struct ptd_ring *ring, const struct ptd_period *period);
void ptd_packet_cursor_fini(struct ptd_packet_cursor *cursor);
/* A copy to read ahead with, until @cursor is next used. It needs no release. */
static inline struct ptd_packet_cursor ptd_packet_cursor_fork(struct ptd_packet_cursor *cursor)
{
	/* The two share libipt's decoder. */
	cursor->decoder_offset = UINT64_MAX;
	return *cursor;
}

enum ptd_packet_result ptd_packet_next(struct ptd_packet_cursor *cursor, struct ptd_packet *packet);

#endif
