// SPDX-License-Identifier: GPL-2.0
/* Finds members by name, since vendors backport and a version says nothing about a layout. */
#include "extract/kernel/fields.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_STRUCT_BYTES (1L << 20)

struct field_name {
	const char *type, *member;
	/* Tried second: what the one or the other is called in other kernels. */
	const char *other_type, *other_member;
	/* Not 0 if VMCOREINFO has the offset. It never has the member's size, so this is it. */
	long exported_size;
};

/* Spelt out, so that a row may leave its last members off. */
#define MEMBER(t, m) .type = #t, .member = #m
#define SIZEOF(t) .type = #t
/* ftrace once had a ring_buffer too, but that has none of these members. */
#define RB(m) MEMBER(perf_buffer, m), .other_type = "ring_buffer"
#define BATCH(m) MEMBER(bp_patching_desc, m), .other_type = "smp_text_poke_array"
#define POKE(m) MEMBER(text_poke_loc, m), .other_type = "smp_text_poke_loc"
#define OLD_LOG(m, size) MEMBER(printk_log, m), .exported_size = size

static const struct field_name names[PTD_FIELD_COUNT] = {
	[PTD_F_PT_HANDLE] = { MEMBER(pt, handle) },
	[PTD_F_PT_FILTERS] = { MEMBER(pt, filters) },
	[PTD_F_PT_HANDLE_NMI] = { MEMBER(pt, handle_nmi) },
	[PTD_F_PT_VMX_ON] = { MEMBER(pt, vmx_on) },
	[PTD_F_PT_OUTPUT_BASE] = { MEMBER(pt, output_base) },
	[PTD_F_PT_OUTPUT_MASK] = { MEMBER(pt, output_mask) },
	[PTD_F_FILTER_SIZEOF] = { SIZEOF(pt_filter) },
	[PTD_F_FILTER_A] = { MEMBER(pt_filter, msr_a) },
	[PTD_F_FILTER_B] = { MEMBER(pt_filter, msr_b) },
	[PTD_F_HANDLE_EVENT] = { MEMBER(perf_output_handle, event) },
	[PTD_F_HANDLE_RB] = { MEMBER(perf_output_handle, rb) },
	[PTD_F_HANDLE_HEAD] = { MEMBER(perf_output_handle, head) },
	[PTD_F_RB_REFCOUNT] = { RB(refcount) },
	[PTD_F_RB_EVENT_LIST] = { RB(event_list) },
	[PTD_F_RB_AUX_HEAD] = { RB(aux_head) },
	[PTD_F_RB_AUX_NR_PAGES] = { RB(aux_nr_pages) },
	[PTD_F_RB_AUX_OVERWRITE] = { RB(aux_overwrite) },
	[PTD_F_RB_AUX_REFCOUNT] = { RB(aux_refcount) },
	[PTD_F_RB_AUX_PAGES] = { RB(aux_pages) },
	[PTD_F_RB_AUX_PRIV] = { RB(aux_priv) },
	[PTD_F_RB_FREE_AUX] = { RB(free_aux) },
	[PTD_F_RB_HEAD] = { RB(head) },
	[PTD_F_RB_LOST] = { RB(lost) },
	[PTD_F_RB_NR_PAGES] = { RB(nr_pages) },
	[PTD_F_RB_DATA_PAGES] = { RB(data_pages) },
	[PTD_F_BUF_TABLES] = { MEMBER(pt_buffer, tables) },
	[PTD_F_BUF_CUR] = { MEMBER(pt_buffer, cur) },
	[PTD_F_BUF_CUR_IDX] = { MEMBER(pt_buffer, cur_idx) },
	[PTD_F_BUF_OUTPUT_OFF] = { MEMBER(pt_buffer, output_off) },
	[PTD_F_BUF_NR_PAGES] = { MEMBER(pt_buffer, nr_pages) },
	[PTD_F_BUF_HEAD] = { MEMBER(pt_buffer, head) },
	[PTD_F_BUF_SINGLE] = { MEMBER(pt_buffer, single) },
	[PTD_F_BUF_DATA_PAGES] = { MEMBER(pt_buffer, data_pages) },
	[PTD_F_EVENT_ENTRY] = { MEMBER(perf_event, event_entry) },
	[PTD_F_EVENT_RB_ENTRY] = { MEMBER(perf_event, rb_entry) },
	[PTD_F_EVENT_PMU] = { MEMBER(perf_event, pmu) },
	[PTD_F_EVENT_STATE] = { MEMBER(perf_event, state) },
	[PTD_F_EVENT_CPU] = { MEMBER(perf_event, cpu) },
	[PTD_F_EVENT_OWNER_ENTRY] = { MEMBER(perf_event, owner_entry) },
	[PTD_F_EVENT_PENDING_DISABLE] = { MEMBER(perf_event, pending_disable) },
	[PTD_F_EVENT_RB] = { MEMBER(perf_event, rb) },
	[PTD_F_EVENT_HW] = { MEMBER(perf_event, hw) },
	[PTD_F_EVENT_ATTR] = { MEMBER(perf_event, attr) },
	[PTD_F_EVENT_OWNER] = { MEMBER(perf_event, owner) },
	[PTD_F_EVENT_NS] = { MEMBER(perf_event, ns) },
	/* The driver's copy of RTIT_CTL. 6.12 has both members, and uses the first. */
	[PTD_F_HW_CTL] = { MEMBER(hw_perf_event, aux_config), .other_member = "config" },
	[PTD_F_HW_STATE] = { MEMBER(hw_perf_event, state) },
	[PTD_F_HW_TARGET] = { MEMBER(hw_perf_event, target) },
	[PTD_F_HW_ADDR_FILTERS] = { MEMBER(hw_perf_event, addr_filters) },
	[PTD_F_CONTEXT_EVENT_LIST] = { MEMBER(perf_event_context, event_list) },
	[PTD_F_PMU_EXCLUSIVE_CNT] = { MEMBER(pmu, exclusive_cnt) },
	[PTD_F_PT_PMU_ART_NUM] = { MEMBER(pt_pmu, tsc_art_num) },
	[PTD_F_PT_PMU_ART_DEN] = { MEMBER(pt_pmu, tsc_art_den) },
	[PTD_F_PT_PMU_NONTURBO] = { MEMBER(pt_pmu, max_nonturbo_ratio) },

	[PTD_F_TASK_PID] = { MEMBER(task_struct, pid) },
	[PTD_F_TASK_COMM] = { MEMBER(task_struct, comm) },
	[PTD_F_TASK_TASKS] = { MEMBER(task_struct, tasks) },
	[PTD_F_TASK_SIGNAL] = { MEMBER(task_struct, signal) },
	[PTD_F_TASK_THREAD_NODE] = { MEMBER(task_struct, thread_node) },
	/* An array in 6.1, and one pointer in 6.12. */
	[PTD_F_TASK_PERF_CONTEXTS] = { MEMBER(task_struct, perf_event_ctxp) },
	[PTD_F_TASK_OWNED_EVENTS] = { MEMBER(task_struct, perf_event_list) },
	[PTD_F_SIGNAL_THREAD_HEAD] = { MEMBER(signal_struct, thread_head) },
	[PTD_F_HOT_CURRENT_TASK] = { MEMBER(pcpu_hot, current_task) },
	[PTD_F_TASK_FLAGS] = { MEMBER(task_struct, flags) },
	[PTD_F_TASK_PID_LINKS] = { MEMBER(task_struct, pid_links) },
	[PTD_F_PID_TASKS] = { MEMBER(pid, tasks) },
	[PTD_F_PID_NS_IDR] = { MEMBER(pid_namespace, idr) },
	[PTD_F_IDR_ROOT] = { MEMBER(idr, idr_rt) },
	[PTD_F_XARRAY_HEAD] = { MEMBER(xarray, xa_head) },
	[PTD_F_XA_NODE_SHIFT] = { MEMBER(xa_node, shift) },
	[PTD_F_XA_NODE_SLOTS] = { MEMBER(xa_node, slots) },

	[PTD_F_UTS_NAME] = { MEMBER(uts_namespace, name), .exported_size = 1 },
	[PTD_F_TIMEKEEPER_SECONDS] = { MEMBER(timekeeper, xtime_sec) },
	[PTD_F_TK_TIMEKEEPER] = { MEMBER(tk_data, timekeeper) },
	[PTD_F_CPU_FAMILY] = { MEMBER(cpuinfo_x86, x86) },
	[PTD_F_CPU_MODEL] = { MEMBER(cpuinfo_x86, x86_model) },
	[PTD_F_CPU_STEPPING] = { MEMBER(cpuinfo_x86, x86_stepping), .other_member = "x86_mask" },
	[PTD_F_CPU_CAPABILITY] = { MEMBER(cpuinfo_x86, x86_capability) },
	[PTD_F_CYC2NS_MUL] = { MEMBER(cyc2ns_data, cyc2ns_mul) },
	[PTD_F_CYC2NS_SHIFT] = { MEMBER(cyc2ns_data, cyc2ns_shift) },
	[PTD_F_CYC2NS_OFFSET] = { MEMBER(cyc2ns_data, cyc2ns_offset) },
	[PTD_F_CLOCK_TICK_RAW] = { MEMBER(sched_clock_data, tick_raw) },
	[PTD_F_CLOCK_TICK_GTOD] = { MEMBER(sched_clock_data, tick_gtod) },

	[PTD_F_MODULE_LIST] = { MEMBER(module, list) },
	[PTD_F_MODULE_NAME] = { MEMBER(module, name) },
	[PTD_F_MODULE_KALLSYMS] = { MEMBER(module, kallsyms) },
	/* 6.12 has an array of module_memory where 6.1 has two module_layouts. */
	[PTD_F_MODULE_MEM] = { MEMBER(module, mem) },
	[PTD_F_MODULE_CORE_LAYOUT] = { MEMBER(module, core_layout) },
	[PTD_F_MODULE_INIT_LAYOUT] = { MEMBER(module, init_layout) },
	[PTD_F_MODULE_JUMP_ENTRIES] = { MEMBER(module, jump_entries) },
	[PTD_F_MODULE_JUMP_COUNT] = { MEMBER(module, num_jump_entries) },
	[PTD_F_MODULE_CALL_SITES] = { MEMBER(module, static_call_sites) },
	[PTD_F_MODULE_CALL_COUNT] = { MEMBER(module, num_static_call_sites) },
	[PTD_F_JUMP_ENTRY_SIZEOF] = { SIZEOF(jump_entry) },
	[PTD_F_BATCH_ENTRIES] = { BATCH(vec) },
	[PTD_F_BATCH_COUNT] = { BATCH(nr_entries) },
	[PTD_F_BATCH_REFS] = { MEMBER(bp_patching_desc, refs) },
	[PTD_F_POKE_SIZEOF] = { SIZEOF(text_poke_loc), .other_type = "smp_text_poke_loc" },
	[PTD_F_POKE_ADDR] = { POKE(rel_addr) },
	[PTD_F_POKE_LEN] = { POKE(len) },
	[PTD_F_POKE_TEXT] = { POKE(text) },
	[PTD_F_POKE_OLD] = { POKE(old) },
	[PTD_F_MEMORY_SIZEOF] = { SIZEOF(module_memory) },
	[PTD_F_MEMORY_BASE] = { MEMBER(module_memory, base) },
	[PTD_F_MEMORY_SIZE] = { MEMBER(module_memory, size) },
	[PTD_F_LAYOUT_BASE] = { MEMBER(module_layout, base) },
	[PTD_F_LAYOUT_TEXT_SIZE] = { MEMBER(module_layout, text_size) },
	[PTD_F_LAYOUT_RO_SIZE] = { MEMBER(module_layout, ro_size) },
	[PTD_F_KALLSYMS_SYMTAB] = { MEMBER(mod_kallsyms, symtab) },
	[PTD_F_KALLSYMS_COUNT] = { MEMBER(mod_kallsyms, num_symtab) },
	[PTD_F_KALLSYMS_STRTAB] = { MEMBER(mod_kallsyms, strtab) },
	[PTD_F_BPF_START] = { MEMBER(bpf_ksym, start) },
	[PTD_F_BPF_END] = { MEMBER(bpf_ksym, end) },
	[PTD_F_BPF_NAME] = { MEMBER(bpf_ksym, name) },
	[PTD_F_BPF_LNODE] = { MEMBER(bpf_ksym, lnode) },
	[PTD_F_FTRACE_LIST] = { MEMBER(ftrace_ops, list) },
	[PTD_F_FTRACE_TRAMPOLINE] = { MEMBER(ftrace_ops, trampoline) },
	[PTD_F_FTRACE_TRAMPOLINE_SIZE] = { MEMBER(ftrace_ops, trampoline_size) },
	[PTD_F_KPROBE_CACHE_PAGES] = { MEMBER(kprobe_insn_cache, pages) },
	[PTD_F_KPROBE_PAGE_LIST] = { MEMBER(kprobe_insn_page, list) },
	[PTD_F_KPROBE_PAGE_INSNS] = { MEMBER(kprobe_insn_page, insns) },

	[PTD_F_PRB_DESC_RING] = { MEMBER(printk_ringbuffer, desc_ring), .exported_size = 8 },
	[PTD_F_PRB_TEXT_RING] = { MEMBER(printk_ringbuffer, text_data_ring), .exported_size = 8 },
	[PTD_F_DESCS_COUNT_BITS] = { MEMBER(prb_desc_ring, count_bits), .exported_size = 4 },
	[PTD_F_DESCS_DESCS] = { MEMBER(prb_desc_ring, descs), .exported_size = 8 },
	[PTD_F_DESCS_INFOS] = { MEMBER(prb_desc_ring, infos), .exported_size = 8 },
	[PTD_F_DESCS_HEAD_ID] = { MEMBER(prb_desc_ring, head_id), .exported_size = 8 },
	[PTD_F_DESCS_TAIL_ID] = { MEMBER(prb_desc_ring, tail_id), .exported_size = 8 },
	[PTD_F_DESC_SIZEOF] = { SIZEOF(prb_desc), .exported_size = 1 },
	[PTD_F_DESC_STATE] = { MEMBER(prb_desc, state_var), .exported_size = 8 },
	[PTD_F_DESC_TEXT_LPOS] = { MEMBER(prb_desc, text_blk_lpos), .exported_size = 16 },
	[PTD_F_LPOS_BEGIN] = { MEMBER(prb_data_blk_lpos, begin), .exported_size = 8 },
	[PTD_F_LPOS_NEXT] = { MEMBER(prb_data_blk_lpos, next), .exported_size = 8 },
	[PTD_F_INFO_SIZEOF] = { SIZEOF(printk_info), .exported_size = 1 },
	[PTD_F_INFO_TS] = { MEMBER(printk_info, ts_nsec), .exported_size = 8 },
	[PTD_F_INFO_TEXT_LEN] = { MEMBER(printk_info, text_len), .exported_size = 2 },
	[PTD_F_TEXT_SIZE_BITS] = { MEMBER(prb_data_ring, size_bits), .exported_size = 4 },
	[PTD_F_TEXT_DATA] = { MEMBER(prb_data_ring, data), .exported_size = 8 },
	[PTD_F_OLD_LOG_SIZEOF] = { SIZEOF(printk_log), .exported_size = 1 },
	[PTD_F_OLD_LOG_TS] = { OLD_LOG(ts_nsec, 8) },
	[PTD_F_OLD_LOG_LEN] = { OLD_LOG(len, 2) },
	[PTD_F_OLD_LOG_TEXT_LEN] = { OLD_LOG(text_len, 2) },
};

static bool is_sane(struct ptd_field_layout layout)
{
	return layout.offset >= 0 && layout.offset < MAX_STRUCT_BYTES && layout.size >= 0 &&
	       layout.size < MAX_STRUCT_BYTES;
}

static struct ptd_field_layout from_vmcoreinfo(struct ptd_dump *dump, const struct field_name *name)
{
	char key[96], value[32];

	if (name->member)
		snprintf(key, sizeof(key), "OFFSET(%s.%s)", name->type, name->member);
	else
		snprintf(key, sizeof(key), "SIZE(%s)", name->type);
	if (!name->exported_size || !dump->vmcoreinfo(dump, key, value, sizeof(value)))
		return (struct ptd_field_layout){ .offset = -1 };
	return (struct ptd_field_layout){ strtol(value, NULL, 10), name->exported_size };
}

static struct ptd_field_layout from_types(struct ptd_dump *dump, const char *type,
					  const char *member)
{
	struct ptd_field_layout layout = { 0 };

	layout.offset = member ? dump->member_offset(dump, type, member) :
				 dump->struct_size(dump, type);
	if (member && layout.offset >= 0)
		layout.size = dump->member_size(dump, type, member);
	return layout;
}

struct ptd_field_layout ptd_field_find(struct ptd_dump *dump, enum ptd_field field)
{
	const struct field_name *name = &names[field];
	struct ptd_field_layout layout = from_vmcoreinfo(dump, name);

	if (!is_sane(layout))
		layout = from_types(dump, name->type, name->member);
	if (!is_sane(layout) && (name->other_type || name->other_member))
		layout = from_types(dump, name->other_type ?: name->type,
				    name->other_member ?: name->member);
	return is_sane(layout) ? layout : (struct ptd_field_layout){ .offset = -1 };
}

void ptd_field_name(enum ptd_field field, char *text, size_t size)
{
	const struct field_name *name = &names[field];

	snprintf(text, size, "%s%s%s%s%s", name->type, name->other_type ? " or " : "",
		 name->other_type ?: "", name->member ? " with a member " : "", name->member ?: "");
}
