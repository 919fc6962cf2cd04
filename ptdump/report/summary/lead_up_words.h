/* SPDX-License-Identifier: GPL-2.0 */
/* The summary's paragraphs on stalled CPUs and on the first WARN. */
#ifndef PTD_REPORT_SUMMARY_LEAD_UP_WORDS_H
#define PTD_REPORT_SUMMARY_LEAD_UP_WORDS_H

#include "query/summary/lead_up.h"

void ptd_write_lead_ups(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_lead_ups *lead_ups);

#endif
