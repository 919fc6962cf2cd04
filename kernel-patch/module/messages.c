// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: failures that are known only by their first line.
 *
 * Many detectors are inlined, or cannot be traced, and print before they trap
 * or panic. All of them pass through printk(), where the format can be read
 * before anything has been spent on it.
 *
 * A message's level alone is no reason to freeze: the kernel may run on, and
 * then crash where the trace no longer reaches. A message counts if BUG() is
 * the very next instruction, or if it is one of those listed here.
 *
 * For some of those nothing says when the report has ended. That freeze is given
 * up once the task has stopped printing, and its CPU is free to run a work item.
 */

#include <linux/irq_work.h>
#include <linux/printk.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "module.h"

#define PT_LOG_QUIET_TIME	(HZ / 10)
#define PT_LOG_UNTIL_QUIET	(BIT(PT_LOG_MESSAGE) | BIT(PT_LOG_HUNG_TASK) | \
				 BIT(PT_LOG_RCU_STALL) | BIT(PT_LOG_SOFT_LOCKUP) | \
				 BIT(PT_LOG_CORRUPTION) | BIT(PT_LOG_HARDWARE))

/* What a detector's panic switch means to the logger. */
enum pt_log_switch_kind {
	PT_LOG_SWITCH_PLAIN,	/* on, the report is fatal */
	PT_LOG_SWITCH_NEEDED,	/* likewise; and off, it is no reason to freeze */
	PT_LOG_SWITCH_DELAYED,	/* on, this report or a later one is fatal */
};

/**
 * struct pt_log_first_line - how a report begins
 * @start:	its format does, after the level
 * @reason:	what it reports
 * @fatal_if:	the kernel's switch that makes it panic, if there is one
 * @kind:	of that switch
 * @fatal:	the switch
 */
struct pt_log_first_line {
	const char		*start;
	enum pt_log_reason	reason;
	const char		*fatal_if;
	enum pt_log_switch_kind	kind;
	const int		*fatal;
};

#define PT_LOG_IF_FATAL(start, reason, name) { start, reason, name, PT_LOG_SWITCH_NEEDED }

static struct pt_log_first_line pt_log_first_lines[] = {
	PT_LOG_IF_FATAL("watchdog: BUG: soft lockup", PT_LOG_SOFT_LOCKUP, "softlockup_panic"),
	PT_LOG_IF_FATAL("watchdog: Watchdog detected", PT_LOG_HARD_LOCKUP, "hardlockup_panic"),
	PT_LOG_IF_FATAL("watchdog: CPU%u: Watchdog", PT_LOG_HARD_LOCKUP, "hardlockup_panic"),
	PT_LOG_IF_FATAL("NMI watchdog: Watchdog detected", PT_LOG_HARD_LOCKUP, "hardlockup_panic"),
	PT_LOG_IF_FATAL("Uhhuh. NMI", PT_LOG_PANIC, "unknown_nmi_panic"),
	{ "NMI: PCI system error", PT_LOG_HARDWARE, "panic_on_unrecovered_nmi" },
	{ "NMI: IOCK error", PT_LOG_HARDWARE, "panic_on_io_nmi" },
	{ "INFO: task %s:%d blocked", PT_LOG_HUNG_TASK, "sysctl_hung_task_panic" },
	{ "rcu: INFO: %s ", PT_LOG_RCU_STALL, "sysctl_panic_on_rcu_stall", PT_LOG_SWITCH_DELAYED },
	{ "BUG: KASAN", PT_LOG_KASAN },
	{ "traps: PANIC: double fault", PT_LOG_DOUBLE_FAULT },
	/* In case kprobes have been switched off. */
	{ "kernel BUG at", PT_LOG_BUG },
	{ "mce: [Hardware Error]", PT_LOG_MESSAGE },
	/* These end in BUG(), but not always with the next instruction. */
	{ "list_add ", PT_LOG_MESSAGE },
	{ "list_del corruption", PT_LOG_MESSAGE },
	{ "CFI failure at", PT_LOG_CORRUPTION },
	{ "traps: Missing ENDBR", PT_LOG_MESSAGE },
	{ "Missing ENDBR", PT_LOG_MESSAGE },
};

/* A task that has a report open has printed since the work item last looked. */
static bool pt_log_printed;

static void pt_log_quiet_workfn(struct work_struct *work)
{
	if (xchg(&pt_log_printed, false))
		queue_delayed_work_on(raw_smp_processor_id(), system_highpri_wq,
				      to_delayed_work(work), PT_LOG_QUIET_TIME);
	else
		pt_log_end_reports(NULL, PT_LOG_UNTIL_QUIET);
}
static DECLARE_DELAYED_WORK(pt_log_quiet_work, pt_log_quiet_workfn);

static void pt_log_quiet_irq_workfn(struct irq_work *work)
{
	mod_delayed_work_on(raw_smp_processor_id(), system_highpri_wq, &pt_log_quiet_work, 0);
}
static DEFINE_IRQ_WORK(pt_log_quiet_irq_work, pt_log_quiet_irq_workfn);

static void pt_log_end_when_quiet(enum pt_log_reason reason)
{
	WRITE_ONCE(pt_log_printed, true);
	if ((BIT(reason) & PT_LOG_UNTIL_QUIET) && pt_log_state() == PT_LOG_FROZEN)
		irq_work_queue(&pt_log_quiet_irq_work);
}

/* Begin a report that may have no hook at its end. */
void pt_log_begin(enum pt_log_reason reason, unsigned long ip)
{
	intel_pt_log_report_begin(reason, ip);
	pt_log_end_when_quiet(reason);
}

/* Every instruction here is in the trace. Most formats differ in the first byte. */
static __always_inline bool pt_log_starts_with(const char *text, const char *start)
{
	while (*start && *start == *text) {
		start++;
		text++;
	}

	return !*start;
}

static const struct pt_log_first_line *pt_log_match(const char *text)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pt_log_first_lines); i++) {
		if (pt_log_starts_with(text, pt_log_first_lines[i].start))
			return &pt_log_first_lines[i];
	}

	return NULL;
}

/* The instruction at @ip has just trapped, or is about to. @bug may be NULL. */
void pt_log_trap(const struct bug_entry *bug, unsigned long ip)
{
	unsigned long flags;

	/* The modules' bug tables need RCU. Without it, a later hook will do. */
	if (!rcu_is_watching())
		return;

	local_irq_save(flags);
	intel_pt_log_bug_trap(bug, ip);
	local_irq_restore(flags);
}

/**
 * pt_log_message() - printk() has been called
 * @fmt:	with this format
 * @caller:	and will return here
 * @fault_ip:	where this CPU last took a fault that it cannot handle
 */
void pt_log_message(const char *fmt, unsigned long caller, unsigned long fault_ip)
{
	const struct pt_log_first_line *line;
	int level, fatal;
	u16 next;

	if (pt_log_state() == PT_LOG_OFF || READ_ONCE(pt_log_final) || !fmt)
		return;
	if (pt_log_state() == PT_LOG_FROZEN && pt_log_is_reporting(current))
		WRITE_ONCE(pt_log_printed, true);

	level = printk_get_level(fmt) - '0';
	if (level < LOGLEVEL_EMERG || level > LOGLEVEL_ERR)
		return;

	if (!get_kernel_nofault(next, (u16 *)caller) && next == INSN_UD2)
		pt_log_trap(NULL, caller);

	line = pt_log_match(printk_skip_level(fmt));
	if (!line)
		return;

	/* On newer kernels, a switch above 1 says how many reports it takes. */
	fatal = line->fatal ? READ_ONCE(*line->fatal) : 0;
	if (fatal == 1 && line->kind != PT_LOG_SWITCH_DELAYED) {
		intel_pt_log_fatal(line->reason, caller);
	} else if (fatal) {
		intel_pt_log_may_panic(line->reason, caller);
		pt_log_end_when_quiet(line->reason);
	} else if (line->kind != PT_LOG_SWITCH_NEEDED) {
		pt_log_begin(line->reason, line->reason == PT_LOG_DOUBLE_FAULT ? fault_ip : caller);
	}
}

void __init pt_log_messages_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pt_log_first_lines); i++) {
		struct pt_log_first_line *line = &pt_log_first_lines[i];

		if (line->fatal_if)
			line->fatal = pt_log_find_switch(line->fatal_if);
	}
}

/* The hooks are gone. */
void pt_log_messages_exit(void)
{
	irq_work_sync(&pt_log_quiet_irq_work);
	cancel_delayed_work_sync(&pt_log_quiet_work);
}
