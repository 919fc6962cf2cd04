/* SPDX-License-Identifier: GPL-2.0 */
/* The recording, in the words that info, the summary and the manifest share. */
#ifndef PTD_REPORT_TEXT_RECORDING_H
#define PTD_REPORT_TEXT_RECORDING_H

#include "report/text/format.h"

/* "perf-snapshot" and the like, for scripts. */
const char *ptd_recorder_name(enum ptd_recorder recorder);
const char *ptd_recorder_text(enum ptd_recorder recorder);

/* The place that the logger's freeze blames. */
struct ptd_place ptd_freeze_place(const struct ptd_capture *capture);
/* Whether that is only inside panic(), where the series for 6.12 has its hook. */
bool ptd_freeze_hides_caller(const struct ptd_capture *capture);
/* Whether machine.panic_cpu, at which the views end, only froze the logger and did not crash. */
bool ptd_ends_at_mere_freeze(const struct ptd_capture *capture);
/* A few lines on the kernel, the freeze, the clock and any damage. */
void ptd_machine_write(struct ptd_out *out, const struct ptd_capture *capture);
/* What is unusual about @ring, a line each after @prefix. */
void ptd_ring_write_notes(struct ptd_out *out, const struct ptd_ring *ring, const char *prefix);
/* RTIT_CTL and RTIT_STATUS as lists of words, with no newline. */
void ptd_ctl_write(struct ptd_out *out, uint64_t ctl);
void ptd_status_write(struct ptd_out *out, uint64_t status);

#endif
