/* SPDX-License-Identifier: GPL-2.0 */
/* One opened source, and what has been worked out from it, so that a second question costs less. */
#ifndef PTD_SESSION_SESSION_H
#define PTD_SESSION_SESSION_H

#include "decode/stack/index.h"
#include "dump/debug/debuginfo.h"

/* Exactly one of the first three is set. */
struct ptd_source {
	struct ptd_dump *dump;
	const char *folder; /* a saved OUTDIR */
	const char *raw_file;
	struct ptd_debuginfo *debuginfo; /* NULL if none is at hand */
};

/*
 * Nothing in here may change an answer. What depends on the question, such as the gaps that it met,
 * is kept in its engine. Set the first three members of a zeroed one.
 */
struct ptd_session {
	struct ptd_source source;
	void (*free_dump)(struct ptd_dump **dump); /* NULL if the dump stays the caller's */
	bool is_lasting; /* more questions may come, so it takes every ring at once */

	struct ptd_capture capture;
	struct ptd_indexes indexes;
	bool has_capture, has_searched;
};

/* Makes session->capture hold what @request asks for, and warns of what that has lost. */
enum ptd_status ptd_session_load(struct ptd_session *session,
				 const struct ptd_capture_request *request,
				 const struct ptd_host *host, struct ptd_error *err);
/* Leaves it zeroed. */
void ptd_session_fini(struct ptd_session *session);

#endif
