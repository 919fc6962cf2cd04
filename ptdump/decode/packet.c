// SPDX-License-Identifier: GPL-2.0
/* Reads a segment's packets through libipt, and expands their addresses. */
#include "decode/packet.h"

#define OPCODE_EXTENDED 0x02
#define OPCODE_TRIG 0xd9

/*
 * Later versions of libipt know some of these. Catching them here keeps the output the same under
 * every version. After a BBP, the BIP packets look like TNT, so that block cannot be stepped over.
 */
static const struct foreign_packet {
	uint8_t opcode, extension, size;
	const char *name;
} foreign_packets[] = {
	{ OPCODE_EXTENDED, 0x13, 4, "cfe" }, { OPCODE_EXTENDED, 0x53, 11, "evd" },
	{ OPCODE_EXTENDED, 0x63, 0, "bbp" }, { OPCODE_EXTENDED, 0x33, 2, "bep" },
	{ OPCODE_EXTENDED, 0xb3, 2, "bep" }, { OPCODE_TRIG, 0, 0, "trig" },
};

bool ptd_cursor_seek(struct ptd_cursor *cursor, const struct ptd_ring *ring,
		     const struct ptd_segment *segment)
{
	if (cursor->ring != ring && ring->length) {
		struct pt_config config;

		ptd_cursor_fini(cursor);
		pt_config_init(&config);
		config.begin = (uint8_t *)ring->data;
		config.end = config.begin + ring->length;
		cursor->decoder = pt_pkt_alloc_decoder(&config);
		if (!cursor->decoder)
			return false;
		cursor->ring = ring;
		cursor->decoder_offset = UINT64_MAX;
	}
	cursor->offset = segment->start;
	cursor->end = segment->synced ? segment->readable : segment->start;
	cursor->open_ended = segment->hole || segment->end == ring->length;
	cursor->last_ip = cursor->ip_before_overflow = 0;
	return true;
}

void ptd_cursor_fini(struct ptd_cursor *cursor)
{
	if (cursor->decoder)
		pt_pkt_free_decoder(cursor->decoder);
	*cursor = (struct ptd_cursor){ 0 };
}

/* SDM volume 3, "IP Compression". A suppressed address leaves the last one in force. */
static uint64_t expand_ip(struct ptd_cursor *cursor, const struct pt_packet_ip *packet)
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

static const struct foreign_packet *find_foreign(const uint8_t *bytes, uint64_t left)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(foreign_packets); i++) {
		const struct foreign_packet *known = &foreign_packets[i];

		if (bytes[0] == known->opcode &&
		    (!known->extension || (left > 1 && bytes[1] == known->extension)))
			return known;
	}
	return NULL;
}

static enum ptd_packet_result cut_short(const struct ptd_cursor *cursor)
{
	return cursor->open_ended ? PTD_PACKET_END : PTD_PACKET_BAD;
}

enum ptd_packet_result ptd_packet_next(struct ptd_cursor *cursor, struct ptd_packet *packet)
{
	uint64_t left = cursor->end - cursor->offset;
	const struct foreign_packet *foreign;
	const uint8_t *bytes;
	int size;

	packet->offset = cursor->offset;
	if (!left)
		return PTD_PACKET_END;
	bytes = cursor->ring->data + cursor->offset;
	if (ptd_unlikely(bytes[0] == OPCODE_EXTENDED || bytes[0] == OPCODE_TRIG)) {
		foreign = find_foreign(bytes, left);
		if (left < (foreign ? foreign->size : 2))
			return cut_short(cursor);
		if (foreign) {
			packet->name = foreign->name;
			packet->pt.size = foreign->size;
			cursor->offset += foreign->size;
			return PTD_PACKET_FOREIGN;
		}
	}

	if (cursor->decoder_offset != cursor->offset)
		pt_pkt_sync_set(cursor->decoder, cursor->offset);
	cursor->decoder_offset = UINT64_MAX;
	size = pt_pkt_next(cursor->decoder, &packet->pt, sizeof(packet->pt));
	/* A PSB that runs into a hole is bad to libipt, which sees zeros there. */
	if (size == -pte_eos || (size > 0 && (uint64_t)size > left) ||
	    (size < 0 && left < PTD_PSB_SIZE && bytes[0] == OPCODE_EXTENDED && bytes[1] == 0x82))
		return cut_short(cursor);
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
