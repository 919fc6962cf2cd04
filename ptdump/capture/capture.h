/* SPDX-License-Identifier: GPL-2.0 */
/* All that decoding needs, copied out of the dump. Once built, any thread may read it. */
#ifndef PTD_CAPTURE_CAPTURE_H
#define PTD_CAPTURE_CAPTURE_H

#include "base/cpuset.h"
#include "capture/code.h"
#include "base/outdir.h"
#include "capture/ring.h"
#include "capture/sideband.h"
#include "capture/symbols.h"
#include "dump/dump.h"

/* Numbers are 0 when the dump does not say. */
struct ptd_machine {
	char release[PTD_ESCAPED_SIZE(64)];
	char build_id[41]; /* in hex, or empty */
	uint64_t kaslr_offset;
	unsigned int nr_cpus; /* possible ones */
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

struct ptd_log_line {
	uint64_t ns;
	char *text;
};

/* Every string in here is printable ASCII (see ptd_escape()). */
struct ptd_capture {
	struct ptd_machine machine;
	struct ptd_timebase timebase;
	struct ptd_freeze freeze;
	/* Where the crashing CPU's ring is left out: by when it crashed, or 0. */
	uint64_t crash_tsc;
	/* If the log's oops is at a RET: the word on the stack that is no address. Else 0. */
	uint64_t bad_return;
	PTD_VEC(struct ptd_ring) rings; /* by CPU, then those without one */
	struct ptd_symbols symbols;
	struct ptd_code code;
	struct ptd_sideband sideband;
	PTD_VEC(struct ptd_log_line) log; /* the kernel log, by time */
	bool is_raw; /* only PT bytes: one ring, and nothing else */
	bool damaged; /* something was lost that belongs to no one ring */
	PTD_VEC(char *) losses; /* the first few warnings that said what */
	struct ptd_capture_files *files; /* the mappings behind the rings and the code */
};

/* The first TSC value at which the clock reads @ns or more. The TSC's rate must be known. */
uint64_t ptd_ns_to_tsc(const struct ptd_capture *capture, int64_t ns);

struct ptd_capture_request {
	/* The CPUs whose rings are wanted; NULL for all, with the rings that have no CPU. */
	const struct ptd_cpuset *cpus;
	bool with_panic_cpu; /* that one too */
	bool search; /* as a last resort, search all memory for rings */
	bool check_all; /* of a saved folder, check the files that decoding does not read too */
	/* Where each dump.N goes. With NULL they go to unlinked temporary files. */
	struct ptd_outdir *outdir;
};

/* Whether @ring belongs in the capture. The crashing CPU's always does, if only as `left_out`. */
bool ptd_request_needs(const struct ptd_capture_request *request, const struct ptd_machine *machine,
		       struct ptd_ring *ring);

/*
 * Each of these fills a zeroed @capture, which the caller releases with ptd_capture_fini() even
 * after a failure. Damage is worked around where it can be: it gets a warning, and sets a `damaged`
 * flag. PTD_NO_TRACE says why the dump has no ring at all, and how to get one next time. That no
 * wanted CPU has a ring is not an error here.
 */
enum ptd_status ptd_extract(struct ptd_capture *capture, struct ptd_dump *dump,
			    const struct ptd_capture_request *request, const struct ptd_host *host,
			    struct ptd_error *err);
/* From a saved OUTDIR. */
enum ptd_status ptd_capture_load(struct ptd_capture *capture, const char *path,
				 const struct ptd_capture_request *request,
				 const struct ptd_host *host, struct ptd_error *err);
/* From a file of PT bytes. */
enum ptd_status ptd_capture_load_raw(struct ptd_capture *capture, const char *path,
				     struct ptd_error *err);
/* Warns of a loss that belongs to no one ring, and keeps the words for whoever opens it later. */
void ptd_capture_note_loss(struct ptd_capture *capture, const struct ptd_host *host,
			   const char *text);
void ptd_capture_fini(struct ptd_capture *capture);

/* Writes all that ptd_capture_load() needs, but for the dump.N files and manifest.json. */
enum ptd_status ptd_capture_save(const struct ptd_capture *capture, struct ptd_outdir *outdir,
				 bool only_walked_code, struct ptd_error *err);

#endif
