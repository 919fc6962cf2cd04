/* SPDX-License-Identifier: GPL-2.0 */
/* Where the value that the crash was about came from, as far as the summary tells it. */
#ifndef PTD_QUERY_SUMMARY_BAD_VALUE_H
#define PTD_QUERY_SUMMARY_BAD_VALUE_H

#include "query/summary/final_state.h"

struct ptd_bad_value {
	struct ptd_trail trail; /* it has no end if there is nothing to tell */
	struct ptd_backtrace trace; /* at its last step */
};

/* Release a zeroed @bad even after a failure. */
enum ptd_status ptd_bad_value_read(struct ptd_bad_value *bad, const struct ptd_question *question,
				   const struct ptd_final_states *states, struct ptd_error *err);
void ptd_bad_value_fini(struct ptd_bad_value *bad);

#endif
