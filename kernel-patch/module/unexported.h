/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel PT logger as a module: what it needs that the kernel does not export,
 * under the names that built-in code would use.
 */
#ifndef __INTEL_PT_LOG_UNEXPORTED_H__
#define __INTEL_PT_LOG_UNEXPORTED_H__

#include <linux/bug.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/static_call.h>

#include <asm/intel_pt.h>

/*
 * With IBT, a function whose address the kernel never takes faults when called
 * through a pointer. A static call is a direct one.
 */
DECLARE_STATIC_CALL(pt_log_lookup_name, kallsyms_lookup_name);
DECLARE_STATIC_CALL(pt_log_lookup_size, kallsyms_lookup_size_offset);
DECLARE_STATIC_CALL(pt_log_core_text, core_kernel_text);
DECLARE_STATIC_CALL(pt_log_module_text_address, __module_text_address);
DECLARE_STATIC_CALL(pt_log_find_module, find_module);
DECLARE_STATIC_CALL(pt_log_find_bug, find_bug);
DECLARE_STATIC_CALL(pt_log_hw_cap, intel_pt_validate_hw_cap);
DECLARE_STATIC_CALL(pt_log_free_filter, ftrace_free_filter);

#define kallsyms_lookup_name(...)	   static_call(pt_log_lookup_name)(__VA_ARGS__)
#define kallsyms_lookup_size_offset(...)   static_call(pt_log_lookup_size)(__VA_ARGS__)
#define core_kernel_text(...)		   static_call(pt_log_core_text)(__VA_ARGS__)
#define __module_text_address(...)	   static_call(pt_log_module_text_address)(__VA_ARGS__)
#define find_module(...)		   static_call(pt_log_find_module)(__VA_ARGS__)
#define find_bug(...)			   static_call(pt_log_find_bug)(__VA_ARGS__)
#define intel_pt_validate_hw_cap(...)	   static_call(pt_log_hw_cap)(__VA_ARGS__)
#define ftrace_free_filter(...)		   static_call(pt_log_free_filter)(__VA_ARGS__)

int pt_log_on_each_match(int (*fn)(void *data, unsigned long addr), const char *name, void *data);

#define kallsyms_on_each_match_symbol(...) pt_log_on_each_match(__VA_ARGS__)

extern const int *pt_log_panic_on_warn;

#define panic_on_warn			READ_ONCE(*pt_log_panic_on_warn)

int pt_log_find_unexported(void);
const int *pt_log_find_switch(const char *name);

#endif /* __INTEL_PT_LOG_UNEXPORTED_H__ */
