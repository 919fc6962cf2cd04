// SPDX-License-Identifier: GPL-2.0
/* The packets view, which is also decode.N. */
#include <inttypes.h>

#include "report/list/list_view.h"
#include "report/text/packet_line.h"
#include "report/view/views.h"

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	if (ptd_likely(entry->kind == PTD_ENTRY_PACKET))
		ptd_packet_write(output->out, entry->packet.read,
				 &output->question->capture->symbols,
				 entry->packet.is_of_guest ? NULL : ptd_output_cache(output));
	else
		ptd_out_printf(output->out, "%" PRIx64 "\t%s\t%s: %" PRIu64 " bytes skipped\n",
			       entry->skipped.offset, entry->skipped.name ? "unknown" : "gap",
			       entry->skipped.name ?: ptd_gaps[entry->skipped.cause].name,
			       entry->skipped.size);
}

/* The totals are the whole ring's, so a slice has none. */
static void end_ring(struct ptd_out *out, const struct ptd_lister *lister)
{
	const struct ptd_ring *ring = lister->scope->ring;

	if (lister->question->query->json)
		return;
	if (ptd_next_psb(ring, 0) == ring->length)
		ptd_out_puts(out, "no sync point\n");
	if (lister->is_whole && lister->undecoded)
		ptd_out_printf(out, "%" PRIu64 " bytes undecoded\n", lister->undecoded);
	if (lister->is_whole && lister->overflows)
		ptd_out_printf(out, "%" PRIu64 " overflows\n", lister->overflows);
}

enum ptd_status ptd_view_packets(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	static const struct ptd_list_view view = {
		.source = &ptd_packet_entries,
		.write = write_entry,
		.default_count = 100,
		.cache_size = sizeof(struct ptd_symbol_cache),
		.end_ring = end_ring,
	};

	return ptd_list_view_show(&view, question, out, err);
}
