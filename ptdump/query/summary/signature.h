/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is the same in every crash by one bug: the kind of fault, and the innermost functions. It
 * comes from the log where that will do, so that a dump with no trace has the same one.
 */
#ifndef PTD_QUERY_SUMMARY_SIGNATURE_H
#define PTD_QUERY_SUMMARY_SIGNATURE_H

#include "query/summary/final_state.h"

struct ptd_signature {
	enum ptd_crash_kind kind; /* PTD_CRASH_NONE if no crash is known */
	uint32_t functions[3];
	size_t count;
};

/*
 * @states may be NULL. Otherwise they are @question's, and may save reading the crashing CPU's ring.
 * The answer does not depend on the question.
 */
enum ptd_status ptd_signature_find(struct ptd_signature *signature,
				   const struct ptd_question *question,
				   const struct ptd_final_states *states, struct ptd_error *err);

#endif
