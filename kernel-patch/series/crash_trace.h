/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells a hardware flight recorder that the kernel has failed.
 *
 * Such a recorder holds the last few milliseconds of what each CPU ran, and a
 * report takes far longer than that to print. Notifiers run after the report, or
 * not at all. So code that detects a failure calls crash_trace() first.
 */
#ifndef _LINUX_CRASH_TRACE_H
#define _LINUX_CRASH_TRACE_H

#include <linux/instruction_pointer.h>
#include <linux/types.h>

/**
 * enum crash_trace_stage - how far a failure has come
 * @CRASH_TRACE_BEGIN:		its report is about to be printed
 * @CRASH_TRACE_MAY_PANIC:	likewise, and it is set to end in a panic, now or later
 * @CRASH_TRACE_FATAL:		the kernel is going down
 * @CRASH_TRACE_END:		the kernel has survived what this task reported
 */
enum crash_trace_stage {
	CRASH_TRACE_BEGIN,
	CRASH_TRACE_MAY_PANIC,
	CRASH_TRACE_FATAL,
	CRASH_TRACE_END,
};

enum crash_trace_reason {
	CRASH_TRACE_OOPS,
	CRASH_TRACE_BUG,
	CRASH_TRACE_STACK_OVERFLOW,
	CRASH_TRACE_DOUBLE_FAULT,
	CRASH_TRACE_MACHINE_CHECK,
	CRASH_TRACE_HARDWARE,
	CRASH_TRACE_CORRUPTION,
	CRASH_TRACE_PANIC,
	CRASH_TRACE_SOFT_LOCKUP,
	CRASH_TRACE_HARD_LOCKUP,
	CRASH_TRACE_WARN,
	CRASH_TRACE_RCU_STALL,
	CRASH_TRACE_HUNG_TASK,
	CRASH_TRACE_KASAN,
	CRASH_TRACE_SHUTDOWN,
};

#ifdef CONFIG_CRASH_TRACE

/*
 * @ip is the instruction to blame. One report may begin more than once, and the
 * end of an oops ends all that its task began. Callable from any context, NMI
 * included, but not from noinstr code.
 */
void crash_trace(enum crash_trace_stage stage, enum crash_trace_reason reason, unsigned long ip);

/*
 * A recorder keeps only the outcomes of branches, so whoever reads it needs the
 * code as it was. These take the arguments of perf's records of the same things.
 */
void crash_trace_text_poke(const void *addr, const void *old, size_t old_len,
			   const void *new, size_t new_len);
void crash_trace_ksymbol(u16 type, unsigned long addr, unsigned long size, bool gone,
			 const char *name);

#else /* !CONFIG_CRASH_TRACE */

static inline void crash_trace(enum crash_trace_stage stage, enum crash_trace_reason reason,
			       unsigned long ip) { }
static inline void crash_trace_text_poke(const void *addr, const void *old, size_t old_len,
					 const void *new, size_t new_len) { }
static inline void crash_trace_ksymbol(u16 type, unsigned long addr, unsigned long size,
				       bool gone, const char *name) { }

#endif /* CONFIG_CRASH_TRACE */
#endif /* _LINUX_CRASH_TRACE_H */
