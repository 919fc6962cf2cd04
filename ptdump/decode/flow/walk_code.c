// SPDX-License-Identifier: GPL-2.0
/* Follows kernel code from block to block, as the branch packets direct. */
#include <string.h>

#include "decode/flow/walk.h"

#define MAX_SPIN_BLOCKS 4

static inline struct ptd_step *successor(struct ptd_walker *w, struct ptd_step *block, bool taken)
{
	if (ptd_unlikely(!block->link[taken]))
		block->link[taken] = ptd_blocks_get(&w->blocks,
						    taken ? block->target : ptd_step_end(block));
	return block->link[taken];
}

/* SDM volume 3, "Indirect Transfer Compression for Returns": every near return pops. */
static inline void push_return(struct ptd_walker *w, struct ptd_step *call)
{
	struct ptd_returns *returns = &w->returns;

	if (call->kind == PTD_STEP_CALL && call->target == ptd_step_end(call))
		return;
	if (returns->depth == PTD_RETURN_STACK)
		memmove(returns->hops + 1, returns->hops + 2,
			--returns->depth * sizeof(*returns->hops));
	returns->hops[++returns->depth] = successor(w, call, false)->hop;
}

static inline struct ptd_step *pop_return(struct ptd_walker *w)
{
	struct ptd_returns *returns = &w->returns;

	return returns->depth ? ptd_hop_block(&w->blocks.hops, returns->hops[returns->depth--]) :
				NULL;
}

/* The instructions at w->at. NULL after marking a gap; if w->at is then set, the gap is over. */
static struct ptd_step *fetch(struct ptd_walker *w)
{
	struct ptd_step *block = w->at->kind == PTD_STEP_VARIES ? ptd_walk_version_that_ran(w) :
								  w->at;

	if (!block || block->kind != PTD_STEP_UNREADABLE)
		return block;
	if (block->gap == PTD_GAP_MISMATCH)
		ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
	else
		ptd_walk_gap(w, block->gap);
	return NULL;
}

/* Counts the entry that the logger is writing to this CPU's sideband. */
static void pass_sideband(struct ptd_walker *w, const struct ptd_step *block)
{
	const struct ptd_capture *capture = w->blocks.history->capture;
	struct ptd_sideband_progress *progress = &w->progress;

	w->may_have_synced = true;
	if (block->fn_kind == PTD_FN_PATCHER && !progress->sideband &&
	    (!capture->sideband.knows_unrecorded_ends || w->sure_offset <= w->ring->unrecorded_end))
		ptd_walk_gap(w, PTD_GAP_PATCHED);
	if (block->fn_kind == PTD_FN_PATCHER || !progress->sideband)
		return;
	if (capture->symbols.table.items[block->sym].addr == capture->sideband.sync_fn) {
		progress->sync_sure &= progress->next_sync < progress->sideband->syncs.count;
		progress->next_sync += progress->sync_sure;
		return;
	}
	progress->switch_sure &=
		progress->next_switch < progress->sideband->switches.count &&
		!ptd_switch_is_lapse(&progress->sideband->switches.items[progress->next_switch]);
	progress->next_switch += progress->switch_sure;
	ptd_walk_event(w, PTD_STEP_TASK)->target = ptd_walk_next_switch(w);
}

/* Runs @block if it needs no packet. */
static inline bool run_direct(struct ptd_walker *w, struct ptd_step *block)
{
	switch (block->kind) {
	case PTD_STEP_CALL:
		push_return(w, block);
		break;
	case PTD_STEP_PLAIN:
	case PTD_STEP_JUMP:
	case PTD_STEP_SIDEBAND:
	case PTD_STEP_VM_ENTRY: /* one that failed */
		break;
	default:
		return false;
	}
	ptd_walk_add(w, block);
	w->at = successor(w, block, true);
	if (block->kind == PTD_STEP_SIDEBAND)
		pass_sideband(w, block);
	return true;
}

/*
 * Takes the target of the branch just added from the next TIP. With TNT bits left over, the CPU has
 * deferred that TIP. So would it seem after a wrong turn, and so that address vouches for nothing.
 */
static void take_tip(struct ptd_walker *w, bool far, struct ptd_step *likely)
{
	const struct ptd_flow_packet *packet = ptd_walk_peek(w);

	if (ptd_unlikely(packet->kind != PTD_FLOW_TIP)) {
		bool cut_off = packet->kind == PTD_FLOW_OVERFLOW ||
			       (packet->kind == PTD_FLOW_END && w->reader.cursor.open_ended);

		if (!cut_off) {
			ptd_walk_withdraw(w, packet->kind == PTD_FLOW_BAD ? PTD_GAP_BAD_PACKET :
									    PTD_GAP_MISMATCH);
			return;
		}
		w->at = NULL;
		w->bit_count = 0;
		return;
	}
	ptd_walk_consume(w);
	w->defers_tips |= w->bit_count;
	if (ptd_unlikely(far))
		ptd_walk_land(w, packet->ip);
	else
		w->at = likely && likely->ip == packet->ip ? likely :
							     ptd_blocks_get(&w->blocks, packet->ip);
	if (w->at && w->at != likely && w->at->ip != w->interrupted &&
	    !(w->at->flags & (PTD_STEP_AT_ENTRY | PTD_STEP_LANDING)) &&
	    !ptd_blocks_check_landing(&w->blocks, w->at))
		ptd_walk_gap(w, PTD_GAP_ASTRAY);
	if (!w->bit_count) {
		w->sure_at = w->at;
		w->sure_steps = w->flow->steps.count;
		w->sure_offset = w->reader.cursor.offset;
	}
}

static void run_return(struct ptd_walker *w, struct ptd_step *block)
{
	struct ptd_step *caller = pop_return(w);

	ptd_walk_add(w, block);
	if (!w->bit_count || !ptd_ring_may_compress(w->ring)) {
		take_tip(w, false, caller);
	} else if (!(w->bits >> --w->bit_count & 1) || (!caller && !w->returns.incomplete)) {
		ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
	} else {
		w->at = caller;
		if (!caller)
			ptd_walk_gap(w, PTD_GAP_RETURN);
	}
}

/* Runs the block at w->at, of any kind. There is a TNT bit to use, or else a TIP. */
static void run_block(struct ptd_walker *w)
{
	struct ptd_step *block = ptd_likely(w->at->kind < PTD_STEP_UNREADABLE) ? w->at : fetch(w);

	switch (block ? block->kind : PTD_STEP_UNREADABLE) {
	case PTD_STEP_UNREADABLE:
		return;
	case PTD_STEP_RETURN:
		run_return(w, block);
		return;
	case PTD_STEP_CALL_INDIRECT:
		push_return(w, block);
		/* fall through */
	case PTD_STEP_JUMP_INDIRECT:
	case PTD_STEP_IRET:
	case PTD_STEP_FAR:
		ptd_walk_add(w, block);
		take_tip(w, block->kind >= PTD_STEP_IRET, NULL);
		return;
	case PTD_STEP_CONDITIONAL:
		if (!w->bit_count)
			break;
		ptd_walk_add(w, block);
		w->at = successor(w, block, w->bits >> --w->bit_count & 1);
		return;
	case PTD_STEP_VM_ENTRY:
		if (w->bit_count || !ptd_walk_in_guest(w)) {
			run_direct(w, block);
			return;
		}
		ptd_walk_add(w, block);
		take_tip(w, true, NULL);
		return;
	default:
		if (run_direct(w, block))
			return;
	}
	ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
}

static bool is_direct(const struct ptd_step *block)
{
	return block->kind <= PTD_STEP_JUMP || block->kind == PTD_STEP_CALL;
}

static bool has_branch_packets(struct ptd_walker *w)
{
	const struct ptd_flow_packet *packet;

	if (w->bit_count)
		return true;
	packet = ptd_walk_peek(w);
	if (packet->kind != PTD_FLOW_TNT)
		return packet->kind == PTD_FLOW_TIP;
	w->bits = packet->bits;
	w->bit_count = packet->bit_count;
	w->is_full_tnt = packet->full;
	ptd_walk_consume(w);
	return true;
}

void ptd_walk_branches(struct ptd_walker *w)
{
	struct ptd_flow *flow = w->flow;
	size_t limit = flow->steps.count + PTD_WALK_STRIDE;
	uint64_t offset = w->reader.cursor.offset;
	unsigned int bit_count = w->bit_count;

	while (flow->steps.count < limit) {
		size_t before = flow->steps.count;

		if (!w->at || w->out_of_memory || before >= PTD_MAX_BATCH_STEPS ||
		    w->sure_steps >= w->batch_steps || !has_branch_packets(w))
			return;
		if (w->bit_count)
			ptd_walk_quickly(w, limit - before);
		while (!w->bit_count && w->reader.packet.kind == PTD_FLOW_TIP && is_direct(w->at) &&
		       flow->steps.count < limit && !w->out_of_memory)
			run_direct(w, w->at);
		if (flow->steps.count == before ||
		    (flow->steps.count < limit &&
		     (w->bit_count || w->reader.packet.kind == PTD_FLOW_TIP)))
			run_block(w);
	}
	if (w->at && offset == w->reader.cursor.offset && bit_count == w->bit_count &&
	    w->sure_steps + PTD_WALK_STRIDE <= limit)
		ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
}

/* Runs the part of @block before @ip. */
static bool run_part(struct ptd_walker *w, const struct ptd_step *block, uint64_t ip)
{
	struct ptd_step *part = ptd_walk_own_step(w);

	if (!part || !ptd_blocks_cut(&w->blocks, block, ip, part))
		return false;
	ptd_walk_add(w, part);
	w->at = ptd_blocks_get(&w->blocks, ip);
	return !w->out_of_memory;
}

bool ptd_walk_to(struct ptd_walker *w, uint64_t ip)
{
	for (size_t i = 0; i < PTD_WALK_STRIDE; i++) {
		struct ptd_step *block;

		if (w->at->ip == ip) {
			ptd_walk_be_sure(w);
			return true;
		}
		block = fetch(w);
		if (!block && w->at)
			continue;
		if (!block)
			return false;
		if (ip - block->ip < block->size) {
			if (!run_part(w, block, ip))
				break;
		} else if (block->kind == PTD_STEP_TRAP && ip == ptd_step_end(block)) {
			/* Some CPUs give the address after a software interrupt. */
			ptd_walk_add(w, block);
			w->at = successor(w, block, false);
		} else if (!run_direct(w, block)) {
			break;
		}
	}
	ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
	return false;
}

bool ptd_walk_leads_to(struct ptd_walker *w, uint64_t ip)
{
	struct ptd_step *block = w->at;

	for (size_t i = 0; i < PTD_WALK_STRIDE; i++) {
		if (block->kind == PTD_STEP_VARIES)
			block = ptd_blocks_settled(&w->blocks, block);
		if (ip == block->ip || ip - block->ip < block->size)
			return true;
		if (block->kind > PTD_STEP_JUMP && block->kind != PTD_STEP_CALL &&
		    block->kind != PTD_STEP_SIDEBAND)
			break;
		block = successor(w, block, true);
	}
	return false;
}

/* The address after @block's first write to CR3, or 0. */
static uint64_t after_cr3_write(const struct ptd_walker *w, const struct ptd_step *block)
{
	struct ptd_insn insn;

	for (uint64_t ip = block->ip;
	     ip < ptd_step_end(block) && ptd_blocks_insn(&w->blocks, block, ip, &insn);) {
		ip += insn.zydis.length;
		if (insn.zydis.mnemonic == ZYDIS_MNEMONIC_MOV && insn.zydis.opcode == 0x22 &&
		    insn.zydis.raw.modrm.reg == 3)
			return ip;
	}
	return 0;
}

/* A write to CR3 that stays within the CR3 filter leaves a PIP. */
static bool may_leave_by_cr3(const struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	return !packet->has_ip && !packet->follows_pip &&
	       (!w->ring->has_ctl || (w->ring->ctl & PTD_CTL_CR3_FILTER));
}

/* Erratum SKL014 drops the address when a direct branch leaves the filter. */
static bool exits_at(const struct ptd_walker *w, const struct ptd_flow_packet *packet, uint64_t ip)
{
	if (packet->has_ip)
		return packet->ip == ip;
	return ptd_ring_filters_out(w->ring, ip) || ptd_ring_in_range(w->ring, ip, PTD_ADDR_STOP);
}

const struct ptd_step *ptd_walk_to_exit(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	for (size_t i = 0; i < PTD_WALK_STRIDE; i++) {
		struct ptd_step *block = fetch(w);
		uint64_t end;

		if (!block && w->at)
			continue;
		if (!block)
			return NULL;
		end = may_leave_by_cr3(w, packet) ? after_cr3_write(w, block) : 0;
		if (end && run_part(w, block, end))
			return *ptd_vec_last(&w->flow->steps);
		if (packet->has_ip && packet->ip != block->ip &&
		    packet->ip - block->ip < block->size &&
		    ptd_ring_filters_out(w->ring, packet->ip)) {
			if (run_part(w, block, packet->ip))
				return block;
			break;
		}
		if (block->kind != PTD_STEP_VM_ENTRY && run_direct(w, block)) {
			if (exits_at(w, packet, block->target))
				return block;
			continue;
		}
		if (block->kind == PTD_STEP_TRAP ||
		    (block->kind == PTD_STEP_CONDITIONAL && !exits_at(w, packet, block->target) &&
		     !exits_at(w, packet, ptd_step_end(block))))
			break;
		if (block->kind == PTD_STEP_RETURN)
			pop_return(w);
		else if (block->kind == PTD_STEP_CALL_INDIRECT)
			push_return(w, block);
		ptd_walk_add(w, block);
		w->at = packet->has_ip ? ptd_blocks_get(&w->blocks, packet->ip) : NULL;
		return block;
	}
	ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
	return NULL;
}

bool ptd_walk_is_spinning(struct ptd_walker *w)
{
	struct ptd_step *block = w->at;

	for (size_t i = 0; i < MAX_SPIN_BLOCKS && block->kind <= PTD_STEP_JUMP; i++) {
		block = successor(w, block, true);
		if (block->kind <= PTD_STEP_JUMP && w->at->ip - block->ip < block->size)
			return true;
	}
	return false;
}
