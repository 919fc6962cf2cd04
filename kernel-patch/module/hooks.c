// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: attaches it to an unpatched kernel.
 *
 * The patch series puts calls to the logger at these places, or near them. Here
 * ftrace makes most of those calls. A hook only looks: it changes no register,
 * and the function goes on as it would have.
 */

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

#include <asm/trapnr.h>

#ifdef HAVE_WARN_END
#include <trace/events/error_report.h>
#endif
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "module.h"

/* These make the first few arguments of a hooked function readable. */
#define ARG(regs, n)		regs_get_kernel_argument(regs, n)
#define POINTER(regs, n)	((void *)ARG(regs, n))
#define FAULT_IP(regs, n)	instruction_pointer(POINTER(regs, n))

/* Newer kernels trap before they print any part of a WARN(). */
#ifdef HAVE_ARCH_BUG_FORMAT_ARGS
#define PT_LOG_WARN_TRAPS_FIRST	true
#else
#define PT_LOG_WARN_TRAPS_FIRST	false
#endif

#ifdef HAVE_PRINTK_WRAPPER
#define PT_LOG_PRINTK		"_printk"
#else
#define PT_LOG_PRINTK		"printk"
#endif

/* Which of handle_stack_overflow()'s arguments the registers are. */
#ifdef HAVE_OVERFLOW_MESSAGE
#define PT_LOG_OVERFLOW_REGS	1
#else
#define PT_LOG_OVERFLOW_REGS	0
#endif

/* Where the fault was, for a hook further on that is not told. */
static DEFINE_PER_CPU(unsigned long, pt_log_fault_ip);

/* KFENCE and EFI may yet rescue the kernel. */
static void on_bad_page_fault(struct pt_regs *regs, unsigned long caller)
{
	this_cpu_write(pt_log_fault_ip, FAULT_IP(regs, 0));
}

static void on_oops_begin(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_begin(PT_LOG_OOPS, this_cpu_xchg(pt_log_fault_ip, 0) ?: caller);
}

static void on_die(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_begin(PT_LOG_OOPS, FAULT_IP(regs, 1));
}

static void on_stack_overflow(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_begin(PT_LOG_STACK_OVERFLOW, FAULT_IP(regs, PT_LOG_OVERFLOW_REGS));
}

/* An oops that has come this far did not panic. Killing init will, further down the road. */
static void on_task_killed(struct pt_regs *regs, unsigned long caller)
{
	if (!is_global_init(current))
		intel_pt_log_report_end(PT_LOG_OOPS);
}

static void on_panic(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_fatal(PT_LOG_PANIC, caller);
}

static void on_nmi_panic(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_fatal(PT_LOG_PANIC, ARG(regs, 0) ? FAULT_IP(regs, 0) : caller);
}

/* kdump's NMI bypasses the logger's handler, and the driver stops only a trace of perf's. */
static void on_crash_shutdown(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_fatal(PT_LOG_CRASH_SHUTDOWN, caller);
}

static void on_printk(struct pt_regs *regs, unsigned long caller)
{
	pt_log_message(POINTER(regs, 0), caller, this_cpu_read(pt_log_fault_ip));
}

/* A WARN() with a message of its own prints that first. */
static void on_warn_printk(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_begin(PT_LOG_WARN, caller);
}

/* Newer kernels describe a corrupt object, or an overrun, before they trap. */
static void on_corruption(struct pt_regs *regs, unsigned long caller)
{
	pt_log_begin(PT_LOG_CORRUPTION, caller);
}

static void on_fatal_hardware(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_fatal(PT_LOG_HARDWARE, caller);
}

static void on_warn(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_begin(PT_LOG_WARN, ARG(regs, 2));
}

#ifndef HAVE_WARN_END
/* The last step of each of these reports. */
static void on_taint(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_report_end(PT_LOG_WARN);
	intel_pt_log_report_end(PT_LOG_KASAN);
}
#endif

static void on_report_bug(struct pt_regs *regs, unsigned long caller)
{
	pt_log_trap(NULL, ARG(regs, 0));
}

static void on_report_bug_entry(struct pt_regs *regs, unsigned long caller)
{
	pt_log_trap(POINTER(regs, 0), FAULT_IP(regs, 1));
}

static void on_sync_core(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_sync_core();
}

static void on_text_poke(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_text_poke(POINTER(regs, 0), POINTER(regs, 1), ARG(regs, 2), POINTER(regs, 3),
			       ARG(regs, 4));
}

static void on_ksymbol(struct pt_regs *regs, unsigned long caller)
{
	if ((u16)ARG(regs, 0) == PERF_RECORD_KSYMBOL_TYPE_OOL)
		intel_pt_log_code(PT_LOG_CODE_OTHER, ARG(regs, 1), (u32)ARG(regs, 2),
				  (u8)ARG(regs, 3), POINTER(regs, 4));
}

static void on_bpf_jitted(struct pt_regs *regs, unsigned long caller)
{
	intel_pt_log_bpf_prog(POINTER(regs, 0), false);
}

static void on_bpf_free(struct pt_regs *regs, unsigned long caller)
{
	const struct bpf_prog *prog = POINTER(regs, 0);

	if (prog->jited)
		intel_pt_log_bpf_prog(prog, true);
}

/* Trampolines and dispatchers. Programs come through the two hooks above. */
static void pt_log_bpf_image(const struct bpf_ksym *ksym, bool gone)
{
	if (!ksym->prog)
		intel_pt_log_code(PT_LOG_CODE_BPF, ksym->start, ksym->end - ksym->start, gone,
				  ksym->name);
}

static void on_bpf_ksym_add(struct pt_regs *regs, unsigned long caller)
{
	pt_log_bpf_image(POINTER(regs, 0), false);
}

static void on_bpf_ksym_del(struct pt_regs *regs, unsigned long caller)
{
	pt_log_bpf_image(POINTER(regs, 0), true);
}

static void on_vmx(struct pt_regs *regs, unsigned long caller)
{
	pt_log_output_vmx((int)ARG(regs, 0));
}

/* ftrace does not reach lib/, nor perf's core on older kernels. */
enum pt_log_means {
	PT_LOG_BY_FTRACE,
	PT_LOG_BY_KPROBE,
	PT_LOG_BY_EITHER,
};

/**
 * struct pt_log_function - a function that the logger hears of each call of
 * @name:	the kernel's
 * @hook:	gets the registers at its entry, and where it will return to
 * @needed:	the logger cannot do its job without it. The others depend on
 *		the kernel's version or options
 * @means:	how it may be hooked
 * @addr:	or 0, unless ftrace has hooked it
 * @probed:	@kprobe has
 * @kprobe:	only for that
 */
struct pt_log_function {
	const char		*name;
	void			(*hook)(struct pt_regs *regs, unsigned long caller);
	bool			needed;
	enum pt_log_means	means;
	unsigned long		addr;
	bool			probed;
	struct kprobe		kprobe;
};

/* Searched at each call, so what runs on a healthy machine comes first. */
static struct pt_log_function pt_log_functions[] = {
	{ "do_sync_core", on_sync_core, true },
	{ PT_LOG_PRINTK, on_printk, true },
	{ "perf_event_text_poke", on_text_poke, true, PT_LOG_BY_EITHER },
	{ "page_fault_oops", on_bad_page_fault },
	{ "oops_begin", on_oops_begin, true },
	{ "panic", on_panic, true },
	{ "vpanic", on_panic },
	{ "nmi_panic", on_nmi_panic },
	{ "die", on_die, true },
	{ "handle_stack_overflow", on_stack_overflow, IS_ENABLED(CONFIG_VMAP_STACK) },
	{ "pgtable_bad", on_bad_page_fault },
#ifndef HAVE_PANIC_H
	/* page_fault_oops() is a little older than that header. It was a part of this. */
	{ "no_context", on_bad_page_fault },
	{ "no_context.constprop.0", on_bad_page_fault },
#endif
	{ "mem_dump_obj", on_corruption },
	{ "__ghes_panic", on_fatal_hardware },
	{ "__warn_printk", on_warn_printk, !PT_LOG_WARN_TRAPS_FIRST },
	{ "__warn", on_warn, true },
#ifndef HAVE_WARN_END
	{ "add_taint", on_taint, true },
#endif
	{ "make_task_dead", on_task_killed, true },
	{ "native_machine_crash_shutdown", on_crash_shutdown },
	{ "cpu_emergency_stop_pt", on_crash_shutdown, true },
	{ "intel_pt_handle_vmx", on_vmx, true },
	{ "perf_event_ksymbol", on_ksymbol, true, PT_LOG_BY_EITHER },
	{ "bpf_prog_fill_jited_linfo", on_bpf_jitted, IS_ENABLED(CONFIG_BPF_JIT) },
	{ "bpf_jit_free", on_bpf_free, IS_ENABLED(CONFIG_BPF_JIT) },
	{ "bpf_ksym_add", on_bpf_ksym_add, IS_ENABLED(CONFIG_BPF_JIT) },
	{ "bpf_ksym_del", on_bpf_ksym_del, IS_ENABLED(CONFIG_BPF_JIT) },
	{ "report_bug", on_report_bug, true, PT_LOG_BY_KPROBE },
	{ "report_bug_entry", on_report_bug_entry, PT_LOG_WARN_TRAPS_FIRST, PT_LOG_BY_KPROBE },
	{ "__fortify_report", on_corruption, false, PT_LOG_BY_KPROBE },
};

#define for_each_in(item, table) \
	for (item = table; item < table + ARRAY_SIZE(table); item++)

#ifndef HAVE_FTRACE_REGS
#define ftrace_regs		pt_regs
#define ftrace_get_regs(regs)	(regs)
#endif

/* One ftrace_ops serves them all, since each takes a grace period to remove. */
static void pt_log_ftrace_call(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
	const struct pt_log_function *function;

	for_each_in(function, pt_log_functions) {
		if (ip - function->addr <= ENDBR_INSN_SIZE) {
			function->hook(ftrace_get_regs(fregs), caller);
			return;
		}
	}
}

static struct ftrace_ops pt_log_ftrace_ops = {
	.func	= pt_log_ftrace_call,
	.flags	= FTRACE_OPS_FL_SAVE_REGS |
#ifdef HAVE_RECURSION_SAFE
		  FTRACE_OPS_FL_RECURSION_SAFE |
#endif
		  /* Otherwise kernel.ftrace_enabled=0 would silence the hooks. */
		  FTRACE_OPS_FL_PERMANENT,
};

static int pt_log_kprobe_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct pt_log_function *function = container_of(kprobe, typeof(*function), kprobe);

	function->hook(regs, regs_get_kernel_stack_nth(regs, 0));

	return 0;
}

static int __init pt_log_hook_function(struct pt_log_function *function)
{
	unsigned long addr = kallsyms_lookup_name(function->name);
	int err;

	if (!addr)
		return -ENOENT;

	if (function->means != PT_LOG_BY_KPROBE) {
		err = ftrace_set_filter_ip(&pt_log_ftrace_ops, addr, 0, 0);
		if (!err)
			function->addr = addr;
		if (!err || function->means == PT_LOG_BY_FTRACE)
			return err;
	}

	function->kprobe.symbol_name = function->name;
	function->kprobe.pre_handler = pt_log_kprobe_call;
	err = register_kprobe(&function->kprobe);
	function->probed = !err;

	return err;
}

static int __init pt_log_hook_functions(void)
{
	struct pt_log_function *function;
	int err;

	for_each_in(function, pt_log_functions) {
		err = pt_log_hook_function(function);
		if (err && function->needed)
			return pt_log_refuse(err, "cannot hook %s: %pe", function->name,
					     ERR_PTR(err));
	}

	err = register_ftrace_function(&pt_log_ftrace_ops);
	if (err == -EBUSY)
		return pt_log_refuse(err, "ftrace is switched off; set kernel.ftrace_enabled=1");

	return err ? pt_log_refuse(err, "ftrace refuses the hooks: %pe", ERR_PTR(err)) : 0;
}

#ifdef HAVE_WARN_END
static void on_report_end(void *data, enum error_detector detector, unsigned long id)
{
	if (detector == ERROR_DETECTOR_WARN)
		intel_pt_log_report_end(PT_LOG_WARN);
	else if (detector == ERROR_DETECTOR_KASAN)
		intel_pt_log_report_end(PT_LOG_KASAN);
}
#endif

#ifdef HAVE_PREV_STATE
#define on_switch intel_pt_log_switch
#else
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	intel_pt_log_switch(data, preempt, prev, next, 0);
}
#endif

struct pt_log_tracepoint {
	const char		*name;
	void			*hook;
	struct tracepoint	*attached;
};

static struct pt_log_tracepoint pt_log_tracepoints[] = {
	{ "sched_switch", on_switch },
	{ "task_rename", intel_pt_log_rename },
#ifdef HAVE_WARN_END
	{ "error_report_end", on_report_end },
#endif
};

static void __init pt_log_try_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	struct pt_log_tracepoint *wanted;

	for_each_in(wanted, pt_log_tracepoints) {
		if (!strcmp(tracepoint->name, wanted->name) &&
		    !tracepoint_probe_register(tracepoint, wanted->hook, NULL))
			wanted->attached = tracepoint;
	}
}

static int __init pt_log_hook_tracepoints(void)
{
	const struct pt_log_tracepoint *wanted;

	/* These compile to nothing, but fail if a tracepoint's arguments change. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_task_rename(intel_pt_log_rename);
#ifdef HAVE_WARN_END
	check_trace_callback_type_error_report_end(on_report_end);
#endif

	for_each_kernel_tracepoint(pt_log_try_tracepoint, NULL);

	for_each_in(wanted, pt_log_tracepoints) {
		if (!wanted->attached)
			return pt_log_refuse(-ENOENT, "cannot hook the tracepoint %s",
					     wanted->name);
	}

	return 0;
}

/* The last in the chain, so whatever could rescue the kernel has declined to. */
static int on_die_notifier(struct notifier_block *nb, unsigned long event, void *data)
{
	const struct die_args *args = data;

	if (event == DIE_GPF && !user_mode(args->regs))
		intel_pt_log_report_begin(PT_LOG_OOPS, args->regs->ip);
	else if (event == DIE_TRAP && args->trapnr == X86_TRAP_DF)
		this_cpu_write(pt_log_fault_ip, args->regs->ip);

	return NOTIFY_DONE;
}

static struct notifier_block pt_log_die_nb = {
	.notifier_call	= on_die_notifier,
	.priority	= INT_MIN,
};

/* Returns once no CPU is inside a hook. Also undoes part of pt_log_hooks_init(). */
static void pt_log_unhook(void)
{
	const struct pt_log_tracepoint *wanted;
	struct pt_log_function *function;

	for_each_in(function, pt_log_functions) {
		if (function->probed)
			unregister_kprobe(&function->kprobe);
	}
	for_each_in(wanted, pt_log_tracepoints) {
		if (wanted->attached)
			tracepoint_probe_unregister(wanted->attached, wanted->hook, NULL);
	}
	if (pt_log_ftrace_ops.flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(&pt_log_ftrace_ops);
	ftrace_free_filter(&pt_log_ftrace_ops);
	tracepoint_synchronize_unregister();

	pt_log_messages_exit();
}

int __init pt_log_hooks_init(void)
{
	int err;

	pt_log_messages_init();

	err = pt_log_hook_functions() ?: pt_log_hook_tracepoints();
	if (err) {
		pt_log_unhook();
		return err;
	}

	register_die_notifier(&pt_log_die_nb);
	pt_log_output_find_vmx();

	return 0;
}

void pt_log_hooks_exit(void)
{
	unregister_die_notifier(&pt_log_die_nb);
	pt_log_unhook();
}

/* Names the hooks that are @attached, or else those that this kernel lacks, each after a space. */
int pt_log_hooks_list(char *buf, size_t size, bool attached)
{
	const struct pt_log_tracepoint *wanted;
	const struct pt_log_function *function;
	int len = 0;

	buf[0] = '\0';
	for_each_in(function, pt_log_functions) {
		if ((function->addr || function->probed) == attached)
			len += scnprintf(buf + len, size - len, " %s", function->name);
	}
	if (!attached)
		return len;

	for_each_in(wanted, pt_log_tracepoints)
		len += scnprintf(buf + len, size - len, " %s", wanted->name);

	return len + scnprintf(buf + len, size - len, " die_notifier reboot_notifier");
}
