/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Version 1 of the record that the in-kernel logger leaves. Members have been appended to it,
 * and more may be: those that a dump lacks are read as zeros.
 */
#ifndef PTD_EXTRACT_RECORDER_RECORD_H
#define PTD_EXTRACT_RECORDER_RECORD_H

#include "extract/ring/buffer.h"

#define PTD_RECORD_SYMBOL "intel_pt_log_record"
#define PTD_RECORD_MAGIC "IPTLOG\0"
#define PTD_RECORD_VERSION 1
#define PTD_RECORD_HELD 1u

enum ptd_record_state {
	PTD_RECORD_OFF,
	PTD_RECORD_RUNNING,
	PTD_RECORD_FROZEN,
	/* These two are for a CPU only. */
	PTD_RECORD_STOPPED,
	PTD_RECORD_NO_ANSWER,
};

/* Entry i of all that were ever written is in slot i % nr_entries. */
struct ptd_record_sideband {
	uint64_t entries;
	uint32_t entry_size, nr_entries;
	uint64_t count;
};

struct ptd_record {
	char magic[8];
	uint32_t version, size;
	uint64_t cpus;
	uint32_t nr_cpus, cpu_size;
	uint32_t state, reason;
	int32_t freeze_cpu;
	uint32_t flags;
	uint64_t freeze_tsc, freeze_ns, freeze_ip;
	char reason_text[32];
	uint32_t family, model, stepping, tsc_khz;
	uint32_t tsc_art_num, tsc_art_den, max_nonturbo_ratio, nr_addr_ranges;
	uint64_t switch_fn, sync_fn;
	struct ptd_record_sideband patches, code;
	uint64_t warn_tsc, warn_ip;
	int32_t warn_cpu;
	uint32_t reserved;
};

struct ptd_record_cpu {
	uint32_t state, reason;
	uint64_t ctl, status, output_base, output_mask_ptrs;
	uint64_t addr_a[4], addr_b[4];
	uint64_t pages, nr_pages, head;
	uint64_t start_tsc, start_ns, stop_tsc, stop_ns;
	struct ptd_record_sideband switches, syncs;
	uint64_t stall_tsc, kept;
	uint32_t nr_kept, kept_size;
};

#define PTD_RECORD_MIN_SIZE offsetof(struct ptd_record, warn_tsc)
#define PTD_RECORD_MIN_CPU_SIZE offsetof(struct ptd_record_cpu, stall_tsc)

/* A CPU has one ptd_record_kept for each of these. */
enum ptd_record_kept_kind {
	PTD_KEPT_STALL,
	PTD_KEPT_BYSTANDER, /* of another CPU's stall */
	PTD_KEPT_WARN,
	PTD_KEPT_KINDS,
};

/* A copy of a part of a ring, from around the moment `tsc`. */
struct ptd_record_kept {
	uint64_t tsc, end_tsc;
	uint64_t data, size;
	struct ptd_record_sideband switches;
};

/* Those of a CPU's copies that bear on the crash, oldest first. */
struct ptd_record_kept_list {
	struct ptd_record_kept items[PTD_KEPT_KINDS];
	size_t count;
};

/* The stall_tsc of each CPU that has one. */
struct ptd_record_stalls {
	PTD_VEC(uint64_t) times;
};

/* Every entry starts with this. The kernel writes seq, which is i + 1, last. */
struct ptd_record_stamp {
	uint64_t seq, tsc;
};

struct ptd_record_switch {
	struct ptd_record_stamp stamp;
	int32_t prev_pid, next_pid;
	char prev_comm[16], next_comm[16];
};

struct ptd_record_sync {
	struct ptd_record_stamp stamp;
	uint64_t patches;
};

struct ptd_record_patch {
	struct ptd_record_stamp stamp;
	uint64_t addr;
	uint16_t len;
	uint8_t reserved[6];
	uint8_t old_bytes[16], new_bytes[16];
};

struct ptd_record_code {
	struct ptd_record_stamp stamp;
	uint64_t addr, size;
	uint32_t kind, gone;
	char name[64];
};

/* Sets *@addr to the record of the logger's module, or to 0 if the dump shows no such module. */
enum ptd_status ptd_find_module_record(struct ptd_kernel *kernel, uint64_t *addr,
				       struct ptd_error *err);

/* Chooses @kept, and gives their trace to @buffer. What cannot be read is noted there. */
enum ptd_status ptd_read_kept(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
			      const struct ptd_record_stalls *stalls,
			      struct ptd_record_kept_list *kept, struct ptd_buffer *buffer,
			      struct ptd_error *err);

/* @budget, at first PTD_MAX_SIDEBAND_ENTRIES, is how many more entries may be read. */
enum ptd_status ptd_read_shared_sideband(struct ptd_kernel *kernel, const struct ptd_record *record,
					 uint64_t *budget, struct ptd_error *err);
enum ptd_status ptd_read_cpu_sideband(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
				      const struct ptd_record_kept_list *kept, unsigned int cpu,
				      uint64_t *budget, struct ptd_error *err);

#endif
