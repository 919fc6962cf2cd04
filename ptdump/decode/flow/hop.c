// SPDX-License-Identifier: GPL-2.0
/* Makes hops of blocks that the walker has linked. */
#include "decode/flow/hop.h"

#include "decode/flow/transfer_kind.h"

bool ptd_hops_add(struct ptd_hops *hops, struct ptd_step *block)
{
	block->hop = hops->all.count;
	return ptd_vec_push(&hops->links, (struct ptd_hop_links){ 0 }) &&
	       ptd_vec_push(&hops->bits, 0) && ptd_vec_push(&hops->runs, 0) &&
	       ptd_vec_push(&hops->all, (struct ptd_hop){ .steps = { block } });
}

/* Whichever way it goes. */
static enum ptd_transfer_kind transfer_kind(const struct ptd_step *block)
{
	if (block->kind == PTD_STEP_RETURN)
		return PTD_TRANSFER_RETURN;
	if (!(block->flags & PTD_STEP_LEAVES))
		return ptd_transfer_kind_of(block, block);
	return block->kind != PTD_STEP_CONDITIONAL && block->link[1] ?
		       ptd_transfer_kind_of(block, block->link[1]) :
		       PTD_TRANSFER_UNSORTED;
}

static void add_step(struct ptd_hop *hop, struct ptd_step *block)
{
	struct ptd_transfer *end = &hop->transfers[PTD_HOP_STEPS];

	hop->steps[end->step++] = block;
	end->count += block->count;
	if (block->flags & PTD_STEP_TRANSFERS)
		hop->transfers[hop->transfer_count++] =
			(struct ptd_transfer){ end->count, end->step, transfer_kind(block) };
}

static uint32_t hop_of(const struct ptd_step *block)
{
	return block ? block->hop : 0;
}

/* A hop has one call or return at most. */
static bool may_add(const struct ptd_hop *hop, const struct ptd_step *block)
{
	return hop->transfers[PTD_HOP_STEPS].step < PTD_HOP_STEPS &&
	       block->kind <= (hop->calls ? PTD_STEP_CONDITIONAL : PTD_STEP_RETURN) &&
	       !(block->kind == PTD_STEP_CALL && block->target == ptd_step_end(block));
}

void ptd_hops_link(struct ptd_hops *hops, struct ptd_step *block)
{
	const size_t number = block->hop;
	struct ptd_hop_links links = { 0 };
	struct ptd_hop hop = { 0 };
	bool takes_bit = false;

	for (; !takes_bit && may_add(&hop, block); block = block->link[1]) {
		add_step(&hop, block);
		takes_bit = block->kind == PTD_STEP_CONDITIONAL || block->kind == PTD_STEP_RETURN;
		links.next[0] = hop_of(block->link[!takes_bit]);
		links.next[1] = hop_of(block->link[1]);
		if (block->kind == PTD_STEP_RETURN) {
			links = (struct ptd_hop_links){ { 0, PTD_HOP_RETURNS } };
			hop.calls = -1;
		} else if (block->kind == PTD_STEP_CALL) {
			hop.back = hop_of(block->link[0]);
			hop.calls = 1;
		}
		if ((!takes_bit && !links.next[1]) || (hop.calls > 0 && !hop.back))
			return;
	}
	if (!hop.steps[0])
		return;
	hops->all.items[number] = hop;
	hops->links.items[number] = links;
	hops->bits.items[number] = takes_bit;
}

void ptd_hops_tally(struct ptd_hops *hops, uint64_t *tally)
{
	for (size_t i = 0; tally && i < hops->all.count; i++) {
		struct ptd_step **steps = hops->all.items[i].steps;
		uint64_t *runs = &hops->runs.items[i];

		for (size_t k = 0; *runs && k < PTD_HOP_STEPS && steps[k]; k++)
			tally[steps[k]->sym] += *runs * steps[k]->count;
		*runs = 0;
	}
}

void ptd_hops_clear(struct ptd_hops *hops)
{
	hops->all.count = hops->links.count = hops->bits.count = hops->runs.count = 1;
}

void ptd_hops_fini(struct ptd_hops *hops)
{
	ptd_vec_fini(&hops->all);
	ptd_vec_fini(&hops->links);
	ptd_vec_fini(&hops->bits);
	ptd_vec_fini(&hops->runs);
}
