/* SPDX-License-Identifier: GPL-2.0 */
/* Reduces a period's packets to the few that steer the flow, keeping the time on the way. */
#ifndef PTD_DECODE_PACKET_FLOW_PACKET_H
#define PTD_DECODE_PACKET_FLOW_PACKET_H

#include "decode/packet/clock.h"
#include "decode/packet/guest.h"

#define PTD_TNT8_BITS 6

enum ptd_flow_packet_kind {
	PTD_FLOW_NONE, /* used up: read another */
	PTD_FLOW_TNT,
	PTD_FLOW_TIP,
	PTD_FLOW_FUP,
	PTD_FLOW_PLACE, /* a FUP that only says where the flow was when another packet was written */
	PTD_FLOW_ENABLE,
	PTD_FLOW_DISABLE,
	PTD_FLOW_OVERFLOW,
	PTD_FLOW_STOP,
	/* The period is over after any of these. */
	PTD_FLOW_END,
	PTD_FLOW_BAD,
	PTD_FLOW_FOREIGN,
};

struct ptd_flow_packet {
	enum ptd_flow_packet_kind kind;
	bool has_ip;
	bool full; /* a TNT that was written because it filled up, so right after its last branch */
	bool abort; /* a FUP at which a transaction aborted */
	bool is_traced; /* a PLACE that is written only while branches are traced */
	bool follows_pip;
	uint8_t bit_count;
	uint64_t bits; /* the oldest is bit bit_count - 1 */
	uint64_t ip;
	/* The first and last times told since the flow packet before, or PTD_TSC_UNKNOWN. */
	uint64_t first_tsc, last_tsc;
};

/* What a PSB+ says. */
struct ptd_psb {
	enum ptd_flow_packet_kind result; /* PTD_FLOW_NONE if sound; else why it is not */
	bool has_ip; /* tracing was on */
	uint64_t ip, tsc;
};

struct ptd_flow_reader {
	struct ptd_packet_cursor cursor;
	struct ptd_clock clock;
	struct ptd_flow_packet packet;
	struct ptd_vmx vmx;
	bool long_mode;
};

/* Starts a zeroed or used @reader on @period, and reads its PSB+. False when memory is short. */
bool ptd_flow_reader_start(struct ptd_flow_reader *reader, const struct ptd_capture *capture,
			   const struct ptd_ring *ring, const struct ptd_period *period,
			   struct ptd_psb *psb);
void ptd_flow_reader_fini(struct ptd_flow_reader *reader);
/* Replaces reader->packet with the next. */
void ptd_flow_reader_next(struct ptd_flow_reader *reader);

/* A copy to read ahead with, until @reader is next used. It needs no release. */
static inline struct ptd_flow_reader ptd_flow_reader_fork(struct ptd_flow_reader *reader)
{
	ptd_packet_cursor_fork(&reader->cursor);
	return *reader;
}

/* Whether the non-root bit marks the traced kernel itself, and not guests that it ran. */
bool ptd_ring_is_of_guest(const struct ptd_capture *capture, const struct ptd_ring *ring);

#endif
