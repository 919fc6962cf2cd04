// SPDX-License-Identifier: GPL-2.0
/* Takes the walker through a period: interrupts, tracing on and off, gaps, and the way back. */
#include "decode/flow/walker.h"

#include "decode/flow/walk.h"
#include "decode/packet/resync.h"

#define BATCH_STEPS (1u << 18)

bool ptd_walker_init(struct ptd_walker *walker, const struct ptd_history *history)
{
	*walker = (struct ptd_walker){ .mode = PTD_WALK_DONE };
	return ptd_blocks_init(&walker->blocks, history);
}

void ptd_walker_fini(struct ptd_walker *walker)
{
	ptd_blocks_fini(&walker->blocks);
	ptd_flow_reader_fini(&walker->reader);
}

static void forget_returns(struct ptd_walker *w)
{
	w->returns.depth = 0;
	w->returns.incomplete = true;
}

/* A gap may end at @ip. It does if the code there is ours; else it may have a new cause. */
static void come_back(struct ptd_walker *w, uint64_t ip, bool by_interrupt)
{
	enum ptd_gap cause;

	if (w->skips_unrecorded && w->reader.cursor.offset < w->ring->unrecorded_end)
		return;
	if (!ptd_walk_is_ours(w, ip, &cause)) {
		if (cause != w->away_for)
			ptd_walk_gap(w, cause);
		return;
	}
	ptd_walk_settle_time(w);
	if (w->away_for != PTD_GAP_USER && w->away_for != PTD_GAP_GUEST) {
		ptd_sideband_seek(&w->progress, w->progress.sideband,
				  (struct ptd_when){ w->now, w->flow->end_tsc });
		w->may_have_synced = true;
	}
	ptd_walk_resume(w, ptd_blocks_get(&w->blocks, ip))->flags |= by_interrupt ? PTD_STEP_ASYNC :
										    0;
}

/* The cursor has skipped damage, and with it an unknown number of calls and timing packets. */
static void go_on_after_damage(struct ptd_walker *w)
{
	forget_returns(w);
	ptd_clock_init(&w->reader.clock, w->blocks.history->capture, w->ring);
	w->reader.clock.now = PTD_MAX(w->now, w->pending.last);
	ptd_walk_consume(w);
	w->awaits_fup = false;
}

static void end_period(struct ptd_walker *w)
{
	const struct ptd_hole *hole = w->period.hole;

	/* At a hole or the ring's end, no packet shows that any further instruction ran. */
	if (hole && (w->period.synced || hole->cause != PTD_HOLE_DOUBT)) {
		ptd_walk_gap(w, ptd_gap_of_hole(hole))->detail.lasted = hole->lasted;
		if (ptd_packet_cursor_pass_hole(&w->reader.cursor, &w->period,
						&w->blocks.history->capture->symbols)) {
			go_on_after_damage(w);
			return;
		}
	} else if (w->at && w->next_psb.has_ip) {
		if (ptd_walk_to(w, w->next_psb.ip) && ptd_walk_is_spinning(w))
			ptd_walk_gap(w, PTD_GAP_SPIN);
	} else if (w->at && w->next_psb.result == PTD_FLOW_NONE) {
		ptd_walk_gap(w, PTD_GAP_OFF);
	}
	w->mode = PTD_WALK_DONE;
}

/* Handles the flow packets that mean the same in a gap as in code. False for any other. */
static bool take_common_packet(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	switch (packet->kind) {
	case PTD_FLOW_OVERFLOW:
		ptd_walk_consume(w);
		ptd_walk_gap(w, PTD_GAP_OVERFLOW);
		w->awaits_fup = true;
		w->dropped_bits = false;
		forget_returns(w);
		return true;
	case PTD_FLOW_STOP:
		ptd_walk_consume(w);
		if (w->mode == PTD_WALK_KERNEL || w->away_for != PTD_GAP_STOP)
			ptd_walk_gap(w, ptd_walk_in_guest(w) ? PTD_GAP_GUEST_STOP : PTD_GAP_STOP);
		return true;
	case PTD_FLOW_END:
		end_period(w);
		return true;
	case PTD_FLOW_BAD:
		/* The damage may begin well before the first byte that makes no sense. */
		ptd_walk_withdraw(w, PTD_GAP_BAD_PACKET);
		if (ptd_packet_cursor_resync(&w->reader.cursor,
					     &w->blocks.history->capture->symbols))
			go_on_after_damage(w);
		else
			end_period(w);
		return true;
	case PTD_FLOW_FOREIGN:
		ptd_walk_gap(w, PTD_GAP_FOREIGN_PACKET);
		end_period(w);
		return true;
	default:
		return false;
	}
}

/* A FUP: something from outside happened before the instruction that it names. */
static void take_async(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	const struct pt_errata *errata = &w->reader.cursor.errata;
	bool is_abort = packet->abort;

	/* Erratum BDM64: the branch just before an abort may be given a wrong target. */
	if (is_abort && errata->bdm64 && !ptd_walk_leads_to(w, packet->ip))
		w->at = ptd_blocks_get(&w->blocks, packet->ip);
	/* If the walk fails, the FUP is still there to come back at. */
	if (!ptd_walk_to(w, packet->ip))
		return;
	if (ptd_walk_is_spinning(w))
		ptd_walk_gap(w, PTD_GAP_SPIN);
	w->interrupted = packet->ip;
	ptd_walk_consume(w);
	packet = ptd_walk_peek(w);
	ptd_walk_settle_time(w);

	if (packet->kind == PTD_FLOW_TIP) {
		ptd_walk_consume(w);
		ptd_walk_event(w, is_abort ? PTD_STEP_ABORT : PTD_STEP_INTERRUPT)->target =
			packet->ip;
		ptd_walk_land(w, packet->ip);
		ptd_walk_be_sure(w);
	} else if (packet->kind == PTD_FLOW_DISABLE && !packet->has_ip && errata->skd022 &&
		   w->at->kind == PTD_STEP_VM_ENTRY && w->at->count == 1) {
		/* Erratum SKD022: an entry that ends tracing ran, though a FUP says otherwise. */
		return;
	} else if (packet->kind == PTD_FLOW_DISABLE) {
		enum ptd_gap cause = packet->has_ip ? PTD_GAP_FILTER : PTD_GAP_OFF;

		ptd_walk_consume(w);
		if (ptd_walk_peek(w)->kind == PTD_FLOW_STOP)
			cause = PTD_GAP_STOP;
		ptd_walk_gap(w, cause)->flags |= PTD_STEP_ASYNC;
	} else if (!take_common_packet(w, packet)) {
		ptd_walk_withdraw(w, PTD_GAP_BAD_PACKET);
	}
}

/* A TIP.PGD with no FUP: a branch left what is traced. */
static void take_exit(struct ptd_walker *w, const struct ptd_flow_packet *next)
{
	struct ptd_flow_packet packet = *next;
	const struct ptd_step *last = ptd_walk_to_exit(w, &packet);
	enum ptd_gap cause = PTD_GAP_FILTER;

	ptd_walk_consume(w);
	if (!last)
		return;
	if (ptd_walk_peek(w)->kind == PTD_FLOW_STOP) {
		cause = PTD_GAP_STOP;
	} else if (last->kind == PTD_STEP_VM_ENTRY) {
		cause = PTD_GAP_GUEST;
	} else if (last->kind == PTD_STEP_PLAIN && !packet.has_ip) {
		cause = PTD_GAP_FILTER;
	} else if ((last->kind == PTD_STEP_IRET || last->kind == PTD_STEP_FAR) &&
		   !ptd_is_kernel_ip(packet.ip)) {
		cause = PTD_GAP_USER;
		w->at = NULL;
	} else if (w->ring->has_ctl && !ptd_ring_has_filter(w->ring)) {
		ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
		return;
	}
	ptd_walk_gap(w, cause);
}

/* If the walk fails, the packet is still there to come back at. */
static void take_place(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	if (ptd_walk_to(w, packet->ip))
		ptd_walk_consume(w);
}

static void walk_kernel(struct ptd_walker *w)
{
	const struct ptd_flow_packet *packet = w->bit_count ? NULL : ptd_walk_peek(w);

	if (!packet || packet->kind == PTD_FLOW_TNT || packet->kind == PTD_FLOW_TIP)
		ptd_walk_branches(w);
	else if (packet->kind == PTD_FLOW_FUP)
		take_async(w, packet);
	else if (packet->kind == PTD_FLOW_PLACE)
		take_place(w, packet);
	else if (packet->kind == PTD_FLOW_DISABLE)
		take_exit(w, packet);
	else if (!take_common_packet(w, packet))
		ptd_walk_withdraw(w, PTD_GAP_BAD_PACKET);
}

static enum ptd_flow_packet_kind packet_after_this(struct ptd_walker *w)
{
	struct ptd_flow_reader ahead = ptd_flow_reader_fork(&w->reader);

	ptd_flow_reader_next(&ahead);
	return ahead.packet.kind;
}

/*
 * After an overflow a FUP stands alone, and says where tracing went on. Erratum SKD010 may drop
 * it, and then one that follows branches is an interrupt's. APL12 writes one with tracing off.
 */
static void take_fup_after_overflow(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	bool is_on = !w->reader.cursor.errata.apl12 || packet_after_this(w) != PTD_FLOW_ENABLE;

	ptd_walk_consume(w);
	if (is_on)
		come_back(w, packet->ip, false);
}

static void take_fup_while_away(struct ptd_walker *w, const struct ptd_flow_packet *packet)
{
	enum ptd_gap cause;

	if (w->away_for != PTD_GAP_USER && w->away_for != PTD_GAP_GUEST &&
	    !(w->skips_unrecorded && ptd_walk_is_unrecorded(w)) &&
	    ptd_walk_is_ours(w, packet->ip, &cause)) {
		come_back(w, packet->ip, false);
		return;
	}
	ptd_walk_consume(w);
	packet = ptd_walk_peek(w);
	if (packet->kind == PTD_FLOW_TIP) {
		ptd_walk_consume(w);
		come_back(w, packet->ip, true);
	}
}

/*
 * Some CPUs hold a TIP back until the TNT before it is written, and that TNT then has the branches
 * after the TIP too. A TNT that is not full was written to let some packet out at once. If only
 * TIPs follow it, the last of them is that packet.
 */
static bool may_be_deferred(struct ptd_walker *w)
{
	struct ptd_packet_cursor ahead;
	struct ptd_packet next;

	if (!w->dropped_bits || w->defers_tips || w->dropped_full_tnt)
		return w->dropped_bits;
	ahead = ptd_packet_cursor_fork(&w->reader.cursor);
	while (ptd_packet_next(&ahead, &next) == PTD_PACKET_OK) {
		if (next.pt.type != ppt_pad && next.pt.type != ppt_cyc)
			return next.pt.type != ppt_tnt_8 && next.pt.type != ppt_tnt_64;
	}
	return true;
}

static void walk_away(struct ptd_walker *w)
{
	const struct ptd_flow_packet *packet = ptd_walk_peek(w);
	enum ptd_flow_packet_kind kind = packet->kind;
	bool lost = w->away_for >= PTD_GAP_RETURN || w->away_for == PTD_GAP_OVERFLOW;
	bool awaits_fup = w->awaits_fup;

	/* The CPU went on pushing and popping return addresses wherever it wrote packets. */
	if (lost || kind == PTD_FLOW_TNT || kind == PTD_FLOW_TIP)
		forget_returns(w);
	w->awaits_fup &= kind == PTD_FLOW_PLACE && !packet->is_traced;
	if (kind != PTD_FLOW_TIP)
		w->dropped_bits = kind == PTD_FLOW_TNT;
	switch (kind) {
	case PTD_FLOW_FUP:
		if (awaits_fup && !packet->abort)
			take_fup_after_overflow(w, packet);
		else
			take_fup_while_away(w, packet);
		break;
	case PTD_FLOW_PLACE:
		ptd_walk_consume(w);
		if (lost && packet->is_traced)
			come_back(w, packet->ip, false);
		break;
	case PTD_FLOW_TIP:
	case PTD_FLOW_ENABLE:
		lost &= may_be_deferred(w);
		ptd_walk_consume(w);
		if (!lost)
			come_back(w, packet->ip, false);
		break;
	case PTD_FLOW_TNT:
	case PTD_FLOW_DISABLE:
		w->dropped_full_tnt = packet->full;
		ptd_walk_consume(w);
		break;
	default:
		take_common_packet(w, packet);
	}
}

static void read_psb(struct ptd_walker *w, const struct ptd_period *period, struct ptd_psb *psb)
{
	w->out_of_memory |= !ptd_flow_reader_start(&w->reader, w->blocks.history->capture, w->ring,
						   period, psb);
}

void ptd_walker_start(struct ptd_walker *w, const struct ptd_ring *ring, uint64_t start)
{
	bool follows = w->ring == ring && w->next_period.start == start;

	if (w->ring != ring) {
		w->ring = ring;
		w->first_psb = ptd_next_psb(ring, 0);
		w->is_guest_ring = ptd_ring_is_of_guest(w->blocks.history->capture, ring);
	}
	w->period = follows ? w->next_period : ptd_period_at(ring, start);
	w->next_period = ptd_period_at(ring, w->period.end);
	read_psb(w, &w->next_period, &w->next_psb);
	read_psb(w, &w->period, &w->psb);

	w->batch_steps = BATCH_STEPS;
	w->started = w->defers_tips = w->awaits_fup = w->dropped_bits = false;
	w->may_have_synced = w->skips_unrecorded = false;
	w->count = w->nodes_tried = w->bit_count = w->interrupted = 0;
	w->returns.depth = 0;
	w->returns.incomplete = false;
	w->now = w->psb.tsc;
	w->pending = (struct ptd_pending_time){ 0 };
	w->mode = PTD_WALK_AWAY;
	w->at = NULL;
}

static bool is_unverified(const struct ptd_walker *w, bool is_first)
{
	const struct ptd_history *history = w->blocks.history;

	if (w->period.start < w->ring->unrecorded_end && !history->capture->sideband.has_all_sites)
		return true;
	return (is_first || (w->ring->ctl & PTD_CTL_TSC_EN)) &&
	       !ptd_history_covers(history, w->ring, w->now);
}

/* New trace meets old in this period, at a place that only its timing and its flow point to. */
static bool is_unproved(const struct ptd_walker *w)
{
	return w->ring->head_inferred && w->ring->wrapped && w->period.hole &&
	       w->period.hole->cause == PTD_HOLE_DOUBT;
}

static void begin_period(struct ptd_walker *w)
{
	const struct ptd_history *history = w->blocks.history;
	bool is_first = w->period.start == w->first_psb;
	/* The next flow packet may bring another mode, so this comes before the look at it. */
	bool starts_in_ours = ptd_walk_is_ours(w, w->psb.ip, &w->away_for);
	/* Erratum BDM70: a PSB+ just before a TIP.PGE may hold a FUP though tracing was off. */
	bool is_on = w->psb.has_ip && ptd_walk_peek(w)->kind != PTD_FLOW_ENABLE;

	ptd_sideband_seek(&w->progress, ptd_ring_sideband(history->capture, w->ring),
			  (struct ptd_when){ w->now, w->now });
	if (is_on && starts_in_ours) {
		w->mode = PTD_WALK_KERNEL;
		w->at = ptd_blocks_get(&w->blocks, w->psb.ip);
	} else if (!is_on) {
		w->away_for = ptd_ring_has_filter(w->ring) ? PTD_GAP_FILTER : PTD_GAP_USER;
	}
	ptd_walk_event(w, PTD_STEP_BEGIN)->target = ptd_walk_next_switch(w);
	if (is_first && is_on && !w->at)
		ptd_walk_gap(w, w->away_for);
	if (w->period.synced && is_unverified(w, is_first))
		ptd_walk_gap(w, PTD_GAP_UNVERIFIED);
	if (w->period.synced && is_unproved(w))
		ptd_walk_gap(w, PTD_GAP_UNPROVED);
	ptd_walk_be_sure(w);
}

bool ptd_walker_next(struct ptd_walker *w, struct ptd_flow *flow)
{
	uint64_t end_tsc = w->period.end < w->ring->length ? w->next_psb.tsc : w->ring->stop_tsc;

	if (w->mode == PTD_WALK_DONE || w->out_of_memory)
		return false;
	w->flow = flow;
	flow->psb = w->period.start;
	flow->first_count = w->count;
	flow->start_tsc = w->now;
	flow->end_tsc = end_tsc && end_tsc >= w->psb.tsc ? end_tsc : PTD_TSC_NEVER;
	flow->steps.count = flow->ticks.count = flow->own_steps.used = flow->gaps = 0;
	flow->transfers.count = 0;
	w->seen = (struct ptd_transfer){ 0 };
	w->pending.before = 0;
	ptd_walk_be_sure(w);
	if (!w->started)
		begin_period(w);
	w->started = true;
	w->first_at = w->at;
	w->first_steps = flow->steps.count;

	while (w->mode != PTD_WALK_DONE && !w->out_of_memory && w->sure_steps < w->batch_steps &&
	       flow->steps.count < PTD_MAX_BATCH_STEPS) {
		if (w->mode == PTD_WALK_KERNEL)
			walk_kernel(w);
		else
			walk_away(w);
	}
	ptd_walk_event(w, PTD_STEP_END);
	/* The end leads to no step. */
	if ((w->makes_transfers || w->tally) && ptd_walk_note_transfers(w, 0))
		flow->transfers.count--;
	if (w->mode == PTD_WALK_DONE)
		ptd_walk_settle_time(w);
	else
		w->count = ptd_flow_end_count(flow);
	w->out_of_memory |= w->blocks.out_of_memory;
	return !w->out_of_memory;
}
