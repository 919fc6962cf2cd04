// SPDX-License-Identifier: GPL-2.0
/* The RTIT registers, which raise #GP wherever hardware does. */
#include "unit.h"
#include "tcg/helper-tcg.h"

#define MSR_PLATFORM_INFO 0xce

#define CTL_VALID                                                                                 \
	(CTL_TRACE_EN | CTL_CYC_EN | CTL_OS | CTL_USER | CTL_CR3_FILTER | CTL_TOPA | CTL_MTC_EN | \
	 CTL_TSC_EN | CTL_DIS_RETC | CTL_BRANCH_EN | MAKE_64BIT_MASK(14, 4) |                     \
	 MAKE_64BIT_MASK(19, 4) | MAKE_64BIT_MASK(24, 4) | MAKE_64BIT_MASK(32, 4 * PT_RANGES))
#define STATUS_BYTE_COUNT_SHIFT 32
#define STATUS_BYTE_COUNT MAKE_64BIT_MASK(STATUS_BYTE_COUNT_SHIFT, 17)
#define STATUS_READ_ONLY (STATUS_FILTER_EN | STATUS_CONTEXT_EN | STATUS_TRIGGER_EN)

static bool is_rtit(uint32_t msr)
{
	return msr == MSR_IA32_RTIT_OUTPUT_BASE || msr == MSR_IA32_RTIT_OUTPUT_MASK ||
	       (msr >= MSR_IA32_RTIT_CTL && msr <= MSR_IA32_RTIT_CR3_MATCH) ||
	       (msr >= MSR_IA32_RTIT_ADDR0_A && msr <= MSR_IA32_RTIT_ADDR3_B);
}

/* NULL for an address range that this CPU does not have. */
static uint64_t *storage(struct pt_unit *pt, uint32_t msr)
{
	uint32_t bound = msr - MSR_IA32_RTIT_ADDR0_A;

	switch (msr) {
	case MSR_IA32_RTIT_CTL:
		return &pt->msr.ctl;
	case MSR_IA32_RTIT_STATUS:
		return &pt->msr.status;
	case MSR_IA32_RTIT_OUTPUT_BASE:
		return &pt->msr.output_base;
	case MSR_IA32_RTIT_OUTPUT_MASK:
		return &pt->msr.mask_ptrs;
	case MSR_IA32_RTIT_CR3_MATCH:
		return &pt->msr.cr3_match;
	default:
		return bound < 2 * PT_RANGES ? &pt->msr.range[bound / 2][bound % 2] : NULL;
	}
}

uint64_t pt_status(const struct pt_unit *pt)
{
	uint64_t status = pt->msr.status;

	status |= (uint64_t)pt->bytes_since_psb << STATUS_BYTE_COUNT_SHIFT & STATUS_BYTE_COUNT;
	if (pt_trigger_en(pt))
		status |= STATUS_TRIGGER_EN;
	if (pt->msr.ctl & CTL_TRACE_EN)
		status |= (pt->context_en ? STATUS_CONTEXT_EN : 0) |
			  (pt->filter_en ? STATUS_FILTER_EN : 0);
	return status;
}

static bool ctl_is_valid(const struct pt_unit *pt, uint64_t ctl)
{
	if (ctl & ~CTL_VALID)
		return false;
	if (!(PT_MTC_PERIODS & BIT(CTL_MTC_FREQ(ctl))) ||
	    !(PT_CYC_THRESHOLDS & BIT(CTL_CYC_THRESH(ctl))) ||
	    !(PT_PSB_PERIODS & BIT(CTL_PSB_FREQ(ctl))))
		return false;
	for (int n = 0; n < PT_RANGES; n++)
		if (CTL_ADDR_CFG(ctl, n) > ADDR_CFG_STOP)
			return false;
	if (!(ctl & CTL_TRACE_EN))
		return true;
	/* While tracing, a write must clear TraceEn or change nothing. */
	if (pt->msr.ctl & CTL_TRACE_EN)
		return ctl == pt->msr.ctl;
	return (ctl & CTL_TOPA) || pt->options->single_range;
}

static bool write_is_valid(const struct pt_unit *pt, uint32_t msr, uint64_t value)
{
	int address_bits = pt->env->features[FEAT_7_0_ECX] & CPUID_7_0_ECX_LA57 ? 57 : 48;

	if (msr == MSR_IA32_RTIT_CTL)
		return ctl_is_valid(pt, value);
	if (pt->msr.ctl & CTL_TRACE_EN)
		return false;

	switch (msr) {
	case MSR_IA32_RTIT_STATUS:
		return !(value &
			 ~(STATUS_READ_ONLY | STATUS_ERROR | STATUS_STOPPED | STATUS_BYTE_COUNT));
	case MSR_IA32_RTIT_OUTPUT_BASE:
		return !(value & 0x7f) && !(value >> env_archcpu(pt->env)->phys_bits);
	case MSR_IA32_RTIT_OUTPUT_MASK:
		return true;
	case MSR_IA32_RTIT_CR3_MATCH:
		return !(value & 0x1f);
	default:
		return sextract64(value, 0, address_bits) == value;
	}
}

static void write_ctl(struct pt_unit *pt, uint64_t ctl)
{
	bool was_on = pt->msr.ctl & CTL_TRACE_EN, on = ctl & CTL_TRACE_EN;
	uint64_t before = pt->msr.ctl;

	if (was_on && !on)
		pt_flow_stop(pt);
	pt->msr.ctl = ctl;
	if (was_on && !on) {
		pt->env->hflags &= ~HF_PT_MASK;
		pt->at_stop = pt->msr;
		pt->at_stop.ctl = before;
		pt->at_stop.status = pt_status(pt);
	} else if (on && !was_on) {
		pt->env->hflags |= HF_PT_MASK;
		pt_flow_start(pt);
	}
}

static struct pt_unit *access_unit(CPUX86State *env, uint32_t msr, uintptr_t host_pc)
{
	struct pt_unit *pt = pt_unit_of(env);

	if (!pt || !storage(pt, msr))
		raise_exception_ra(env, EXCP0D_GPF, host_pc);
	/* INIT ends tracing by clearing hflags. */
	if (!(env->hflags & HF_PT_MASK))
		pt->msr.ctl &= ~CTL_TRACE_EN;
	return pt;
}

bool pt_wrmsr(CPUX86State *env, uint64_t value, uintptr_t host_pc)
{
	uint32_t msr = env->regs[R_ECX];
	struct pt_unit *pt = pt_unit_of(env);

	if (!is_rtit(msr))
		return pt && pt_pmu_write(pt, msr, value);
	pt = access_unit(env, msr, host_pc);
	if (!write_is_valid(pt, msr, value))
		raise_exception_ra(env, EXCP0D_GPF, host_pc);

	if (msr == MSR_IA32_RTIT_CTL) {
		write_ctl(pt, value);
	} else if (msr == MSR_IA32_RTIT_STATUS) {
		pt->msr.status = value & (STATUS_ERROR | STATUS_STOPPED);
		pt->bytes_since_psb = (value & STATUS_BYTE_COUNT) >> STATUS_BYTE_COUNT_SHIFT;
	} else {
		*storage(pt, msr) = msr == MSR_IA32_RTIT_OUTPUT_MASK ? value | 0x7f : value;
	}
	return true;
}

bool pt_rdmsr(CPUX86State *env, uintptr_t host_pc)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t value;

	if (msr == MSR_PLATFORM_INFO) {
		value = PT_TSC_RATIO << 8; /* the maximum non-turbo ratio */
	} else if (is_rtit(msr)) {
		struct pt_unit *pt = access_unit(env, msr, host_pc);

		value = msr == MSR_IA32_RTIT_STATUS ? pt_status(pt) : *storage(pt, msr);
	} else if (!pt_unit_of(env) || !pt_pmu_read(pt_unit_of(env), msr, &value)) {
		return false;
	}
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}
