/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The record that the Intel PT logger leaves in a vmcore.
 *
 * Dump tools read these structures without debug information, so their layout
 * is fixed: see Documentation/admin-guide/kdump/intel_pt_log_record.rst.
 * Fields and values may be appended. Any other change needs a new PT_LOG_VERSION.
 *
 * Nothing here may live in slab memory, which some versions of makedumpfile
 * mistake for user pages and drop.
 */
#ifndef __INTEL_PT_LOG_RECORD_H__
#define __INTEL_PT_LOG_RECORD_H__

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define PT_LOG_MAGIC		"IPTLOG"
#define PT_LOG_VERSION		1

#define PT_LOG_MAX_RANGES	4
#define PT_LOG_PATCH_BYTES	16

/* pt_log_record::flags */
#define PT_LOG_HELD		BIT(0)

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
	PT_LOG_CORRUPTION,
	PT_LOG_HARDWARE,
	PT_LOG_SNAPSHOT,
	PT_LOG_NR_REASONS,
};

enum pt_log_code_kind {
	PT_LOG_CODE_MODULE = 1,
	PT_LOG_CODE_BPF,
	PT_LOG_CODE_OTHER,
};

/* The last two apply to single CPUs only. */
enum pt_log_state {
	PT_LOG_OFF,
	PT_LOG_RUNNING,
	PT_LOG_FROZEN,
	PT_LOG_STOPPED,
	PT_LOG_NO_ANSWER,
};

/* A ring of side data. Entry i is in slot i % nr_entries. */
struct pt_log_side {
	void	*entries;
	u32	entry_size;
	u32	nr_entries;
	u64	count;
};

/* @seq is i + 1 in a complete entry, and 0 while it is being written. */
struct pt_log_entry {
	u64	seq;
	u64	tsc;
};

/* Where the two PIDs are equal, no switch took place: see pt_log_note_task(). */
struct pt_log_switch_entry {
	struct pt_log_entry head;
	s32	prev_pid;
	s32	next_pid;
	char	prev_comm[16];
	char	next_comm[16];
};

struct pt_log_sync_entry {
	struct pt_log_entry head;
	u64	patches;
};

struct pt_log_patch_entry {
	struct pt_log_entry head;
	u64	addr;
	u16	len;
	u8	reserved[6];
	u8	old[PT_LOG_PATCH_BYTES];
	u8	new[PT_LOG_PATCH_BYTES];
};

struct pt_log_code_entry {
	struct pt_log_entry head;
	u64	addr;
	u64	size;
	u32	kind;
	u32	gone;
	char	name[64];
};

/* Why a part of a ring is kept: this CPU stalled, another did, or the first WARN() came. */
enum pt_log_kept_kind {
	PT_LOG_KEPT_STALL,
	PT_LOG_KEPT_BYSTANDER,
	PT_LOG_KEPT_WARN,
	PT_LOG_KEPT_KINDS,
};

/* The trace around the moment @tsc, which is 0 unless the rest is complete. */
struct pt_log_kept {
	u64	tsc;
	u64	end_tsc;
	void	*data;
	u64	size;
	struct pt_log_side switches;
};

/* Each CPU writes its own at every task switch, so no two share a cache line. */
struct pt_log_cpu {
	u32	state;
	u32	reason;
	u64	ctl;
	u64	status;
	u64	output_base;
	u64	output_mask_ptrs;
	u64	addr_a[PT_LOG_MAX_RANGES];
	u64	addr_b[PT_LOG_MAX_RANGES];
	u64	*pages;
	u64	nr_pages;
	u64	head;
	u64	start_tsc;
	u64	start_ns;
	u64	stop_tsc;
	u64	stop_ns;
	struct pt_log_side switches;
	struct pt_log_side syncs;
	u64	stall_tsc;
	struct pt_log_kept *kept;
	u32	nr_kept;
	u32	kept_size;
} __aligned(64);

struct pt_log_record {
	char	magic[8];
	u32	version;
	u32	size;
	struct pt_log_cpu *cpus;
	u32	nr_cpus;
	u32	cpu_size;
	u32	state;
	u32	reason;
	s32	freeze_cpu;
	u32	flags;
	u64	freeze_tsc;
	u64	freeze_ns;
	u64	freeze_ip;
	char	reason_text[32];
	u32	family;
	u32	model;
	u32	stepping;
	u32	tsc_khz;
	u32	tsc_art_num;
	u32	tsc_art_den;
	u32	max_nonturbo_ratio;
	u32	nr_addr_ranges;
	void	*switch_fn;
	void	*sync_fn;
	struct pt_log_side patches;
	struct pt_log_side code;
	u64	warn_tsc;
	u64	warn_ip;
	s32	warn_cpu;
	u32	reserved;
};

#ifdef CONFIG_X86_64
static_assert(sizeof(struct pt_log_switch_entry) == 56);
static_assert(sizeof(struct pt_log_sync_entry) == 24);
static_assert(sizeof(struct pt_log_patch_entry) == 64);
static_assert(sizeof(struct pt_log_code_entry) == 104);
static_assert(sizeof(struct pt_log_kept) == 56);
static_assert(sizeof(struct pt_log_cpu) == 256);
static_assert(sizeof(struct pt_log_record) == 224);
#endif

#endif /* __INTEL_PT_LOG_RECORD_H__ */
