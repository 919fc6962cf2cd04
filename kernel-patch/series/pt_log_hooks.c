// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: how it hears of failures, changes to code and task switches.
 */

#include <linux/crash_trace.h>
#include <linux/export.h>
#include <linux/perf_event.h>

#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "pt_log.h"

/* The record's numbers must never change, and the hook's may. */
static const u8 pt_log_reason_of[] = {
	[CRASH_TRACE_OOPS]		= PT_LOG_OOPS,
	[CRASH_TRACE_BUG]		= PT_LOG_BUG,
	[CRASH_TRACE_STACK_OVERFLOW]	= PT_LOG_STACK_OVERFLOW,
	[CRASH_TRACE_DOUBLE_FAULT]	= PT_LOG_DOUBLE_FAULT,
	[CRASH_TRACE_MACHINE_CHECK]	= PT_LOG_MACHINE_CHECK,
	[CRASH_TRACE_HARDWARE]		= PT_LOG_HARDWARE,
	[CRASH_TRACE_CORRUPTION]	= PT_LOG_CORRUPTION,
	[CRASH_TRACE_PANIC]		= PT_LOG_PANIC,
	[CRASH_TRACE_SOFT_LOCKUP]	= PT_LOG_SOFT_LOCKUP,
	[CRASH_TRACE_HARD_LOCKUP]	= PT_LOG_HARD_LOCKUP,
	[CRASH_TRACE_WARN]		= PT_LOG_WARN,
	[CRASH_TRACE_RCU_STALL]		= PT_LOG_RCU_STALL,
	[CRASH_TRACE_HUNG_TASK]		= PT_LOG_HUNG_TASK,
	[CRASH_TRACE_KASAN]		= PT_LOG_KASAN,
	[CRASH_TRACE_SHUTDOWN]		= PT_LOG_CRASH_SHUTDOWN,
};

void crash_trace(enum crash_trace_stage stage, enum crash_trace_reason reason, unsigned long ip)
{
	if (stage == CRASH_TRACE_BEGIN)
		intel_pt_log_report_begin(pt_log_reason_of[reason], ip);
	else if (stage == CRASH_TRACE_FATAL)
		intel_pt_log_fatal(pt_log_reason_of[reason], ip);
	else if (stage == CRASH_TRACE_MAY_PANIC)
		intel_pt_log_may_panic(pt_log_reason_of[reason], ip);
	else
		intel_pt_log_report_end(pt_log_reason_of[reason]);
}
EXPORT_SYMBOL_GPL(crash_trace);

void crash_trace_text_poke(const void *addr, const void *old, size_t old_len,
			   const void *new, size_t new_len)
{
	intel_pt_log_text_poke(addr, old, old_len, new, new_len);
}

void crash_trace_ksymbol(u16 type, unsigned long addr, unsigned long size, bool gone,
			 const char *name)
{
	bool is_bpf = type == PERF_RECORD_KSYMBOL_TYPE_BPF;

	intel_pt_log_code(is_bpf ? PT_LOG_CODE_BPF : PT_LOG_CODE_OTHER, addr, size, gone, name);
}

/* Calls must not overlap. While the logger is off, a task switch costs nothing. */
int pt_log_follow_tasks(bool on)
{
	static bool following;
	int err = 0;

	if (on == following)
		return 0;

	if (on) {
		err = register_trace_sched_switch(intel_pt_log_switch, NULL);
		if (err)
			return err;
		err = register_trace_task_rename(intel_pt_log_rename, NULL);
	} else {
		unregister_trace_task_rename(intel_pt_log_rename, NULL);
	}

	following = on && !err;
	if (!following)
		unregister_trace_sched_switch(intel_pt_log_switch, NULL);

	return err;
}
