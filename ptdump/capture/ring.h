/* SPDX-License-Identifier: GPL-2.0 */
/* One trace buffer, unwrapped, and all that is known about how it was recorded. */
#ifndef PTD_CAPTURE_RING_H
#define PTD_CAPTURE_RING_H

#include "base/registers.h"
#include "base/ring_id.h"
#include "base/text.h"
#include "base/vec.h"
#include "capture/finding.h"

/* IA32_RTIT_CTL and IA32_RTIT_STATUS: SDM volume 3, "Trace Configuration and Enable Controls". */
#define PTD_CTL_TRACE_EN (1ull << 0)
#define PTD_CTL_CYC_EN (1ull << 1)
#define PTD_CTL_OS (1ull << 2)
#define PTD_CTL_USER (1ull << 3)
#define PTD_CTL_PWR_EVT_EN (1ull << 4)
#define PTD_CTL_FUP_ON_PTW (1ull << 5)
#define PTD_CTL_CR3_FILTER (1ull << 7)
#define PTD_CTL_TOPA (1ull << 8)
#define PTD_CTL_MTC_EN (1ull << 9)
#define PTD_CTL_TSC_EN (1ull << 10)
#define PTD_CTL_DIS_RETC (1ull << 11)
#define PTD_CTL_PTW_EN (1ull << 12)
#define PTD_CTL_BRANCH_EN (1ull << 13)
#define PTD_CTL_EVENT_EN (1ull << 31)
#define PTD_CTL_DIS_TNT (1ull << 55)
#define PTD_CTL_MTC_FREQ(ctl) ((unsigned int)((ctl) >> 14 & 15))
#define PTD_CTL_CYC_THRESH(ctl) ((unsigned int)((ctl) >> 19 & 15))
#define PTD_CTL_PSB_FREQ(ctl) ((unsigned int)((ctl) >> 24 & 15))
#define PTD_CTL_ADDR_CFG(ctl, n) ((unsigned int)((ctl) >> (32 + 4 * (n)) & 15))
#define PTD_ADDR_FILTER 1
#define PTD_ADDR_STOP 2
#define PTD_ADDR_RANGES 4
#define PTD_STATUS_ERROR (1ull << 4)
#define PTD_STATUS_STOPPED (1ull << 5)

/* Bytes of a ring that are not trace. Those of the first two causes read as zeros. */
enum ptd_hole_cause {
	PTD_HOLE_MISSING, /* not in the dump: excluded, or past its end */
	PTD_HOLE_ZEROS, /* reads as zeros where there must have been trace */
	PTD_HOLE_DOUBT, /* around an inferred head: may be new trace or old. Not damage */
	PTD_HOLE_ALTERED, /* not what was saved, by its checksum */
	PTD_HOLE_OVERWRITTEN, /* follows trace that the logger kept. Not damage */
};

struct ptd_hole {
	uint64_t offset, size; /* in ptd_ring.data */
	enum ptd_hole_cause cause;
	uint64_t lasted; /* if overwritten: the TSC ticks that are missing here */
};

static inline bool ptd_hole_is_damage(const struct ptd_hole *hole)
{
	return hole->cause != PTD_HOLE_DOUBT && hole->cause != PTD_HOLE_OVERWRITTEN;
}

struct ptd_task {
	int32_t pid; /* -1 when unknown */
	char comm[PTD_ESCAPED_SIZE(16)]; /* empty when unknown */
	bool is_name_unsure; /* it had that name at some time, but perhaps not at this one */
};

enum ptd_recorder {
	PTD_RECORDER_UNKNOWN, /* raw bytes, or a ring found by searching memory */
	PTD_RECORDER_PERF_SNAPSHOT,
	PTD_RECORDER_PERF_STREAM,
	PTD_RECORDER_LOGGER,
};

struct ptd_ring {
	/* ptd_ring_identify() sets these three. */
	struct ptd_ring_id id;
	char name[PTD_RING_NAME_SIZE];
	int cpu; /* or -1 */
	bool offline;
	bool left_out; /* not asked for, and so never saved: it is here for the time of the crash */
	enum ptd_recorder recorder;
	/* What the CPU was running when the dump was taken; for a task's ring, that task. */
	struct ptd_task task;
	/* Set when the ring is known to have ended before the crash, or nothing shows it did not. */
	bool ended_early;

	bool follows_tasks; /* so it lacks what other tasks did on the CPU */
	/* Trace before this offset ran before a patch that is not on record. See extract/recorder/unrecorded.c. */
	uint64_t unrecorded_end;

	/* Why the ring could not be read. If it has a kind, there is no data and no dump.N. */
	struct ptd_finding failure;
	/* The bytes of dump.N, mapped from a file. One more byte past the end is readable. */
	const uint8_t *data;
	uint64_t length;
	uint64_t kept; /* so many of them come first, from trace that the logger saved earlier */
	const uint8_t *sums; /* from a saved folder: see sums.h. Otherwise NULL */
	PTD_VEC(struct ptd_hole) holes; /* in order, not overlapping */

	uint64_t size; /* of the buffer in the kernel */
	uint64_t head; /* where in that buffer the next byte would have gone */
	bool wrapped;
	bool head_inferred;
	/* How the buffer and its head were found, and why no saved head could be used. */
	struct ptd_finding found_by, head_by, why_inferred;
	/* Damage that was worked around, and other things that users must know. */
	struct ptd_findings notes;
	bool damaged; /* something was lost: some holes, a failure, or salvage */

	bool has_ctl, has_status, has_output;
	uint64_t ctl, status, output_base, output_mask_ptrs;
	struct {
		uint64_t first, last; /* inclusive; PTD_CTL_ADDR_CFG() says what each is for */
	} ranges[PTD_ADDR_RANGES];
	uint64_t stop_tsc; /* when the logger stopped this CPU, or 0 */
	uint64_t stall_tsc; /* since when, at the latest, it has made no progress; or 0 */
	bool has_last_ip;
	uint64_t last_ip; /* from the dump's notes */
	struct ptd_saved_registers saved; /* by kdump */
	uint64_t per_cpu; /* the base of its CPU's own variables, or 0 */
};

void ptd_ring_identify(struct ptd_ring *ring, struct ptd_ring_id id);

static inline bool ptd_ring_failed(const struct ptd_ring *ring)
{
	return ring->failure.kind;
}

/* Whether a return may be a mere TNT bit. */
static inline bool ptd_ring_may_compress(const struct ptd_ring *ring)
{
	return !ring->has_ctl || !(ring->ctl & PTD_CTL_DIS_RETC);
}

/* Finds the holes from @start to @end, and adds them with ptd_ring_add_hole(). */
typedef bool (*ptd_hole_finder)(struct ptd_ring *ring, uint64_t start, uint64_t end);

/* Runs @find on each stretch between the ring's holes. */
enum ptd_status ptd_ring_find_holes(struct ptd_ring *ring, ptd_hole_finder find,
				    struct ptd_error *err);
/* @hole lies after all the others. False when memory is short. */
bool ptd_ring_add_hole(struct ptd_ring *ring, struct ptd_hole hole);
/* Makes a hole of each run of zeros that is too long to be a CPU's padding. */
enum ptd_status ptd_ring_mark_zeros(struct ptd_ring *ring, struct ptd_error *err);
void ptd_ring_fini(struct ptd_ring *ring);

#endif
