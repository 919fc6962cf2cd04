// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: drives each CPU's PT unit.
 *
 * A module cannot give a perf event a buffer. So a ring's event stays disabled,
 * and only reserves the unit, and the registers are written here. Every write
 * is a safe one: a hypervisor other than KVM can turn VMX on without a word,
 * and then on some CPUs they fault.
 */

#include <linux/perf_event.h>
#include <linux/reboot.h>
#include <linux/slab.h>
#include <linux/smp.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif
#include <asm/intel_pt.h>
#include <asm/msr.h>
#include <asm/special_insns.h>

#include "module.h"

#define PT_LOG_CPUID_TSC	0x15
#define PT_LOG_VMX_MISC_PT	BIT_ULL(14)

/* RTIT_CTL.ADDRn_CFG, and the registers of range n */
#define PT_LOG_RANGE_FILTER	1ULL
#define PT_LOG_RANGE_STOP	2ULL
#define PT_LOG_RANGE_SHIFT(n)	(RTIT_CTL_ADDR0_OFFSET + 4 * (n))
#define PT_LOG_MSR_FIRST(n)	(MSR_IA32_RTIT_ADDR0_A + 2 * (n))
#define PT_LOG_MSR_LAST(n)	(MSR_IA32_RTIT_ADDR0_B + 2 * (n))

/**
 * struct pt_log_output - what one CPU's registers are set from
 * @topa:	the buffer
 * @ctl:	RTIT_CTL
 * @first:	each address range's first byte
 * @last:	and its last
 *
 * Only that CPU touches the last three, with interrupts off.
 */
struct pt_log_output {
	struct pt_log_topa	topa;
	u64			ctl;
	u64			first[PT_LOG_MAX_RANGES];
	u64			last[PT_LOG_MAX_RANGES];
};

static const struct pmu *pt_log_pmu;
static bool pt_log_traces_under_vmx;
/* While either is set nothing starts a CPU, not even KVM turning VMX off on its own way down. */
static bool pt_log_rebooting, pt_log_suspended;
static DEFINE_PER_CPU(bool, pt_log_vmx_on);
/* The CPU has a buffer, and should trace whenever it can. Only that CPU writes this. */
static DEFINE_PER_CPU(bool, pt_log_started);

/* NULL if the driver did not register. */
const struct pmu *pt_hw_pmu(void)
{
	return pt_log_pmu;
}

void pt_hw_describe_clocks(struct pt_log_record *record)
{
	u32 unused;
	u64 info;

	if (!rdmsrq_safe(MSR_PLATFORM_INFO, &info))
		record->max_nonturbo_ratio = (info >> 8) & 0xff;
	if (boot_cpu_data.cpuid_level >= PT_LOG_CPUID_TSC)
		cpuid(PT_LOG_CPUID_TSC, &record->tsc_art_den, &record->tsc_art_num, &unused,
		      &unused);
}

bool pt_hw_blocked_by_vmx(int cpu)
{
	return READ_ONCE(per_cpu(pt_log_vmx_on, cpu));
}

/* Clear TraceEn. Returns RTIT_CTL as it was. */
u64 pt_hw_stop(void)
{
	u64 ctl;

	rdmsrq(MSR_IA32_RTIT_CTL, ctl);
	if (ctl & RTIT_CTL_TRACEEN) {
		wrmsrq_safe(MSR_IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACEEN);
		/* Makes the packets globally visible. */
		wmb();
	}

	return ctl;
}

/* Go on from the current output position, beginning with a PSB. */
void pt_hw_start(u64 ctl)
{
	u64 status;

	/* Writing RTIT_STATUS faults while TraceEn is set. */
	pt_hw_stop();

	rdmsrq(MSR_IA32_RTIT_STATUS, status);
	wrmsrq_safe(MSR_IA32_RTIT_STATUS, status & ~RTIT_STATUS_BYTECNT);
	wrmsrq_safe(MSR_IA32_RTIT_CTL, ctl);
}

bool pt_hw_hit_tracestop(void)
{
	u64 status;

	rdmsrq(MSR_IA32_RTIT_STATUS, status);

	return status & RTIT_STATUS_STOPPED;
}

/* Where the CPU writes next, or while it traces, a little before. False if that is not in @buf. */
bool pt_hw_head(void *buf, u64 *head)
{
	const struct pt_log_output *output = buf;
	u64 base, mask_ptrs;

	rdmsrq(MSR_IA32_RTIT_OUTPUT_BASE, base);
	rdmsrq(MSR_IA32_RTIT_OUTPUT_MASK, mask_ptrs);

	return pt_log_topa_head(&output->topa, base, mask_ptrs, head);
}

/* Save the registers other than RTIT_CTL. Returns false if they do not point into @buf. */
bool pt_hw_save(void *buf, struct pt_log_cpu *rec)
{
	const struct pt_log_output *output = buf;
	unsigned int i;

	rdmsrq(MSR_IA32_RTIT_STATUS, rec->status);
	rdmsrq(MSR_IA32_RTIT_OUTPUT_BASE, rec->output_base);
	rdmsrq(MSR_IA32_RTIT_OUTPUT_MASK, rec->output_mask_ptrs);

	for (i = 0; i < intel_pt_log_record.nr_addr_ranges; i++) {
		rdmsrq(PT_LOG_MSR_FIRST(i), rec->addr_a[i]);
		rdmsrq(PT_LOG_MSR_LAST(i), rec->addr_b[i]);
	}

	return pt_log_topa_head(&output->topa, rec->output_base, rec->output_mask_ptrs, &rec->head);
}

/*
 * Point this CPU at its ring, where it left off, and trace unless the logger is
 * frozen. Nothing is taken on trust, since suspend clears the registers, and
 * perf may have used them. Interrupts are off.
 */
static int pt_log_attach(struct pt_log_ring *ring)
{
	const struct pt_log_output *output = ring->buf;
	u64 ctl, base, mask_ptrs;
	unsigned int i;
	int err;

	if (!this_cpu_read(pt_log_started) || ring->ctl || this_cpu_read(pt_log_vmx_on) ||
	    READ_ONCE(pt_log_rebooting) || pt_log_suspended)
		return 0;

	/* A debugger, or a driver that does not ask perf. */
	rdmsrq(MSR_IA32_RTIT_CTL, ctl);
	if (ctl & RTIT_CTL_TRACEEN)
		return -EBUSY;

	pt_log_topa_registers(&output->topa, ring->rec->head, &base, &mask_ptrs);
	err = wrmsrq_safe(MSR_IA32_RTIT_STATUS, 0) ?:
	      wrmsrq_safe(MSR_IA32_RTIT_OUTPUT_BASE, base) ?:
	      wrmsrq_safe(MSR_IA32_RTIT_OUTPUT_MASK, mask_ptrs) ?:
	      wrmsrq_safe(MSR_IA32_RTIT_CTL, output->ctl & ~RTIT_CTL_TRACEEN);

	for (i = 0; !err && i < intel_pt_log_record.nr_addr_ranges; i++)
		err = wrmsrq_safe(PT_LOG_MSR_FIRST(i), output->first[i]) ?:
		      wrmsrq_safe(PT_LOG_MSR_LAST(i), output->last[i]);

	if (!err)
		pt_log_event_start(ring->event, output->ctl);

	return err;
}

static void pt_log_detach(void *unused)
{
	pt_log_event_stop(this_cpu_read(pt_log_rings.event));
}

static void pt_log_take_ranges(struct pt_log_output *output, unsigned int n,
			       const struct pt_log_ranges *ranges, u64 use)
{
	const struct pt_log_range *range;

	/* A range whose module is not loaded becomes the byte at address 0. */
	for (range = ranges->range; range < ranges->range + ranges->nr; range++, n++) {
		output->first[n] = range->start;
		output->last[n] = range->start + (range->size ?: 1) - 1;
		output->ctl |= use << PT_LOG_RANGE_SHIFT(n);
	}
}

static int pt_log_configure(struct pt_log_ring *ring)
{
	const struct pt_log_config *config = &pt_log_config;
	struct pt_log_output *output = ring->buf;

	pt_log_detach(NULL);

	output->ctl = config->ctl | RTIT_CTL_TRACEEN | RTIT_CTL_OS | RTIT_CTL_TOPA |
		      RTIT_CTL_BRANCH_EN;
	pt_log_take_ranges(output, 0, &config->filter, PT_LOG_RANGE_FILTER);
	pt_log_take_ranges(output, config->filter.nr, &config->stop, PT_LOG_RANGE_STOP);

	return pt_log_attach(ring);
}

static int pt_log_start(struct pt_log_ring *ring)
{
	this_cpu_write(pt_log_started, true);

	return pt_log_attach(ring);
}

static int pt_log_stop(struct pt_log_ring *ring)
{
	this_cpu_write(pt_log_started, false);
	pt_log_detach(NULL);

	return 0;
}

struct pt_log_call {
	int (*fn)(struct pt_log_ring *ring);
	int err;
};

static void pt_log_call_here(void *data)
{
	struct pt_log_call *call = data;

	call->err = call->fn(this_cpu_ptr(&pt_log_rings));
}

static int pt_log_call_on(int cpu, int (*fn)(struct pt_log_ring *ring))
{
	struct pt_log_call call = { .fn = fn };

	return smp_call_function_single(cpu, pt_log_call_here, &call, 1) ?: call.err;
}

int pt_log_output_start(struct pt_log_ring *ring, int cpu)
{
	return pt_log_call_on(cpu, pt_log_start);
}

/* A CPU that is offline was stopped on its way there. */
void pt_log_output_stop(struct pt_log_ring *ring, int cpu)
{
	pt_log_call_on(cpu, pt_log_stop);
}

int pt_log_output_set_ranges(struct pt_log_ring *ring, int cpu)
{
	return pt_log_call_on(cpu, pt_log_configure);
}

void pt_log_output_suspend(struct pt_log_ring *ring)
{
	pt_log_suspended = true;
	pt_log_detach(NULL);
}

void pt_log_output_resume(struct pt_log_ring *ring)
{
	pt_log_suspended = false;
	pt_log_attach(ring);
}

int pt_log_output_alloc(struct pt_log_ring *ring, int cpu)
{
	struct pt_log_output *output = kzalloc_node(sizeof(*output), GFP_KERNEL, cpu_to_node(cpu));
	struct pt_log_cpu *rec = ring->rec;
	unsigned int i;

	if (!output ||
	    pt_log_topa_alloc(&output->topa, rec->nr_pages, ring->region, cpu_to_node(cpu))) {
		kfree(output);
		return -ENOMEM;
	}

	for (i = 0; i < rec->nr_pages; i++)
		rec->pages[i] = pt_log_topa_page(&output->topa, i);
	ring->buf = output;

	return 0;
}

void pt_log_output_free(struct pt_log_ring *ring)
{
	struct pt_log_output *output = ring->buf;

	pt_log_topa_free(&output->topa);
	kfree(output);
}

/* KVM is about to turn VMX on, or has turned it off, on this CPU. */
void pt_log_output_vmx(bool on)
{
	unsigned long flags;

	if (pt_log_traces_under_vmx)
		return;

	local_irq_save(flags);
	this_cpu_write(pt_log_vmx_on, on);
	if (on)
		pt_log_event_vmx(this_cpu_read(pt_log_rings.event));
	else
		pt_log_attach(this_cpu_ptr(&pt_log_rings));
	local_irq_restore(flags);
}

static void pt_log_find_vmx_here(void *unused)
{
	if (__read_cr4() & X86_CR4_VMXE)
		pt_log_output_vmx(true);
}

/* Catch up with a hypervisor that came before the hook did. */
void __init pt_log_output_find_vmx(void)
{
	on_each_cpu(pt_log_find_vmx_here, NULL, 1);
}

/* After a kexec the CPUs would go on writing to what is then the next kernel's memory. */
static int pt_log_reboot(struct notifier_block *nb, unsigned long action, void *data)
{
	WRITE_ONCE(pt_log_rebooting, true);
	on_each_cpu(pt_log_detach, NULL, 1);

	return NOTIFY_OK;
}

static struct notifier_block pt_log_reboot_nb = {
	.notifier_call	= pt_log_reboot,
	.priority	= INT_MIN,
};

void __init pt_log_output_init(void)
{
	/* The driver's struct pt_pmu begins with its struct pmu. */
	const struct pmu *pmu = (const struct pmu *)kallsyms_lookup_name("pt_pmu");
	u64 misc;

	if (pmu && pmu->type > 0 && pmu->name && !strcmp(pmu->name, "intel_pt"))
		pt_log_pmu = pmu;

	pt_log_traces_under_vmx = boot_cpu_has(X86_FEATURE_VMX) &&
				  !rdmsrq_safe(MSR_IA32_VMX_MISC, &misc) &&
				  (misc & PT_LOG_VMX_MISC_PT);

	register_reboot_notifier(&pt_log_reboot_nb);
	if (system_state > SYSTEM_RUNNING)
		WRITE_ONCE(pt_log_rebooting, true);
}

void pt_log_output_exit(void)
{
	unregister_reboot_notifier(&pt_log_reboot_nb);
}
