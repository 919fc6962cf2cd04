/* SPDX-License-Identifier: GPL-2.0 */
/* What is recorded beside the trace: by the logger, and in part by perf too. */
#ifndef PTD_CAPTURE_SIDEBAND_H
#define PTD_CAPTURE_SIDEBAND_H

#include "capture/ring.h"

/* The logger's name where it is a module. */
#define PTD_LOGGER_MODULE "intel_pt_log"

/*
 * Each list is an unbroken run of the newest entries, oldest first. Its *_lost member counts the
 * older ones that are gone, so that entry i was number i + lost. Only switches can have lapses,
 * where older ones were kept.
 */
struct ptd_switch {
	uint64_t tsc;
	struct ptd_task prev,
		next; /* with one PID, no switch: the running task's name from here on */
};

/* In place of both PIDs: no switch, but entries are missing from here to the next. */
#define PTD_LAPSE_PID (-2)

static inline bool ptd_switch_is_lapse(const struct ptd_switch *entry)
{
	return entry->next.pid == PTD_LAPSE_PID;
}

/* The CPU serialised itself, having seen this many of all the patches ever logged. */
struct ptd_sync {
	uint64_t tsc;
	uint64_t patches;
};

struct ptd_cpu_sideband {
	PTD_VEC(struct ptd_switch) switches;
	PTD_VEC(struct ptd_sync) syncs;
	uint64_t switches_lost, syncs_lost;
	bool traced; /* otherwise nothing was recorded for this CPU, whatever it did */
};

/* What perf records of a CPU's tasks. Saved folders hold these numbers. */
enum ptd_change_kind {
	PTD_CHANGE_LAPSE, /* nothing is on record from `since` to `by`. Each list begins with one */
	PTD_CHANGE_SWITCH, /* at some moment between them */
	PTD_CHANGE_RENAME,
};

struct ptd_task_change {
	uint64_t since, by; /* TSC values */
	int32_t pid; /* of the task that runs afterwards, or -1 */
	uint32_t task; /* its index in ptd_sideband.tasks */
	/* If that task has not run since a switch away from it in this list: its index. Else 0. */
	uint32_t slept_at;
	enum ptd_change_kind kind;
};

struct ptd_task_changes {
	PTD_VEC(struct ptd_task_change) all;
};

#define PTD_PATCH_BYTES 16

/*
 * The time of an int3 that the kernel had put in, and not yet replaced. Its old byte is an int3 too
 * if the instruction that was there is lost.
 */
#define PTD_PATCH_UNFINISHED (UINT64_MAX - 1)
#define PTD_INT3 0xcc

struct ptd_patch {
	uint64_t tsc;
	uint64_t addr;
	uint8_t len; /* 1 to PTD_PATCH_BYTES */
	uint8_t old_bytes[PTD_PATCH_BYTES], new_bytes[PTD_PATCH_BYTES];
};

/*
 * Under perf, these stand for the count of lost code events once a module has been unloaded. With
 * the first, a ring that has all of its CPU's trace shows where it matters. With the second, none does.
 */
#define PTD_UNLOADS_UNRECORDED 1
#define PTD_UNLOADS_UNPLACED 2

/* A module, BPF program or trampoline came or went. With no name, something may have. */
struct ptd_code_event {
	uint64_t tsc;
	uint64_t addr, size;
	bool gone;
	char name[PTD_ESCAPED_SIZE(64)];
};

enum ptd_site_kind {
	PTD_SITE_KEY, /* a static key's: a NOP, or a jump to `target` */
	PTD_SITE_CALL, /* a static call's: a call to any function, or no call */
	PTD_SITE_TAIL_CALL, /* likewise with a jump or a return */
};

/* An instruction that the kernel may patch at any time. */
struct ptd_site {
	uint64_t addr, target;
	enum ptd_site_kind kind;
};

struct ptd_sideband {
	/* The functions that read the TSC for each ptd_switch and ptd_sync, or 0. */
	uint64_t switch_fn, sync_fn;
	PTD_VEC(struct ptd_cpu_sideband) cpus; /* by CPU number */
	PTD_VEC(struct ptd_task_changes) changes; /* under perf, in place of those */
	PTD_VEC(struct ptd_task) tasks;
	PTD_VEC(struct ptd_patch) patches;
	PTD_VEC(struct ptd_code_event) code_events;
	uint64_t patches_lost, code_events_lost;
	uint64_t
		unrecorded_until; /* under perf, `patches` may lack any that came before this TSC */

	/* By address. Kept only if some ring has an `unrecorded_end`. */
	PTD_VEC(struct ptd_site) sites;
	bool has_all_sites;
	bool knows_unrecorded_ends; /* false for a saved folder of format 1 */
};

/* The values are those of the logger's record. */
enum ptd_freeze_reason {
	PTD_FREEZE_NONE,
	PTD_FREEZE_OOPS,
	PTD_FREEZE_BUG,
	PTD_FREEZE_STACK_OVERFLOW,
	PTD_FREEZE_DOUBLE_FAULT,
	PTD_FREEZE_MACHINE_CHECK,
	PTD_FREEZE_PANIC,
	PTD_FREEZE_SOFT_LOCKUP,
	PTD_FREEZE_HARD_LOCKUP,
	PTD_FREEZE_WARN,
	PTD_FREEZE_RCU_STALL,
	PTD_FREEZE_HUNG_TASK,
	PTD_FREEZE_KASAN,
	PTD_FREEZE_REQUESTED,
	PTD_FREEZE_CRASH_SHUTDOWN,
	PTD_FREEZE_MESSAGE, /* a line in the log, of a kind that often comes just before a crash */
	PTD_FREEZE_CORRUPTION,
	PTD_FREEZE_HARDWARE,
	PTD_FREEZE_SNAPSHOT, /* of the running kernel */
};

struct ptd_freeze {
	uint32_t reason; /* an enum ptd_freeze_reason, or a later kernel's */
	char reason_text[PTD_ESCAPED_SIZE(32)];
	int cpu;
	bool held; /* the kernel may have run on, so the dump can be later than the trace */
	uint64_t tsc, ip;
};

/* Whether the freeze was to end by itself, with no CPU at fault. A crash may have come later. */
static inline bool ptd_freeze_is_passing(const struct ptd_freeze *freeze)
{
	return freeze->reason == PTD_FREEZE_SNAPSHOT ||
	       (freeze->reason == PTD_FREEZE_MESSAGE && !freeze->held);
}

/* The first WARN, if the logger was told to keep it. */
struct ptd_first_warn {
	uint64_t tsc; /* 0 if there was none */
	uint64_t ip;
	int cpu;
};

#endif
