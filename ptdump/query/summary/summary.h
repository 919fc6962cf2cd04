/* SPDX-License-Identifier: GPL-2.0 */
/* All that the summary tells, as data. */
#ifndef PTD_QUERY_SUMMARY_SUMMARY_H
#define PTD_QUERY_SUMMARY_SUMMARY_H

#include "query/summary/bad_value.h"
#include "query/summary/lead_up.h"
#include "query/summary/signature.h"

struct ptd_summary {
	struct ptd_final_states states;
	struct ptd_lead_ups lead_ups;
	struct ptd_bad_value bad_value;
	struct ptd_signature signature;
};

/* Release a zeroed @summary even after a failure. It must not be moved. */
static inline enum ptd_status ptd_summary_read(struct ptd_summary *summary,
					       const struct ptd_question *question,
					       struct ptd_error *err)
{
	PTD_TRY(ptd_final_states_read(&summary->states, question, err));
	PTD_TRY(ptd_lead_ups_read(&summary->lead_ups, question, &summary->states, err));
	PTD_TRY(ptd_bad_value_read(&summary->bad_value, question, &summary->states, err));
	return ptd_signature_find(&summary->signature, question, &summary->states, err);
}

static inline void ptd_summary_fini(struct ptd_summary *summary)
{
	ptd_bad_value_fini(&summary->bad_value);
	ptd_lead_ups_fini(&summary->lead_ups);
	ptd_final_states_fini(&summary->states);
}

#endif
