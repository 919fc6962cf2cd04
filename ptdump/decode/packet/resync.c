// SPDX-License-Identifier: GPL-2.0
/*
 * Picks up the packets after damage that no PSB follows, since the end of a ring matters most.
 * Most addresses are compressed, but all kernel code has the same upper half.
 */
#include "decode/packet/resync.h"

#define KERNEL_UPPER_HALF 0xffffffff00000000ull

/* How much of its address @packet gives. */
static enum pt_ip_compression ip_form(const struct ptd_packet *packet)
{
	enum pt_packet_type type = packet->pt.type;

	return type == ppt_tip || type == ppt_tip_pge || type == ppt_fup ?
		       packet->pt.payload.ip.ipc :
		       pt_ipc_suppressed;
}

/* Whether decoding may go on from @cursor. If not, @next is the next offset worth a try. */
static bool is_way_back(struct ptd_packet_cursor cursor, const struct ptd_symbols *symbols,
			uint64_t *next)
{
	const struct ptd_ring *ring = cursor.ring;
	enum ptd_packet_result result;
	struct ptd_packet packet;
	bool may_be_user;

	*next = cursor.offset + 1;
	if (ptd_packet_next(&cursor, &packet) != PTD_PACKET_OK ||
	    ip_form(&packet) < pt_ipc_update_32 || !ptd_symbols_find(symbols, packet.ip))
		return false;
	may_be_user = ip_form(&packet) == pt_ipc_update_32 &&
		      (!ring->has_ctl || (ring->ctl & PTD_CTL_USER));
	while ((result = ptd_packet_next(&cursor, &packet)) == PTD_PACKET_OK) {
		if (ip_form(&packet) <= pt_ipc_update_32)
			continue;
		/* The CPU spells out a kernel address only when the one before was not one. */
		if (may_be_user && packet.ip >= KERNEL_UPPER_HALF)
			break;
		may_be_user = false;
	}
	*next = packet.offset;
	return result == PTD_PACKET_END;
}

bool ptd_packet_cursor_resync(struct ptd_packet_cursor *cursor, const struct ptd_symbols *symbols)
{
	struct ptd_packet_cursor trial = ptd_packet_cursor_fork(cursor);

	trial.last_ip = KERNEL_UPPER_HALF;
	trial.ip_before_overflow = 0;
	for (uint64_t next; trial.open_ended && trial.offset < trial.end; trial.offset = next) {
		if (is_way_back(trial, symbols, &next)) {
			*cursor = trial;
			return true;
		}
	}
	return false;
}

bool ptd_packet_cursor_pass_hole(struct ptd_packet_cursor *cursor, struct ptd_period *period,
				 const struct ptd_symbols *symbols)
{
	const struct ptd_ring *ring = cursor->ring;
	const struct ptd_hole *hole = period->hole;
	struct ptd_packet_cursor trial = ptd_packet_cursor_fork(cursor);

	/* What follows bytes in doubt may be from the ring's turn before. */
	while (hole && hole->cause != PTD_HOLE_DOUBT && period->synced &&
	       period->end == ring->length) {
		trial.offset = hole->offset + hole->size;
		hole = hole < ptd_vec_last(&ring->holes) ? hole + 1 : NULL;
		trial.end = hole ? hole->offset : ring->length;
		if (ptd_packet_cursor_resync(&trial, symbols)) {
			*cursor = trial;
			period->hole = hole;
			period->readable = trial.end;
			return true;
		}
	}
	return false;
}
