// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: finds what the kernel does not export.
 */

#include <linux/kprobes.h>

#include "module.h"

DEFINE_STATIC_CALL_NULL(pt_log_lookup_name, kallsyms_lookup_name);
DEFINE_STATIC_CALL_NULL(pt_log_lookup_size, kallsyms_lookup_size_offset);
DEFINE_STATIC_CALL_NULL(pt_log_core_text, core_kernel_text);
DEFINE_STATIC_CALL_NULL(pt_log_module_text_address, __module_text_address);
DEFINE_STATIC_CALL_NULL(pt_log_find_module, find_module);
DEFINE_STATIC_CALL_NULL(pt_log_find_bug, find_bug);
DEFINE_STATIC_CALL_NULL(pt_log_hw_cap, intel_pt_validate_hw_cap);
DEFINE_STATIC_CALL_NULL(pt_log_free_filter, ftrace_free_filter);

#ifdef HAVE_EACH_MATCH
#define PT_LOG_SYMBOL_WALKER	"kallsyms_on_each_match_symbol"
DEFINE_STATIC_CALL_NULL(pt_log_walk_symbols, kallsyms_on_each_match_symbol);

int pt_log_on_each_match(int (*fn)(void *data, unsigned long addr), const char *name, void *data)
{
	return static_call(pt_log_walk_symbols)(fn, name, data);
}
#else
#define PT_LOG_SYMBOL_WALKER	"kallsyms_on_each_symbol"
DEFINE_STATIC_CALL_NULL(pt_log_walk_symbols, kallsyms_on_each_symbol);

struct pt_log_match {
	int		(*fn)(void *data, unsigned long addr);
	const char	*name;
	void		*data;
};

/* Stops where the text ends. The modules would come next, and need a lock. */
static int pt_log_try_symbol(void *data, const char *name, struct module *mod, unsigned long addr)
{
	const struct pt_log_match *match = data;

	return strcmp(name, match->name) ? !strcmp(name, "_etext") : match->fn(match->data, addr);
}

int pt_log_on_each_match(int (*fn)(void *data, unsigned long addr), const char *name, void *data)
{
	struct pt_log_match match = { fn, name, data };

	return static_call(pt_log_walk_symbols)(pt_log_try_symbol, &match);
}
#endif

const int *pt_log_panic_on_warn;

/* The variable of a panic switch. A kernel that lacks the detector has that switch off. */
const int * __init pt_log_find_switch(const char *name)
{
	static const int off;

	return (const int *)kallsyms_lookup_name(name) ?: &off;
}

/* A kprobe is the one exported way from a name to an address. It is never armed. */
static int __init pt_log_find_kallsyms(void)
{
	struct kprobe probe = {
		.symbol_name	= "kallsyms_lookup_name",
		.flags		= KPROBE_FLAG_DISABLED,
	};
	int err = register_kprobe(&probe);

	if (err)
		return pt_log_refuse(err, "a kprobe cannot find kallsyms_lookup_name: %pe",
				     ERR_PTR(err));

	static_call_update(pt_log_lookup_name, (typeof(&kallsyms_lookup_name))probe.addr);
	unregister_kprobe(&probe);

	return 0;
}

static int __init pt_log_bind(struct static_call_key *key, void *trampoline, const char *name)
{
	unsigned long addr = kallsyms_lookup_name(name);

	if (!addr)
		return pt_log_refuse(-ENOENT, "this kernel has no function %s", name);

	__static_call_update(key, trampoline, (void *)addr);

	return 0;
}

#define PT_LOG_BIND(call, name) \
	pt_log_bind(&STATIC_CALL_KEY(call), STATIC_CALL_TRAMP_ADDR(call), name)

int __init pt_log_find_unexported(void)
{
	int err = pt_log_find_kallsyms();

	if (err)
		return err;

	pt_log_panic_on_warn = pt_log_find_switch("panic_on_warn");

	return PT_LOG_BIND(pt_log_lookup_size, "kallsyms_lookup_size_offset") ?:
	       PT_LOG_BIND(pt_log_walk_symbols, PT_LOG_SYMBOL_WALKER) ?:
	       PT_LOG_BIND(pt_log_core_text, "core_kernel_text") ?:
	       PT_LOG_BIND(pt_log_module_text_address, "__module_text_address") ?:
	       PT_LOG_BIND(pt_log_find_module, "find_module") ?:
	       PT_LOG_BIND(pt_log_find_bug, "find_bug") ?:
	       PT_LOG_BIND(pt_log_hw_cap, "intel_pt_validate_hw_cap") ?:
	       PT_LOG_BIND(pt_log_free_filter, "ftrace_free_filter");
}
