// SPDX-License-Identifier: GPL-2.0
/* The unit's view of time. One virtual clock drives every CPU's TSC, MTC and CYC. */
#include "unit.h"
#include "sysemu/cpu-timers.h"

/* PAUSE takes about 140 cycles on Skylake. Charging for it also makes delay loops cheap. */
#define PAUSE_INSTRUCTIONS 128

/* An MTC carries eight bits, so a longer silence has to end with a whole timestamp. */
#define MAX_MTC_BURST 255

/* Within a block, this is the time at which the block ends. */
uint64_t pt_read_tsc(const struct pt_unit *pt)
{
	CPUState *cpu = env_cpu(pt->env);
	uint32_t can_do_io = cpu->can_do_io;
	uint64_t tsc;

	cpu->can_do_io = 1;
	tsc = cpu_get_tsc(pt->env) + pt->env->tsc_offset;
	cpu->can_do_io = can_do_io;
	return tsc;
}

void pt_advance_time(struct pt_unit *pt)
{
	/* A block that faults gives back the time of the instructions it did not run. */
	uint64_t before = pt->now, now = MAX(pt_read_tsc(pt), before);
	uint64_t period = (uint64_t)PT_TSC_PER_CRYSTAL << CTL_MTC_FREQ(pt->msr.ctl);
	uint64_t first = before / period + 1, last = now / period;
	bool mtc = pt->msr.ctl & CTL_MTC_EN;

	if (pt->slept || (mtc && last >= first + MAX_MTC_BURST)) {
		/* As after a C-state: the clocks stood still, and now give the time afresh. */
		pt_flush(pt);
		pt->slept = false;
		pt->last_cyc += now - before;
		pt->now = now;
		pt_send_time(pt);
	} else if (mtc) {
		for (uint64_t tick = first; tick <= last; tick++) {
			pt->now = tick * period;
			pt_send_mtc(pt, tick);
		}
	}
	pt->now = now;
	pt_truth_time(pt, now - before);
	pt_pmu_count(pt, now - before);
}

void pt_charge_pause(CPUX86State *env)
{
	IcountDecr *budget = &cpu_neg(env_cpu(env))->icount_decr;

	if (icount_enabled())
		budget->u16.low -= MIN(budget->u16.low, PAUSE_INSTRUCTIONS);
}
