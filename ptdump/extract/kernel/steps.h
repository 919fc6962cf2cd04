/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that copy everything but the rings out of a dump. */
#ifndef PTD_EXTRACT_KERNEL_STEPS_H
#define PTD_EXTRACT_KERNEL_STEPS_H

#include "extract/kernel/kernel.h"

/* Bit numbers in the kernel's x86_capability. They are ABI, as module aliases use them. */
#define PTD_FEATURE_HYPERVISOR (4 * 32 + 31)
#define PTD_FEATURE_INTEL_PT (9 * 32 + 25)

/* Comes first: it finds the per-CPU areas. Whatever cannot be read stays unknown. */
enum ptd_status ptd_extract_machine(struct ptd_kernel *kernel, struct ptd_error *err);
/* False if the dump does not say. */
bool ptd_kernel_feature(struct ptd_kernel *kernel, unsigned int feature, bool *present);
bool ptd_kernel_is_offline(struct ptd_kernel *kernel, unsigned int cpu);
/* These two need the rings. The second tells whether no CPU but @cpus was running. */
bool ptd_kernel_was_running(struct ptd_kernel *kernel, unsigned int cpu);
bool ptd_kernel_has_only(struct ptd_kernel *kernel, const struct ptd_cpuset *cpus);
struct ptd_task ptd_extract_task(struct ptd_kernel *kernel, uint64_t task);
struct ptd_task ptd_extract_current_task(struct ptd_kernel *kernel, unsigned int cpu);
/* Needs the rings, and the record of task switches. */
enum ptd_status ptd_extract_live_tasks(struct ptd_kernel *kernel, struct ptd_error *err);

/* Sets capture->bad_return. Needs the log, the symbols and the code. */
void ptd_extract_return_address(struct ptd_kernel *kernel);
/* Needs the log. Keeps a timebase that is there already, unless it can find dmesg's own. */
void ptd_extract_timebase(struct ptd_kernel *kernel);
/* A timebase of that rate, on which @tsc is @ns. */
struct ptd_timebase ptd_timebase_from_rate(uint32_t tsc_khz, uint64_t tsc, uint64_t ns);

/* These warn of damage and go on. They fail only when the host does, or on cancellation. */
enum ptd_status ptd_extract_symbols(struct ptd_kernel *kernel, struct ptd_error *err);
enum ptd_status ptd_extract_code(struct ptd_kernel *kernel, struct ptd_error *err);
enum ptd_status ptd_extract_log(struct ptd_kernel *kernel, struct ptd_error *err);

/* These need the timebase and the symbols. What cannot be read is left as unknown, unwarned of. */
enum ptd_status ptd_extract_sites(struct ptd_kernel *kernel, struct ptd_error *err);
/* Needs the code, and the patches that are on record. */
enum ptd_status ptd_extract_unfinished_patches(struct ptd_kernel *kernel, struct ptd_error *err);

#endif
