// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: starting, stopping and freezing the trace.
 *
 * This runs in a kernel that is already broken, from any context including NMI
 * and #MC. A freeze takes no lock, prints nothing and leaves perf's state alone:
 * to perf, a frozen event is still running. Every instruction executed before
 * TraceEn is cleared displaces trace from before the fault, so that comes first.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/delay.h>
#include <linux/export.h>
#include <linux/kprobes.h>
#ifdef PT_LOG_MODULE
#include <linux/module.h>
#endif
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#include "pt_log.h"

/* How long a freeze waits for the other CPUs, all together. */
#define PT_LOG_NMI_WAIT_US	(100 * USEC_PER_MSEC)

#ifdef PT_LOG_MODULE
/* A dump tool that cannot read the module's symbols looks for the magic at the start of a page. */
__aligned(PAGE_SIZE)
#endif
struct pt_log_record intel_pt_log_record = {
	.magic		= PT_LOG_MAGIC,
	.version	= PT_LOG_VERSION,
	.size		= sizeof(struct pt_log_record),
	.cpu_size	= sizeof(struct pt_log_cpu),
	.freeze_cpu	= -1,
};

DEFINE_PER_CPU(struct pt_log_ring, pt_log_rings);

static const char pt_log_reasons[][sizeof(intel_pt_log_record.reason_text)] = {
	[PT_LOG_OOPS]		= "oops",
	[PT_LOG_BUG]		= "BUG",
	[PT_LOG_STACK_OVERFLOW]	= "stack overflow",
	[PT_LOG_DOUBLE_FAULT]	= "double fault",
	[PT_LOG_MACHINE_CHECK]	= "machine check",
	[PT_LOG_PANIC]		= "panic",
	[PT_LOG_SOFT_LOCKUP]	= "soft lockup",
	[PT_LOG_HARD_LOCKUP]	= "hard lockup",
	[PT_LOG_WARN]		= "WARN",
	[PT_LOG_RCU_STALL]	= "RCU stall",
	[PT_LOG_HUNG_TASK]	= "hung task",
	[PT_LOG_KASAN]		= "KASAN",
	[PT_LOG_REQUESTED]	= "requested",
	[PT_LOG_CRASH_SHUTDOWN]	= "crash shutdown",
	[PT_LOG_MESSAGE]	= "error message",
	[PT_LOG_CORRUPTION]	= "data corruption",
	[PT_LOG_HARDWARE]	= "hardware error",
	[PT_LOG_SNAPSHOT]	= "snapshot",
};

static enum pt_log_reason pt_log_current_reason(void)
{
	if (pt_log_state() != PT_LOG_FROZEN)
		return PT_LOG_NO_REASON;

	return READ_ONCE(intel_pt_log_record.reason);
}

/* Stop this CPU's trace and save its registers. Interrupts are off. */
void intel_pt_log_cpu_stop(struct pt_log_ring *ring, enum pt_log_reason reason)
{
	struct pt_log_cpu *rec = ring->rec;
	u32 state;
	u64 ctl;

	if (!READ_ONCE(ring->ctl))
		return;

	ctl = pt_hw_stop();
	state = READ_ONCE(rec->state);
	if (ctl & RTIT_CTL_TRACEEN)
		rec->ctl = ctl;
	else if (state != PT_LOG_RUNNING && state != PT_LOG_NO_ANSWER)
		return;

	rec->stop_tsc = rdtsc_ordered();
	rec->stop_ns = local_clock();
	rec->reason = reason;
	pt_log_keep_stopped(ring);

	if (!pt_hw_save(ring->buf, rec))
		state = PT_LOG_NO_ANSWER;
	else if (pt_log_state() == PT_LOG_FROZEN)
		state = PT_LOG_FROZEN;
	else
		state = PT_LOG_STOPPED;

	/* The state vouches for the registers, to a dump taken at any moment. */
	smp_store_release(&rec->state, state);
}

/*
 * Start this CPU's trace where it left off, if it may run. Interrupts are off.
 * @new_task: tasks may have come and gone since, with no entry to show it.
 */
static void pt_log_cpu_start(bool new_task)
{
	struct pt_log_ring *ring = this_cpu_ptr(&pt_log_rings);
	struct pt_log_cpu *rec = ring->rec;

	if (!ring->ctl || pt_log_state() != PT_LOG_RUNNING)
		return;

	/* The driver clears Stopped whenever perf reschedules the event. */
	if (rec->status & RTIT_STATUS_STOPPED)
		return;

	if (!rec->start_tsc) {
		rec->start_tsc = rdtsc_ordered();
		rec->start_ns = local_clock();
	}
	rec->ctl = ring->ctl;
	rec->reason = PT_LOG_NO_REASON;
	if (new_task && READ_ONCE(rec->state) != PT_LOG_RUNNING)
		pt_log_note_task(rec);

	/*
	 * Pairs with the cmpxchg() in intel_pt_log_stop_all(): either a freeze sees
	 * this CPU running and sends it an NMI, or the test below sees the
	 * freeze. That test also undoes a start that comes just after the NMI.
	 */
	smp_store_mb(rec->state, PT_LOG_RUNNING);
	pt_hw_start(ring->ctl);

	if (pt_log_state() == PT_LOG_FROZEN)
		intel_pt_log_cpu_stop(ring, pt_log_current_reason());
}

/**
 * pt_log_event_start() - TraceEn is about to be set
 * @event:	the event that the other registers are set up for
 * @ctl:	the value for RTIT_CTL
 *
 * Return: true if @event is the logger's, which then sets TraceEn itself, now
 * or when the freeze ends.
 */
bool pt_log_event_start(struct perf_event *event, u64 ctl)
{
	struct pt_log_ring *ring = this_cpu_ptr(&pt_log_rings);

	if (event != ring->event || !(ctl & RTIT_CTL_TRACEEN))
		return false;

	WRITE_ONCE(ring->ctl, ctl);
	pt_log_cpu_start(true);

	return true;
}

/**
 * pt_log_event_stop() - TraceEn is about to be cleared
 * @event:	the event being stopped
 *
 * Saves the registers before anything changes RTIT_STATUS.
 */
void pt_log_event_stop(struct perf_event *event)
{
	struct pt_log_ring *ring = this_cpu_ptr(&pt_log_rings);

	if (event != ring->event)
		return;

	intel_pt_log_cpu_stop(ring, pt_log_current_reason());
	WRITE_ONCE(ring->ctl, 0);
}

/**
 * pt_log_event_vmx() - VMXON is about to end the trace, on a CPU that cannot have both
 * @event:	the event that it traces for
 */
void pt_log_event_vmx(struct perf_event *event)
{
	if (!pt_log_has_event(event))
		return;

	pt_log_event_stop(event);
	pr_warn_ratelimited("CPU %d stops tracing: " PT_LOG_VMX_ADVICE "\n", smp_processor_id());
}

/* Leave out of this CPU's trace what runs until pt_log_unpause(). Interrupts are off. */
bool intel_pt_log_pause(void)
{
	return this_cpu_read(pt_log_rings.ctl) && (pt_hw_stop() & RTIT_CTL_TRACEEN);
}

void pt_log_unpause(void)
{
	pt_log_cpu_start(false);
}

static int intel_pt_log_nmi(unsigned int type, struct pt_regs *regs)
{
	struct pt_log_ring *ring = this_cpu_ptr(&pt_log_rings);

	if (!READ_ONCE(ring->nmi_sent)) {
		pt_log_keep_poll(ring);
		return NMI_DONE;
	}

	WRITE_ONCE(ring->nmi_sent, false);
	if (pt_log_state() == PT_LOG_FROZEN)
		intel_pt_log_cpu_stop(ring, pt_log_current_reason());

	return NMI_HANDLED;
}
NOKPROBE_SYMBOL(intel_pt_log_nmi);

static void pt_log_stop_other_cpus(void)
{
	struct pt_log_cpu *recs = intel_pt_log_record.cpus;
	unsigned int wait_us = PT_LOG_NMI_WAIT_US;
	int cpu;

	for_each_online_cpu(cpu) {
		if (READ_ONCE(recs[cpu].state) != PT_LOG_RUNNING)
			continue;

		/* The handler must see the flag, and the reason before it. */
		smp_store_mb(per_cpu(pt_log_rings, cpu).nmi_sent, true);
#ifdef HAVE_APIC_CALLS
		__apic_send_IPI(cpu, NMI_VECTOR);
#else
		apic->send_IPI(cpu, NMI_VECTOR);
#endif
	}

	for_each_online_cpu(cpu) {
		while (wait_us && READ_ONCE(recs[cpu].state) == PT_LOG_RUNNING) {
			udelay(1);
			wait_us--;
		}

		/* A CPU that answers late still saves its registers. */
		cmpxchg(&recs[cpu].state, PT_LOG_RUNNING, PT_LOG_NO_ANSWER);
	}
}

/* The first call gives the freeze its reason. */
void intel_pt_log_stop_all(enum pt_log_reason reason, unsigned long ip)
{
	struct pt_log_record *record = &intel_pt_log_record;
	unsigned long flags;
	u64 tsc, ns;
	u32 was;

	raw_local_irq_save(flags);

	was = cmpxchg(&record->state, PT_LOG_RUNNING, PT_LOG_FROZEN);
	if (was == PT_LOG_OFF)
		goto out;

	/* A CPU that lost the race may be in NMI, deaf to the winner. */
	intel_pt_log_cpu_stop(this_cpu_ptr(&pt_log_rings), reason);

	if (was == PT_LOG_FROZEN)
		goto out;

	tsc = rdtsc_ordered();
	ns = local_clock();
	WRITE_ONCE(record->reason, reason);
	memcpy(record->reason_text, pt_log_reasons[reason], sizeof(record->reason_text));
	record->freeze_cpu = raw_smp_processor_id();
	record->freeze_ip = ip;
	record->freeze_tsc = tsc;
	record->freeze_ns = ns;
	/* Calibration is refined some time after boot. */
	record->tsc_khz = tsc_khz;

	pt_log_stop_other_cpus();
out:
	raw_local_irq_restore(flags);
}

/* Keep the present freeze until it is released. */
void pt_log_hold_freeze(void)
{
	if (pt_log_state() == PT_LOG_OFF)
		return;

#ifdef PT_LOG_MODULE
	/* Unloading the module would discard the trace. */
	if (!xchg(&intel_pt_log_record.flags, PT_LOG_HELD))
		__module_get(THIS_MODULE);
#else
	/* Pairs with the second test in pt_log_thaw(). */
	smp_store_mb(intel_pt_log_record.flags, PT_LOG_HELD);
#endif
}

void pt_log_drop_hold(void)
{
#ifdef PT_LOG_MODULE
	if (xchg(&intel_pt_log_record.flags, 0))
		module_put(THIS_MODULE);
#else
	WRITE_ONCE(intel_pt_log_record.flags, 0);
#endif
}

/**
 * intel_pt_log_freeze() - freeze the Intel PT log on all CPUs
 *
 * Keeps the trace that led to this call for a later crash dump, until it is
 * released through sysfs. Does nothing if the logger is off.
 *
 * Context: Any, including NMI, but not noinstr code.
 */
noinline void intel_pt_log_freeze(void)
{
	pt_log_hold_freeze();
	intel_pt_log_stop_all(PT_LOG_REQUESTED, _RET_IP_);
}
EXPORT_SYMBOL_GPL(intel_pt_log_freeze);

static void pt_log_cpu_thaw(void *unused)
{
	pt_log_cpu_start(true);
}

/* The state has just gone from frozen to running. */
void pt_log_restart_cpus(void)
{
	on_each_cpu(pt_log_cpu_thaw, NULL, 1);
}

/* Take back a thaw, and leave the freeze's reason, CPU and time as they were. */
void pt_log_refreeze(void)
{
	local_irq_disable();
	if (cmpxchg(&intel_pt_log_record.state, PT_LOG_RUNNING, PT_LOG_FROZEN) == PT_LOG_RUNNING) {
		/* perf may have restarted a CPU in between. */
		intel_pt_log_cpu_stop(this_cpu_ptr(&pt_log_rings), pt_log_current_reason());
		pt_log_stop_other_cpus();
	}
	local_irq_enable();
}

int __init pt_log_freeze_init(void)
{
	return register_nmi_handler(NMI_LOCAL, intel_pt_log_nmi, NMI_FLAG_FIRST, "intel_pt_log");
}
#ifdef PT_LOG_MODULE

void pt_log_freeze_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "intel_pt_log");
}
#endif
