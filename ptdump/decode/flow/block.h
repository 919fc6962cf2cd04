/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes code into blocks with Zydis, and caches them. Each thread has a cache of its own. */
#ifndef PTD_DECODE_FLOW_BLOCK_H
#define PTD_DECODE_FLOW_BLOCK_H

#include "decode/flow/history.h"
#include "decode/flow/hop.h"
#include "decode/flow/shape.h"

struct ptd_block_slot {
	uint64_t ip;
	struct ptd_step *block;
};

struct ptd_blocks {
	const struct ptd_history *history;
	atomic_bool *walked; /* if set, the code pages that are read get marked in it */
	ZydisDecoder decoder;
	struct ptd_shapes *shapes;
	struct ptd_block_slot *slots;
	unsigned int slot_bits;
	struct ptd_arena arena;
	struct ptd_hops hops;
	struct {
		uint32_t sym;
		enum ptd_function_kind kind;
	} kinds[1024]; /* of the functions that were met last */
	/* Stands in for any block that there was no memory for. */
	struct ptd_step spare;
	bool out_of_memory;
};

bool ptd_blocks_init(struct ptd_blocks *blocks, const struct ptd_history *history);
void ptd_blocks_fini(struct ptd_blocks *blocks);
/* Empties the cache if it has grown very large. No block may be in use. @tally is for ptd_hops_tally(). */
void ptd_blocks_trim(struct ptd_blocks *blocks, uint64_t *tally);

struct ptd_step *ptd_blocks_add(struct ptd_blocks *blocks, uint64_t ip);

static inline struct ptd_block_slot *ptd_blocks_slot(const struct ptd_blocks *blocks, uint64_t ip)
{
	size_t mask = (1ull << blocks->slot_bits) - 1;
	size_t i = ip * 0x9e3779b97f4a7c15ull >> (64 - blocks->slot_bits);

	while (blocks->slots[i].ip != ip && blocks->slots[i].block)
		i = (i + 1) & mask;
	return &blocks->slots[i];
}

/* The block that starts at @ip. Never NULL: where there is no code, it is PTD_STEP_UNREADABLE. */
static inline struct ptd_step *ptd_blocks_get(struct ptd_blocks *blocks, uint64_t ip)
{
	struct ptd_step *block = ptd_blocks_slot(blocks, ip)->block;

	return ptd_likely(block) ? block : ptd_blocks_add(blocks, ip);
}

/* For a PTD_STEP_VARIES block: the block that the dump has there. */
struct ptd_step *ptd_blocks_settled(struct ptd_blocks *blocks, struct ptd_step *varies);
/* Makes @step the one instruction in @bytes, which must outlive it, in place of @varies. */
void ptd_blocks_decode_one(struct ptd_blocks *blocks, const struct ptd_step *varies,
			   const uint8_t *bytes, struct ptd_step *step);
/* Makes @step the part of @block before @ip. False unless an instruction starts there. */
bool ptd_blocks_cut(struct ptd_blocks *blocks, const struct ptd_step *block, uint64_t ip,
		    struct ptd_step *step);

/* Decodes the instruction at @ip within @block. */
bool ptd_blocks_insn(const struct ptd_blocks *blocks, const struct ptd_step *block, uint64_t ip,
		     struct ptd_insn *insn);
/* False only if its function's instructions, read from its start, step over @step's address. */
bool ptd_blocks_starts_insn(const struct ptd_blocks *blocks, const struct ptd_step *step);
/* The same, for the target of a branch. The answer is kept in @step's flags. */
bool ptd_blocks_check_landing(const struct ptd_blocks *blocks, struct ptd_step *step);

/* The size of instruction number @index of @block, which is at @ip. */
static inline unsigned int ptd_blocks_insn_size(const struct ptd_blocks *blocks,
						const struct ptd_step *block, unsigned int index,
						uint64_t ip)
{
	struct ptd_insn insn;

	if (ptd_likely(index < 2 * sizeof(block->sizes)))
		return block->sizes[index / 2] >> index % 2 * 4 & 15;
	return ptd_blocks_insn(blocks, block, ip, &insn) ? insn.zydis.length : 0;
}

/* The address of instruction number @index of @block. */
uint64_t ptd_blocks_insn_ip(const struct ptd_blocks *blocks, const struct ptd_step *block,
			    unsigned int index);

#endif
