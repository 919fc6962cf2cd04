// SPDX-License-Identifier: GPL-2.0
/* All that ptdump knows of kernel functions by their names. */
#include "decode/flow/known_functions.h"

#include <string.h>

#define STARTUP_ALIAS "__pi_"

static const struct {
	const char *pattern;
	enum ptd_function_kind kind; /* the first row that matches decides */
	unsigned int traits;
} functions[] = {
	{ "__x86_indirect_*", PTD_FN_THUNK, 0 },
	{ "__indirect_thunk_start", PTD_FN_THUNK, 0 },
	{ "__SCT__*", PTD_FN_THUNK, 0 },
	{ "__static_call_text_start", PTD_FN_THUNK, 0 },
	{ "__static_call_return", PTD_FN_THUNK, 0 },
	{ "__pfx_*", PTD_FN_THUNK, PTD_FN_IS_PADDING },
	{ "__x86_return_*", PTD_FN_THUNK, 0 },
	{ "its_return_thunk", PTD_FN_THUNK, 0 },
	{ "call_depth_return_thunk", PTD_FN_THUNK, 0 },
	{ "retbleed_return_thunk", PTD_FN_THUNK, 0 },
	{ "srso_*", PTD_FN_THUNK, 0 },
	{ "return_to_handler", PTD_FN_RETURN_HOOK, 0 },
	{ "arch_rethook_trampoline", PTD_FN_RETURN_HOOK, 0 },
	{ "__kretprobe_trampoline", PTD_FN_RETURN_HOOK, 0 },
	{ "kretprobe_trampoline", PTD_FN_RETURN_HOOK, 0 },
	/* __switch_to_asm has just changed stacks when it jumps here. */
	{ "__switch_to", PTD_FN_SWITCH, PTD_FN_SCHEDULES },
	{ "ret_from_fork", PTD_FN_NEW_TASK, 0 },
	{ "ret_from_fork_asm", PTD_FN_NEW_TASK, 0 },
	/* Not do_idle() or below: idle injection runs those in other tasks. */
	{ "schedule_idle", PTD_FN_IDLE, PTD_FN_SCHEDULES },
	{ "cpu_startup_entry", PTD_FN_IDLE, 0 },
	{ "asm_exc_nmi", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "asm_exc_*", PTD_FN_EXCEPTION, 0 },
	{ "asm_exc_debug", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "asm_exc_machine_check", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "asm_exc_double_fault", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK | PTD_FN_GETS_ERROR_CODE },
	{ "asm_exc_page_fault", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "asm_exc_general_protection", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "asm_exc_stack_segment", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "asm_exc_segment_not_present", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "asm_exc_control_protection", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	/* Their names before 5.8. */
	{ "nmi", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "debug", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "machine_check", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK },
	{ "double_fault", PTD_FN_NONE, PTD_FN_HAS_OWN_STACK | PTD_FN_GETS_ERROR_CODE },
	{ "page_fault", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "async_page_fault", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "general_protection", PTD_FN_NONE, PTD_FN_GETS_ERROR_CODE },
	{ "irq_entries_start", PTD_FN_IRQ_STUBS, 0 },
	{ "spurious_entries_start", PTD_FN_IRQ_STUBS, 0 },
	{ "__irqentry_text_start", PTD_FN_IRQ_STUBS, 0 },
	{ "ftrace_regs_call*", PTD_FN_TRACER, 0 },
	{ "ftrace_trampoline", PTD_FN_TRACER, 0 },
	{ "bpf_trampoline_*", PTD_FN_TRACER, 0 },
	/* Every CPU runs this during every patch, and by an indirect call, which shows even after a gap. */
	{ "do_sync_core", PTD_FN_PATCHER, PTD_FN_SYNCS },
	{ "perf_event_comm_output", PTD_FN_RENAMES, 0 },
	{ "module_kobj_release", PTD_FN_NONE, PTD_FN_UNLOADS },
	{ "__cpa_flush_tlb", PTD_FN_NONE, PTD_FN_PROTECTS },
	{ "die", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "die_addr", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "page_fault_oops", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "pgtable_bad", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "no_context", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "oops_begin", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "oops_end", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "handle_stack_overflow", PTD_FN_NONE, PTD_FN_OOPSES },
	{ "panic", PTD_FN_NONE, PTD_FN_PANICS | PTD_FN_IS_FINAL },
	{ "vpanic", PTD_FN_NONE, PTD_FN_PANICS | PTD_FN_IS_FINAL },
	{ "nmi_panic", PTD_FN_NONE, PTD_FN_PANICS },
	{ "crash_kexec", PTD_FN_NONE, PTD_FN_PANICS },
	{ "__crash_kexec", PTD_FN_NONE, PTD_FN_PANICS | PTD_FN_IS_FINAL },
	{ "crash_nmi_callback", PTD_FN_NONE, PTD_FN_STOPS_CPU | PTD_FN_IS_FINAL },
	{ "kdump_nmi_callback", PTD_FN_NONE, PTD_FN_STOPS_CPU | PTD_FN_IS_FINAL },
	{ "smp_stop_nmi_callback", PTD_FN_NONE, PTD_FN_STOPS_CPU },
	{ "stop_this_cpu", PTD_FN_NONE, PTD_FN_STOPS_CPU | PTD_FN_IS_FINAL },
	{ "nmi_panic_self_stop", PTD_FN_NONE, PTD_FN_STOPS_CPU },
	{ "watchdog_timer_fn", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "watchdog_overflow_callback", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "watchdog_hardlockup_check", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "rcu_sched_clock_irq", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "exc_nmi", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "do_nmi", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "exc_machine_check", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "do_machine_check", PTD_FN_NONE, PTD_FN_WATCHES },
	{ "intel_pt_log_*", PTD_FN_NONE, PTD_FN_IS_LOGGER },
	{ "crash_trace", PTD_FN_NONE, PTD_FN_IS_LOGGER },
	{ "cpu_emergency_stop_pt", PTD_FN_NONE, PTD_FN_IS_FINAL },
	{ "default_idle_call", PTD_FN_NONE, PTD_FN_WAITS },
	{ "default_idle", PTD_FN_NONE, PTD_FN_WAITS },
	{ "cpuidle_enter", PTD_FN_NONE, PTD_FN_WAITS },
	{ "cpuidle_enter_state", PTD_FN_NONE, PTD_FN_WAITS },
	{ "cpu_idle_poll", PTD_FN_NONE, PTD_FN_WAITS },
	{ "mwait_idle", PTD_FN_NONE, PTD_FN_WAITS },
	{ "intel_idle*", PTD_FN_NONE, PTD_FN_WAITS },
	{ "native_safe_halt", PTD_FN_NONE, PTD_FN_WAITS },
	{ "pv_native_safe_halt", PTD_FN_NONE, PTD_FN_WAITS },
	{ "play_dead_common", PTD_FN_NONE, PTD_FN_WAITS },
	{ "native_play_dead", PTD_FN_NONE, PTD_FN_WAITS },
	{ "kprobe_insn_page", PTD_FN_NONE, PTD_FN_IS_KPROBE_SLOT },
	{ "kprobe_optinsn_page", PTD_FN_NONE, PTD_FN_IS_KPROBE_SLOT },
	{ "try_to_wake_up", PTD_FN_NONE, PTD_FN_WAKES | PTD_FN_SCHEDULES },
	{ "wake_up_new_task", PTD_FN_NONE, PTD_FN_WAKES | PTD_FN_SCHEDULES },
	{ "enqueue_task_*", PTD_FN_NONE, PTD_FN_ENQUEUES },
	{ "unthrottle_cfs_rq", PTD_FN_NONE, PTD_FN_ENQUEUES },
	{ "sched_rt_period_timer", PTD_FN_NONE, PTD_FN_ENQUEUES },
	{ "dl_task_timer", PTD_FN_NONE, PTD_FN_ENQUEUES },
	{ "enqueue_task_scx", PTD_FN_NONE, PTD_FN_HOLDS_TASKS },
	{ "sched_core_enqueue", PTD_FN_NONE, PTD_FN_HOLDS_TASKS },
	{ "asm_sysvec_*", PTD_FN_NONE, PTD_FN_TAKES_IRQ },
	{ "asm_common_interrupt", PTD_FN_NONE, PTD_FN_TAKES_IRQ },
	{ "sched_ttwu_pending", PTD_FN_NONE, PTD_FN_TAKES_WAKES },
	{ "__smp_call_single_queue", PTD_FN_NONE, PTD_FN_SENDS_CALL },
	{ "__switch_to_asm", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "__schedule", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "schedule", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "schedule_timeout*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "schedule_hrtimeout*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "schedule_preempt_disabled", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "schedule_tail", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "io_schedule*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "preempt_schedule*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "__cond_resched*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "finish_task_switch", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "wake_up_process", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "wake_up_state", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "wake_up_q", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "__wake_up*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "complete", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "complete_all", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "wait_for_completion*", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "__wait_for_common", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "wait_task_inactive", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "do_set_cpus_allowed", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "set_cpus_allowed_ptr", PTD_FN_NONE, PTD_FN_SCHEDULES },
	{ "native_queued_spin_lock_slowpath", PTD_FN_NONE, PTD_FN_SPINS },
	{ "__pv_queued_spin_lock_slowpath", PTD_FN_NONE, PTD_FN_SPINS },
	{ "queued_spin_lock_slowpath", PTD_FN_NONE, PTD_FN_SPINS },
	{ "queued_read_lock_slowpath", PTD_FN_NONE, PTD_FN_SPINS },
	{ "queued_write_lock_slowpath", PTD_FN_NONE, PTD_FN_SPINS },
	{ "_raw_spin_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "_raw_read_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "_raw_write_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "do_raw_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "pv_wait*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "kvm_wait", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__delay", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__const_udelay", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__udelay", PTD_FN_NONE, PTD_FN_HELPS },
	{ "delay_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "memcpy*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__memcpy*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "memmove", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__memmove", PTD_FN_NONE, PTD_FN_HELPS },
	{ "memset*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__memset*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "memcmp", PTD_FN_NONE, PTD_FN_HELPS },
	{ "strlen", PTD_FN_NONE, PTD_FN_HELPS },
	{ "strnlen", PTD_FN_NONE, PTD_FN_HELPS },
	{ "strcmp", PTD_FN_NONE, PTD_FN_HELPS },
	{ "strncmp", PTD_FN_NONE, PTD_FN_HELPS },
	{ "strcpy", PTD_FN_NONE, PTD_FN_HELPS },
	{ "rep_movs_alternative", PTD_FN_NONE, PTD_FN_HELPS },
	{ "rep_stos_alternative", PTD_FN_NONE, PTD_FN_HELPS },
	{ "copy_user_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "_copy_from_user", PTD_FN_NONE, PTD_FN_HELPS },
	{ "_copy_to_user", PTD_FN_NONE, PTD_FN_HELPS },
	{ "__mutex_lock*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "mutex_lock*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "rwsem_down_*", PTD_FN_NONE, PTD_FN_HELPS },
	{ "dump_stack*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "show_stack", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__warn*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "warn_slowpath_fmt", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "check_panic_on_warn", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__stack_chk_fail", PTD_FN_NONE, PTD_FN_REPORTS | PTD_FN_FAILS_CHECK },
	{ "__list_add_valid*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__list_del_entry_valid*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "usercopy_abort", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "fortify_panic", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__fortify_*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "print_report", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "kasan_*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__kasan_*", PTD_FN_NONE, PTD_FN_REPORTS },
	{ "__asan_*", PTD_FN_NONE, PTD_FN_REPORTS },
};

bool ptd_name_matches(const char *name, const char *pattern)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern ? *pattern == '*' : !*name || *name == '.';
}

enum ptd_function_kind ptd_function_kind_of(const struct ptd_symbols *symbols, uint32_t sym)
{
	const char *name = ptd_symbol_name(symbols, sym);

	if (strstr(name, ".cold"))
		return PTD_FN_COLD;
	/* Newer kernels give the thunks a second name for their boot code, and list that one first. */
	if (ptd_name_matches(name, STARTUP_ALIAS "*"))
		name += strlen(STARTUP_ALIAS);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(functions); i++)
		if (*name == *functions[i].pattern && ptd_name_matches(name, functions[i].pattern))
			return functions[i].kind;
	return PTD_FN_NONE;
}

unsigned int ptd_function_traits(const char *name)
{
	unsigned int traits = 0;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(functions); i++)
		if (functions[i].traits && ptd_name_matches(name, functions[i].pattern))
			traits |= functions[i].traits;
	return traits;
}

static uint64_t address_of(const struct ptd_symbols *symbols, const char *name)
{
	for (uint32_t sym = 1; sym < symbols->table.count; sym++)
		if (ptd_name_matches(ptd_symbol_name(symbols, sym), name))
			return symbols->table.items[sym].addr;
	return 0;
}

uint64_t ptd_function_with_trait(const struct ptd_symbols *symbols, enum ptd_function_trait trait)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(functions); i++)
		if (functions[i].traits & trait)
			return address_of(symbols, functions[i].pattern);
	return 0;
}
