// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: which failures freeze the trace, and for how long.
 *
 * Printing a report takes far longer than a ring lasts, so the freeze comes
 * first, and lasts until every report has ended. Several CPUs can be reporting
 * at once, a task can move while it does, and one report can pass several hooks
 * before its first line. Each open report is therefore kept under its task and
 * its reason, so that the end of one cannot be taken for the end of another.
 *
 * As in pt_log_freeze.c, this runs from any context and takes no lock.
 */

#include <linux/bug.h>
#include <linux/context_tracking.h>
#ifndef PT_LOG_MODULE
#include <linux/panic.h>
#endif
#include <linux/sched.h>

#include "pt_log.h"

#define PT_LOG_MAX_REPORTS	16
/* A report is its task's address, with its reason in these bits. */
#define PT_LOG_REASON_MASK	0x1fUL

#define PT_LOG_OPTIONAL		(BIT(PT_LOG_WARN) | BIT(PT_LOG_RCU_STALL) | \
				 BIT(PT_LOG_HUNG_TASK) | BIT(PT_LOG_KASAN))

static_assert(PT_LOG_NR_REASONS - 1 <= PT_LOG_REASON_MASK);
static_assert(__alignof__(struct task_struct) > PT_LOG_REASON_MASK);

/* The optional reasons that the user has chosen. */
unsigned long pt_log_freeze_on;
bool pt_log_hold;

/* The kernel is going down. Nothing clears this, and no freeze ends after it. */
bool pt_log_final;

static unsigned long pt_log_reports[PT_LOG_MAX_REPORTS];

/* Returns false if there is no room. */
bool pt_log_open_report(enum pt_log_reason reason)
{
	unsigned long report = (unsigned long)current | reason;
	unsigned int i;

	/* A report may get two slots, if one has come free since. Its end clears both. */
	for (i = 0; i < PT_LOG_MAX_REPORTS; i++) {
		unsigned long was = cmpxchg(&pt_log_reports[i], 0, report);

		if (!was || was == report)
			return true;
	}

	return false;
}

static bool pt_log_report_is_of(unsigned long report, const struct task_struct *task)
{
	return report && (!task || (report & ~PT_LOG_REASON_MASK) == (unsigned long)task);
}

/* Whether @task has a report open; with NULL, whether any task has. */
bool pt_log_is_reporting(const struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < PT_LOG_MAX_REPORTS; i++) {
		if (pt_log_report_is_of(READ_ONCE(pt_log_reports[i]), task))
			return true;
	}

	return false;
}

/*
 * End the reports of @task, or with NULL of every task, whose bit is in @reasons.
 * Returns whether there were any.
 */
bool pt_log_end_reports(const struct task_struct *task, unsigned long reasons)
{
	bool ended = false;
	unsigned int i;

	for (i = 0; i < PT_LOG_MAX_REPORTS; i++) {
		unsigned long report = READ_ONCE(pt_log_reports[i]);

		if (pt_log_report_is_of(report, task) &&
		    (reasons & BIT(report & PT_LOG_REASON_MASK)))
			ended |= cmpxchg(&pt_log_reports[i], report, 0) == report;
	}

	if (ended && pt_log_state() == PT_LOG_FROZEN)
		pt_log_resume_soon();

	return ended;
}

static bool pt_log_must_stay_frozen(void)
{
	return READ_ONCE(pt_log_final) || pt_log_is_reporting(NULL) ||
	       (READ_ONCE(intel_pt_log_record.flags) & PT_LOG_HELD);
}

/* End the freeze unless something still needs it. Needs pt_log_lock(). */
bool pt_log_thaw(void)
{
	u32 *state = &intel_pt_log_record.state;

	if (pt_log_must_stay_frozen() ||
	    cmpxchg(state, PT_LOG_FROZEN, PT_LOG_RUNNING) != PT_LOG_FROZEN)
		return false;

	/* A report that began just now took the old freeze for its own. */
	if (pt_log_must_stay_frozen()) {
		pt_log_refreeze();
		return false;
	}

	pt_log_restart_cpus();

	return true;
}

static bool pt_log_wanted(enum pt_log_reason reason)
{
	if (!(BIT(reason) & PT_LOG_OPTIONAL & ~READ_ONCE(pt_log_freeze_on)))
		return true;

	/* Waiting for panic() would fill the ring with the report. */
	return (reason == PT_LOG_WARN || reason == PT_LOG_KASAN) && panic_on_warn;
}

/**
 * intel_pt_log_may_panic() - freeze until intel_pt_log_report_end()
 * @reason:	the cause, optional or not
 * @ip:		the instruction to blame
 *
 * May be called more than once for one report, by code that knows the cause
 * sooner or better than the rest. The first call gives the freeze its reason.
 */
void intel_pt_log_may_panic(enum pt_log_reason reason, unsigned long ip)
{
	if (pt_log_state() == PT_LOG_OFF)
		return;

	/*
	 * A report that found no room cannot be seen to end. A message alone is
	 * no failure yet, and is not worth holding.
	 */
	if ((!pt_log_open_report(reason) || READ_ONCE(pt_log_hold)) && reason != PT_LOG_MESSAGE)
		pt_log_hold_freeze();

	intel_pt_log_stop_all(reason, ip);
}

/**
 * intel_pt_log_report_begin() - as intel_pt_log_may_panic(), if that is wanted
 * @reason:	an optional one freezes only if the user has chosen it
 * @ip:		the instruction to blame
 */
void intel_pt_log_report_begin(enum pt_log_reason reason, unsigned long ip)
{
	if (reason == PT_LOG_WARN && (READ_ONCE(pt_log_config.keep) & BIT(PT_LOG_KEPT_WARN)))
		pt_log_keep_warn(ip);
	if (pt_log_wanted(reason))
		intel_pt_log_may_panic(reason, ip);
}

/**
 * intel_pt_log_report_end() - the kernel has survived what this task reported
 * @reason:	as it began. An oops ends all the task's reports, since it does
 *		not return to them
 */
void intel_pt_log_report_end(enum pt_log_reason reason)
{
	pt_log_end_reports(current, reason == PT_LOG_OOPS ? ~0UL : BIT(reason));
}

/**
 * intel_pt_log_fatal() - freeze for good, on the way to panic()
 * @reason:	the cause
 * @ip:		the instruction to blame
 */
void intel_pt_log_fatal(enum pt_log_reason reason, unsigned long ip)
{
	/* Pairs with the second test in pt_log_thaw(). */
	smp_store_mb(pt_log_final, true);
	intel_pt_log_stop_all(reason, ip);
}

static const struct bug_entry *pt_log_search_bugs(unsigned long ip)
{
#ifdef PT_LOG_MODULE
	return find_bug(ip);
#else
	bool rcu = warn_rcu_enter();
	const struct bug_entry *bug = find_bug(ip);

	warn_rcu_exit(rcu);

	return bug;
#endif
}

/**
 * intel_pt_log_bug_trap() - the kernel has trapped for what may be BUG() or WARN()
 * @bug:	its entry in the bug table, if the trap gives that
 * @ip:		the trap's address
 *
 * Finding the entry takes a linear search, which is tens of thousands of
 * instructions. Pause this CPU's trace meanwhile.
 *
 * Context: Interrupts off.
 */
void intel_pt_log_bug_trap(const struct bug_entry *bug, unsigned long ip)
{
	const unsigned short silent = BUGFLAG_ONCE | BUGFLAG_DONE;
	bool paused = false;

	if (pt_log_state() == PT_LOG_OFF)
		return;

	if (!bug) {
		paused = intel_pt_log_pause();
		bug = pt_log_search_bugs(ip);
	}

	if (bug && !is_warning_bug(bug))
		intel_pt_log_report_begin(PT_LOG_BUG, ip);
	else if (bug && (bug->flags & silent) != silent)
		intel_pt_log_report_begin(PT_LOG_WARN, ip);

	if (paused)
		pt_log_unpause();
}
