/* SPDX-License-Identifier: GPL-2.0 */
/* All that decoding needs, copied out of the dump. Once built, any thread may read it. */
#ifndef PTD_CAPTURE_CAPTURE_H
#define PTD_CAPTURE_CAPTURE_H

#include "base/cpuset.h"
#include "base/outdir.h"
#include "capture/code.h"
#include "capture/crash_report.h"
#include "capture/data_names.h"
#include "capture/ring.h"
#include "capture/sideband.h"
#include "capture/symbols.h"
#include "capture/trail.h"
#include "dump/build_id.h"

/* Numbers are 0 when the dump does not say. */
struct ptd_machine {
	char release[PTD_ESCAPED_SIZE(64)];
	char build_id[PTD_BUILD_ID_SIZE];
	char host[PTD_ESCAPED_SIZE(64)];
	uint64_t date; /* of the crash, in seconds since 1970 */
	uint64_t kaslr_offset;
	unsigned int nr_cpus; /* possible ones */
	unsigned int running_cpus; /* those that were online, or traced */
	int panic_cpu; /* the CPU that crashed, or -1 */
	bool is_guest; /* the kernel ran under a hypervisor */
	uint32_t family, model, stepping;
	uint32_t tsc_khz;
	uint32_t tsc_art_num, tsc_art_den; /* TSC ticks per crystal tick: CPUID 0x15 EBX / EAX */
	uint32_t max_nonturbo_ratio;
};

#define PTD_TSC_UNKNOWN 0
#define PTD_TSC_NEVER UINT64_MAX

/* dmesg's clock reads ns + ((TSC - tsc) * mult >> shift). */
struct ptd_timebase {
	uint64_t tsc;
	int64_t ns;
	uint32_t mult, shift; /* mult is 0 when the TSC's rate is unknown; shift is below 64 */
	/* If clear, the rate is right but the origin is not dmesg's, or is only estimated. */
	bool is_dmesg;
};

#define PTD_MODULE_NAME_BYTES 64

struct ptd_module {
	char name[PTD_ESCAPED_SIZE(PTD_MODULE_NAME_BYTES)];
	char build_id[PTD_BUILD_ID_SIZE];
};

struct ptd_log_line {
	uint64_t ns;
	char *text; /* with a space for each tab */
	char *with_tabs; /* or NULL, if it has none. A tab is escaped like any other byte */
	uint32_t order; /* in which the kernel stored the lines */
	bool goes_on; /* with the message of the line before */
};

/* A task that ran in the trace, and that still lived at the dump. */
struct ptd_live_task {
	uint64_t addr; /* of its task_struct */
	struct ptd_task task;
	bool is_kernel_thread;
};

/* Every string in here is printable ASCII (see ptd_escape()). */
struct ptd_capture {
	struct ptd_machine machine;
	struct ptd_timebase timebase;
	struct ptd_freeze freeze;
	struct ptd_first_warn first_warn;
	/* Where the crashing CPU's ring is left out: by when it crashed, or 0. */
	uint64_t crash_tsc;
	/* If the log's oops is at a RET: the word on the stack that is no address. Else 0. */
	uint64_t bad_return;
	struct ptd_trail
		trail; /* in a saved folder: what its summary found with the dump at hand */
	PTD_VEC(struct ptd_ring) rings; /* by CPU, then those without one */
	struct ptd_symbols symbols;
	struct ptd_data_names data_names;
	PTD_VEC(struct ptd_live_task) live_tasks; /* by PID */
	PTD_VEC(struct ptd_module) modules; /* those whose build ID is known */
	struct ptd_code code;
	struct ptd_sideband sideband;
	PTD_VEC(struct ptd_log_line) log; /* the kernel log, by time */
	bool is_shared; /* see saved/share.h */
	struct ptd_crash_report shared_report; /* and then, what the log said of the crash */
	bool is_raw; /* only PT bytes: one ring, and nothing else */
	bool damaged; /* something was lost that belongs to no one ring */
	struct ptd_findings losses; /* what that was */
	struct ptd_findings remarks; /* worth a warning when the dump is opened, but not saved */
	struct ptd_capture_files *files; /* the mappings behind the rings and the code */
};

static inline size_t ptd_ring_number(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	return ring - capture->rings.items;
}

static inline bool ptd_ring_crashed(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	return ring->cpu >= 0 && ring->cpu == capture->machine.panic_cpu;
}

/* The first TSC value at which the clock reads @ns or more. The TSC's rate must be known. */
uint64_t ptd_ns_to_tsc(const struct ptd_capture *capture, int64_t ns);

struct ptd_capture_request {
	/* The CPUs whose rings are wanted; NULL for all, with the rings that have no CPU. */
	const struct ptd_cpuset *cpus;
	bool with_panic_cpu; /* that one too */
	bool may_lack_trace; /* a dump that gives no ring is then no error */
	bool search; /* as a last resort, search all memory for rings */
	bool is_for_views; /* it will not be saved or exported, so its code may stay in the dump */
	bool check_all; /* of a saved folder, check the files that decoding does not read too */
	unsigned int threads; /* to check a saved folder with; 0 for one per core */
	/* Where each dump.N goes. With NULL they go to unlinked temporary files. */
	struct ptd_outdir *outdir;
};

/* Whether @ring belongs in the capture. The crashing CPU's always does, if only as `left_out`. */
bool ptd_request_needs(const struct ptd_capture_request *request, const struct ptd_machine *machine,
		       struct ptd_ring *ring);

void ptd_capture_drop_log(struct ptd_capture *capture);
void ptd_capture_fini(struct ptd_capture *capture);

#endif
