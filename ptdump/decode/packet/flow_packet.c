// SPDX-License-Identifier: GPL-2.0
/* Reduces a period's packets to the few that steer the flow. */
#include "decode/packet/flow_packet.h"

#include "decode/packet/quick_packets.h"

#define TNT64_BITS 47

static enum ptd_flow_packet_kind read_packet(struct ptd_flow_reader *reader, struct ptd_packet *raw)
{
	switch (ptd_packet_next(&reader->cursor, raw)) {
	case PTD_PACKET_OK:
		return PTD_FLOW_NONE;
	case PTD_PACKET_END:
		return PTD_FLOW_END;
	case PTD_PACKET_FOREIGN:
		return PTD_FLOW_FOREIGN;
	default:
		return PTD_FLOW_BAD;
	}
}

static bool has_ip(const struct ptd_packet *raw)
{
	return raw->pt.payload.ip.ipc != pt_ipc_suppressed;
}

/* When the next MTC that is in the trace fell due. A CPU may drop some. */
static uint64_t find_next_mtc(struct ptd_flow_reader *reader)
{
	struct ptd_packet_cursor cursor = ptd_packet_cursor_fork(&reader->cursor);
	struct ptd_clock clock = reader->clock;
	struct ptd_packet raw;

	while (ptd_packet_next(&cursor, &raw) == PTD_PACKET_OK && raw.pt.type != ppt_tsc) {
		if (raw.pt.type == ppt_mtc && ptd_clock_update(&clock, &raw.pt))
			return clock.exact;
	}
	return PTD_TSC_NEVER;
}

static void take_time(struct ptd_flow_reader *reader, const struct pt_packet *raw)
{
	struct ptd_clock *clock = &reader->clock;

	if (raw->type == ppt_cyc && ptd_clock_needs_limit(clock, raw->payload.cyc.value))
		clock->cycles_limit = find_next_mtc(reader);
	if (reader->vmx.mode && !clock->capture->machine.is_guest &&
	    (raw->type == ppt_tsc || raw->type == ppt_tma)) {
		/* That is the guest's TSC, at an offset from ours that we do not know. */
		clock->has_tma = false;
	} else if (ptd_clock_update(clock, raw)) {
		reader->packet.last_tsc = clock->now;
		if (reader->packet.first_tsc == PTD_TSC_UNKNOWN)
			reader->packet.first_tsc = clock->now;
	}
}

static void take_status(struct ptd_flow_reader *reader, const struct pt_packet *raw)
{
	if (ptd_vmx_heeds(raw)) {
		ptd_vmx_take(&reader->vmx, &reader->cursor, raw);
		reader->packet.follows_pip |= raw->type == ppt_pip;
		/* An overflow may swallow a MODE too, but only 64-bit code has a kernel address. */
		reader->long_mode |= raw->type == ppt_ovf;
	} else if (raw->type != ppt_mode) {
		take_time(reader, raw);
	} else if (raw->payload.mode.leaf == pt_mol_exec) {
		reader->long_mode = raw->payload.mode.bits.exec.csl;
	}
}

static enum ptd_flow_packet_kind read_psb(struct ptd_flow_reader *reader, struct ptd_psb *psb)
{
	struct ptd_packet raw;
	enum ptd_flow_packet_kind kind;

	while ((kind = read_packet(reader, &raw)) == PTD_FLOW_NONE) {
		switch (raw.pt.type) {
		case ppt_psbend:
			return PTD_FLOW_NONE;
		case ppt_ovf:
			take_status(reader, &raw.pt);
			return PTD_FLOW_OVERFLOW;
		case ppt_fup:
			psb->has_ip = has_ip(&raw);
			psb->ip = raw.ip;
			break;
		case ppt_tnt_8:
		case ppt_tnt_64:
		case ppt_tip:
		case ppt_tip_pge:
		case ppt_tip_pgd:
			return PTD_FLOW_BAD;
		default:
			take_status(reader, &raw.pt);
		}
	}
	return kind == PTD_FLOW_END && !reader->cursor.open_ended ? PTD_FLOW_BAD : kind;
}

bool ptd_flow_reader_start(struct ptd_flow_reader *reader, const struct ptd_capture *capture,
			   const struct ptd_ring *ring, const struct ptd_period *period,
			   struct ptd_psb *psb)
{
	if (!ptd_packet_cursor_seek_with_mode(&reader->cursor, &capture->machine, ring, period,
					      &reader->vmx))
		return false;
	ptd_clock_init(&reader->clock, capture, ring);
	reader->long_mode = true;
	*psb = (struct ptd_psb){ 0 };
	psb->result = period->synced ? read_psb(reader, psb) : PTD_FLOW_END;
	psb->has_ip &= psb->result == PTD_FLOW_NONE;
	psb->tsc = reader->clock.now;
	reader->packet = (struct ptd_flow_packet){ .kind = psb->result };
	return true;
}

void ptd_flow_reader_fini(struct ptd_flow_reader *reader)
{
	ptd_packet_cursor_fini(&reader->cursor);
}

static enum ptd_flow_packet_kind ip_packet(struct ptd_flow_packet *packet,
					   const struct ptd_packet *raw,
					   enum ptd_flow_packet_kind kind)
{
	packet->has_ip = has_ip(raw);
	packet->ip = raw->ip;
	return packet->has_ip || kind == PTD_FLOW_DISABLE ? kind : PTD_FLOW_BAD;
}

/* Whether a FUP that follows @raw only says where @raw happened. */
static bool claims_fup(const struct ptd_packet *raw)
{
	const struct pt_packet *pt = &raw->pt;

	switch (pt->type) {
	case ppt_ptw:
		return pt->payload.ptw.ip;
	case ppt_exstop:
		return pt->payload.exstop.ip;
	case ppt_mode:
		/* Event Trace writes a MODE.Exec whenever the interrupt flag changes. */
		return pt->payload.mode.leaf == pt_mol_exec || !pt->payload.mode.bits.tsx.abrt;
	case ppt_unknown:
		return (raw->extra == PTD_EXTRA_CFE || raw->extra == PTD_EXTRA_TRIG) &&
		       (raw->payload[0] & PTD_EXTRA_HAS_IP);
	default:
		return false;
	}
}

/* Takes one packet. Returns the flow packet that it makes, if any. */
static enum ptd_flow_packet_kind take_packet(struct ptd_flow_reader *reader,
					     const struct ptd_packet *raw, bool *fup_claimed)
{
	const struct pt_packet *pt = &raw->pt;
	struct ptd_flow_packet *packet = &reader->packet;

	switch (pt->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		packet->bits = pt->payload.tnt.payload;
		packet->bit_count = pt->payload.tnt.bit_size;
		packet->full = packet->bit_count == TNT64_BITS;
		return packet->bit_count ? PTD_FLOW_TNT : PTD_FLOW_NONE;
	case ppt_tip:
		return ip_packet(packet, raw, PTD_FLOW_TIP);
	case ppt_tip_pge:
		return ip_packet(packet, raw, PTD_FLOW_ENABLE);
	case ppt_tip_pgd:
		return ip_packet(packet, raw, PTD_FLOW_DISABLE);
	case ppt_fup:
		return ip_packet(packet, raw, *fup_claimed ? PTD_FLOW_PLACE : PTD_FLOW_FUP);
	case ppt_ovf:
		take_status(reader, pt);
		return PTD_FLOW_OVERFLOW;
	case ppt_stop:
		return PTD_FLOW_STOP;
	case ppt_psb:
	case ppt_psbend:
		return PTD_FLOW_BAD;
	default:
		if (pt->type == ppt_mode && pt->payload.mode.leaf == pt_mol_tsx)
			packet->abort = pt->payload.mode.bits.tsx.abrt;
		packet->is_traced |= pt->type == ppt_mode;
		*fup_claimed = !packet->abort && (*fup_claimed || claims_fup(raw));
		take_status(reader, pt);
		return PTD_FLOW_NONE;
	}
}

void ptd_flow_reader_next(struct ptd_flow_reader *reader)
{
	struct ptd_packet_cursor *cursor = &reader->cursor;
	struct ptd_flow_packet *packet = &reader->packet;
	bool fup_claimed = false;

	packet->first_tsc = packet->last_tsc = PTD_TSC_UNKNOWN;
	packet->abort = packet->is_traced = packet->follows_pip = false;
	do {
		uint8_t byte = cursor->offset < cursor->end ? cursor->ring->data[cursor->offset] :
							      1;
		struct ptd_packet raw;
		size_t size;

		if (byte == PTD_PAD) {
			cursor->offset++;
			packet->kind = PTD_FLOW_NONE;
			continue;
		}
		if (ptd_is_tnt8(byte)) {
			cursor->offset++;
			packet->kind = PTD_FLOW_TNT;
			packet->bits = byte >> 1;
			packet->bit_count = ptd_tnt8_count(byte);
			packet->full = packet->bit_count == PTD_TNT8_BITS;
			return;
		}
		size = ptd_near_tip(cursor, cursor->offset, &packet->ip);
		if (size) {
			cursor->offset += size;
			cursor->last_ip = packet->ip;
			packet->kind = PTD_FLOW_TIP;
			packet->has_ip = true;
			return;
		}
		packet->kind = read_packet(reader, &raw);
		if (packet->kind == PTD_FLOW_NONE)
			packet->kind = take_packet(reader, &raw, &fup_claimed);
	} while (packet->kind == PTD_FLOW_NONE);
}

/* A guest's own trace has the bit set throughout, and so also where it ends. */
bool ptd_ring_is_of_guest(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	struct ptd_period last = ptd_period_at(ring, ptd_period_start(ring, ring->length));
	struct ptd_psb psb;

	if (!capture->machine.is_guest ||
	    !ptd_flow_reader_start(&reader, capture, ring, &last, &psb))
		return false;
	while (reader.vmx.mode && reader.packet.kind < PTD_FLOW_END)
		ptd_flow_reader_next(&reader);
	return reader.vmx.mode;
}
