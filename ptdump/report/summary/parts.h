/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the summary's text. They state what the trace and the log show, and never a cause. */
#ifndef PTD_REPORT_SUMMARY_PARTS_H
#define PTD_REPORT_SUMMARY_PARTS_H

#include "query/summary/summary.h"

/* heading.c: the machine, the kernel's reason, the signature, and where the CPUs are shown. */
void ptd_write_heading(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary);
/* " crashed", or what the CPU at which the views end did instead. */
const char *ptd_crashed_text(const struct ptd_capture *capture);

/* paragraphs.c: how the crashing CPU ended, up to its stack. */
void ptd_write_crash(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_final_states *states);
/* What the reader must know before trusting the rest, a line each after @prefix. */
void ptd_write_caveats(struct ptd_out *out, const struct ptd_final_state *state,
		       const char *prefix);
/* A paragraph for each other ring, or for several CPUs that ended alike. */
void ptd_write_paragraphs(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_final_states *states);

/* bad_value.c: the load and the store that the crash's value came from. */
void ptd_write_bad_value(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_bad_value *bad);

/* others.c: a few lines on those that wait for a spinlock, and on what the other CPUs last did. */
void ptd_write_waiters(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary);
void ptd_write_others(struct ptd_out *out, const struct ptd_question *question,
		      const struct ptd_final_states *states);
/* The call that has @state wait for a spinlock. False if it does not; zeroed if that is not known. */
bool ptd_find_lock_caller(const struct ptd_question *question, const struct ptd_summary *summary,
			  const struct ptd_final_state *state, struct ptd_place *caller);

/* next_steps.c: two lines for each command to try: "# " and what it shows, and then the command. */
void ptd_write_next_steps(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_summary *summary, const char *indent);

/* json.c: the whole summary, for -J. */
void ptd_write_summary_json(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_summary *summary);

#endif
