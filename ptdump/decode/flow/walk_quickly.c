// SPDX-License-Identifier: GPL-2.0
/*
 * The walker's hot loop. It has the effect of walk_code.c, for blocks that are linked already. What
 * kind of block comes next is too hard to predict, so nothing here branches on that.
 */
#include "decode/flow/walk.h"
#include "decode/packet/tnt_queue.h"

/* Two struct ptd_transfer as numbers, so that one sum moves both on. */
typedef uint64_t transfer_pair
	__attribute__((vector_size(2 * sizeof(struct ptd_transfer)), aligned(4), may_alias));

enum extra {
	NOTHING,
	TRANSFERS,
	TALLY,
};

struct step_writer {
	const struct ptd_step **next, **end;
	struct ptd_transfer *transfer;
	transfer_pair seen; /* twice */
};

/* Writes as much as any hop has, and keeps what this one has. */
PTD_ALWAYS_INLINE void add(struct step_writer *out, const struct ptd_hop *hop, enum extra extra)
{
	const transfer_pair *from = (const transfer_pair *)hop->transfers;
	transfer_pair *to = (transfer_pair *)out->transfer, last;

	memcpy(out->next, hop->steps, sizeof(hop->steps));
	out->next += hop->transfers[PTD_HOP_STEPS].step;
	if (extra != TRANSFERS)
		return;
	last = from[1] + out->seen;
	to[0] = from[0] + out->seen;
	to[1] = last;
	out->transfer += hop->transfer_count;
	out->seen = (transfer_pair){ last[1], last[1] };
}

PTD_ALWAYS_INLINE void run(struct ptd_walker *w, struct step_writer *out,
			   struct ptd_tnt_queue *queue, enum extra extra)
{
	bool compresses = !w->ring->has_ctl || !(w->ring->ctl & PTD_CTL_DIS_RETC);
	const struct ptd_hops hops = w->blocks.hops;
	size_t at = w->at->hop, depth = w->returns.depth;

	ptd_tnt_queue_fill(queue);
	while (out->next < out->end) {
		const struct ptd_hop *hop = &hops.all.items[at];
		uint32_t next = hops.links.items[at].next[queue->bits >> 63];

		if (next == PTD_HOP_RETURNS)
			next = compresses ? w->returns.hops[depth] : 0;
		if (ptd_unlikely(!next) || ptd_unlikely(depth + hop->calls > PTD_RETURN_STACK))
			break;
		queue->bits <<= hops.bits.items[at];
		w->returns.hops[depth + 1] = hop->back;
		depth += hop->calls;
		add(out, hop, extra);
		if (extra == TALLY)
			hops.runs.items[at]++;
		at = next;
		if (ptd_likely(queue->bits != PTD_NO_TNT_BITS))
			continue;
		ptd_tnt_queue_fill(queue);
		if (queue->bits == PTD_NO_TNT_BITS)
			break;
	}
	w->returns.depth = depth;
	w->at = ptd_hop_block(&hops, at);
}

PTD_ALWAYS_INLINE void walk(struct ptd_walker *w, size_t most, enum extra extra)
{
	struct ptd_packet_cursor *cursor = &w->reader.cursor;
	const uint8_t *first = w->ring->data + cursor->offset;
	struct ptd_tnt_queue queue = { (w->bits << 1 | 1) << (63 - w->bit_count), first, first,
				       w->pending.last ? first : w->ring->data + cursor->end };
	struct ptd_flow *flow = w->flow;
	struct step_writer out = { flow->steps.items + flow->steps.count,
				   .end = flow->steps.items + flow->steps.count + most };
	bool has_transfers = extra == TRANSFERS;

	if (has_transfers) {
		uint64_t seen;

		memcpy(&seen, &w->seen, sizeof(seen));
		out.seen = (transfer_pair){ seen, seen };
		out.transfer = flow->transfers.items + flow->transfers.count;
	}
	run(w, &out, &queue, extra);
	flow->steps.count = out.next - flow->steps.items;
	if (has_transfers) {
		uint64_t seen = out.seen[0];

		flow->transfers.count = out.transfer - flow->transfers.items;
		memcpy(&w->seen, &seen, sizeof(seen));
	}
	if (extra == TALLY)
		w->seen.step = flow->steps.count;
	w->bits = ptd_tnt_queue_close(&queue, &w->bit_count);
	if (queue.next > first)
		w->is_full_tnt = ptd_tnt8_count(queue.next[-1]) == PTD_TNT8_BITS;
	cursor->offset += queue.next - first;
}

void ptd_walk_quickly(struct ptd_walker *w, size_t most)
{
	size_t room = most + PTD_HOP_STEPS + 1;

	/* Where this stops depends on the cache, and where a batch ends must not. */
	if (w->flow->steps.count + room >= PTD_MAX_BATCH_STEPS || !w->at->hop)
		return;
	if (!ptd_vec_reserve(&w->flow->steps, room))
		w->out_of_memory = true;
	else if (!w->makes_transfers && !w->tally)
		walk(w, most, NOTHING);
	else if (!ptd_walk_note_transfers(w, room))
		return;
	else if (w->tally)
		walk(w, most, TALLY);
	else
		walk(w, most, TRANSFERS);
	if (w->bit_count && w->at->kind <= PTD_STEP_RETURN)
		ptd_hops_link(&w->blocks.hops, w->at);
}
