/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Intel PT logger, as x86 code and drivers see it.
 * See Documentation/admin-guide/intel_pt_log.rst.
 */
#ifndef _LINUX_INTEL_PT_LOG_H
#define _LINUX_INTEL_PT_LOG_H

#include <linux/types.h>

struct bpf_prog;
struct bug_entry;

#ifdef CONFIG_INTEL_PT_LOG

void intel_pt_log_freeze(void);

void intel_pt_log_bug_trap(const struct bug_entry *bug, unsigned long ip);
void intel_pt_log_sync_core(void);
void intel_pt_log_bpf_prog(const struct bpf_prog *prog, bool gone);
#ifndef PT_LOG_MODULE
void intel_pt_log_save_vmcoreinfo(void);
#endif

#else /* !CONFIG_INTEL_PT_LOG */

static inline void intel_pt_log_freeze(void) { }

static inline void intel_pt_log_bug_trap(const struct bug_entry *bug, unsigned long ip) { }
static inline void intel_pt_log_sync_core(void) { }
static inline void intel_pt_log_bpf_prog(const struct bpf_prog *prog, bool gone) { }
static inline void intel_pt_log_save_vmcoreinfo(void) { }

#endif /* CONFIG_INTEL_PT_LOG */
#endif /* _LINUX_INTEL_PT_LOG_H */
