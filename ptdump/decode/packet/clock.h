/* SPDX-License-Identifier: GPL-2.0 */
/* Turns timing packets into TSC values, and those into dmesg's time. */
#ifndef PTD_DECODE_PACKET_CLOCK_H
#define PTD_DECODE_PACKET_CLOCK_H

#include <intel-pt.h>

#include "capture/capture.h"

struct ptd_clock {
	const struct ptd_capture *capture;
	uint64_t now; /* never goes back */
	uint64_t exact; /* what the last TSC or MTC packet said */
	uint64_t cycles_from; /* that, or the time when the core's frequency last changed */
	uint64_t cycles; /* core cycles since then */
	uint64_t cycles_limit; /* when the next MTC in the trace fell due, if that was looked up */
	uint64_t crystal_tsc; /* the TSC at the crystal tick that the last TMA named */
	int64_t crystal_ticks; /* from that tick to the last MTC */
	uint16_t tma_ctc;
	uint8_t last_mtc, core_ratio, mtc_shift;
	bool use_mtc, has_tma, has_mtc;
};

void ptd_clock_init(struct ptd_clock *clock, const struct ptd_capture *capture,
		    const struct ptd_ring *ring);
/* Takes any packet. True if it told the time, which is then in clock->now. */
bool ptd_clock_update(struct ptd_clock *clock, const struct pt_packet *packet);

/* Whether a CYC would take the time past the MTC that is due, and cycles_limit is not yet set. */
bool ptd_clock_needs_limit(const struct ptd_clock *clock, uint64_t cycles);

static inline bool ptd_has_time(const struct ptd_capture *capture, uint64_t tsc)
{
	return capture->timebase.mult && tsc != PTD_TSC_UNKNOWN && tsc != PTD_TSC_NEVER;
}

/* Only for a @tsc that ptd_has_time(). */
static inline int64_t ptd_tsc_to_ns(const struct ptd_capture *capture, uint64_t tsc)
{
	const struct ptd_timebase *base = &capture->timebase;

	return (int64_t)(base->ns +
			 ((__int128)(int64_t)(tsc - base->tsc) * base->mult >> base->shift));
}

/* A length of time. 0 if the TSC's rate is not known. */
static inline uint64_t ptd_ticks_to_ns(const struct ptd_capture *capture, uint64_t ticks)
{
	return (unsigned __int128)ticks * capture->timebase.mult >> capture->timebase.shift;
}

/* The TSC's rate must be known. */
static inline uint64_t ptd_ns_to_ticks(const struct ptd_capture *capture, uint64_t ns)
{
	return ((unsigned __int128)ns << capture->timebase.shift) / capture->timebase.mult;
}

#define PTD_TIME_SIZE 32

/* Seconds with nine decimals, or "-". */
char *ptd_put_time(char *at, const struct ptd_capture *capture, uint64_t tsc);
const char *ptd_time_text(char text[PTD_TIME_SIZE], const struct ptd_capture *capture,
			  uint64_t tsc);

#endif
