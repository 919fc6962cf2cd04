/* SPDX-License-Identifier: GPL-2.0 */
/* Counts what ran in a scope: instructions by function, interrupts, and gaps by cause. */
#ifndef PTD_QUERY_COUNTS_H
#define PTD_QUERY_COUNTS_H

#include "query/question.h"

struct ptd_tally {
	uint64_t *insns; /* by symbol */
	uint64_t gaps[PTD_GAP_KINDS];
	uint64_t interrupts;
};

struct ptd_function_count {
	uint64_t insns;
	uint32_t sym;
};

/* A zeroed one is ready for use. It can serve one scope after another. */
struct ptd_stats {
	const struct ptd_question *question;
	const struct ptd_scope *scope;
	struct ptd_tally total; /* without `insns` */
	uint64_t insns; /* in the functions that pass -f and -X */
	PTD_VEC(struct ptd_function_count) functions; /* those, the busiest first */
	PTD_VEC(struct ptd_tally) tallies; /* one for each worker */
};

enum ptd_status ptd_stats_count(struct ptd_stats *stats, const struct ptd_question *question,
				const struct ptd_scope *scope, struct ptd_error *err);
void ptd_stats_fini(struct ptd_stats *stats);

#endif
