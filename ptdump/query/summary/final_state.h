/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU was doing at the view's end: what the summary and the manifest tell. */
#ifndef PTD_QUERY_SUMMARY_FINAL_STATE_H
#define PTD_QUERY_SUMMARY_FINAL_STATE_H

#include "query/question.h"
#include "query/summary/last_calls.h"

enum ptd_activity {
	PTD_ACTIVITY_NONE, /* no flow could be decoded, or the ring does not reach the crash */
	PTD_ACTIVITY_KERNEL,
	PTD_ACTIVITY_IDLE,
	PTD_ACTIVITY_AWAY, /* in a gap, such as user mode */
};

/* The code that crashed: the innermost module on the stack, or else its innermost functions. */
struct ptd_crash_code {
	const char *module; /* or NULL */
	uint32_t functions[3];
	size_t function_count;
};

/* What another CPU last did in that code. */
struct ptd_visit {
	bool is_seen;
	struct ptd_move last;
	uint32_t called[4]; /* distinct functions, the latest last */
	size_t called_count;
};

/* The innermost function that was not left for most of the time before a watchdog's interrupt. */
struct ptd_dwelling {
	size_t entry; /* of the stack; 0 if there is none */
	uint64_t insns;
	struct ptd_when during;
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

	struct ptd_last_calls calls;
	struct ptd_visit visit;
	struct ptd_dwelling dwelling;
	/* If its stack began with a task switch: when, and from which task. */
	uint64_t switch_tsc;
	struct ptd_task task_before;
	/* The last return on this stack that missed its caller, and the instructions since. */
	bool has_stray;
	struct ptd_move stray;
	uint64_t since_stray;
	enum ptd_gap damage; /* the last that was met, or PTD_GAP_KINDS */
	bool saw_patching; /* the kernel changed its code, and nothing recorded how */
};

struct ptd_final_states {
	PTD_VEC(struct ptd_final_state) all; /* one for each scope */
	const struct ptd_final_state *crashed; /* NULL unless some of its flow was read */
	struct ptd_crash_code code;
	struct ptd_crash_report report;
};

enum ptd_status ptd_final_states_read(struct ptd_final_states *states,
				      const struct ptd_question *question, struct ptd_error *err);
void ptd_final_states_fini(struct ptd_final_states *states);

/* Whether the view reaches the fault, or the call that began the crash. */
bool ptd_final_state_ends_at_frame(const struct ptd_question *question,
				   const struct ptd_final_state *state);

/* The first entry of @trace that waits for a spinlock, or NULL. */
const struct ptd_stack_entry *ptd_find_spinning(const struct ptd_symbols *symbols,
						const struct ptd_backtrace *trace);
/* Whether a function says anything about a bug, as a thunk or memcpy() does not. */
bool ptd_is_telling(const struct ptd_symbols *symbols, uint32_t sym);

#endif
