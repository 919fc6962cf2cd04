// SPDX-License-Identifier: GPL-2.0
/* Reads a period's packets through libipt, and expands their addresses. */
#include "decode/packet/packet.h"

#include <string.h>

#define OPCODE_EXTENDED 0x02
#define OPCODE_TRIG 0xd9

#define TRIG_RESERVED 0x1f
#define TRIG_HAS_COUNT 0x40
#define CYC_WITH_MORE 0x07
#define BAD_TMA_BYTES 8

/*
 * Later versions of libipt know some of these. Catching them here keeps the output the same under
 * every version. After a BBP, the BIP packets look like TNT, so that block cannot be stepped over.
 */
static const struct own_packet {
	uint8_t extension, size;
	enum ptd_extra_packet extra;
	const char *foreign_name;
} own_packets[] = {
	{ 0x13, 4, PTD_EXTRA_CFE, NULL },   { 0x53, 11, PTD_EXTRA_EVD, NULL },
	{ 0x63, 0, PTD_EXTRA_NONE, "bbp" }, { 0x33, 2, PTD_EXTRA_NONE, "bep" },
	{ 0xb3, 2, PTD_EXTRA_NONE, "bep" },
};

bool ptd_packet_cursor_seek(struct ptd_packet_cursor *cursor, const struct ptd_machine *machine,
			    const struct ptd_ring *ring, const struct ptd_period *period)
{
	if (cursor->ring != ring && ring->length) {
		struct pt_config config;

		ptd_packet_cursor_fini(cursor);
		pt_config_init(&config);
		config.begin = (uint8_t *)ring->data;
		config.end = config.begin + ring->length;
		cursor->decoder = pt_pkt_alloc_decoder(&config);
		if (!cursor->decoder)
			return false;
		pt_cpu_errata(&cursor->errata,
			      &(struct pt_cpu){ pcv_intel, machine->family, machine->model,
						machine->stepping });
		cursor->ring = ring;
		cursor->decoder_offset = UINT64_MAX;
	}
	cursor->offset = period->start;
	cursor->end = period->synced ? period->readable : period->start;
	cursor->open_ended = period->hole || period->end == ring->length;
	cursor->last_ip = cursor->ip_before_overflow = 0;
	return true;
}

void ptd_packet_cursor_fini(struct ptd_packet_cursor *cursor)
{
	if (cursor->decoder)
		pt_pkt_free_decoder(cursor->decoder);
	*cursor = (struct ptd_packet_cursor){ 0 };
}

/* SDM volume 3, "IP Compression". A suppressed address leaves the last one in force. */
static uint64_t expand_ip(struct ptd_packet_cursor *cursor, const struct pt_packet_ip *packet)
{
	uint64_t ip = packet->ip;

	/*
	 * After an OVF, libipt compresses against 0, and the SDM and perf against the address before.
	 * Go by the SDM, but for what can only be a user address below 2 GiB.
	 */
	if (ptd_unlikely(cursor->ip_before_overflow) && packet->ipc != pt_ipc_suppressed) {
		if (packet->ipc == pt_ipc_update_16 ||
		    (packet->ipc == pt_ipc_update_32 && ip >> 31))
			cursor->last_ip = cursor->ip_before_overflow;
		cursor->ip_before_overflow = 0;
	}
	switch (packet->ipc) {
	case pt_ipc_suppressed:
		return 0;
	case pt_ipc_update_16:
		ip |= cursor->last_ip & ~0xffffull;
		break;
	case pt_ipc_update_32:
		ip |= cursor->last_ip & ~0xffffffffull;
		break;
	case pt_ipc_update_48:
		ip |= cursor->last_ip & ~0xffffffffffffull;
		break;
	case pt_ipc_sext_48:
		ip = (uint64_t)((int64_t)(ip << 16) >> 16);
		break;
	case pt_ipc_full:
		break;
	}
	cursor->last_ip = ip;
	return ip;
}

static enum ptd_packet_result cut_short(const struct ptd_packet_cursor *cursor)
{
	return cursor->open_ended ? PTD_PACKET_END : PTD_PACKET_BAD;
}

/* @opcode_size of its @size bytes come before its payload. */
static enum ptd_packet_result take_own(struct ptd_packet_cursor *cursor, struct ptd_packet *packet,
				       enum ptd_extra_packet extra, uint8_t opcode_size,
				       uint8_t size)
{
	if (cursor->end - cursor->offset < size)
		return cut_short(cursor);
	packet->pt.type = ppt_unknown;
	packet->pt.size = size;
	packet->extra = extra;
	packet->payload = cursor->ring->data + cursor->offset + opcode_size;
	cursor->offset += size;
	return extra ? PTD_PACKET_OK : PTD_PACKET_FOREIGN;
}

enum ptd_packet_result ptd_packet_next(struct ptd_packet_cursor *cursor, struct ptd_packet *packet)
{
	uint64_t left = cursor->end - cursor->offset;
	const uint8_t *bytes;
	int size;

	packet->offset = cursor->offset;
	if (!left)
		return PTD_PACKET_END;
	bytes = cursor->ring->data + cursor->offset;
	/* Most packets are one-byte TNTs, which are too simple to be worth a library call. */
	if (!(bytes[0] & 1) && bytes[0] > OPCODE_EXTENDED) {
		unsigned int count = 30 - __builtin_clz(bytes[0]);

		packet->pt.type = ppt_tnt_8;
		packet->pt.size = 1;
		packet->pt.payload.tnt = (struct pt_packet_tnt){ count,
								 (bytes[0] >> 1) ^ 1u << count };
		cursor->offset++;
		return PTD_PACKET_OK;
	}
	if (ptd_unlikely(bytes[0] == OPCODE_EXTENDED || bytes[0] == OPCODE_TRIG)) {
		if (left < 2)
			return cut_short(cursor);
		if (bytes[0] == OPCODE_TRIG)
			return bytes[1] & TRIG_RESERVED ?
				       PTD_PACKET_BAD :
				       take_own(cursor, packet, PTD_EXTRA_TRIG, 1,
						bytes[1] & TRIG_HAS_COUNT ? 5 : 3);
		for (const struct own_packet *own = own_packets;
		     own < own_packets + PTD_ARRAY_SIZE(own_packets); own++) {
			packet->name = own->foreign_name;
			if (bytes[1] == own->extension)
				return take_own(cursor, packet, own->extra, 2, own->size);
		}
	}
	/* An OVF may take the place of all but the first byte of a CYC. */
	if (ptd_unlikely((bytes[0] & CYC_WITH_MORE) == CYC_WITH_MORE) && cursor->errata.skd007 &&
	    left >= 3 && !memcmp(bytes + 1, "\x02\xf3", 2))
		return take_own(cursor, packet, PTD_EXTRA_CUT_CYC, 1, 1);

	if (cursor->decoder_offset != cursor->offset)
		pt_pkt_sync_set(cursor->decoder, cursor->offset);
	cursor->decoder_offset = UINT64_MAX;
	size = pt_pkt_next(cursor->decoder, &packet->pt, sizeof(packet->pt));
	/* A PSB that runs into a hole is bad to libipt, which sees zeros there. */
	if (size == -pte_eos || (size > 0 && (uint64_t)size > left) ||
	    (size < 0 && left < PTD_PSB_SIZE && bytes[0] == OPCODE_EXTENDED && bytes[1] == 0x82))
		return cut_short(cursor);
	/* In a guest whose TSC is offset, a TMA holds nonsense, and a stray byte follows it. */
	if (size < 0 && cursor->errata.skz84 && bytes[0] == OPCODE_EXTENDED && bytes[1] == 0x73)
		return take_own(cursor, packet, PTD_EXTRA_BAD_TMA, 2, BAD_TMA_BYTES);
	if (size <= 0 || packet->pt.type <= ppt_unknown || packet->pt.type > ppt_ptw)
		return PTD_PACKET_BAD;
	cursor->offset += size;
	cursor->decoder_offset = cursor->offset;

	switch (packet->pt.type) {
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
	case ppt_fup:
		packet->ip = expand_ip(cursor, &packet->pt.payload.ip);
		break;
	case ppt_ovf:
		cursor->ip_before_overflow = cursor->last_ip ?: cursor->ip_before_overflow;
		cursor->last_ip = 0;
		break;
	default:
		break;
	}
	return PTD_PACKET_OK;
}
