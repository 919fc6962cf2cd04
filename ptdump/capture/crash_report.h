/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's report of its crash, as data. A folder for strangers has this in place of the log. */
#ifndef PTD_CAPTURE_CRASH_REPORT_H
#define PTD_CAPTURE_CRASH_REPORT_H

#include "base/status.h"

/* Saved folders hold these numbers, so a new kind goes at the end. */
enum ptd_crash_kind {
	PTD_CRASH_NONE,
	PTD_CRASH_PANIC,
	PTD_CRASH_OOPS,
	PTD_CRASH_BAD_ADDRESS,
	PTD_CRASH_PROTECTION,
	PTD_CRASH_BUG,
	PTD_CRASH_INVALID_OPCODE,
	PTD_CRASH_DIVIDE_ERROR,
	PTD_CRASH_STACK_OVERFLOW,
	PTD_CRASH_DOUBLE_FAULT,
	PTD_CRASH_SOFT_LOCKUP,
	PTD_CRASH_HARD_LOCKUP,
	PTD_CRASH_RCU_STALL,
	PTD_CRASH_NMI,
	PTD_CRASH_HUNG_TASK,
	PTD_CRASH_WARN,
	PTD_CRASH_KASAN,
	PTD_CRASH_LIST_CORRUPTION,
	PTD_CRASH_USERCOPY,
	PTD_CRASH_BUFFER_OVERFLOW,
	PTD_CRASH_STACK_PROTECTOR,
	PTD_CRASH_OUT_OF_MEMORY,
	PTD_CRASH_MACHINE_CHECK,
	PTD_CRASH_KINDS,
};

struct ptd_logged_frame {
	uint64_t ip;
	bool was_interrupted; /* so it is no return address */
};

#define PTD_MAX_LOGGED_FRAMES 256

/* All is 0 if the log has no such report. */
struct ptd_crash_report {
	enum ptd_crash_kind kind;
	uint64_t ns; /* of its first line */
	uint64_t ip; /* at which an oops says that the kernel faulted */
	/* Those that the kernel's unwinder was sure of, innermost first. */
	struct {
		struct ptd_logged_frame items[PTD_MAX_LOGGED_FRAMES];
		size_t count;
	} frames;
};

#endif
