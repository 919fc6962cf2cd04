// SPDX-License-Identifier: GPL-2.0
/* Finds the indirect branches to one address. Their TIPs can be read without any code. */
#include "decode/packet/tip_search.h"

#include <string.h>

#include "decode/packet/flow_packet.h"

/* Every form of a TIP holds the low two bytes of its address, right after its opcode. */
static bool may_hold_tip(const struct ptd_ring *ring, const struct ptd_period *period, uint16_t low)
{
	const uint8_t *at = ring->data + period->start + 1, *end = ring->data + period->readable;

	for (; at + 1 < end && (at = memchr(at, low & 0xff, end - 1 - at)); at++)
		if (at[1] == low >> 8 && (at[-1] & 0x1f) == 0x0d)
			return true;
	return false;
}

static void search_period(struct ptd_tips *tips, struct ptd_flow_reader *reader, uint64_t ip)
{
	const struct ptd_flow_packet *packet = &reader->packet;

	while (packet->kind < PTD_FLOW_END) {
		ptd_flow_reader_next(reader);
		if (tips->by == PTD_TSC_NEVER)
			tips->by = packet->first_tsc ?: PTD_TSC_NEVER;
		if (packet->kind == PTD_FLOW_TIP && packet->ip == ip)
			*tips = (struct ptd_tips){ tips->count + 1, reader->cursor.offset,
						   reader->clock.now, PTD_TSC_NEVER };
	}
}

enum ptd_status ptd_tips_find(struct ptd_tips *tips, const struct ptd_capture *capture,
			      const struct ptd_ring *ring, uint64_t ip, uint64_t last,
			      const struct ptd_host *host, struct ptd_error *err)
{
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	struct ptd_period period = { 0 };
	struct ptd_psb psb;

	*tips = (struct ptd_tips){ 0 };
	while (ip && period.end <= last && period.end < ring->length) {
		PTD_TRY(ptd_check_cancel(host, err));
		period = ptd_period_at(ring, period.end);
		if (tips->by != PTD_TSC_NEVER && !may_hold_tip(ring, &period, ip))
			continue;
		if (!ptd_flow_reader_start(&reader, capture, ring, &period, &psb))
			return ptd_fail_memory(err);
		if (tips->by == PTD_TSC_NEVER)
			tips->by = psb.tsc ?: PTD_TSC_NEVER;
		search_period(tips, &reader, ip);
	}
	return PTD_OK;
}
