/* SPDX-License-Identifier: GPL-2.0 */
/* What the writers of perf.data share: its records, and the way that perf is to decode. */
#ifndef PTD_REPORT_EXPORT_PERF_RECORD_H
#define PTD_REPORT_EXPORT_PERF_RECORD_H

#include <linux/perf_event.h>

#include "query/question.h"

/* Any number will do for the one event and its PMU, as long as the file agrees with itself. */
#define PTD_PERF_EVENT_ID 1
#define PTD_PERF_PMU_TYPE 8

#define PTD_PERF_SAMPLE_TYPE                                                     \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)

/* What PTD_PERF_SAMPLE_TYPE appends to each of the kernel's records. */
struct ptd_perf_origin {
	int32_t pid, tid;
	uint64_t time; /* 0 takes effect before any trace is decoded */
	int32_t cpu, reserved;
	uint64_t id;
};

/* perf takes one configuration for all rings. */
struct ptd_perf_setup {
	uint64_t ctl;
	bool is_timed, has_mtc;
	uint64_t first_tsc; /* of any ring */
	uint64_t time_shift, time_mult, time_zero;
	const struct ptd_ring *model; /* the first ring with a known RTIT_CTL, or NULL */
};

/* Warns of what the configuration cannot express. */
struct ptd_perf_setup ptd_perf_setup(const struct ptd_question *question);
/* perf's time for @tsc; 0 if it has none. */
uint64_t ptd_perf_time(const struct ptd_perf_setup *setup, uint64_t tsc);

/* Writes @len bytes, and zeros up to a multiple of 8. */
void ptd_perf_put_padded(struct ptd_out *out, const void *bytes, size_t len);
/* @origin is NULL for perf's own kinds of record, which have none. */
void ptd_perf_put_record(struct ptd_out *out, uint32_t type, const void *body, size_t len,
			 const struct ptd_perf_origin *origin);

/* perf_setup.c: the record that hands @setup to perf's decoder. */
void ptd_perf_put_setup(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_perf_setup *setup);
/* perf_changes.c: the logger's record of changes to code. */
enum ptd_status ptd_perf_put_changes(struct ptd_out *out, const struct ptd_question *question,
				     const struct ptd_perf_setup *setup, struct ptd_error *err);

#endif
