// SPDX-License-Identifier: GPL-2.0
/* Prints the address of each TIP and TIP.PGE in a file of PT bytes, and our clock's time there. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "decode/packet/flow_packet.h"
#include "saved/saved.h"

int main(int argc, char **argv)
{
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	struct ptd_period period = { 0 };
	struct ptd_error error;
	struct ptd_ring *ring;
	struct ptd_psb psb;

	if (argc != 6)
		errx(2, "usage: FILE EAX EBX MTC_FREQ RATIO");
	if (ptd_saved_load_raw(&capture, argv[1], &error))
		errx(1, "%s", error.message);
	ring = capture.rings.items;
	ring->has_ctl = true;
	ring->ctl = PTD_CTL_MTC_EN | strtoull(argv[4], NULL, 0) << 14;
	capture.machine.tsc_art_den = strtoul(argv[2], NULL, 0);
	capture.machine.tsc_art_num = strtoul(argv[3], NULL, 0);
	capture.machine.max_nonturbo_ratio = strtoul(argv[5], NULL, 0);

	while (period.end < ring->length) {
		period = ptd_period_at(ring, period.end);
		if (!ptd_flow_reader_start(&reader, &capture, ring, &period, &psb))
			errx(1, "out of memory");
		for (; reader.packet.kind < PTD_FLOW_END; ptd_flow_reader_next(&reader))
			if (reader.packet.kind == PTD_FLOW_TIP ||
			    reader.packet.kind == PTD_FLOW_ENABLE)
				printf("%" PRIx64 " %" PRIu64 "\n", reader.packet.ip,
				       reader.clock.now);
	}
	return 0;
}
