/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hop is a few blocks that always run together: some that need no packet, and then mostly one that
 * takes a TNT bit. It is kept in a form that lets walk_quickly.c run any hop by the same instructions.
 */
#ifndef PTD_DECODE_FLOW_HOP_H
#define PTD_DECODE_FLOW_HOP_H

#include "decode/flow/flow.h"

#define PTD_HOP_STEPS 3
#define PTD_HOP_RETURNS UINT32_MAX

/* What a hop adds to a flow. */
struct ptd_hop {
	/* Counted from its start. The last is its end, whether or not that is a transfer. */
	struct ptd_transfer transfers[PTD_HOP_STEPS + 1];
	struct ptd_step *steps[PTD_HOP_STEPS];
	uint32_t back; /* the hop that its call returns to */
	int8_t calls; /* 1, or -1 if it returns */
	uint8_t transfer_count;
};

/* The hops that follow one, by the next bit. 0 stops the walk, and a return has PTD_HOP_RETURNS. */
struct ptd_hop_links {
	uint32_t next[2];
};

/*
 * Each cached block begins a hop, and has its number. The walk waits for `links` and `bits`, so they
 * are kept small and apart. A zeroed one is empty.
 */
struct ptd_hops {
	PTD_VEC(struct ptd_hop) all;
	PTD_VEC(struct ptd_hop_links) links;
	PTD_VEC(uint8_t) bits; /* how many each takes */
	PTD_VEC(uint64_t) runs; /* that are still to be tallied */
};

static inline struct ptd_step *ptd_hop_block(const struct ptd_hops *hops, uint32_t hop)
{
	return hops->all.items[hop].steps[0];
}

/* Gives @block a hop that leads nowhere yet. Number 0 stands for none. False when memory is short. */
bool ptd_hops_add(struct ptd_hops *hops, struct ptd_step *block);
/* Brings the hop of @block up to date with the links between blocks. */
void ptd_hops_link(struct ptd_hops *hops, struct ptd_step *block);
/* Turns `runs` into instructions by symbol, in @tally. That may be NULL if there are no runs. */
void ptd_hops_tally(struct ptd_hops *hops, uint64_t *tally);
/* Keeps only the first. */
void ptd_hops_clear(struct ptd_hops *hops);
void ptd_hops_fini(struct ptd_hops *hops);

#endif
