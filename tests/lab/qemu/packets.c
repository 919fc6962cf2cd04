// SPDX-License-Identifier: GPL-2.0
/* Encodes packets, and keeps them in the order that the SDM requires. */
#include "unit.h"

#define SHORT_TNT_BITS 6
#define LONG_TNT_BITS 47
#define MAX_IP_PACKET 9

/* Second bytes of the packets that begin with 0x02. */
#define EXTENDED(opcode) ((opcode) << 8 | 0x02)
#define PACKET_CBR EXTENDED(0x03)
#define PACKET_PSBEND EXTENDED(0x23)
#define PACKET_PIP EXTENDED(0x43)
#define PACKET_TMA EXTENDED(0x73)
#define PACKET_PSB EXTENDED(0x82)
#define PACKET_TRACE_STOP EXTENDED(0x83)
#define PACKET_LONG_TNT EXTENDED(0xa3)
#define PACKET_OVF EXTENDED(0xf3)

#define PACKET_PAD 0x00
#define PACKET_TSC 0x19
#define PACKET_MTC 0x59
#define PACKET_MODE 0x99
#define MODE_TSX 0x20

static void put_bytes(struct pt_unit *pt, const uint8_t *bytes, size_t size)
{
	if (pt->overflow_left || !pt_trigger_en(pt))
		return;
	pt_output_write(pt, bytes, size);
	pt->bytes_since_psb += size;
}

static void put(struct pt_unit *pt, uint64_t value, size_t size)
{
	uint8_t bytes[8];

	stq_le_p(bytes, value);
	put_bytes(pt, bytes, size);
}

static void maybe_pad(struct pt_unit *pt)
{
	if (pt->options->pad && !pt_random(pt, 8))
		put(pt, PACKET_PAD, 1 + pt_random(pt, 7));
}

static void put_cyc(struct pt_unit *pt, uint64_t time)
{
	unsigned int threshold = CTL_CYC_THRESH(pt->msr.ctl);
	uint64_t cycles = (time - pt->last_cyc) * PT_CORE_RATIO / PT_TSC_RATIO;
	uint8_t bytes[10];
	size_t size = 1;

	if (!(pt->msr.ctl & CTL_CYC_EN) || !cycles || (threshold && cycles < BIT(threshold - 1)))
		return;
	pt->last_cyc = time;
	bytes[0] = cycles << 3 | (cycles >> 5 ? 4 : 0) | 3;
	for (cycles >>= 5; cycles; cycles >>= 7)
		bytes[size++] = cycles << 1 | (cycles >> 7 ? 1 : 0);
	put_bytes(pt, bytes, size);
}

void pt_flush(struct pt_unit *pt)
{
	uint64_t bits = BIT_ULL(pt->tnt_count) | pt->tnt;

	if (pt->tnt_count) {
		/* A TNT's CYC gives the time of its first branch. */
		put_cyc(pt, pt->tnt_time);
		if (pt->tnt_count <= SHORT_TNT_BITS)
			put(pt, bits << 1, 1);
		else
			put(pt, bits << 16 | PACKET_LONG_TNT, 8);
		put_bytes(pt, pt->deferred, pt->deferred_size);
		pt_truth_flushed(pt);
	}
	pt->tnt = 0;
	pt->tnt_count = 0;
	pt->deferred_size = 0;
}

/* What comes before any packet that is not part of a group. */
static void begin(struct pt_unit *pt)
{
	pt_flush(pt);
	maybe_pad(pt);
	put_cyc(pt, pt->now);
}

void pt_send_tnt(struct pt_unit *pt, bool taken)
{
	if (!pt->tnt_count)
		pt->tnt_time = pt->now;
	pt->tnt = pt->tnt << 1 | taken;
	pt->tnt_count++;
	pt_truth_branch(pt);
	if (pt->tnt_count == (pt->options->long_tnt ? LONG_TNT_BITS : SHORT_TNT_BITS)) {
		pt_flush(pt);
		maybe_pad(pt);
	}
}

/* Choose the shortest form that the last IP allows. Returns the packet's size. */
static size_t encode_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip, uint8_t *bytes)
{
	static const uint8_t payload_size[] = { [1] = 2, [2] = 4, [3] = 6, [4] = 6, [6] = 8 };
	uint64_t changed = pt->last_ip_valid ? ip ^ pt->last_ip : UINT64_MAX;
	unsigned int form = 6;

	if (!(changed >> 16))
		form = 1;
	else if (!(changed >> 32))
		form = 2;
	else if (sextract64(ip, 0, 48) == ip)
		form = 3;
	else if (!(changed >> 48))
		form = 4;
	pt->last_ip = ip;
	pt->last_ip_valid = true;
	bytes[0] = form << 5 | packet;
	stq_le_p(bytes + 1, ip);
	return 1 + payload_size[form];
}

static void put_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip)
{
	uint8_t bytes[MAX_IP_PACKET];

	put_bytes(pt, bytes, encode_ip(pt, packet, ip, bytes));
}

void pt_send_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip)
{
	begin(pt);
	put_ip(pt, packet, ip);
	pt_truth_branch(pt);
	pt_truth_flushed(pt);
}

/* A deferred TIP waits behind a partly filled TNT, which goes on taking later branches. */
void pt_send_deferrable_tip(struct pt_unit *pt, uint64_t ip)
{
	if (!pt->options->defer_tips || !pt->tnt_count ||
	    pt->deferred_size + MAX_IP_PACKET > sizeof(pt->deferred)) {
		pt_send_ip(pt, IP_TIP, ip);
		return;
	}
	pt->deferred_size += encode_ip(pt, IP_TIP, ip, pt->deferred + pt->deferred_size);
	pt_truth_branch(pt);
}

/* A suppressed address leaves the last IP as it was. */
void pt_send_bare_pgd(struct pt_unit *pt)
{
	begin(pt);
	put(pt, IP_PGD, 1);
	pt_truth_branch(pt);
	pt_truth_flushed(pt);
}

void pt_send_mode(struct pt_unit *pt, int mode)
{
	begin(pt);
	put(pt, mode << 8 | PACKET_MODE, 2);
}

/* CR3[51:5] sits above the non-root bit, which stays clear. */
static void put_pip(struct pt_unit *pt)
{
	put(pt, extract64(pt->env->cr[3], 5, 47) << 17 | PACKET_PIP, 8);
}

void pt_send_pip(struct pt_unit *pt)
{
	begin(pt);
	put_pip(pt);
}

void pt_send_mtc(struct pt_unit *pt, uint8_t ctc)
{
	begin(pt);
	put(pt, ctc << 8 | PACKET_MTC, 2);
}

static void put_time(struct pt_unit *pt)
{
	put_cyc(pt, pt->now);
	if (pt->msr.ctl & CTL_TSC_EN) {
		uint64_t crystal = pt->now / PT_TSC_PER_CRYSTAL,
			 fast = pt->now % PT_TSC_PER_CRYSTAL;

		put(pt, pt->now << 8 | PACKET_TSC, 8);
		if (pt->msr.ctl & CTL_MTC_EN)
			put(pt, fast << 40 | (crystal & 0xffff) << 16 | PACKET_TMA, 7);
	}
	put(pt, PT_CORE_RATIO << 16 | PACKET_CBR, 4);
}

void pt_send_time(struct pt_unit *pt)
{
	pt_flush(pt);
	put_time(pt);
}

void pt_send_psb(struct pt_unit *pt, uint64_t ip, int mode)
{
	pt_flush(pt);
	pt_truth_psb(pt, ip);
	pt->bytes_since_psb = 0;
	pt->last_ip = 0;
	pt->last_ip_valid = true;
	for (int i = 0; i < 8; i++)
		put(pt, PACKET_PSB, 2);
	maybe_pad(pt);
	put_time(pt);
	if (pt->context_en && (pt->msr.ctl & CTL_OS))
		put_pip(pt);
	maybe_pad(pt);
	if (pt_packet_en(pt)) {
		put(pt, mode << 8 | PACKET_MODE, 2);
		put(pt, MODE_TSX << 8 | PACKET_MODE, 2);
		put_ip(pt, IP_FUP, ip);
	}
	put(pt, PACKET_PSBEND, 2);
}

/* The packets that would have set the last IP and counted cycles are lost. */
void pt_send_overflow(struct pt_unit *pt)
{
	pt->tnt = 0;
	pt->tnt_count = 0;
	pt->deferred_size = 0;
	pt->last_ip_valid = false;
	pt->last_cyc = pt->now;
	put(pt, PACKET_OVF, 2);
}

void pt_send_trace_stop(struct pt_unit *pt)
{
	pt_flush(pt);
	put(pt, PACKET_TRACE_STOP, 2);
}

/* Real CPUs empty their internal buffer in whole units when tracing ends. */
void pt_send_final_padding(struct pt_unit *pt)
{
	pt_flush(pt);
	if (pt->options->pad)
		put(pt, PACKET_PAD, -(pt->msr.mask_ptrs >> 32) & 7);
}
