// SPDX-License-Identifier: GPL-2.0
/*
 * A tracker that begins in mid-ring is exact from the first task switch or entry from user mode,
 * and no fold or indentation reaches back over such a move. So each worker runs a tracker of its
 * own. In its turn, the ring's tracker goes only as far as that move, and the worker's takes over.
 */
#include "decode/stack/draft.h"

void ptd_draft_fini(struct ptd_draft *draft)
{
	ptd_tracker_fini(&draft->tracker);
	ptd_folding_fini(&draft->folding);
}

static void await_start(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct ptd_draft *draft = ctx;

	if (!draft->tracker.is_exact)
		return;
	draft->has_start = true;
	draft->flow = draft->tracker.flow;
	draft->step = draft->tracker.step;
	draft->index = move->index;
	draft->kind = move->kind;
	draft->tracker.listener = ptd_folding_listener(&draft->folding);
	ptd_folding_add(&draft->folding, cpu, move);
}

void ptd_draft_make(struct ptd_draft *draft, const struct ptd_replay *replay,
		    struct ptd_worker *worker, struct ptd_call_lines *list)
{
	const struct ptd_capture *capture = replay->engine->capture;
	const struct ptd_flow *flow = worker->flows, *end = flow + worker->flow_count;

	draft->has_start = false;
	/* With the logger, a switch may bring back a stack of any age. */
	if (flow == end || flow->psb < replay->first || !flow->steps.count ||
	    flow->steps.items[0]->kind != PTD_STEP_BEGIN ||
	    ptd_ring_sideband(capture, replay->ring))
		return;
	ptd_tracker_fini(&draft->tracker);
	ptd_tracker_init(&draft->tracker, capture, replay->ring, flow->psb);
	draft->tracker.listener = (struct ptd_listener){ .on_move = await_start,
							 .ctx = draft,
							 .wanted = PTD_MOVES(ENTER) |
								   PTD_MOVES(SWITCH),
							 .ignores_frames = true };
	draft->folding = (struct ptd_folding){ .lines = draft->folding.lines };
	draft->folding.lines.all.count = 0;
	ptd_folding_borrow(&draft->folding, list);
	for (; flow < end; flow++)
		ptd_tracker_follow(&draft->tracker, &worker->walker.blocks, flow);
}

void ptd_draft_adopt(struct ptd_draft *draft, struct ptd_replay *replay, struct ptd_worker *worker,
		     struct ptd_call_lines *head)
{
	struct ptd_folding *folding = replay->listener.folding;
	struct ptd_tracker *tracker = &replay->tracker;

	draft->has_start = false;
	tracker->listener = replay->listener;
	ptd_folding_borrow(folding, head);
	for (const struct ptd_flow *flow = worker->flows; flow < draft->flow; flow++)
		ptd_tracker_follow(tracker, &worker->walker.blocks, flow);
	ptd_tracker_follow_to(tracker, draft->flow, draft->step);
	/* The draft has the line of that move too, and any after it. */
	while (folding->lines.all.count &&
	       folding->lines.all.items[--folding->lines.all.count].move.kind != draft->kind)
		;
	ptd_folding_take(folding, head, NULL);
	worker->out_of_memory |= tracker->out_of_memory || folding->out_of_memory ||
				 draft->tracker.out_of_memory;

	/* Instructions are counted from the draft's beginning from now on, which may be after the last line. */
	draft->folding.taken = folding->taken;
	draft->folding.taken.index += draft->index - tracker->cpu.index;
	PTD_SWAP(*folding, draft->folding);
	PTD_SWAP(*tracker, draft->tracker);
	tracker->listener = replay->listener;
}
