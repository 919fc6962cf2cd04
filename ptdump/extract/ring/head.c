// SPDX-License-Identifier: GPL-2.0
/*
 * Finds where new trace meets old. The times of the PSBs narrow it to one PSB period, and the
 * timing packets in that period prove how much of it is new. docs/rings.md has the reasoning.
 */
#include "extract/ring/head.h"

#include <intel-pt.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER_BYTES 256
/* A longer period than this is left in doubt as a whole. */
#define MAX_NARROWED_BYTES (8u << 20)
/* Stray bytes that read as a TSC packet almost never land this close after the true time. */
#define MAX_TSC_STEP (1ull << 40)
/* A real CPU drops an MTC now and then, with no OVF, when its buffers are busy. */
#define MAX_DROPPED_MTCS 3
/* This many with none dropped show that this CPU does not. */
#define TELLING_MTCS 1024
#define SURVEY_BYTES (1u << 20)

const uint8_t ptd_psb[PTD_PSB_BYTES] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
					 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

struct packet_scan {
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	uint64_t start, end; /* of that packet */
};

struct sync_point {
	uint64_t offset, tsc;
};

static struct packet_scan packets_init(const uint8_t *bytes, size_t len)
{
	struct packet_scan packets = { 0 };
	struct pt_config config;

	pt_config_init(&config);
	config.begin = (uint8_t *)bytes;
	config.end = config.begin + len;
	packets.decoder = pt_pkt_alloc_decoder(&config);
	if (packets.decoder)
		pt_pkt_sync_set(packets.decoder, 0);
	return packets;
}

static void packets_fini(struct packet_scan *packets)
{
	pt_pkt_free_decoder(packets->decoder);
}

static bool next_packet(struct packet_scan *packets)
{
	int size = pt_pkt_next(packets->decoder, &packets->packet, sizeof(packets->packet));

	if (size <= 0)
		return false;
	packets->start = packets->end;
	packets->end += size;
	return true;
}

bool ptd_read_psb(const uint8_t *bytes, size_t len, uint64_t *tsc)
{
	PTD_AUTO(packets_fini)
	struct packet_scan packets = packets_init(bytes, PTD_MIN(len, MAX_HEADER_BYTES));

	*tsc = 0;
	if (!next_packet(&packets) || packets.packet.type != ppt_psb)
		return false;
	while (next_packet(&packets)) {
		switch (packets.packet.type) {
		case ppt_tsc:
			*tsc = packets.packet.payload.tsc.tsc;
			break;
		case ppt_psbend:
		case ppt_ovf:
			return true;
		case ppt_pad:
		case ppt_tma:
		case ppt_mtc:
		case ppt_cyc:
		case ppt_cbr:
		case ppt_pip:
		case ppt_vmcs:
		case ppt_mode:
		case ppt_fup:
		case ppt_mnt:
			break;
		default:
			return false;
		}
	}
	return false;
}

static void copy_around(uint8_t *dst, const uint8_t *data, uint64_t size, uint64_t start,
			size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		uint64_t at = (start + done) % size;

		part = PTD_MIN(len - done, size - at);
		memcpy(dst + done, data + at, part);
	}
}

/* The next PSB with a time, from @from on. It may straddle the end of the buffer. */
static bool next_sync_point(const uint8_t *data, uint64_t size, uint64_t from,
			    struct sync_point *point)
{
	for (; from < size; from++) {
		const uint8_t *found = memmem(data + from, size - from, ptd_psb, PTD_PSB_BYTES);
		uint8_t header[MAX_HEADER_BYTES];

		from = found ? (uint64_t)(found - data) : PTD_MAX(from, size - PTD_PSB_BYTES + 1);
		copy_around(header, data, size, from, sizeof(header));
		/* In a longer run of the pattern, only the last 16 bytes are the PSB. */
		if (memcmp(header + 2, ptd_psb, PTD_PSB_BYTES) &&
		    ptd_read_psb(header, sizeof(header), &point->tsc) && point->tsc) {
			point->offset = from;
			return true;
		}
	}
	return false;
}

/* What the trace after the oldest PSB shows of its MTC packets. */
struct old_mtcs {
	int first; /* its payload, or -1 if those before it may have been dropped */
	unsigned int slack; /* how many in a row this CPU can be expected to drop unannounced */
	bool has_leaps; /* it drops more than that, so a break in the count proves nothing */
};

static struct old_mtcs survey_mtcs(const uint8_t *bytes, size_t len)
{
	PTD_AUTO(packets_fini) struct packet_scan packets = packets_init(bytes, len);
	unsigned int count = 0, skips = 0, leaps = 0, pauses = 0;
	int first = -1, next = -1;

	while (next_packet(&packets)) {
		const struct pt_packet *packet = &packets.packet;

		if (packet->type == ppt_ovf || packet->type == ppt_tsc) {
			pauses++;
			next = -1;
		} else if (packet->type == ppt_mtc) {
			/* The PSB+ itself has one TSC. */
			if (!count++ && pauses <= 1)
				first = packet->payload.mtc.ctc;
			skips += next >= 0 && packet->payload.mtc.ctc != next;
			leaps += next >= 0 &&
				 (uint8_t)(packet->payload.mtc.ctc - next) > MAX_DROPPED_MTCS;
			next = (uint8_t)(packet->payload.mtc.ctc + 1);
		}
	}
	return (struct old_mtcs){
		.first = skips ? -1 : first,
		.slack = skips || count < TELLING_MTCS ? MAX_DROPPED_MTCS : 0,
		.has_leaps = leaps,
	};
}

/* The MTC packets since the last TSC. Each should count one more than the one before. */
struct mtc_run {
	int next; /* the payload that is due, or -1 at the start and after an overflow */
	int ctc; /* that of the TMA, until an MTC or an overflow; or -1 */
	uint64_t last; /* the offset of the last one that was due */
	bool broken; /* by a skip that nothing explains */
};

/* The first MTC after a TMA follows from its CTC, whichever of the periods was in use. */
static bool fits_tma(unsigned int ctc, uint8_t mtc)
{
	for (unsigned int freq = 0; freq <= 12; freq += 3) {
		unsigned int known = 0xffffu >> freq & 0xff;

		if ((((ctc >> freq) + 1) & known) == (mtc & known))
			return true;
	}
	return false;
}

static bool breaks(const struct mtc_run *run, int mtc, unsigned int slack)
{
	return run->next >= 0 && mtc >= 0 && (uint8_t)(mtc - run->next) > slack;
}

static void follow_mtc(struct mtc_run *run, const struct packet_scan *packets, unsigned int slack)
{
	uint8_t mtc = packets->packet.payload.mtc.ctc;

	run->broken |= breaks(run, mtc, slack) ||
		       (run->next < 0 && run->ctc >= 0 && !fits_tma(run->ctc, mtc));
	if (!run->broken && mtc == run->next)
		run->last = packets->start;
	run->next = (uint8_t)(mtc + 1);
}

/*
 * @bytes run from the newest PSB to the oldest. Sets *@new_end to where the proof that they are
 * new ends, and *@old_start to where they cannot be.
 */
static void narrow(const uint8_t *bytes, size_t len, uint64_t tsc, struct old_mtcs old,
		   uint64_t *new_end, uint64_t *old_start)
{
	static const struct mtc_run fresh = { .next = -1, .ctc = -1 };
	PTD_AUTO(packets_fini) struct packet_scan packets = packets_init(bytes, len);
	bool in_header = true, met_old_time = false;
	struct mtc_run run = fresh;

	*new_end = 0;
	while (!met_old_time && next_packet(&packets)) {
		const struct pt_packet *packet = &packets.packet;

		switch (packet->type) {
		case ppt_tsc:
			met_old_time = packet->payload.tsc.tsc - tsc > MAX_TSC_STEP;
			if (met_old_time)
				break;
			tsc = packet->payload.tsc.tsc;
			*new_end = in_header ? 0 : packets.start;
			run = fresh;
			break;
		case ppt_tma:
			run.ctc = packet->payload.tma.ctc;
			break;
		case ppt_ovf:
			run.next = run.ctc = -1;
			break;
		case ppt_mtc:
			follow_mtc(&run, &packets, old.slack);
			break;
		default:
			in_header &= packet->type != ppt_psbend;
		}
	}
	/* Old bytes can swallow up to a whole packet's length before they fail to parse. */
	*old_start = PTD_MIN(len, packets.end + PTD_PSB_BYTES);
	run.broken |= !met_old_time && packets.end < len;
	/* Only the reversal explains a break. A run without one may have crossed the reversal by chance. */
	if (!old.has_leaps && (run.broken || (!met_old_time && breaks(&run, old.first, old.slack))))
		*new_end = PTD_MAX(*new_end, run.last);
}

static enum ptd_status add_reversal(const uint8_t *data, uint64_t size, struct sync_point newer,
				    struct sync_point older, uint64_t tsc,
				    struct ptd_time_reversals *reversals, struct ptd_error *err)
{
	bool at_end = older.offset <= newer.offset;
	uint64_t len = older.offset + (at_end ? size : 0) - newer.offset;
	uint64_t new_end = 0, old_start = len;

	if (reversals->count++ >= PTD_MAX_REVERSALS)
		return PTD_OK;
	if (len <= MAX_NARROWED_BYTES) {
		size_t beyond = len < size ? PTD_MIN(size - len, SURVEY_BYTES) : 0;
		PTD_AUTO(ptd_free_ptr) uint8_t *bytes = malloc(len + beyond);

		if (!bytes)
			return ptd_fail_memory(err);
		copy_around(bytes, data, size, newer.offset, len + beyond);
		narrow(bytes, len, newer.tsc, survey_mtcs(bytes + len, beyond), &new_end,
		       &old_start);
	}
	reversals->list[reversals->count - 1] = (struct ptd_time_reversal){
		.start = (newer.offset + new_end) % size,
		.size = old_start - new_end,
		.tsc = tsc,
		.at_end = at_end,
	};
	return PTD_OK;
}

enum ptd_status ptd_find_reversals(const uint8_t *data, uint64_t size,
				   struct ptd_time_reversals *reversals,
				   const struct ptd_host *host, struct ptd_error *err)
{
	struct sync_point first, last, next;
	uint64_t before = UINT64_MAX;

	reversals->count = 0;
	if (!next_sync_point(data, size, 0, &first))
		return PTD_OK;
	/* A reversal is dated by the earlier of two PSBs, so that one overwritten time cannot win. */
	for (last = first; next_sync_point(data, size, last.offset + PTD_PSB_BYTES, &next);
	     last = next) {
		PTD_TRY(ptd_check_cancel(host, err));
		if (next.tsc < last.tsc)
			PTD_TRY(add_reversal(data, size, last, next, PTD_MIN(before, last.tsc),
					     reversals, err));
		before = last.tsc;
	}
	if (first.tsc <= last.tsc)
		PTD_TRY(add_reversal(data, size, last, first, PTD_MIN(before, last.tsc), reversals,
				     err));
	return PTD_OK;
}

void ptd_find_last_packet(const uint8_t *data, uint64_t size, uint64_t zeros, uint64_t *start,
			  uint64_t *end)
{
	PTD_AUTO(packets_fini) struct packet_scan packets = { 0 };
	uint64_t sync = zeros >= PTD_PSB_BYTES ? zeros - PTD_PSB_BYTES : 0;

	while (sync && memcmp(data + sync, ptd_psb, PTD_PSB_BYTES))
		sync--;
	*start = *end = zeros;
	packets = packets_init(data + sync, size - sync);
	while (sync + packets.end < zeros) {
		if (!next_packet(&packets))
			return;
	}
	*start = sync + packets.start;
	*end = sync + packets.end;
}
