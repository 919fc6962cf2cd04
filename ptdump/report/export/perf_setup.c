// SPDX-License-Identifier: GPL-2.0
/* Tells perf's decoder how the rings were recorded, and how their clock maps to dmesg's. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/flow/locate.h"
#include "report/export/perf_record.h"

#define RECORD_AUXTRACE_INFO 70
#define AUXTRACE_INTEL_PT 1
#define CTL_MTC_FREQ_BITS (15ull << 14)
/* The bits of RTIT_CTL that perf's event configuration has in the same places. */
#define CTL_CONFIG_BITS \
	(PTD_CTL_CYC_EN | PTD_CTL_MTC_EN | CTL_MTC_FREQ_BITS | PTD_CTL_DIS_RETC | PTD_CTL_DIS_TNT)
/* perf multiplies a remainder of this many bits by a 32-bit number. */
#define MAX_TIME_SHIFT 32

/* The order is that of the enum in perf's util/intel-pt.h. */
struct auxtrace_info {
	uint32_t type, reserved;
	uint64_t pmu_type;
	uint64_t time_shift, time_mult, time_zero, has_time_zero;
	uint64_t tsc_bit, noretcomp_bit;
	uint64_t has_switches, is_snapshot, is_per_cpu;
	uint64_t mtc_bit, mtc_freq_bits, tsc_art_num, tsc_art_den;
	uint64_t cyc_bit, max_nonturbo_ratio;
	uint64_t filter_len;
	char filter[PTD_ADDR_RANGES * 64];
};

static uint64_t scale(const struct ptd_perf_setup *setup, uint64_t tsc)
{
	return (unsigned __int128)tsc * setup->time_mult >> setup->time_shift;
}

uint64_t ptd_perf_time(const struct ptd_perf_setup *setup, uint64_t tsc)
{
	return setup->is_timed && tsc ? setup->time_zero + scale(setup, tsc) : 0;
}

static void set_clock(struct ptd_perf_setup *setup, const struct ptd_question *question)
{
	const struct ptd_timebase *base = &question->capture->timebase;

	setup->time_shift = PTD_MIN(base->shift, MAX_TIME_SHIFT);
	setup->time_mult = (uint64_t)base->mult >> (base->shift - setup->time_shift);
	setup->time_zero = base->ns - scale(setup, base->tsc);
	setup->is_timed = setup->time_mult;
	setup->first_tsc = PTD_TSC_NEVER;
	ptd_vec_for_each(scope, &question->scopes) {
		uint64_t first;

		if (ptd_next_psb(scope->ring, 0) == scope->ring->length)
			continue;
		/* When it orders rings by time, perf silently skips any that has none. */
		first = ptd_ring_times(question->capture, scope->ring).since;
		setup->is_timed &= first != PTD_TSC_UNKNOWN;
		setup->first_tsc = PTD_MIN(setup->first_tsc, first);
	}
	/* perf's times have no sign. */
	if (setup->is_timed && ptd_has_time(question->capture, setup->first_tsc) &&
	    ptd_tsc_to_ns(question->capture, setup->first_tsc) <= 0)
		setup->time_zero = 0;
}

static bool has_same_filters(const struct ptd_ring *a, const struct ptd_ring *b)
{
	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++) {
		if (PTD_CTL_ADDR_CFG(a->ctl, i) != PTD_CTL_ADDR_CFG(b->ctl, i) ||
		    (PTD_CTL_ADDR_CFG(a->ctl, i) &&
		     memcmp(&a->ranges[i], &b->ranges[i], sizeof(a->ranges[i]))))
			return false;
	}
	return true;
}

struct ptd_perf_setup ptd_perf_setup(const struct ptd_question *question)
{
	struct ptd_perf_setup setup = { .ctl = PTD_CTL_DIS_RETC, .has_mtc = true };
	bool differ = false;

	set_clock(&setup, question);
	ptd_vec_for_each(scope, &question->scopes) {
		const struct ptd_ring *ring = scope->ring;
		uint64_t ctl = ring->has_ctl ? ring->ctl : 0;

		if (!ring->length)
			continue;
		if (!setup.model && ring->has_ctl)
			setup.model = ring;
		/* A decoder that allows for compressed returns also reads a ring without them. */
		setup.ctl = (setup.ctl & (ctl | ~PTD_CTL_DIS_RETC)) | (ctl & ~PTD_CTL_DIS_RETC);
		setup.has_mtc &= ring->has_ctl && !((ctl ^ setup.model->ctl) & CTL_MTC_FREQ_BITS);
		differ |= ring->has_ctl && !has_same_filters(ring, setup.model);
	}
	if (differ)
		ptd_warn(
			question->engine->host,
			"perf.data can hold one set of address filters, and has those of dump.%s; export the other CPUs apart with -c",
			setup.model->name);
	setup.ctl &= CTL_CONFIG_BITS | PTD_CTL_USER;
	if (setup.is_timed)
		setup.ctl |= PTD_CTL_TSC_EN;
	return setup;
}

/* perf needs the filters to tell where a direct branch left the traced range. */
static size_t describe_filters(char *text, size_t size, const struct ptd_ring *ring)
{
	size_t len = 0;

	for (unsigned int i = 0; ring && i < PTD_ADDR_RANGES; i++) {
		unsigned int kind = PTD_CTL_ADDR_CFG(ring->ctl, i);

		if (kind == PTD_ADDR_FILTER || kind == PTD_ADDR_STOP)
			len += snprintf(text + len, size - len, "%s%s 0x%" PRIx64 "/0x%" PRIx64,
					len ? "," : "",
					kind == PTD_ADDR_STOP ? "tracestop" : "filter",
					ring->ranges[i].first,
					ring->ranges[i].last - ring->ranges[i].first + 1);
	}
	return len;
}

void ptd_perf_put_setup(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_perf_setup *setup)
{
	const struct ptd_machine *machine = &capture->machine;
	bool has_ratio = setup->has_mtc && machine->tsc_art_num && machine->tsc_art_den;
	struct auxtrace_info info = {
		.type = AUXTRACE_INTEL_PT,
		.pmu_type = PTD_PERF_PMU_TYPE,
		.time_shift = setup->time_shift,
		.time_mult = setup->time_mult,
		.time_zero = setup->time_zero,
		.has_time_zero = setup->is_timed,
		.tsc_bit = PTD_CTL_TSC_EN,
		.noretcomp_bit = PTD_CTL_DIS_RETC,
		/* This keeps perf from running on from one piece of a ring into the next. */
		.is_snapshot = true,
		.is_per_cpu = true,
		.mtc_bit = PTD_CTL_MTC_EN,
		.mtc_freq_bits = CTL_MTC_FREQ_BITS,
		/* Without the ratio perf ignores MTC packets, and does not misread them. */
		.tsc_art_num = has_ratio ? machine->tsc_art_num : 0,
		.tsc_art_den = has_ratio ? machine->tsc_art_den : 0,
		.cyc_bit = PTD_CTL_CYC_EN,
		.max_nonturbo_ratio = machine->max_nonturbo_ratio,
	};

	/* perf divides by this ratio, and would work it out as 0 for a TSC below 50 MHz. */
	if (!info.max_nonturbo_ratio && info.time_mult >> info.time_shift >= 10)
		info.max_nonturbo_ratio = 1;
	info.filter_len = describe_filters(info.filter, sizeof(info.filter), setup->model);
	ptd_perf_put_record(out, RECORD_AUXTRACE_INFO, &info,
			    offsetof(struct auxtrace_info, filter) + info.filter_len +
				    (info.filter_len > 0),
			    NULL);
}
