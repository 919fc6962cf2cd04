// SPDX-License-Identifier: GPL-2.0
/*
 * Enough of architectural performance monitoring, version 2, for two interrupts: that of a ToPA
 * region, and that of the cycle counter which drives Linux's NMI watchdog. See the SDM's chapter
 * "Performance Monitoring". The other counters keep what is written to them, and count nothing.
 */
#include "unit.h"
#include "exec/exec-all.h"
#include "hw/i386/apic_internal.h"

#define MSR_PMC0 0xc1
#define MSR_PERFEVTSEL0 0x186
#define MSR_FIXED_CTR0 0x309
#define MSR_FIXED_CTR_CTRL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_GLOBAL_STATUS_RESET 0x390

#define COUNTER_BITS 48
#define RDPMC_FIXED BIT(30)
#define RDPMC_SIZE 2

/* Fixed counter 1, its bits in IA32_FIXED_CTR_CTRL, and its bit in the global registers. */
#define CYCLES 1
#define CYCLES_COUNT (3 << 4)
#define CYCLES_INTERRUPT (8 << 4)
#define GLOBAL_CYCLES BIT_ULL(32 + CYCLES)
#define GLOBAL_TOPA BIT_ULL(55)

/* A CPU that has not run for this many TSC ticks was halted, or not traced. */
#define LONGEST_TURN 10000000

void pt_pmu_cpuid(uint32_t *eax, uint32_t *ebx, uint32_t *edx)
{
	*eax = 7 << 24 | COUNTER_BITS << 16 | PT_COUNTERS << 8 | 2;
	*ebx = 0x7e; /* of the seven architectural events, all but cycles are missing */
	*edx = COUNTER_BITS << 5 | PT_FIXED_COUNTERS;
}

/* Delivering a PMI masks its LVT entry. Linux always asks for an NMI. */
static void deliver(CPUState *cpu, run_on_cpu_data unused)
{
	uint32_t *lvt = &APIC_COMMON(X86_CPU(cpu)->apic_state)->lvt[APIC_LVT_PERFORM];

	if (*lvt & APIC_LVT_MASKED || extract32(*lvt, 8, 3) != APIC_DM_NMI)
		return;
	*lvt |= APIC_LVT_MASKED;
	cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
}

/* The interrupt comes some instructions later, as it does on hardware. */
static void raise_pmi(struct pt_unit *pt)
{
	async_run_on_cpu(env_cpu(pt->env), deliver, RUN_ON_CPU_NULL);
}

void pt_pmu_region_filled(struct pt_unit *pt)
{
	if (!pt->options->pmu)
		return;
	pt->pmu.status |= GLOBAL_TOPA;
	raise_pmi(pt);
}

/* Cycles are counted at the TSC's rate, and only while the CPU is traced. */
void pt_pmu_count(struct pt_unit *pt, uint64_t elapsed)
{
	struct pt_pmu *pmu = &pt->pmu;

	if (!(pmu->ctrl & GLOBAL_CYCLES) || !(pmu->fixed_ctrl & CYCLES_COUNT) ||
	    elapsed > LONGEST_TURN)
		return;
	pmu->fixed[CYCLES] += elapsed;
	if (!(pmu->fixed[CYCLES] >> COUNTER_BITS))
		return;
	pmu->fixed[CYCLES] = extract64(pmu->fixed[CYCLES], 0, COUNTER_BITS);
	pmu->status |= GLOBAL_CYCLES;
	if (pmu->fixed_ctrl & CYCLES_INTERRUPT)
		raise_pmi(pt);
}

/* NULL if @msr is not the PMU's. */
static uint64_t *storage(struct pt_pmu *pmu, uint32_t msr)
{
	if (msr - MSR_PMC0 < PT_COUNTERS)
		return &pmu->general[msr - MSR_PMC0];
	if (msr - MSR_PERFEVTSEL0 < PT_COUNTERS)
		return &pmu->select[msr - MSR_PERFEVTSEL0];
	if (msr - MSR_FIXED_CTR0 < PT_FIXED_COUNTERS)
		return &pmu->fixed[msr - MSR_FIXED_CTR0];
	if (msr == MSR_FIXED_CTR_CTRL)
		return &pmu->fixed_ctrl;
	if (msr == MSR_GLOBAL_CTRL)
		return &pmu->ctrl;
	return msr == MSR_GLOBAL_STATUS ? &pmu->status : NULL;
}

bool pt_pmu_write(struct pt_unit *pt, uint32_t msr, uint64_t value)
{
	uint64_t *place = storage(&pt->pmu, msr);

	if (!pt->options->pmu || (!place && msr != MSR_GLOBAL_STATUS_RESET))
		return false;
	if (msr == MSR_GLOBAL_STATUS_RESET)
		pt->pmu.status &= ~value;
	else if (msr != MSR_GLOBAL_STATUS)
		*place = value;
	return true;
}

bool pt_pmu_read(struct pt_unit *pt, uint32_t msr, uint64_t *value)
{
	const uint64_t *place = pt->options->pmu ? storage(&pt->pmu, msr) : NULL;

	if (place)
		*value = *place;
	return place;
}

/* QEMU takes RDPMC never to complete, so this has to step over it. */
void pt_rdpmc(CPUX86State *env)
{
	struct pt_unit *pt = pt_unit_of(env);
	uint32_t counter = env->regs[R_ECX];
	uint64_t value;

	if (!pt || !pt_pmu_read(pt,
				(counter & RDPMC_FIXED ? MSR_FIXED_CTR0 : MSR_PMC0) +
					(counter & ~RDPMC_FIXED),
				&value))
		return;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	env->eip += RDPMC_SIZE;
	cpu_loop_exit(env_cpu(env));
}
