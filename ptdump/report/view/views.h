/* SPDX-License-Identifier: GPL-2.0 */
/* The views. Each writes every ring of a prepared question; docs/views.md describes them. */
#ifndef PTD_REPORT_VIEW_VIEWS_H
#define PTD_REPORT_VIEW_VIEWS_H

#include "query/summary/summary.h"

typedef enum ptd_status ptd_view_fn(const struct ptd_question *question, struct ptd_out *out,
				    struct ptd_error *err);

ptd_view_fn ptd_view_summary, ptd_view_info, ptd_view_stats, ptd_view_calls, ptd_view_stack,
	ptd_view_callers, ptd_view_branches, ptd_view_insns, ptd_view_packets, ptd_view_log,
	ptd_view_tasks, ptd_view_lines, ptd_view_origin, ptd_view_writes;

/* The summary, of what has been read already. */
void ptd_summary_write(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary);

#endif
