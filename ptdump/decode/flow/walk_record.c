// SPDX-License-Identifier: GPL-2.0
/* Adds the walker's steps, gaps and times to a flow, and takes back those that prove wrong. */
#include "decode/flow/transfer_kind.h"
#include "decode/flow/walk.h"

struct ptd_step *ptd_walk_own_step(struct ptd_walker *w)
{
	struct ptd_step *step = ptd_arena_take(&w->flow->own_steps);

	w->out_of_memory |= !step;
	return step;
}

struct ptd_step *ptd_walk_event(struct ptd_walker *w, enum ptd_step_kind kind)
{
	struct ptd_step *step = ptd_walk_own_step(w);

	if (!step)
		return &w->blocks.spare;
	step->kind = kind;
	if (w->at) {
		step->ip = w->at->ip;
		step->sym = w->at->sym;
		step->fn_kind = w->at->fn_kind;
		step->flags = w->at->flags & (PTD_STEP_HAS_IP | PTD_STEP_AT_ENTRY);
		/* The dump's name for this address may belong to code that came later. */
		if (w->at->kind == PTD_STEP_VARIES && w->now <= w->at->target &&
		    ptd_history_unloaded(w->blocks.history, step->ip, w->now)) {
			step->sym = PTD_NO_SYMBOL;
			step->fn_kind = PTD_FN_NONE;
			step->flags = PTD_STEP_HAS_IP;
		}
	}
	ptd_walk_add(w, step);
	return step;
}

bool ptd_walk_note_transfers(struct ptd_walker *w, size_t more)
{
	struct ptd_flow *flow = w->flow;
	struct ptd_transfer *next, seen = w->seen;

	if (!ptd_vec_reserve(&flow->transfers, flow->steps.count - seen.step + more + 2)) {
		w->out_of_memory = true;
		return false;
	}
	next = flow->transfers.items + flow->transfers.count;
	if (!flow->transfers.count)
		*next++ = seen;
	/* A hop took the next step to be the cached block. */
	if (seen.step < flow->steps.count && next[-1].step == seen.step)
		next[-1].kind = PTD_TRANSFER_UNSORTED;
	while (seen.step < flow->steps.count) {
		const struct ptd_step *step = flow->steps.items[seen.step];

		if (ptd_step_is_event(step) && next[-1].step != seen.step)
			*next++ = seen;
		if (w->tally)
			w->tally[step->sym] += step->count;
		seen.step++;
		seen.count += step->count;
		*next = seen;
		next += ptd_step_is_event(step) ||
			(!w->tally && (step->flags & PTD_STEP_TRANSFERS));
	}
	flow->transfers.count = next - flow->transfers.items;
	w->seen = seen;
	return true;
}

void ptd_walk_be_sure(struct ptd_walker *w)
{
	w->sure_at = w->at;
	w->sure_steps = w->flow->steps.count;
	w->sure_offset = w->reader.cursor.offset;
}

/* Goes back to the last one before step number @count. */
static void take_back_transfers(struct ptd_walker *w, size_t count)
{
	struct ptd_flow *flow = w->flow;
	struct ptd_transfer last = { 0 };

	while (flow->transfers.count && ptd_vec_last(&flow->transfers)->step >= count)
		flow->transfers.count--;
	if (flow->transfers.count)
		last = *ptd_vec_last(&flow->transfers);
	for (size_t i = last.step; w->tally && i < w->seen.step; i++)
		w->tally[flow->steps.items[i]->sym] -= flow->steps.items[i]->count;
	w->seen = (struct ptd_transfer){ last.count, last.step, PTD_TRANSFER_UNSORTED };
}

/* Drops the steps from number @count on. What the ticks say of the rest stays true. */
static void truncate_steps(struct ptd_walker *w, size_t count)
{
	struct ptd_flow *flow = w->flow;

	flow->steps.count = count;
	if (w->seen.step >= count)
		take_back_transfers(w, count);
	for (size_t i = flow->ticks.count; i-- && flow->ticks.items[i].after > count;) {
		flow->ticks.items[i].before = PTD_MIN(flow->ticks.items[i].before, count);
		flow->ticks.items[i].after = count + 1;
	}
	w->pending.before = PTD_MIN(w->pending.before, count);
}

/* A loop in code that we lack gives an address on every turn. That makes one gap, not many. */
static struct ptd_step *reopen_gap(struct ptd_walker *w, enum ptd_gap cause)
{
	const struct ptd_step **steps = w->flow->steps.items;
	size_t count = w->flow->steps.count;

	if (count < 2 || steps[count - 1]->kind != PTD_STEP_RESUME ||
	    steps[count - 2]->kind != PTD_STEP_GAP || steps[count - 2]->gap != cause ||
	    cause < PTD_GAP_RETURN)
		return NULL;
	truncate_steps(w, count - 1);
	return (struct ptd_step *)steps[count - 2];
}

struct ptd_step *ptd_walk_gap(struct ptd_walker *w, enum ptd_gap cause)
{
	struct ptd_step *step = reopen_gap(w, cause) ?: ptd_walk_event(w, PTD_STEP_GAP);

	step->gap = cause;
	w->flow->gaps |= 1u << cause;
	if (!ptd_gaps[cause].is_remark) {
		w->mode = PTD_WALK_AWAY;
		w->away_for = cause;
		w->at = NULL;
		w->dropped_bits = w->bit_count;
		w->dropped_full_tnt = w->is_full_tnt;
		w->bit_count = 0;
		ptd_walk_be_sure(w);
	}
	return step;
}

void ptd_walk_withdraw(struct ptd_walker *w, enum ptd_gap cause)
{
	/*
	 * Other code than ours ran, as when ftrace was on. A wrong way through it can meet a TIP by
	 * chance, so the addresses that seemed sure in this stretch are not.
	 */
	if (cause == PTD_GAP_MISMATCH && w->sure_offset < w->ring->unrecorded_end) {
		w->sure_steps = w->first_steps;
		w->sure_at = w->first_at;
		w->skips_unrecorded = true;
		cause = PTD_GAP_CHANGED;
	}
	truncate_steps(w, w->sure_steps);
	w->at = w->sure_at;
	ptd_walk_gap(w, cause);
}

void ptd_walk_settle_time(struct ptd_walker *w)
{
	struct ptd_flow *flow = w->flow;
	struct ptd_tick tick = {
		.by_tsc = PTD_MIN(w->pending.first, flow->end_tsc),
		.since_tsc = PTD_MIN(w->pending.last, flow->end_tsc),
		.before = w->pending.before,
		.after = flow->steps.count,
	};

	if (w->pending.last == PTD_TSC_UNKNOWN)
		return;
	if (flow->ticks.count)
		tick.after = PTD_MAX(tick.after, ptd_vec_last(&flow->ticks)->after);
	w->out_of_memory |= !ptd_vec_push(&flow->ticks, tick);
	w->now = tick.since_tsc;
	w->pending = (struct ptd_pending_time){ 0 };
}

/*
 * The CPU holds back TNT bits, and TIPs with them, but not timing packets. A time is therefore
 * known to have passed only once we have used a packet that was surely made after it.
 */
void ptd_walk_place_times(struct ptd_walker *w)
{
	const struct ptd_flow_packet *packet = &w->reader.packet;
	struct ptd_pending_time *pending = &w->pending;

	if (!w->bit_count && (!pending->held || packet->kind != PTD_FLOW_TIP))
		ptd_walk_settle_time(w);
	if (packet->last_tsc != PTD_TSC_UNKNOWN) {
		if (pending->last == PTD_TSC_UNKNOWN) {
			pending->first = packet->first_tsc;
			pending->before = w->flow->steps.count;
		}
		pending->last = packet->last_tsc;
	}
	if (pending->last != PTD_TSC_UNKNOWN)
		pending->held |= w->bit_count || (packet->kind == PTD_FLOW_TNT && !packet->full);
}

bool ptd_walk_in_guest(const struct ptd_walker *w)
{
	return w->reader.vmx.mode && !w->is_guest_ring;
}

uint64_t ptd_walk_next_switch(const struct ptd_walker *w)
{
	return w->progress.switch_sure ? w->progress.next_switch : PTD_NO_SWITCH;
}

bool ptd_walk_is_ours(const struct ptd_walker *w, uint64_t ip, enum ptd_gap *cause)
{
	/* Where user mode is not traced, a low address is the kernel running wild, or kexec. */
	bool is_user = !ptd_is_kernel_ip(ip) &&
		       (!w->ring->has_ctl || (w->ring->ctl & PTD_CTL_USER));

	if (ptd_walk_in_guest(w))
		*cause = w->reader.vmx.mode == PTD_VMX_UNKNOWN ? PTD_GAP_OVERFLOW : PTD_GAP_GUEST;
	else
		*cause = is_user ? PTD_GAP_USER : PTD_GAP_MODE;
	return *cause == PTD_GAP_MODE && w->reader.long_mode;
}

void ptd_walk_land(struct ptd_walker *w, uint64_t ip)
{
	enum ptd_gap cause;

	w->at = ptd_walk_is_ours(w, ip, &cause) ? ptd_blocks_get(&w->blocks, ip) : NULL;
	if (!w->at)
		ptd_walk_gap(w, cause);
}

struct ptd_step *ptd_walk_resume(struct ptd_walker *w, struct ptd_step *block)
{
	struct ptd_step *step;

	w->mode = PTD_WALK_KERNEL;
	w->at = block;
	step = ptd_walk_event(w, PTD_STEP_RESUME);
	step->target = ptd_walk_next_switch(w);
	step->gap = w->away_for;
	ptd_walk_be_sure(w);
	return step;
}
