// SPDX-License-Identifier: GPL-2.0
/* A ring's packets, and the bytes between them that cannot be read. */
#include "decode/flow/locate.h"
#include "decode/packet/guest.h"
#include "decode/packet/resync.h"
#include "query/list/entry_source.h"

struct packet_reader {
	struct ptd_sink *sink;
	const struct ptd_capture *capture;
	struct ptd_packet_cursor cursor;
	struct ptd_vmx vmx;
	bool is_guest_ring;
};

static void reader_fini(struct packet_reader *reader)
{
	ptd_packet_cursor_fini(&reader->cursor);
}

static inline bool put(struct ptd_sink *sink, uint64_t offset, const struct ptd_entry *entry)
{
	return offset >= sink->lister->from && offset < sink->lister->to &&
	       ptd_sink_put(sink, entry);
}

static void skip(struct ptd_sink *sink, uint64_t offset, uint64_t size, enum ptd_gap cause,
		 const char *name)
{
	const struct ptd_question *question = sink->output.question;

	if (!put(sink, offset,
		 &(struct ptd_entry){ PTD_ENTRY_SKIPPED,
				      .skipped = { offset, size, cause, name } }))
		return;
	sink->lister->undecoded += size;
	question->engine->gaps[ptd_ring_number(question->capture, sink->output.ring)] |= 1u
											 << cause;
}

/* Returns false if the rest of the period cannot be read. */
static bool read_packets(struct packet_reader *reader)
{
	struct ptd_packet_cursor *cursor = &reader->cursor;
	enum ptd_packet_result result;
	struct ptd_packet packet;
	struct ptd_entry entry = { PTD_ENTRY_PACKET, .packet.read = &packet };

	while ((result = ptd_packet_next(cursor, &packet)) != PTD_PACKET_END) {
		if (ptd_unlikely(result != PTD_PACKET_OK)) {
			bool is_foreign = result == PTD_PACKET_FOREIGN;
			uint64_t size = is_foreign ? packet.pt.size : 0;

			if (!is_foreign &&
			    ptd_packet_cursor_resync(cursor, &reader->capture->symbols))
				size = cursor->offset - packet.offset;
			skip(reader->sink, packet.offset, size ?: cursor->end - packet.offset,
			     is_foreign ? PTD_GAP_FOREIGN_PACKET : PTD_GAP_BAD_PACKET,
			     is_foreign ? packet.name : NULL);
			if (!size)
				return false;
			continue;
		}
		if (ptd_unlikely(ptd_vmx_heeds(&packet.pt)))
			ptd_vmx_take(&reader->vmx, cursor, &packet.pt);
		entry.packet.is_of_guest = reader->vmx.mode && !reader->is_guest_ring;
		if (put(reader->sink, packet.offset, &entry) && packet.pt.type == ppt_ovf)
			reader->sink->lister->overflows++;
	}
	return true;
}

static bool read_period(struct packet_reader *reader, struct ptd_period *period)
{
	struct ptd_packet_cursor *cursor = &reader->cursor;
	struct ptd_sink *sink = reader->sink;

	if (!ptd_packet_cursor_seek_with_mode(cursor, &reader->capture->machine, sink->output.ring,
					      period, &reader->vmx))
		return false;
	for (bool goes_on = true; goes_on;) {
		uint64_t stop = read_packets(reader) ? cursor->offset : cursor->end;
		const struct ptd_hole *hole = period->hole;

		goes_on = ptd_packet_cursor_pass_hole(cursor, period, &reader->capture->symbols);
		if (hole)
			skip(sink, stop, (goes_on ? cursor->offset : period->end) - stop,
			     ptd_gap_of_hole(hole), NULL);
		else if (sink->output.out)
			sink->lister->undecoded += period->end - stop;
	}
	return true;
}

static void emit(struct ptd_worker *worker, struct ptd_sink *sink)
{
	PTD_AUTO(reader_fini)
	struct packet_reader reader = { .sink = sink,
					.capture = sink->output.question->capture,
					.is_guest_ring = sink->lister->is_guest_ring };

	for (uint64_t offset = worker->start; offset < worker->end;) {
		struct ptd_period period = ptd_period_at(sink->output.ring, offset);

		worker->out_of_memory |= !read_period(&reader, &period);
		offset = period.end;
	}
}

static enum ptd_status narrow(struct ptd_lister *lister, struct ptd_error *err)
{
	struct ptd_engine *engine = lister->question->engine;
	const struct ptd_scope *scope = lister->scope;
	struct ptd_location location;

	lister->is_guest_ring = ptd_ring_is_of_guest(engine->capture, scope->ring);
	lister->from = 0;
	lister->to = scope->ring->length;
	if (scope->from_tsc) {
		PTD_TRY(ptd_locate(engine, scope->ring,
				   (struct ptd_bound){ PTD_POS_MAX, scope->from_tsc }, &location,
				   err));
		lister->from = location.offset;
	}
	if (scope->end.pos.psb != UINT64_MAX || scope->end.tsc != PTD_TSC_NEVER) {
		PTD_TRY(ptd_locate(engine, scope->ring, scope->end, &location, err));
		lister->to = location.offset;
	}
	return PTD_OK;
}

const struct ptd_entry_source ptd_packet_entries = { .packets_only = true,
						     .narrow = narrow,
						     .emit = emit };
