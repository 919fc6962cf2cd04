// SPDX-License-Identifier: GPL-2.0
/* Reduces a segment's packets to the few that steer the flow. */
#include "decode/packet/branch_event.h"

#define TNT64_BITS 47

static enum ptd_cue_kind read_packet(struct ptd_reader *reader, struct ptd_packet *packet)
{
	switch (ptd_packet_next(&reader->cursor, packet)) {
	case PTD_PACKET_OK:
		return PTD_CUE_NONE;
	case PTD_PACKET_END:
		return PTD_CUE_END;
	case PTD_PACKET_FOREIGN:
		return PTD_CUE_FOREIGN;
	default:
		return PTD_CUE_BAD;
	}
}

static bool has_ip(const struct ptd_packet *packet)
{
	return packet->pt.payload.ip.ipc != pt_ipc_suppressed;
}

/* When the next MTC that is in the trace fell due. A CPU may drop some. */
static uint64_t find_next_mtc(struct ptd_reader *reader)
{
	struct ptd_cursor cursor = ptd_cursor_fork(&reader->cursor);
	struct ptd_clock clock = reader->clock;
	struct ptd_packet packet;

	while (ptd_packet_next(&cursor, &packet) == PTD_PACKET_OK && packet.pt.type != ppt_tsc) {
		if (packet.pt.type == ppt_mtc && ptd_clock_update(&clock, &packet.pt))
			return clock.exact;
	}
	return PTD_TSC_NEVER;
}

static void take_time(struct ptd_reader *reader, const struct pt_packet *packet)
{
	struct ptd_clock *clock = &reader->clock;

	if (packet->type == ppt_cyc && ptd_clock_needs_limit(clock, packet->payload.cyc.value))
		clock->cycles_limit = find_next_mtc(reader);
	if (reader->vmx.mode && !clock->capture->machine.is_guest &&
	    (packet->type == ppt_tsc || packet->type == ppt_tma)) {
		/* That is the guest's TSC, at an offset from ours that we do not know. */
		clock->has_tma = false;
	} else if (ptd_clock_update(clock, packet)) {
		reader->cue.last_tsc = clock->now;
		if (reader->cue.first_tsc == PTD_TSC_UNKNOWN)
			reader->cue.first_tsc = clock->now;
	}
}

static void take_status(struct ptd_reader *reader, const struct pt_packet *packet)
{
	if (ptd_vmx_heeds(packet)) {
		ptd_vmx_take(&reader->vmx, &reader->cursor, packet);
		reader->cue.follows_pip |= packet->type == ppt_pip;
		/* An overflow may swallow a MODE too, but only 64-bit code has a kernel address. */
		reader->long_mode |= packet->type == ppt_ovf;
	} else if (packet->type != ppt_mode) {
		take_time(reader, packet);
	} else if (packet->payload.mode.leaf == pt_mol_exec) {
		reader->long_mode = packet->payload.mode.bits.exec.csl;
	}
}

static enum ptd_cue_kind read_psb(struct ptd_reader *reader, struct ptd_psb *psb)
{
	struct ptd_packet packet;
	enum ptd_cue_kind kind;

	while ((kind = read_packet(reader, &packet)) == PTD_CUE_NONE) {
		switch (packet.pt.type) {
		case ppt_psbend:
			return PTD_CUE_NONE;
		case ppt_ovf:
			take_status(reader, &packet.pt);
			return PTD_CUE_OVERFLOW;
		case ppt_fup:
			psb->has_ip = has_ip(&packet);
			psb->ip = packet.ip;
			break;
		case ppt_tnt_8:
		case ppt_tnt_64:
		case ppt_tip:
		case ppt_tip_pge:
		case ppt_tip_pgd:
			return PTD_CUE_BAD;
		default:
			take_status(reader, &packet.pt);
		}
	}
	return kind == PTD_CUE_END && !reader->cursor.open_ended ? PTD_CUE_BAD : kind;
}

bool ptd_reader_start(struct ptd_reader *reader, const struct ptd_capture *capture,
		      const struct ptd_ring *ring, const struct ptd_segment *segment,
		      struct ptd_psb *psb)
{
	if (!ptd_cursor_seek_with_mode(&reader->cursor, &capture->machine, ring, segment,
				       &reader->vmx))
		return false;
	ptd_clock_init(&reader->clock, capture, ring);
	reader->long_mode = true;
	*psb = (struct ptd_psb){ 0 };
	psb->result = segment->synced ? read_psb(reader, psb) : PTD_CUE_END;
	psb->has_ip &= psb->result == PTD_CUE_NONE;
	psb->tsc = reader->clock.now;
	reader->cue = (struct ptd_cue){ .kind = psb->result };
	return true;
}

void ptd_reader_fini(struct ptd_reader *reader)
{
	ptd_cursor_fini(&reader->cursor);
}

static enum ptd_cue_kind ip_cue(struct ptd_cue *cue, const struct ptd_packet *packet,
				enum ptd_cue_kind kind)
{
	cue->has_ip = has_ip(packet);
	cue->ip = packet->ip;
	return cue->has_ip || kind == PTD_CUE_DISABLE ? kind : PTD_CUE_BAD;
}

/* Whether a FUP that follows @packet only says where @packet happened. */
static bool claims_fup(const struct ptd_packet *packet)
{
	const struct pt_packet *pt = &packet->pt;

	switch (pt->type) {
	case ppt_ptw:
		return pt->payload.ptw.ip;
	case ppt_exstop:
		return pt->payload.exstop.ip;
	case ppt_mode:
		/* Event Trace writes a MODE.Exec whenever the interrupt flag changes. */
		return pt->payload.mode.leaf == pt_mol_exec || !pt->payload.mode.bits.tsx.abrt;
	case ppt_unknown:
		return (packet->extra == PTD_EXTRA_CFE || packet->extra == PTD_EXTRA_TRIG) &&
		       (packet->payload[0] & PTD_EXTRA_HAS_IP);
	default:
		return false;
	}
}

/* Takes one packet. Returns the cue that it makes, if any. */
static enum ptd_cue_kind take_packet(struct ptd_reader *reader, const struct ptd_packet *packet,
				     bool *fup_claimed)
{
	const struct pt_packet *pt = &packet->pt;
	struct ptd_cue *cue = &reader->cue;

	switch (pt->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		cue->bits = pt->payload.tnt.payload;
		cue->bit_count = pt->payload.tnt.bit_size;
		cue->full = cue->bit_count == TNT64_BITS;
		return cue->bit_count ? PTD_CUE_TNT : PTD_CUE_NONE;
	case ppt_tip:
		return ip_cue(cue, packet, PTD_CUE_TIP);
	case ppt_tip_pge:
		return ip_cue(cue, packet, PTD_CUE_ENABLE);
	case ppt_tip_pgd:
		return ip_cue(cue, packet, PTD_CUE_DISABLE);
	case ppt_fup:
		return ip_cue(cue, packet, *fup_claimed ? PTD_CUE_PLACE : PTD_CUE_FUP);
	case ppt_ovf:
		take_status(reader, pt);
		return PTD_CUE_OVERFLOW;
	case ppt_stop:
		return PTD_CUE_STOP;
	case ppt_psb:
	case ppt_psbend:
		return PTD_CUE_BAD;
	default:
		if (pt->type == ppt_mode && pt->payload.mode.leaf == pt_mol_tsx)
			cue->abort = pt->payload.mode.bits.tsx.abrt;
		cue->is_traced |= pt->type == ppt_mode;
		*fup_claimed = !cue->abort && (*fup_claimed || claims_fup(packet));
		take_status(reader, pt);
		return PTD_CUE_NONE;
	}
}

void ptd_reader_next(struct ptd_reader *reader)
{
	struct ptd_cursor *cursor = &reader->cursor;
	struct ptd_cue *cue = &reader->cue;
	bool fup_claimed = false;

	cue->first_tsc = cue->last_tsc = PTD_TSC_UNKNOWN;
	cue->abort = cue->is_traced = cue->follows_pip = false;
	do {
		uint8_t byte = cursor->offset < cursor->end ? cursor->ring->data[cursor->offset] :
							      1;
		struct ptd_packet packet;

		/* Most of a trace is one-byte TNT and PAD, too simple to be worth a library call. */
		if (!(byte & 1) && byte != 2) {
			cursor->offset++;
			cue->kind = byte ? PTD_CUE_TNT : PTD_CUE_NONE;
			cue->bits = byte >> 1;
			cue->bit_count = 30 - __builtin_clz(byte | 2);
			cue->full = cue->bit_count == PTD_TNT8_BITS;
			continue;
		}
		cue->kind = read_packet(reader, &packet);
		if (cue->kind == PTD_CUE_NONE)
			cue->kind = take_packet(reader, &packet, &fup_claimed);
	} while (cue->kind == PTD_CUE_NONE);
}

/* A guest's own trace has the bit set throughout, and so also where it ends. */
bool ptd_ring_is_of_guest(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	PTD_AUTO(ptd_reader_fini) struct ptd_reader reader = { 0 };
	struct ptd_segment last = ptd_segment_at(ring, ptd_segment_start(ring, ring->length));
	struct ptd_psb psb;

	if (!capture->machine.is_guest || !ptd_reader_start(&reader, capture, ring, &last, &psb))
		return false;
	while (reader.vmx.mode && reader.cue.kind < PTD_CUE_END)
		ptd_reader_next(&reader);
	return reader.vmx.mode;
}
