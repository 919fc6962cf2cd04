/* SPDX-License-Identifier: GPL-2.0 */
/* Reduces a segment's packets to the few that steer the flow, keeping the time on the way. */
#ifndef PTD_DECODE_PACKET_BRANCH_EVENT_H
#define PTD_DECODE_PACKET_BRANCH_EVENT_H

#include "decode/packet/clock.h"
#include "decode/packet/guest.h"

#define PTD_TNT8_BITS 6

enum ptd_cue_kind {
	PTD_CUE_NONE, /* used up: read another */
	PTD_CUE_TNT,
	PTD_CUE_TIP,
	PTD_CUE_FUP,
	PTD_CUE_PLACE, /* a FUP that only says where the flow was when another packet was written */
	PTD_CUE_ENABLE,
	PTD_CUE_DISABLE,
	PTD_CUE_OVERFLOW,
	PTD_CUE_STOP,
	/* The segment is over after any of these. */
	PTD_CUE_END,
	PTD_CUE_BAD,
	PTD_CUE_FOREIGN,
};

struct ptd_cue {
	enum ptd_cue_kind kind;
	bool has_ip;
	bool full; /* a TNT that was written because it filled up, so right after its last branch */
	bool abort; /* a FUP at which a transaction aborted */
	bool is_traced; /* a PLACE that is written only while branches are traced */
	bool follows_pip;
	uint8_t bit_count;
	uint64_t bits; /* the oldest is bit bit_count - 1 */
	uint64_t ip;
	/* The first and last times told since the cue before, or PTD_TSC_UNKNOWN. */
	uint64_t first_tsc, last_tsc;
};

/* What a PSB+ says. */
struct ptd_psb {
	enum ptd_cue_kind result; /* PTD_CUE_NONE if sound; else why it is not */
	bool has_ip; /* tracing was on */
	uint64_t ip, tsc;
};

struct ptd_reader {
	struct ptd_cursor cursor;
	struct ptd_clock clock;
	struct ptd_cue cue;
	struct ptd_vmx vmx;
	bool long_mode;
};

/* Starts a zeroed or used @reader on @segment, and reads its PSB+. False when memory is short. */
bool ptd_reader_start(struct ptd_reader *reader, const struct ptd_capture *capture,
		      const struct ptd_ring *ring, const struct ptd_segment *segment,
		      struct ptd_psb *psb);
void ptd_reader_fini(struct ptd_reader *reader);
/* Replaces reader->cue with the next. */
void ptd_reader_next(struct ptd_reader *reader);

/* A copy to read ahead with, until @reader is next used. It needs no release. */
static inline struct ptd_reader ptd_reader_fork(struct ptd_reader *reader)
{
	ptd_cursor_fork(&reader->cursor);
	return *reader;
}

/* Takes the next packet if it is a one-byte TNT, which is too simple to be worth a library call. */
static inline bool ptd_reader_take_tnt8(struct ptd_reader *reader, uint64_t *bits,
					unsigned int *count)
{
	struct ptd_cursor *cursor = &reader->cursor;
	unsigned int byte = cursor->offset < cursor->end ? cursor->ring->data[cursor->offset] : 0;

	if ((byte & 1) || byte <= 2)
		return false;
	cursor->offset++;
	*bits = byte >> 1;
	*count = 30 - __builtin_clz(byte);
	return true;
}

/* Whether the non-root bit marks the traced kernel itself, and not guests that it ran. */
bool ptd_ring_is_of_guest(const struct ptd_capture *capture, const struct ptd_ring *ring);

#endif
