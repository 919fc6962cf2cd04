/* SPDX-License-Identifier: GPL-2.0 */
/* Goes through a flow's steps with the position and time of each. */
#ifndef PTD_DECODE_FLOW_STEPS_H
#define PTD_DECODE_FLOW_STEPS_H

#include "decode/flow/flow.h"

struct ptd_step_cursor {
	const struct ptd_flow *flow;
	const struct ptd_step *step;
	struct ptd_pos pos; /* of the event, or just before the block */
	struct ptd_when when;
	size_t next;
	struct ptd_tick_cursor ticks;
};

/* Start with a cursor in which only `flow` is set. */
static inline bool ptd_step_next(struct ptd_step_cursor *cursor)
{
	const struct ptd_flow *flow = cursor->flow;

	if (cursor->next == flow->steps.count)
		return false;
	if (cursor->step)
		cursor->pos.key += 2 * cursor->step->count;
	else
		cursor->pos = (struct ptd_pos){ flow->psb, 2 * flow->first_count };
	cursor->when = ptd_flow_when(flow, &cursor->ticks, cursor->next);
	cursor->step = flow->steps.items[cursor->next++];
	return true;
}

/* The position of instruction number @index of the block. */
static inline struct ptd_pos ptd_insn_pos(const struct ptd_step_cursor *cursor, unsigned int index)
{
	return (struct ptd_pos){ cursor->pos.psb, cursor->pos.key + 2ull * index + 1 };
}

#endif
