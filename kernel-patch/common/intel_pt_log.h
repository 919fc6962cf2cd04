/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the rest of the kernel tells the Intel PT logger.
 * See Documentation/admin-guide/intel_pt_log.rst.
 */
#ifndef _LINUX_INTEL_PT_LOG_H
#define _LINUX_INTEL_PT_LOG_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct bpf_prog;
struct task_struct;

/* The values of both enums are stored in the vmcore. Only ever append. */
enum pt_log_reason {
	PT_LOG_NO_REASON,
	PT_LOG_OOPS,
	PT_LOG_BUG,
	PT_LOG_STACK_OVERFLOW,
	PT_LOG_DOUBLE_FAULT,
	PT_LOG_MACHINE_CHECK,
	PT_LOG_PANIC,
	PT_LOG_SOFT_LOCKUP,
	PT_LOG_HARD_LOCKUP,
	PT_LOG_WARN,
	PT_LOG_RCU_STALL,
	PT_LOG_HUNG_TASK,
	PT_LOG_KASAN,
	PT_LOG_REQUESTED,
	PT_LOG_CRASH_SHUTDOWN,
	PT_LOG_MESSAGE,
};

enum pt_log_code_kind {
	PT_LOG_CODE_MODULE = 1,
	PT_LOG_CODE_BPF,
	PT_LOG_CODE_OTHER,
};

#ifdef CONFIG_INTEL_PT_LOG

void intel_pt_log_freeze(void);

void intel_pt_log_fatal(enum pt_log_reason reason, unsigned long ip);
void intel_pt_log_report_begin(enum pt_log_reason reason, unsigned long ip);
void intel_pt_log_report_end(enum pt_log_reason reason);
void intel_pt_log_bug_trap(unsigned long ip);

void intel_pt_log_text_poke(const void *addr, const void *old, size_t old_len,
			    const void *new, size_t new_len);
void intel_pt_log_sync_core(void);
void intel_pt_log_code(enum pt_log_code_kind kind, unsigned long addr,
		       unsigned long size, bool gone, const char *name);
void intel_pt_log_bpf_prog(const struct bpf_prog *prog, bool gone);
void intel_pt_log_rename(struct task_struct *task, const char *comm);
void __intel_pt_log_switch(struct task_struct *prev, struct task_struct *next);

#ifndef PT_LOG_MODULE
void intel_pt_log_save_vmcoreinfo(void);

DECLARE_STATIC_KEY_FALSE(intel_pt_log_key);

static __always_inline void intel_pt_log_switch(struct task_struct *prev,
						struct task_struct *next)
{
	if (static_branch_unlikely(&intel_pt_log_key))
		__intel_pt_log_switch(prev, next);
}
#endif

#else /* !CONFIG_INTEL_PT_LOG */

static inline void intel_pt_log_freeze(void) { }

static inline void intel_pt_log_fatal(enum pt_log_reason reason, unsigned long ip) { }
static inline void intel_pt_log_report_begin(enum pt_log_reason reason, unsigned long ip) { }
static inline void intel_pt_log_report_end(enum pt_log_reason reason) { }
static inline void intel_pt_log_bug_trap(unsigned long ip) { }

static inline void intel_pt_log_text_poke(const void *addr, const void *old, size_t old_len,
					  const void *new, size_t new_len) { }
static inline void intel_pt_log_sync_core(void) { }
static inline void intel_pt_log_code(enum pt_log_code_kind kind, unsigned long addr,
				     unsigned long size, bool gone, const char *name) { }
static inline void intel_pt_log_bpf_prog(const struct bpf_prog *prog, bool gone) { }
static inline void intel_pt_log_rename(struct task_struct *task, const char *comm) { }
static inline void intel_pt_log_switch(struct task_struct *prev, struct task_struct *next) { }

static inline void intel_pt_log_save_vmcoreinfo(void) { }

#endif /* CONFIG_INTEL_PT_LOG */
#endif /* _LINUX_INTEL_PT_LOG_H */
