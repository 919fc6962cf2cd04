/* SPDX-License-Identifier: GPL-2.0 */
/* Sorts the ways from one block to the next, so that the commonest can be taken quickly. */
#ifndef PTD_DECODE_FLOW_TRANSFER_KIND_H
#define PTD_DECODE_FLOW_TRANSFER_KIND_H

#include "decode/flow/flow.h"

enum ptd_transfer_kind {
	PTD_TRANSFER_UNSORTED, /* ptd_transfer_kind_of() has not been asked */
	PTD_TRANSFER_CALL, /* to a function of no special kind */
	PTD_TRANSFER_RETURN,
	PTD_TRANSFER_TO_RETURN, /* a jump to a thunk that only returns */
	PTD_TRANSFER_BACKWARD, /* a branch back within a function, taken or not */
	PTD_TRANSFER_TAIL_CALL, /* between functions of no special kind */
	PTD_TRANSFER_WITHIN, /* a function, and forward */
	/* These may lead to a function of a special kind. */
	PTD_TRANSFER_TO_THUNK, /* a call */
	PTD_TRANSFER_OTHER,
};

static inline enum ptd_transfer_kind ptd_transfer_kind_of(const struct ptd_step *block,
							  const struct ptd_step *next)
{
	if (ptd_step_is_event(next))
		return PTD_TRANSFER_OTHER;
	if (block->kind == PTD_STEP_RETURN)
		return PTD_TRANSFER_RETURN;
	if (block->kind == PTD_STEP_CALL || block->kind == PTD_STEP_CALL_INDIRECT) {
		if ((block->flags & PTD_STEP_FALSE_CALL) || next->fn_kind > PTD_FN_THUNK)
			return PTD_TRANSFER_OTHER;
		return next->fn_kind ? PTD_TRANSFER_TO_THUNK : PTD_TRANSFER_CALL;
	}
	if (block->kind > PTD_STEP_CONDITIONAL)
		return PTD_TRANSFER_OTHER;
	if (next->sym == block->sym)
		return (block->flags & PTD_STEP_BACKWARD) && block->fn_kind != PTD_FN_THUNK ?
			       PTD_TRANSFER_BACKWARD :
			       PTD_TRANSFER_WITHIN;
	if (next->fn_kind == PTD_FN_THUNK && next->kind == PTD_STEP_RETURN)
		return PTD_TRANSFER_TO_RETURN;
	return block->kind == PTD_STEP_JUMP && !block->fn_kind && !next->fn_kind &&
			       (next->flags & PTD_STEP_AT_ENTRY) ?
		       PTD_TRANSFER_TAIL_CALL :
		       PTD_TRANSFER_OTHER;
}

#endif
