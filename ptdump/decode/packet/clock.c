// SPDX-License-Identifier: GPL-2.0
/* Turns timing packets into TSC values. SDM volume 3, "Tracking Time". */
#include "decode/packet/clock.h"

#define TSC_PACKET_RANGE (1ull << 56)
#define TMA_CTC_BITS 16
#define MTC_BITS 8
#define NS_PER_SECOND 1000000000

void ptd_clock_init(struct ptd_clock *clock, const struct ptd_capture *capture,
		    const struct ptd_ring *ring)
{
	const struct ptd_machine *machine = &capture->machine;

	*clock = (struct ptd_clock){
		.capture = capture,
		.mtc_shift = PTD_CTL_MTC_FREQ(ring->ctl),
		.use_mtc = ring->has_ctl && (ring->ctl & PTD_CTL_MTC_EN) && machine->tsc_art_num &&
			   machine->tsc_art_den,
	};
}

/* A TSC packet lacks the top byte, which a server fills within a year. */
static uint64_t widen_tsc(uint64_t low, uint64_t near)
{
	uint64_t tsc = (near & ~(TSC_PACKET_RANGE - 1)) | low;

	if (tsc > near && tsc - near > TSC_PACKET_RANGE / 2 && tsc >= TSC_PACKET_RANGE)
		return tsc - TSC_PACKET_RANGE;
	if (tsc < near && near - tsc > TSC_PACKET_RANGE / 2)
		return tsc + TSC_PACKET_RANGE;
	return tsc;
}

static bool set_exact(struct ptd_clock *clock, uint64_t tsc)
{
	clock->exact = clock->cycles_from = tsc;
	clock->cycles = clock->cycles_limit = 0;
	clock->now = PTD_MAX(clock->now, tsc);
	return true;
}

static uint64_t crystal_to_tsc(const struct ptd_clock *clock, uint64_t ticks)
{
	return ticks * clock->capture->machine.tsc_art_num / clock->capture->machine.tsc_art_den;
}

static bool take_mtc(struct ptd_clock *clock, uint8_t ctc)
{
	int64_t period = 1ll << clock->mtc_shift;

	if (!clock->use_mtc || !clock->has_tma)
		return false;
	if (clock->has_mtc) {
		clock->crystal_ticks += (uint8_t)(ctc - clock->last_mtc) * period;
	} else {
		int64_t range = 1ll << PTD_MIN(clock->mtc_shift + MTC_BITS, TMA_CTC_BITS);

		clock->crystal_ticks = (ctc * period - clock->tma_ctc) & (range - 1);
		/* An MTC that fell due just before the TMA may be written just after it. */
		if (clock->crystal_ticks > range - period)
			clock->crystal_ticks -= range;
	}
	clock->has_mtc = true;
	clock->last_mtc = ctc;
	return clock->crystal_ticks > 0 &&
	       set_exact(clock, clock->crystal_tsc + crystal_to_tsc(clock, clock->crystal_ticks));
}

static uint64_t next_mtc_tsc(const struct ptd_clock *clock)
{
	int64_t period = 1ll << clock->mtc_shift;

	if (!clock->has_tma || (clock->has_mtc && clock->crystal_ticks > 0))
		return clock->exact + crystal_to_tsc(clock, period);
	return clock->crystal_tsc + crystal_to_tsc(clock, period - clock->tma_ctc % period);
}

/* The time after @cycles more, or PTD_TSC_UNKNOWN. */
static uint64_t time_after(const struct ptd_clock *clock, uint64_t cycles)
{
	uint32_t tsc_ratio = clock->capture->machine.max_nonturbo_ratio;

	if (!clock->exact || !clock->core_ratio || !tsc_ratio)
		return PTD_TSC_UNKNOWN;
	return clock->cycles_from + (clock->cycles + cycles) * tsc_ratio / clock->core_ratio;
}

bool ptd_clock_needs_limit(const struct ptd_clock *clock, uint64_t cycles)
{
	return clock->use_mtc && !clock->cycles_limit &&
	       time_after(clock, cycles) > next_mtc_tsc(clock);
}

static bool take_cyc(struct ptd_clock *clock, uint64_t cycles)
{
	uint64_t tsc = time_after(clock, cycles);

	if (tsc == PTD_TSC_UNKNOWN)
		return false;
	clock->cycles += cycles;
	/* The ratio is approximate, but the next MTC has not come yet. */
	tsc = PTD_MIN(tsc, clock->cycles_limit ?: PTD_TSC_NEVER);
	clock->now = PTD_MAX(clock->now, tsc);
	return true;
}

bool ptd_clock_update(struct ptd_clock *clock, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tsc:
		clock->has_tma = false;
		return set_exact(clock,
				 widen_tsc(packet->payload.tsc.tsc, clock->capture->timebase.tsc));
	case ppt_tma:
		clock->crystal_tsc = clock->exact - packet->payload.tma.fc;
		clock->tma_ctc = packet->payload.tma.ctc;
		clock->has_tma = clock->exact != PTD_TSC_UNKNOWN;
		clock->has_mtc = false;
		return false;
	case ppt_mtc:
		return take_mtc(clock, packet->payload.mtc.ctc);
	case ppt_cyc:
		return take_cyc(clock, packet->payload.cyc.value);
	case ppt_cbr:
		clock->cycles_from = clock->now;
		clock->cycles = 0;
		clock->core_ratio = packet->payload.cbr.ratio;
		return false;
	default:
		return false;
	}
}

char *ptd_put_time(char *at, const struct ptd_capture *capture, uint64_t tsc)
{
	int64_t ns;
	uint64_t size;

	if (!ptd_has_time(capture, tsc))
		return ptd_put_str(at, "-");
	ns = ptd_tsc_to_ns(capture, tsc);
	size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
	if (ns < 0)
		*at++ = '-';
	at = ptd_put_dec(at, size / NS_PER_SECOND);
	*at++ = '.';
	return ptd_put_dec_width(at, size % NS_PER_SECOND, 9);
}

const char *ptd_time_text(char text[PTD_TIME_SIZE], const struct ptd_capture *capture, uint64_t tsc)
{
	*ptd_put_time(text, capture, tsc) = '\0';
	return text;
}
