/* SPDX-License-Identifier: GPL-2.0 */
/* Reads changes to code, and task switches, from perf's data rings. */
#ifndef PTD_EXTRACT_RECORDER_PERF_RECORDS_H
#define PTD_EXTRACT_RECORDER_PERF_RECORDS_H

#include "extract/recorder/perf_tasks.h"

/* Needs the timebase and the symbols. What cannot be read is left as unknown, unwarned of. */
enum ptd_status ptd_extract_perf_records(struct ptd_kernel *kernel, struct ptd_perf_tasks *tasks,
					 struct ptd_error *err);

#endif
