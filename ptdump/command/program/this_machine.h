/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about the running machine, from /proc, /sys and /etc. */
#ifndef PTD_COMMAND_PROGRAM_THIS_MACHINE_H
#define PTD_COMMAND_PROGRAM_THIS_MACHINE_H

#include "base/cpuset.h"
#include "base/status.h"

#define PTD_LOGGER "/sys/kernel/intel_pt_log"
#define PTD_PT_PMU "/sys/bus/event_source/devices/intel_pt"
#define PTD_VERSION_CODE(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

/* Each of these looks under @root, which is "" but in tests. */

/* The start of a file, without its last newline, and with spaces for NULs. Empty if unreadable. */
bool ptd_machine_read(const char *root, const char *path, char *text, size_t size);
/* -1 if the file cannot be read. */
long long ptd_machine_number(const char *root, const char *path, int base);
/* Whether the first line of a file that starts with @key has @word in it. */
bool ptd_machine_has_word(const char *root, const char *path, const char *key, const char *word);

/* The PTD_VERSION_CODE() of the first dotted number in @text, or 0. */
long ptd_parse_version(const char *text);
/* Asks makedumpfile. 0 if it is not installed. */
long ptd_machine_makedumpfile(const char *root);
/* What kdump's settings pass to makedumpfile -d. */
long ptd_machine_dump_level(const char *root);

void ptd_machine_online_cpus(const char *root, struct ptd_cpuset *cpus);

#define PTD_THIS_TASK (-1)

/*
 * Asks the kernel whether some PT event is in the way of one for @cpu, or for PTD_THIS_TASK. It opens
 * one, disabled, and closes it again. Returns false if the kernel will not say, as without privilege.
 */
bool ptd_machine_pt_is_taken(const char *root, int cpu, bool *is_taken);

/* The trace buffers that a process has mapped. Later ones serve a crash better. */
enum ptd_perf_rings {
	PTD_RINGS_NONE,
	PTD_RINGS_STREAM,
	PTD_RINGS_UNKNOWN, /* its mappings cannot be read */
	PTD_RINGS_SNAPSHOT,
};

struct ptd_perf_process {
	long pid;
	enum ptd_perf_rings rings;
};

/* Finds a `perf record` of Intel PT; of several, the one that serves best. */
bool ptd_machine_perf(const char *root, struct ptd_perf_process *perf);

#endif
