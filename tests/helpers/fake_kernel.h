/* SPDX-License-Identifier: GPL-2.0 */
/* Lays out a kernel's PT structures in a fake dump, as perf or the logger would leave them. */
#ifndef PTD_TESTS_FAKE_KERNEL_H
#define PTD_TESTS_FAKE_KERNEL_H

#include "extract/recorder/record.h"
#include "fake_dump.h"

#define FAKE_CTL 0x300af05ull

/* Only the members that are read, under the kernel's names. Addresses are kernel virtual. */
struct fake_handle {
	uint64_t event, rb, head;
};

struct fake_filter {
	uint64_t msr_a, msr_b, config;
};

struct fake_pt {
	struct fake_handle handle;
	struct fake_filter filters[4];
	int32_t handle_nmi, vmx_on;
	uint64_t output_base, output_mask;
};

struct fake_rb {
	int32_t refcount;
	struct fake_list event_list;
	uint64_t aux_head;
	int32_t aux_nr_pages, aux_overwrite, aux_refcount;
	uint64_t free_aux, aux_pages, aux_priv;
};

struct fake_pt_buffer {
	struct fake_list tables;
	uint64_t cur;
	uint32_t cur_idx;
	uint64_t output_off, nr_pages, head;
	bool single;
	uint64_t data_pages;
};

struct fake_hw {
	uint64_t config, aux_config, target, addr_filters;
	int32_t state;
};

struct fake_event {
	struct fake_list event_entry, rb_entry, owner_entry;
	uint64_t pmu, rb;
	int32_t state, cpu, pending_disable;
	struct fake_hw hw;
};

struct fake_task {
	int32_t pid;
	char comm[16];
	struct fake_list tasks, thread_node, perf_event_list;
	uint64_t signal, perf_event_ctxp[2];
	/* Its signal_struct and its perf_event_context. */
	struct fake_list thread_head, event_list;
};

struct fake_cpuinfo {
	uint8_t x86, x86_model, x86_stepping;
	uint32_t x86_capability[20];
};

struct fake_pmu {
	uint64_t other;
	int32_t exclusive_cnt;
};

struct fake_per_cpu {
	uint64_t first; /* no variable of ours is at offset 0 */
	struct fake_pt pt_ctx;
	uint64_t current_task;
};

struct fake_kernel {
	struct fake_dump *fake;
	unsigned int nr_cpus;
	struct fake_per_cpu **cpus;
	uint32_t *nr_cpu_ids;
	int32_t *panic_cpu;
	uint8_t *online;
	struct fake_cpuinfo *cpuinfo;
	struct fake_pmu *pmu;
	struct fake_task *init_task, *perf;
	uint8_t *text; /* two pages, which hold the functions "first" and "second" */
	struct ptd_record *record; /* after fake_add_logger() */
	struct ptd_record_cpu *record_cpus;
};

enum fake_topa {
	FAKE_NEW_TOPA,
	FAKE_OLD_TOPA,
	FAKE_ONE_ENTRY_TOPA,
	FAKE_SINGLE_RANGE
};

struct fake_ring_spec {
	int cpu; /* the event's: -1 for any */
	struct fake_task *task; /* the event's, or NULL */
	unsigned int pages;
	enum fake_topa topa;
	unsigned int max_order; /* regions get random sizes up to this */
	unsigned int per_table; /* regions; 0 for as many as the kernel puts in one */
	bool stream; /* not a snapshot buffer */
	bool running; /* never stopped */
	bool at_region_end; /* a head on a boundary is saved as the end of the region before */
	const uint8_t *trace; /* all that was ever written */
	uint64_t written;
	uint64_t seed;
};

#define FAKE_MAX_PAGES 2048

struct fake_ring {
	struct fake_rb *rb;
	struct fake_pt_buffer *buf;
	struct fake_event *event;
	uint64_t *array;
	uint8_t *pages[FAKE_MAX_PAGES];
	uint64_t *tables[FAKE_MAX_PAGES];
	size_t nr_tables;
	uint64_t head, output_base, output_mask;
};

void fake_kernel_init(struct fake_kernel *kernel, unsigned int nr_cpus, uint64_t memory);
void fake_kernel_fini(struct fake_kernel *kernel);

struct fake_task *fake_add_task(struct fake_kernel *kernel, int32_t pid, const char *comm);
/* An event with its buffer. A CPU's event is left in that CPU's handle. */
void fake_add_ring(struct fake_kernel *kernel, const struct fake_ring_spec *spec,
		   struct fake_ring *ring);
/* Leaves @ring in @cpu's handle, as a stop at @ring's head would, or as its start would. */
void fake_leave_in_handle(struct fake_kernel *kernel, unsigned int cpu,
			  const struct fake_ring *ring, bool running);
/* What perf leaves behind when it exits. */
void fake_free_ring(struct fake_kernel *kernel, const struct fake_ring *ring);

/* A record that is frozen by an oops on CPU 0, with no rings yet. */
void fake_add_logger(struct fake_kernel *kernel);
/* The logger builds on perf's structures, but its freeze leaves them as if still running. */
void fake_add_logger_ring(struct fake_kernel *kernel, const struct fake_ring_spec *spec,
			  struct fake_ring *ring);
/* Appends an entry to a side ring, which it makes with 8 slots if need be, and stamps it. */
void *fake_add_sideband_entry(struct fake_kernel *kernel, struct ptd_record_sideband *sideband,
			      uint32_t size, uint64_t tsc);

struct fake_trace_spec {
	uint64_t seed;
	unsigned int psb_period, mtc_period; /* in bytes, roughly; no MTCs if that is 0 */
	bool no_tsc;
	bool drops_mtcs; /* some silently, and some in overflows */
};

/* Fills @bytes with well-formed packets that start with a PSB. They follow no real code. */
void fake_trace(uint8_t *bytes, size_t len, const struct fake_trace_spec *spec);

#endif
