// SPDX-License-Identifier: GPL-2.0
/*
 * Only packets that are understood are copied. Bytes that no decoder reads may hold anything, so they
 * become padding, or where they were damage, bytes that are no packet either.
 */
#include "saved/share_ring.h"

#include "decode/packet/resync.h"

#define NO_PACKET 0x05
#define EXTENDED_OPCODE_BYTES 2

struct ring_copy {
	const struct ptd_capture *capture;
	struct ptd_packet_cursor cursor;
	struct ptd_out *out;
	uint64_t written;
	bool is_in_user_mode;
};

static void ring_copy_fini(struct ring_copy *copy)
{
	ptd_packet_cursor_fini(&copy->cursor);
}

static void fill_to(struct ring_copy *copy, uint64_t end, uint8_t byte)
{
	for (size_t len; copy->written < end; copy->written += len) {
		char *at = ptd_out_begin(copy->out,
					 len = PTD_MIN(end - copy->written, PTD_PAGE_SIZE));

		if (at)
			ptd_out_end(copy->out, (char *)memset(at, byte, len) + len);
	}
}

/* Copies the first @kept of @size bytes, and puts @rest in place of the others. */
static void put(struct ring_copy *copy, size_t size, size_t kept, uint64_t rest)
{
	size_t replaced = PTD_MIN(size - kept, sizeof(rest));

	ptd_out_write(copy->out, copy->cursor.ring->data + copy->written, kept);
	ptd_out_write(copy->out, &rest, replaced);
	copy->written += kept + replaced;
	fill_to(copy, copy->written + size - kept - replaced, 0);
}

/* A kernel address never takes its upper bits from a user one, so it still reads the same. */
static void put_address(struct ring_copy *copy, const struct ptd_packet *packet)
{
	if (packet->pt.payload.ip.ipc != pt_ipc_suppressed)
		copy->is_in_user_mode = !(packet->ip >> 63);
	put(copy, packet->pt.size, copy->is_in_user_mode ? 1 : packet->pt.size,
	    ptd_shared_address(packet->ip));
}

static void put_packet(struct ring_copy *copy, const struct ptd_packet *packet)
{
	const struct pt_packet *pt = &packet->pt;

	switch (pt->type) {
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		put_address(copy, packet);
		break;
	/* A program's branches tell of its data. Only their number stays. */
	case ppt_tnt_8:
		put(copy, pt->size, !copy->is_in_user_mode, 2u << pt->payload.tnt.bit_size);
		break;
	case ppt_tnt_64:
		put(copy, pt->size, copy->is_in_user_mode ? EXTENDED_OPCODE_BYTES : pt->size,
		    1ull << pt->payload.tnt.bit_size);
		break;
	case ppt_pip:
		put(copy, pt->size, EXTENDED_OPCODE_BYTES, pt->payload.pip.nr);
		break;
	case ppt_ptw:
	case ppt_vmcs:
		put(copy, pt->size, EXTENDED_OPCODE_BYTES, 0);
		break;
	case ppt_mnt:
		put(copy, pt->size, EXTENDED_OPCODE_BYTES + 1, 0);
		break;
	default:
		put(copy, pt->size,
		    pt->type == ppt_unknown && packet->extra == PTD_EXTRA_EVD ?
			    EXTENDED_OPCODE_BYTES + 1 :
			    pt->size,
		    0);
	}
}

/* As far as the cursor's stretch goes, and by the same way round damage as the decoders take. */
static void copy_stretch(struct ring_copy *copy)
{
	struct ptd_packet_cursor *cursor = &copy->cursor;
	enum ptd_packet_result result;
	struct ptd_packet packet;

	fill_to(copy, cursor->offset, 0);
	while ((result = ptd_packet_next(cursor, &packet)) != PTD_PACKET_END) {
		if (result == PTD_PACKET_OK) {
			put_packet(copy, &packet);
		} else if (result == PTD_PACKET_FOREIGN) {
			put(copy, EXTENDED_OPCODE_BYTES, EXTENDED_OPCODE_BYTES, 0);
			break;
		} else if (ptd_packet_cursor_resync(cursor, &copy->capture->symbols)) {
			fill_to(copy, cursor->offset, NO_PACKET);
		} else {
			fill_to(copy, cursor->end, NO_PACKET);
			break;
		}
	}
}

enum ptd_status ptd_share_ring(const struct ptd_capture *capture, const struct ptd_ring *ring,
			       struct ptd_out *out, const struct ptd_host *host,
			       struct ptd_error *err)
{
	PTD_AUTO(ring_copy_fini) struct ring_copy copy = { capture, .out = out };

	while (copy.written < ring->length) {
		struct ptd_period period = ptd_period_at(ring, copy.written);

		PTD_TRY(ptd_check_cancel(host, err));
		if (!ptd_packet_cursor_seek(&copy.cursor, &capture->machine, ring, &period))
			return ptd_fail_memory(err);
		do
			copy_stretch(&copy);
		while (ptd_packet_cursor_pass_hole(&copy.cursor, &period, &capture->symbols));
		fill_to(&copy, period.end, 0);
	}
	return PTD_OK;
}
