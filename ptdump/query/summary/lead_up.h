/* SPDX-License-Identifier: GPL-2.0 */
/* The earlier moments that the summary goes back to: where a CPU stalled, and the first WARN. */
#ifndef PTD_QUERY_SUMMARY_LEAD_UP_H
#define PTD_QUERY_SUMMARY_LEAD_UP_H

#include "decode/stack/spin.h"
#include "query/summary/final_state.h"

/* The summary as it would be with -e. */
struct ptd_moment {
	struct ptd_pos pos;
	struct ptd_query query;
	struct ptd_question question;
	struct ptd_final_states states;
	const struct ptd_final_state *own; /* that of the CPU whose position it is */
};

struct ptd_stall {
	const struct ptd_final_state *at_end;
	uint64_t lasted; /* at least, in TSC ticks */
	bool was_read; /* only the first few are */
	struct ptd_spin spin;
	bool ends_in_loop; /* the loop's function is on the final stack */
	struct ptd_moment *entry; /* NULL unless the trace shows where the loop began */
};

struct ptd_lead_ups {
	PTD_VEC(struct ptd_stall) stalls; /* the earliest first */
	bool has_warn; /* other than one that the trace ends at */
	struct ptd_moment *warn; /* NULL if the trace does not show it */
};

/* @states are those of @question, and must outlast the result. Release it even after a failure. */
enum ptd_status ptd_lead_ups_read(struct ptd_lead_ups *lead_ups,
				  const struct ptd_question *question,
				  const struct ptd_final_states *states, struct ptd_error *err);
void ptd_lead_ups_fini(struct ptd_lead_ups *lead_ups);

/* Whether the ring of @state, which is one of @moment's, has the trace of that time. */
bool ptd_moment_reaches(const struct ptd_moment *moment, const struct ptd_final_state *state);

#endif
