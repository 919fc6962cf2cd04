/* SPDX-License-Identifier: GPL-2.0 */
/* Mirrors a CPU's stack as nested slices: the task, then its calls and interrupts, or a gap. */
#ifndef PTD_QUERY_SLICES_H
#define PTD_QUERY_SLICES_H

#include "query/question.h"

enum ptd_slice_kind {
	PTD_SLICE_TASK,
	PTD_SLICE_GAP,
	PTD_SLICE_CALL,
	PTD_SLICE_JUMP, /* what the call around it has passed control to */
	PTD_SLICE_INTERRUPT,
	PTD_SLICE_EXCEPTION,
};

struct ptd_slice {
	enum ptd_slice_kind kind;
	int64_t depth; /* of the CPU's stack; -1 for a task */
	struct ptd_place place; /* zeroed if it is not known */
	struct ptd_task task;
	enum ptd_gap gap;
	union ptd_gap_detail detail;
	unsigned int matches; /* PTD_MATCH_* of it and its callers, out to an interrupt */
	bool passes; /* -f and -X */
	bool is_new; /* the last move began it */
	bool is_open; /* the user's to set */
};

/* Set the first three members of a zeroed one. */
struct ptd_slices {
	const struct ptd_question *question;
	/* Called for each open slice that ends; @is_seen if the trace shows that end. */
	void (*on_end)(void *ctx, struct ptd_slice *slice, bool is_seen);
	void *ctx;
	PTD_VEC(struct ptd_slice) stack; /* outermost first */
	size_t settled; /* the last move left this many as they were */
	bool out_of_memory;
};

#define PTD_SLICE_MOVES \
	(PTD_ALL_MOVES & ~(PTD_MOVES(LOOP) | PTD_MOVES(LOOP_EXIT) | PTD_MOVES(UNWIND)))

void ptd_slices_follow(struct ptd_slices *slices, const struct ptd_cpu *cpu,
		       const struct ptd_move *move);

#endif
