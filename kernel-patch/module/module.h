/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel PT logger as a module: what its own files share.
 */
#ifndef __INTEL_PT_LOG_MODULE_H__
#define __INTEL_PT_LOG_MODULE_H__

#include "pt_log.h"

#if !defined(CONFIG_X86_64) || !defined(CONFIG_CPU_SUP_INTEL) || !defined(CONFIG_PERF_EVENTS)
#error "intel_pt_log needs an x86-64 kernel with CONFIG_CPU_SUP_INTEL and CONFIG_PERF_EVENTS"
#endif
#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) || !defined(CONFIG_KPROBES) || \
	!defined(CONFIG_KALLSYMS_ALL)
#error "intel_pt_log needs CONFIG_DYNAMIC_FTRACE_WITH_REGS, CONFIG_KPROBES and CONFIG_KALLSYMS_ALL"
#endif

/* Each _init function that fails leaves nothing behind, and its reason in pt_log_error. */

/* hooks.c */
int pt_log_hooks_init(void);
void pt_log_hooks_exit(void);
int pt_log_hooks_list(char *buf, size_t size, bool attached);

/* messages.c */
void pt_log_messages_init(void);
void pt_log_messages_exit(void);
void pt_log_begin(enum pt_log_reason reason, unsigned long ip);
void pt_log_trap(const struct bug_entry *bug, unsigned long ip);
void pt_log_message(const char *fmt, unsigned long caller, unsigned long fault_ip);

/* output.c */
void pt_log_output_init(void);
void pt_log_output_exit(void);
void pt_log_output_find_vmx(void);
void pt_log_output_vmx(bool on);

/**
 * struct pt_log_topa - a ring's memory, and the tables that describe it to the CPU
 * @order:	every region is 2^@order pages
 * @nr_regions:	a power of two
 * @tables:	each is one page
 */
struct pt_log_topa {
	unsigned int	order;
	unsigned int	nr_regions;
	u64		**tables;
};

/* topa.c */
int pt_log_topa_alloc(struct pt_log_topa *topa, unsigned int nr_pages, unsigned int pmi_pages,
		      int node);
void pt_log_topa_free(struct pt_log_topa *topa);
u64 pt_log_topa_page(const struct pt_log_topa *topa, unsigned int index);
void pt_log_topa_registers(const struct pt_log_topa *topa, u64 head, u64 *base, u64 *mask_ptrs);
bool pt_log_topa_head(const struct pt_log_topa *topa, u64 base, u64 mask_ptrs, u64 *head);

#endif /* __INTEL_PT_LOG_MODULE_H__ */
