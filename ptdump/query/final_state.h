/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU was doing at the view's end: the facts behind the summary and the manifest. */
#ifndef PTD_QUERY_FINAL_STATE_H
#define PTD_QUERY_FINAL_STATE_H

#include "decode/stack/fold.h"
#include "query/question.h"

enum ptd_activity {
	PTD_ACTIVITY_NONE, /* no flow could be decoded, or the ring does not reach the crash */
	PTD_ACTIVITY_KERNEL,
	PTD_ACTIVITY_IDLE,
	PTD_ACTIVITY_AWAY, /* in a gap, such as user mode */
};

struct ptd_story {
	const struct ptd_scope *scope;
	bool crashed;
	enum ptd_activity activity;
	enum ptd_gap away_for; /* PTD_GAP_KINDS unless it ends in a gap */
	struct ptd_pos pos;
	struct ptd_when when;
	struct ptd_when times; /* of the whole ring */
	struct ptd_backtrace trace;
	bool from_ring_start; /* or else only the end of the ring was read */

	/* The last calls, without the interrupts that returned. */
	struct ptd_line_list lines;
	bool hides_deeper_calls, hides_interrupts;
	/* The last return on this stack that missed its caller, and the instructions since. */
	bool has_stray;
	struct ptd_move stray;
	uint64_t since_stray;
	enum ptd_gap damage; /* the last that was met, or PTD_GAP_KINDS */
	bool saw_patching; /* the kernel changed its code, and nothing recorded how */
};

struct ptd_stories {
	PTD_VEC(struct ptd_story) all; /* one for each scope */
};

enum ptd_status ptd_stories_read(struct ptd_stories *stories, const struct ptd_report *report,
				 struct ptd_error *err);
void ptd_stories_fini(struct ptd_stories *stories);

/* summary.c */
void ptd_summary_write(struct ptd_out *out, const struct ptd_report *report,
		       const struct ptd_stories *stories);
/* The last calls, each after @prefix. */
void ptd_story_write_lines(struct ptd_out *out, const struct ptd_report *report,
			   const struct ptd_story *story, const char *prefix);

/* story_ending.c */
/* Whether the view reaches the fault, or the call that began the crash. */
bool ptd_story_ends_at_frame(const struct ptd_report *report, const struct ptd_story *story);
/* One sentence on how the CPU's story ends, with no newline. */
void ptd_story_write_ending(struct ptd_out *out, const struct ptd_report *report,
			    const struct ptd_story *story);
/* A line for each return near the end that did not go back to its caller. */
void ptd_story_write_returns(struct ptd_out *out, const struct ptd_report *report,
			     const struct ptd_story *story);

#endif
