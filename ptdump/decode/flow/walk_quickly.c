// SPDX-License-Identifier: GPL-2.0
/*
 * The walker's hot loop. It has the effect of walk_code.c, for blocks that are linked already. What
 * kind of block comes next is too hard to predict, so it goes by hops, which are all run alike.
 */
#include "decode/flow/walk.h"
#include "decode/packet/quick_packets.h"

/* Two struct ptd_transfer as numbers, so that one sum moves both on. */
typedef uint64_t transfer_pair
	__attribute__((vector_size(2 * sizeof(struct ptd_transfer)), aligned(4), may_alias));

/* What is made besides steps. */
enum extra {
	NOTHING,
	TRANSFERS,
	TALLY,
};

/* What is used at every hop, where the compiler can keep it in registers. */
struct hopper {
	struct ptd_walker *w;
	enum extra extra;
	struct ptd_hops hops;
	size_t at, depth;
	struct ptd_tnt_queue queue;
	const struct ptd_step **step, **end;
	struct ptd_transfer *transfer;
	transfer_pair seen; /* twice */
};

/* Runs the present hop, and goes on to @next. It writes as much as any hop has, and keeps what this one has. */
PTD_ALWAYS_INLINE bool take_hop(struct hopper *h, uint32_t next)
{
	const struct ptd_hop *hop = &h->hops.all.items[h->at];

	if (ptd_unlikely(!next) || ptd_unlikely(h->depth + hop->calls > PTD_RETURN_STACK) ||
	    ptd_unlikely(h->step >= h->end))
		return false;
	h->w->returns.hops[h->depth + 1] = hop->back;
	h->depth += hop->calls;
	memcpy(h->step, hop->steps, sizeof(hop->steps));
	h->step += hop->transfers[PTD_HOP_STEPS].step;
	if (h->extra == TRANSFERS) {
		const transfer_pair *from = (const transfer_pair *)hop->transfers;
		transfer_pair *to = (transfer_pair *)h->transfer, last = from[1] + h->seen;

		to[0] = from[0] + h->seen;
		to[1] = last;
		h->transfer += hop->transfer_count;
		h->seen = (transfer_pair){ last[1], last[1] };
	} else if (h->extra == TALLY) {
		h->hops.runs.items[h->at]++;
	}
	h->at = next;
	return true;
}

/* False if it stopped before they ran out. */
PTD_ALWAYS_INLINE bool take_bits(struct hopper *h, bool compresses)
{
	do {
		uint32_t next = h->hops.links.items[h->at].next[h->queue.bits >> 63];
		unsigned int bits = h->hops.bits.items[h->at];

		if (next == PTD_HOP_RETURNS)
			next = compresses ? h->w->returns.hops[h->depth] : 0;
		if (!take_hop(h, next))
			return false;
		h->queue.bits <<= bits;
	} while (ptd_likely(h->queue.bits != PTD_NO_TNT_BITS));
	return true;
}

/* Where a return to @ip leads, unless that needs a closer look. */
PTD_ALWAYS_INLINE uint32_t find_landing(const struct hopper *h, uint64_t ip)
{
	uint32_t caller = h->w->returns.hops[h->depth];
	const struct ptd_step *block;

	if (!caller || ptd_hop_block(&h->hops, caller)->ip == ip)
		return caller;
	block = ptd_blocks_slot(&h->w->blocks, ip)->block;
	return block && (block->flags & (PTD_STEP_AT_ENTRY | PTD_STEP_LANDING)) ? block->hop : 0;
}

/* With no bits left: goes on through a return that was not compressed. */
PTD_ALWAYS_INLINE bool take_tip(struct hopper *h)
{
	struct ptd_walker *w = h->w;
	uint64_t offset = h->queue.next - w->ring->data, ip;
	size_t size = h->queue.next < h->queue.end ? ptd_near_tip(&w->reader.cursor, offset, &ip) :
						     0;

	if (!size)
		return false;
	while (!h->hops.bits.items[h->at])
		if (!take_hop(h, h->hops.links.items[h->at].next[1]))
			return false;
	if (h->hops.links.items[h->at].next[1] != PTD_HOP_RETURNS ||
	    !take_hop(h, find_landing(h, ip)))
		return false;
	h->queue.first = h->queue.next += size;
	w->reader.cursor.last_ip = ip;
	w->sure_at = ptd_hop_block(&h->hops, h->at);
	w->sure_steps = h->step - w->flow->steps.items;
	w->sure_offset = offset + size;
	return w->sure_steps < w->batch_steps;
}

PTD_ALWAYS_INLINE void walk(struct ptd_walker *w, size_t most, enum extra extra)
{
	bool compresses = ptd_ring_may_compress(w->ring);
	struct ptd_packet_cursor *cursor = &w->reader.cursor;
	const uint8_t *first = w->ring->data + cursor->offset;
	struct ptd_flow *flow = w->flow;
	struct hopper h = {
		.w = w,
		.extra = extra,
		.hops = w->blocks.hops,
		.at = w->at->hop,
		.depth = w->returns.depth,
		/* A time that waits for its place has to see each packet. */
		.queue = { (w->bits << 1 | 1) << (63 - w->bit_count), first, first,
			   w->pending.last ? first : w->ring->data + cursor->end },
		.step = flow->steps.items + flow->steps.count,
		.end = flow->steps.items + flow->steps.count + most,
	};
	uint64_t seen;

	if (extra == TRANSFERS) {
		memcpy(&seen, &w->seen, sizeof(seen));
		h.seen = (transfer_pair){ seen, seen };
		h.transfer = flow->transfers.items + flow->transfers.count;
	}
	do
		ptd_tnt_queue_fill(&h.queue);
	while (h.queue.bits != PTD_NO_TNT_BITS ? take_bits(&h, compresses) : take_tip(&h));

	w->at = ptd_hop_block(&h.hops, h.at);
	w->returns.depth = h.depth;
	flow->steps.count = h.step - flow->steps.items;
	if (extra == TRANSFERS) {
		seen = h.seen[0];
		memcpy(&w->seen, &seen, sizeof(seen));
		flow->transfers.count = h.transfer - flow->transfers.items;
	} else if (extra == TALLY) {
		w->seen.step = flow->steps.count;
	}
	w->bits = ptd_tnt_queue_close(&h.queue, &w->bit_count);
	if (h.queue.next > h.queue.first)
		w->is_full_tnt = ptd_tnt8_count(h.queue.next[-1]) == PTD_TNT8_BITS;
	cursor->offset += h.queue.next - first;
}

/* Whether the hop at w->at leads on, once it has been brought up to date. */
static bool link_hop(struct ptd_walker *w)
{
	struct ptd_hops *hops = &w->blocks.hops;
	bool bit = !w->bit_count || (w->bits >> (w->bit_count - 1) & 1);
	const uint32_t *next = &hops->links.items[w->at->hop].next[bit];

	if (!*next && w->at->hop && w->at->kind <= PTD_STEP_RETURN)
		ptd_hops_link(hops, w->at);
	return *next;
}

void ptd_walk_quickly(struct ptd_walker *w, size_t most)
{
	size_t room = most + PTD_HOP_STEPS + 1;

	/* Where this stops depends on the cache, and where a batch ends must not. */
	if (w->flow->steps.count + room >= PTD_MAX_BATCH_STEPS || !link_hop(w))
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
	/* For the next time, as the general code will now step past it. */
	link_hop(w);
}
