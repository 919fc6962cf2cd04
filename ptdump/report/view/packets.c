// SPDX-License-Identifier: GPL-2.0
/* The packets view, which is also decode.N. */
#include <inttypes.h>

#include "decode/packet/guest.h"
#include "decode/flow/locate.h"
#include "decode/packet/resync.h"
#include "report/text/format.h"
#include "report/text/packet_line.h"
#include "report/view/views.h"

#define DEFAULT_COUNT 100

struct reader {
	struct ptd_packet_cursor cursor;
	uint64_t undecoded, overflows;
	uint32_t gaps;
	/* Last, so that two threads' busiest members never share a cache line. */
	struct ptd_symbol_cache cache;
};

struct packets {
	const struct ptd_question *question;
	const struct ptd_ring *ring;
	bool is_guest_ring;
	uint64_t from, to; /* lines with these offsets are in view */
	uint64_t first, skip; /* and of those, the first period's first few are left out */
	struct reader *readers; /* one for each worker */
};

/* Where one period's lines go. */
struct lines {
	const struct packets *packets;
	struct ptd_out *out; /* NULL when only counting */
	uint64_t skip, count;
};

static void packets_fini(struct packets *packets)
{
	for (unsigned int i = 0; packets->readers && i < packets->question->engine->threads; i++)
		ptd_packet_cursor_fini(&packets->readers[i].cursor);
	free(packets->readers);
}

static inline bool takes_line(struct lines *lines, uint64_t offset)
{
	return offset >= lines->packets->from && offset < lines->packets->to &&
	       ++lines->count > lines->skip && lines->out;
}

static void mark_loss(struct lines *lines, struct reader *reader, uint64_t offset, uint64_t size,
		      enum ptd_gap gap, const char *name)
{
	if (!takes_line(lines, offset))
		return;
	reader->undecoded += size;
	reader->gaps |= 1u << gap;
	ptd_out_printf(lines->out, "%" PRIx64 "\t%s\t%s: %" PRIu64 " bytes skipped\n", offset,
		       name ? "unknown" : "gap", name ?: ptd_gaps[gap].name, size);
}

/* Returns false if the rest of the period cannot be read. */
static bool read_packets(struct lines *lines, struct reader *reader, struct ptd_vmx *vmx)
{
	const struct packets *packets = lines->packets;
	struct ptd_packet_cursor *cursor = &reader->cursor;
	enum ptd_packet_result result;
	struct ptd_packet packet;

	while ((result = ptd_packet_next(cursor, &packet)) != PTD_PACKET_END) {
		if (ptd_unlikely(result != PTD_PACKET_OK)) {
			bool is_foreign = result == PTD_PACKET_FOREIGN;
			uint64_t size = is_foreign ? packet.pt.size : 0;

			if (!is_foreign &&
			    ptd_packet_cursor_resync(cursor, &packets->question->capture->symbols))
				size = cursor->offset - packet.offset;
			mark_loss(lines, reader, packet.offset, size ?: cursor->end - packet.offset,
				  is_foreign ? PTD_GAP_FOREIGN_PACKET : PTD_GAP_BAD_PACKET,
				  is_foreign ? packet.name : NULL);
			if (!size)
				return false;
			continue;
		}
		if (ptd_unlikely(ptd_vmx_heeds(&packet.pt)))
			ptd_vmx_take(vmx, cursor, &packet.pt);
		if (takes_line(lines, packet.offset)) {
			reader->overflows += packet.pt.type == ppt_ovf;
			/* A guest's addresses get none of the host's names. */
			ptd_packet_write(lines->out, &packet, &packets->question->capture->symbols,
					 vmx->mode && !packets->is_guest_ring ? NULL :
										&reader->cache);
		}
	}
	return true;
}

static bool read_period(struct lines *lines, struct reader *reader, struct ptd_period *period)
{
	const struct ptd_symbols *symbols = &lines->packets->question->capture->symbols;
	struct ptd_packet_cursor *cursor = &reader->cursor;
	struct ptd_vmx vmx;
	bool goes_on = true;

	if (!ptd_packet_cursor_seek_with_mode(cursor, &lines->packets->question->capture->machine,
					      lines->packets->ring, period, &vmx))
		return false;
	while (goes_on) {
		uint64_t stop = read_packets(lines, reader, &vmx) ? cursor->offset : cursor->end;
		const struct ptd_hole *hole = period->hole;

		goes_on = ptd_packet_cursor_pass_hole(cursor, period, symbols);
		if (hole)
			mark_loss(lines, reader, stop,
				  (goes_on ? cursor->offset : period->end) - stop,
				  ptd_gap_of_hole(hole), NULL);
		else if (lines->out)
			reader->undecoded += period->end - stop;
	}
	return true;
}

static void render(void *ctx, struct ptd_worker *worker)
{
	const struct packets *packets = ctx;

	for (uint64_t offset = worker->start; offset < worker->end;) {
		struct ptd_period period = ptd_period_at(packets->ring, offset);
		struct lines lines = { packets, &worker->text,
				       offset == packets->first ? packets->skip : 0, 0 };

		worker->out_of_memory |= !read_period(&lines, &packets->readers[worker->index],
						      &period);
		offset = period.end;
	}
}

/* Goes back a period at a time until there are @wanted lines. */
static enum ptd_status find_start(struct packets *packets, uint64_t wanted, struct ptd_error *err)
{
	uint64_t count = 0;

	packets->skip = 0;
	if (wanted == PTD_COUNT_ALL) {
		packets->first = ptd_period_start(packets->ring, packets->from);
		return PTD_OK;
	}
	for (packets->first = packets->to; packets->first > packets->from && count < wanted;) {
		struct ptd_period period = ptd_period_at(
			packets->ring, ptd_period_start(packets->ring, packets->first - 1));
		struct lines lines = { .packets = packets };

		PTD_TRY(ptd_check_cancel(packets->question->engine->host, err));
		if (!read_period(&lines, &packets->readers[0], &period))
			return ptd_fail_memory(err);
		count += lines.count;
		packets->first = period.start;
	}
	packets->skip = count - PTD_MIN(count, wanted);
	return PTD_OK;
}

static enum ptd_status find_offsets(struct packets *packets, const struct ptd_scope *scope,
				    struct ptd_error *err)
{
	struct ptd_engine *engine = packets->question->engine;
	struct ptd_location location;

	packets->from = 0;
	packets->to = scope->ring->length;
	if (scope->from_tsc) {
		PTD_TRY(ptd_locate(engine, scope->ring,
				   (struct ptd_bound){ PTD_POS_MAX, scope->from_tsc }, &location,
				   err));
		packets->from = location.offset;
	}
	if (scope->end.pos.psb != UINT64_MAX || scope->end.tsc != PTD_TSC_NEVER) {
		PTD_TRY(ptd_locate(engine, scope->ring, scope->end, &location, err));
		packets->to = location.offset;
	}
	return PTD_OK;
}

/* The totals are the whole ring's, so a slice has none. */
static void close_ring(struct packets *packets, bool is_whole, struct ptd_out *out)
{
	struct ptd_engine *engine = packets->question->engine;
	uint64_t undecoded = 0, overflows = 0;

	for (unsigned int i = 0; i < engine->threads; i++) {
		struct reader *reader = &packets->readers[i];

		undecoded += reader->undecoded;
		overflows += reader->overflows;
		engine->gaps[ptd_ring_index(engine->capture, packets->ring)] |= reader->gaps;
		reader->undecoded = reader->overflows = reader->gaps = 0;
	}
	if (ptd_next_psb(packets->ring, 0) == packets->ring->length)
		ptd_out_puts(out, "no sync point\n");
	if (is_whole && undecoded)
		ptd_out_printf(out, "%" PRIu64 " bytes undecoded\n", undecoded);
	if (is_whole && overflows)
		ptd_out_printf(out, "%" PRIu64 " overflows\n", overflows);
}

enum ptd_status ptd_view_packets(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	uint64_t wanted = ptd_entry_count(question->query, DEFAULT_COUNT);
	PTD_AUTO(packets_fini)
	struct packets packets = {
		.question = question,
		.readers = calloc(question->engine->threads, sizeof(*packets.readers)),
	};

	if (!packets.readers)
		return ptd_fail_memory(err);
	ptd_vec_for_each(scope, &question->scopes) {
		struct ptd_pass pass = { .ring = scope->ring,
					 .packets_only = true,
					 .render = render,
					 .ctx = &packets,
					 .out = out };

		ptd_out_heading(out, question, scope);
		packets.ring = scope->ring;
		packets.is_guest_ring = ptd_ring_is_of_guest(question->capture, scope->ring);
		PTD_TRY(find_offsets(&packets, scope, err));
		PTD_TRY(find_start(&packets, wanted, err));
		pass.first = packets.first;
		pass.last = packets.to - 1;
		if (packets.first < packets.to)
			PTD_TRY(ptd_engine_run(question->engine, &pass, err));
		close_ring(&packets,
			   !packets.first && !packets.skip && !packets.from &&
				   packets.to == scope->ring->length,
			   out);
	}
	return PTD_OK;
}
