/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU was doing at the view's end: what the summary and the manifest tell. */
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

struct ptd_final_state {
	const struct ptd_scope *scope;
	bool crashed;
	enum ptd_activity activity;
	enum ptd_gap away_for; /* PTD_GAP_KINDS unless it ends in a gap */
	struct ptd_pos pos;
	struct ptd_when when;
	struct ptd_when times; /* of the whole ring */
	struct ptd_backtrace trace;

	/* The last calls, without the interrupts that returned. */
	struct ptd_call_lines lines;
	bool hides_deeper_calls, hides_interrupts;
	/* The last return on this stack that missed its caller, and the instructions since. */
	bool has_stray;
	struct ptd_move stray;
	uint64_t since_stray;
	enum ptd_gap damage; /* the last that was met, or PTD_GAP_KINDS */
	bool saw_patching; /* the kernel changed its code, and nothing recorded how */
};

struct ptd_final_states {
	PTD_VEC(struct ptd_final_state) all; /* one for each scope */
};

enum ptd_status ptd_final_states_read(struct ptd_final_states *states,
				      const struct ptd_question *question, struct ptd_error *err);
void ptd_final_states_fini(struct ptd_final_states *states);

/* Whether the view reaches the fault, or the call that began the crash. */
bool ptd_final_state_ends_at_frame(const struct ptd_question *question,
				   const struct ptd_final_state *state);

#endif
