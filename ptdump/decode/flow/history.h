/* SPDX-License-Identifier: GPL-2.0 */
/* Uses the logger's sideband to say what the code was, and which task ran, at a point in a ring. */
#ifndef PTD_DECODE_FLOW_HISTORY_H
#define PTD_DECODE_FLOW_HISTORY_H

#include "decode/flow/flow.h"

/* An index of the changes to code. Any thread may read it. */
struct ptd_history {
	const struct ptd_capture *capture;
	PTD_VEC(const struct ptd_patch *) by_addr;
};

/* How far one CPU has come through its sideband. */
struct ptd_sideband_progress {
	const struct ptd_cpu_sideband *sideband; /* NULL without the logger */
	size_t next_switch, next_sync;
	/* Whether each is certain. A gap can hide the calls that we count. */
	bool switch_sure, sync_sure;
};

bool ptd_history_init(struct ptd_history *history, const struct ptd_capture *capture);
void ptd_history_fini(struct ptd_history *history);

/* When these bytes were last patched, or 0. */
uint64_t ptd_history_patched(const struct ptd_history *history, uint64_t addr, size_t len);
/* The first unloading of the code at @addr after @tsc, or NULL. */
const struct ptd_code_event *ptd_history_unloaded(const struct ptd_history *history, uint64_t addr,
						  uint64_t tsc);
/* When the code at @addr was last unloaded, or 0; PTD_TSC_NEVER if none took its place. */
uint64_t ptd_history_replaced(const struct ptd_history *history, uint64_t addr);
/* When these bytes were first patched after @tsc, or PTD_TSC_NEVER. */
uint64_t ptd_history_next_patch(const struct ptd_history *history, uint64_t addr, size_t len,
				uint64_t tsc);
/* The patch site at @addr, or NULL. */
const struct ptd_site *ptd_history_site(const struct ptd_history *history, uint64_t addr);
/* From when on every patch is on record. */
uint64_t ptd_patches_known_from(const struct ptd_sideband *sideband);
/* Whether every change to code since @tsc is on record, or else shows in @ring. */
bool ptd_history_covers(const struct ptd_history *history, const struct ptd_ring *ring,
			uint64_t tsc);

/*
 * Turns @bytes, the dump's at @addr, into what the CPU ran there. It must have run them, as opposed
 * to trapping. False when the order of a patch and this moment cannot be told.
 */
bool ptd_history_rewind(const struct ptd_history *history,
			const struct ptd_sideband_progress *progress, struct ptd_when when,
			uint64_t addr, uint8_t bytes[PTD_MAX_INSN_SIZE]);

/* The sideband of @ring's CPU, or NULL. */
const struct ptd_cpu_sideband *ptd_ring_sideband(const struct ptd_capture *capture,
						 const struct ptd_ring *ring);
/* Sets @progress from the time alone. */
void ptd_sideband_seek(struct ptd_sideband_progress *progress,
		       const struct ptd_cpu_sideband *sideband, struct ptd_when when);
/* The task that runs until the CPU's switch number @next_switch, or NULL. */
const struct ptd_task *ptd_sideband_task(const struct ptd_cpu_sideband *sideband,
					 uint64_t next_switch);
/* Whether the record proves that no CPU but @cpu ran @pid between the two times. */
bool ptd_sideband_task_stayed(const struct ptd_capture *capture, int cpu, int32_t pid,
			      struct ptd_when during);

#endif
