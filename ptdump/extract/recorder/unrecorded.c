// SPDX-License-Identifier: GPL-2.0
/*
 * The dump has the code as it was last. To change code, the kernel makes every CPU call
 * do_sync_core() through a pointer, so each patch leaves that address in every ring, in a TIP that
 * can be read without any code. Where such a TIP is older than the record of patches, all the trace
 * before it may have run other code than we have. The walker then tries both: see walk_versions.c.
 */
#include "extract/recorder/unrecorded.h"

#include <string.h>

#include "decode/flow/history.h"
#include "decode/flow/known_functions.h"
#include "decode/flow/locate.h"
#include "decode/packet/packet.h"

/* The offset just after the last TIP to @ip in @period, or 0. */
static uint64_t find_last_tip(struct ptd_packet_cursor *cursor, uint64_t ip)
{
	struct ptd_packet packet;
	uint64_t found = 0;

	while (ptd_packet_next(cursor, &packet) == PTD_PACKET_OK)
		if (packet.pt.type == ppt_tip && packet.ip == ip)
			found = cursor->offset;
	return found;
}

/* Every form of a TIP holds the low two bytes of its address, right after its opcode. */
static bool may_hold_tip(const struct ptd_ring *ring, const struct ptd_period *period, uint16_t low)
{
	const uint8_t *at = ring->data + period->start + 1, *end = ring->data + period->readable;

	for (; at + 1 < end && (at = memchr(at, low & 0xff, end - 1 - at)); at++)
		if (at[1] == low >> 8 && (at[-1] & 0x1f) == 0x0d)
			return true;
	return false;
}

static enum ptd_status find_end(const struct ptd_capture *capture, struct ptd_ring *ring,
				uint64_t sync_ip, const struct ptd_host *host,
				struct ptd_error *err)
{
	PTD_AUTO(ptd_packet_cursor_fini) struct ptd_packet_cursor cursor = { 0 };
	uint64_t since = ptd_ring_times(capture, ring).since;
	uint64_t until = ptd_patches_known_from(&capture->sideband), last = ring->length;
	struct ptd_period period = { 0 };

	/* Without times, the record is no help. */
	if (since != PTD_TSC_UNKNOWN && since >= until)
		return PTD_OK;
	if (since != PTD_TSC_UNKNOWN)
		last = ptd_period_by_time(capture, ring, until);
	while (period.end <= last && period.end < ring->length) {
		PTD_TRY(ptd_check_cancel(host, err));
		period = ptd_period_at(ring, period.end);
		if (!may_hold_tip(ring, &period, sync_ip))
			continue;
		if (!ptd_packet_cursor_seek(&cursor, &capture->machine, ring, &period))
			return ptd_fail_memory(err);
		ring->unrecorded_end = find_last_tip(&cursor, sync_ip) ?: ring->unrecorded_end;
	}
	return PTD_OK;
}

enum ptd_status ptd_find_unrecorded_ends(struct ptd_capture *capture, const struct ptd_host *host,
					 struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &capture->symbols;
	uint64_t sync_ip = ptd_patcher_address(symbols);
	bool needs_sites = false;

	capture->sideband.knows_unrecorded_ends = sync_ip;
	ptd_vec_for_each(ring, &capture->rings) {
		if (sync_ip)
			PTD_TRY(find_end(capture, ring, sync_ip, host, err));
		needs_sites |= ring->unrecorded_end;
	}
	if (!needs_sites)
		ptd_vec_fini(&capture->sideband.sites);
	return PTD_OK;
}
