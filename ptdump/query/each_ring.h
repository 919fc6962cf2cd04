/* SPDX-License-Identifier: GPL-2.0 */
/* Does the same for each of a question's rings, several at a time. */
#ifndef PTD_QUERY_EACH_RING_H
#define PTD_QUERY_EACH_RING_H

#include "query/question.h"

/* What is to be done for one ring, on any thread. */
struct ptd_ring_job {
	const struct ptd_question *question; /* the caller's, with an engine for this job alone */
	size_t number;
	struct ptd_out *out; /* its text comes out in the rings' order */
	void *ctx;
	void *kept; /* zeroed at first, kept from one job to the next, and never shared */
};

struct ptd_ring_work {
	size_t count;
	enum ptd_status (*run)(const struct ptd_ring_job *job, struct ptd_error *err);
	void *ctx;
	/* The rest is optional. */
	struct ptd_out *out;
	bool may_be_long; /* a ring's text. The jobs must then be the question's scopes */
	size_t kept_size;
	void (*release)(void *kept);
};

enum ptd_status ptd_for_each_ring(const struct ptd_question *question,
				  const struct ptd_ring_work *work, struct ptd_error *err);

static inline const struct ptd_scope *ptd_job_scope(const struct ptd_ring_job *job)
{
	return &job->question->scopes.items[job->number];
}

#endif
