// SPDX-License-Identifier: GPL-2.0
/* The walker's hot loop. It has the effect of walk_code.c, for blocks that are linked already. */
#include <string.h>

#include "decode/flow/walk.h"

/* It takes this much trace at a time, and may go on for as many steps more than asked as it has bits. */
#define MAX_RUN_BYTES 256
#define MAX_OVERRUN (64 + MAX_RUN_BYTES * PTD_TNT8_BITS)

/* TNT bits: the next one is on top, and a 1 follows the last. */
#define NO_BITS (1ull << 63)

struct tnt_queue {
	uint64_t bits;
	const uint8_t *next, *end; /* in the trace */
};

/* Goes on to the next packet if that is a one-byte TNT, which is too simple to be worth a library call. */
static inline bool drop_bit(struct tnt_queue *queue)
{
	uint64_t byte;

	queue->bits <<= 1;
	if (ptd_likely(queue->bits != NO_BITS))
		return true;
	byte = queue->next < queue->end ? *queue->next : 0;
	if (ptd_unlikely((byte & 1) || byte <= 2))
		return false;
	queue->next++;
	queue->bits = (2 * byte + 2) << __builtin_clzll(byte);
	return true;
}

struct step_writer {
	const struct ptd_step **next;
	struct ptd_transfer *transfer;
	uint64_t seen; /* a struct ptd_transfer as a number, so that one sum moves it on */
	uint64_t *tally;
	uint8_t exits;
};

/*
 * The block is at hand here, and would have to be fetched again later.
 * Which lead to a transfer is unpredictable, so there is no branch on that.
 */
PTD_ALWAYS_INLINE void add(struct step_writer *out, const struct ptd_step *block, bool leaves)
{
	*out->next++ = block;
	if (out->tally)
		out->tally[block->sym] += block->count;
	if (!out->exits)
		return;
	out->seen += block->count + (1ull << 32);
	memcpy(out->transfer, &out->seen, sizeof(out->seen));
	out->transfer += leaves || (block->flags & out->exits);
}

PTD_ALWAYS_INLINE void run(struct ptd_walker *w, struct step_writer *out, struct tnt_queue *queue,
			   size_t most)
{
	bool compresses = !w->ring->has_ctl || !(w->ring->ctl & PTD_CTL_DIS_RETC);
	struct ptd_returns *returns = &w->returns;
	struct ptd_step *block = w->at, *next;

	for (;;) {
		if (ptd_likely(block->kind == PTD_STEP_CONDITIONAL)) {
			next = block->link[queue->bits >> 63];
			if (ptd_unlikely(!next))
				break;
			add(out, block, false);
			block = next;
			if (!drop_bit(queue))
				break;
		} else if (block->kind == PTD_STEP_RETURN) {
			if (ptd_unlikely(!(queue->bits >> 63) || !returns->depth || !compresses))
				break;
			add(out, block, true);
			block = returns->blocks[--returns->top % PTD_RETURN_STACK];
			returns->depth--;
			if (!drop_bit(queue))
				break;
		} else {
			if (ptd_unlikely(block->kind > PTD_STEP_CALL))
				break;
			next = block->link[1];
			if (ptd_unlikely(!next) || ptd_unlikely(!most--))
				break;
			if (block->kind == PTD_STEP_CALL) {
				if (ptd_unlikely(!block->link[0]))
					break;
				returns->blocks[returns->top++ % PTD_RETURN_STACK] = block->link[0];
				returns->depth += returns->depth < PTD_RETURN_STACK;
				add(out, block, true);
			} else {
				add(out, block, false);
			}
			block = next;
		}
	}
	w->at = block;
}

PTD_ALWAYS_INLINE void walk(struct ptd_walker *w, size_t most, uint8_t exits, uint64_t *tally)
{
	struct ptd_packet_cursor *cursor = &w->reader.cursor;
	const uint8_t *first = w->ring->data + cursor->offset;
	size_t bytes = w->pending.last ? 0 : PTD_MIN(cursor->end - cursor->offset, MAX_RUN_BYTES);
	struct tnt_queue queue = { (w->bits << 1 | 1) << (63 - w->bit_count), first,
				   first + bytes };
	struct ptd_flow *flow = w->flow;
	struct step_writer out = { flow->steps.items + flow->steps.count, .tally = tally,
				   .exits = exits };

	if (exits) {
		out.transfer = flow->transfers.items + flow->transfers.count;
		memcpy(&out.seen, &w->seen, sizeof(out.seen));
	}
	run(w, &out, &queue, most);
	flow->steps.count = out.next - flow->steps.items;
	if (exits) {
		flow->transfers.count = out.transfer - flow->transfers.items;
		memcpy(&w->seen, &out.seen, sizeof(out.seen));
	}
	if (tally)
		w->seen.step = flow->steps.count;
	if (queue.next > first)
		w->is_full_tnt = queue.next[-1] >> (PTD_TNT8_BITS + 1);
	cursor->offset += queue.next - first;
	w->bit_count = 63 - __builtin_ctzll(queue.bits);
	w->bits = queue.bits >> 1 >> __builtin_ctzll(queue.bits);
}

void ptd_walk_quickly(struct ptd_walker *w, size_t most)
{
	/* Where this stops depends on the cache, and where a batch ends must not. */
	if (w->flow->steps.count + most + MAX_OVERRUN >= PTD_MAX_BATCH_STEPS)
		return;
	if (!ptd_vec_reserve(&w->flow->steps, most + MAX_OVERRUN))
		w->out_of_memory = true;
	else if (!w->exits && !w->tally)
		walk(w, most, 0, NULL);
	else if (!ptd_walk_note_transfers(w, most + MAX_OVERRUN))
		return;
	else if (w->tally)
		walk(w, most, 0, w->tally);
	else
		walk(w, most, w->exits | PTD_STEP_LEAVES, NULL);
}
