// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which stack is in use after a task switch or a gap. Sleeping tasks look alike from the
 * inside, so a stack is taken up again only on proof. Otherwise a new one starts, and its outer
 * frames are learned as they return.
 */
#include "decode/stack/track.h"

#include <stdio.h>

#include "capture/ranges.h"
#include "decode/flow/known_functions.h"

#define MAX_ASLEEP 128
#define MAX_LEARNED (1u << 20)
/* Lines wait for their indentation while an unwind may come, so it counts only this soon. */
#define UNWIND_BYTES (128u << 10)
#define MAX_UNWINDS 64

static struct ptd_stack_future *future_being_learned(struct ptd_tracker *t)
{
	if (!t->learning || t->cpu.stack.id >= t->learning->stacks.count)
		return NULL;
	return &t->learning->stacks.items[t->cpu.stack.id];
}

/* Switches are known by their functions' names. Unseen, they would leave the wrong task in place. */
static bool sees_switches(const struct ptd_tracker *t)
{
	return t->cpu.capture->symbols.table.count > 1;
}

static const struct ptd_task *recorded_task(const struct ptd_tracker *t)
{
	if (t->cpu.ring->cpu < 0 && t->cpu.ring->task.pid >= 0)
		return &t->cpu.ring->task;
	if (!sees_switches(t))
		return NULL;
	return t->sideband ? ptd_sideband_task(t->sideband, t->next_switch) :
			     ptd_task_after(&t->tasks, ptd_task_cursor_change(&t->tasks, 0));
}

/* The present stack has been that of @change's task all along. A name from later would be false. */
static void learn_task(struct ptd_tracker *t, const struct ptd_task_change *change)
{
	struct ptd_stack_future *future = future_being_learned(t);

	if (future && !future->task && change && change->kind != PTD_CHANGE_RENAME &&
	    sees_switches(t))
		future->task = ptd_task_after(&t->tasks, change);
}

/* Under perf, the cursor has moved while the stack stayed. */
static void follow_cursor(struct ptd_tracker *t)
{
	if (!t->tasks.count)
		return;
	t->cpu.stack.task = recorded_task(t);
	learn_task(t, ptd_task_cursor_change(&t->tasks, 0));
}

void ptd_track_rename(struct ptd_tracker *t)
{
	ptd_task_cursor_rename(&t->tasks, ptd_track_when(t));
	follow_cursor(t);
}

static void leave_stack(struct ptd_tracker *t, uint32_t sleeps_at)
{
	if (t->tasks.count && future_being_learned(t) && t->learning->frames.count < MAX_LEARNED)
		t->out_of_memory |= !ptd_past_stacks_leave(&t->past_stacks, t->learning,
							   &t->cpu.stack, sleeps_at);
}

static void begin_use(struct ptd_tracker *t)
{
	t->stack_psb = t->flow->psb;
	t->unwinds = 0;
}

/*
 * The stack has just been left or emptied, so nothing before this point bears on what follows. That
 * is not so in a gap whose start was not seen, nor with the logger, which brings old stacks back.
 */
static void forget_past(struct ptd_tracker *t)
{
	t->is_exact |= t->cpu.index && !t->sideband && t->tasks.is_settled;
}

static void start_stack(struct ptd_tracker *t, enum ptd_origin origin)
{
	struct ptd_stack *stack = &t->cpu.stack;
	const struct ptd_task_change *change = origin == PTD_ORIGIN_SWITCH ?
						       ptd_task_cursor_change(&t->tasks, 0) :
						       NULL;
	struct ptd_stack_future future = { .slept_at = change ? change->slept_at : 0,
					   .recalled_origin = PTD_ORIGIN_SWITCH };

	leave_stack(t, change ? change - t->tasks.changes : 0);
	begin_use(t);

	stack->frames.count = 0;
	*stack = (struct ptd_stack){
		.id = t->stack_count++,
		.task = recorded_task(t),
		.frames = stack->frames,
		.origin = origin,
	};
	if (t->learning && t->learning->stacks.count < MAX_LEARNED)
		t->out_of_memory |= !ptd_vec_push(&t->learning->stacks, future);
}

void ptd_track_set_root(struct ptd_tracker *t, enum ptd_origin origin)
{
	t->cpu.stack.frames.count = 0;
	t->cpu.stack.origin = origin;
	t->cpu.stack.overflowed = false;
	t->cpu.stack.transit = (struct ptd_transit){ 0 };
	if (!ptd_ring_has_filter(t->cpu.ring))
		forget_past(t);
}

static bool may_unwind(const struct ptd_tracker *t, uint64_t psb)
{
	return !t->cpu.stack.overflowed && !ptd_origin_is_root(t->cpu.stack.origin) &&
	       psb <= t->stack_psb + UNWIND_BYTES && t->unwinds < MAX_UNWINDS;
}

bool ptd_tracker_may_unwind(const struct ptd_cpu *cpu)
{
	return may_unwind((const struct ptd_tracker *)cpu, cpu->pos.psb);
}

void ptd_track_underflow(struct ptd_tracker *t, const struct ptd_step *step, bool is_interrupt)
{
	struct ptd_stack_future *future = future_being_learned(t);
	struct ptd_outer_frame frame = { t->cpu.stack.id, ptd_step_place(step), is_interrupt,
					 false };

	if (t->cpu.stack.overflowed || ptd_origin_is_root(t->cpu.stack.origin))
		return;
	if (future && t->learning->frames.count < MAX_LEARNED) {
		if (ptd_vec_push(&t->learning->frames, frame))
			future->frame_count++;
		else
			t->out_of_memory = true;
	}
	t->cpu.stack.outer_used++;
	if (may_unwind(t, t->flow->psb)) {
		t->unwinds++;
		ptd_track_report(t, &(struct ptd_move){ .kind = PTD_MOVE_UNWIND });
	}
}

void ptd_track_found_idle(struct ptd_tracker *t)
{
	struct ptd_stack_future *future = future_being_learned(t);

	if (future && !t->cpu.stack.joined)
		future->task = &t->learning->idle;
}

/* The slot of @task; failing that a free one, or the oldest. NULL when memory is short. */
static struct ptd_stack *find_slot(struct ptd_tracker *t, const struct ptd_task *task)
{
	struct ptd_stack *oldest = NULL;

	ptd_vec_for_each(slot, &t->asleep) {
		if (slot->task && slot->task->pid == task->pid)
			return slot;
		if (!oldest || slot->left_tsc < oldest->left_tsc)
			oldest = slot;
	}
	if (oldest && (!oldest->task || t->asleep.count == MAX_ASLEEP))
		return oldest;
	if (ptd_vec_push(&t->asleep, (struct ptd_stack){ 0 }))
		return ptd_vec_last(&t->asleep);
	t->out_of_memory = true;
	return NULL;
}

/* Switches by the logger's record. False if the incoming task's stack is not known. */
static bool switch_by_record(struct ptd_tracker *t, const struct ptd_switch *record)
{
	struct ptd_stack *slot = find_slot(t, &record->prev);

	if (!slot)
		return false;
	t->cpu.stack.task = &record->prev;
	t->cpu.stack.left_tsc = record->tsc;
	PTD_SWAP(t->cpu.stack, *slot);

	slot = find_slot(t, &record->next);
	if (!slot || !slot->task || slot->task->pid != record->next.pid ||
	    !ptd_sideband_task_stayed(t->cpu.capture, t->cpu.ring->cpu, record->next.pid,
				      (struct ptd_when){ slot->left_tsc, record->tsc }))
		return false;
	PTD_SWAP(t->cpu.stack, *slot);
	slot->task = NULL;
	slot->left_tsc = 0;
	t->cpu.stack.task = &record->next;
	begin_use(t);
	return true;
}

/* A task may have run, and changed its stack, in a stretch that we could not follow. */
static void forget_asleep(struct ptd_tracker *t)
{
	ptd_vec_for_each(slot, &t->asleep) {
		slot->task = NULL;
		slot->left_tsc = 0;
	}
}

static const struct ptd_switch *last_entry(const struct ptd_tracker *t)
{
	bool recorded = t->sideband && t->next_switch &&
			t->next_switch <= t->sideband->switches.count;

	return recorded ? &t->sideband->switches.items[t->next_switch - 1] : NULL;
}

/* The logger has written an entry. A new name counts at once, and a switch when the stack changes. */
void ptd_track_pass_entry(struct ptd_tracker *t, const struct ptd_step *step)
{
	const struct ptd_switch *entry;

	t->next_switch = step->target;
	entry = last_entry(t);
	if (entry && entry->prev.pid == entry->next.pid)
		t->cpu.stack.task = recorded_task(t);
}

void ptd_track_switch(struct ptd_tracker *t, const struct ptd_step *step)
{
	const struct ptd_switch *record = last_entry(t);
	struct ptd_move move = { .kind = PTD_MOVE_SWITCH, .to = ptd_step_place(step) };

	ptd_task_cursor_switch(&t->tasks, ptd_track_when(t));
	learn_task(t, ptd_task_cursor_change(&t->tasks, 1));
	if (!record)
		forget_asleep(t);
	move.stayed = record && switch_by_record(t, record);
	if (!move.stayed)
		start_stack(t, PTD_ORIGIN_SWITCH);
	forget_past(t);
	move.stayed |= t->tasks.passed && ptd_task_cursor_change(&t->tasks, 0)->slept_at;
	move.task = record ? &record->next : t->tasks.count ? t->cpu.stack.task : NULL;
	ptd_track_report(t, &move);
}

static enum ptd_origin first_origin(const struct ptd_tracker *t)
{
	return t->is_exact ? PTD_ORIGIN_START : PTD_ORIGIN_UNREAD;
}

void ptd_track_begin(struct ptd_tracker *t, const struct ptd_step *step)
{
	t->next_switch = step->target;
	if (t->cpu.is_away && t->cpu.away_for > PTD_GAP_GUEST)
		t->tasks.passed = 0;
	ptd_task_cursor_begin(&t->tasks, t->flow->start_tsc);
	if (!t->has_begun) {
		t->has_begun = true;
		t->cpu.is_away = !(step->flags & PTD_STEP_HAS_IP);
		start_stack(t, first_origin(t));
	} else if (t->cpu.is_away && (step->flags & PTD_STEP_HAS_IP)) {
		ptd_track_resume(t, step);
	} else if (!t->cpu.stack.task && !t->cpu.is_away) {
		t->cpu.stack.task = recorded_task(t);
	}
	if (!t->cpu.is_away || t->cpu.away_for <= PTD_GAP_GUEST)
		follow_cursor(t);
}

void ptd_track_gap(struct ptd_tracker *t, const struct ptd_step *step)
{
	struct ptd_move move = { .kind = PTD_MOVE_GAP,
				 .gap = step->gap,
				 .from = ptd_step_place(step) };

	if (!ptd_gaps[step->gap].is_remark) {
		/* Of several causes in a row, one that loses the stack is what counts. */
		if (!t->cpu.is_away || !t->cpu.saw_gap || t->cpu.away_for <= PTD_GAP_GUEST)
			t->cpu.away_for = step->gap;
		t->left_at = !t->cpu.is_away && (step->flags & PTD_STEP_ASYNC) ? step->ip : 0;
		t->cpu.is_away = t->cpu.saw_gap = true;
		if (t->cpu.away_for == PTD_GAP_USER)
			ptd_track_set_root(t, PTD_ORIGIN_USER);
	}
	move.detail = step->detail;
	ptd_track_report(t, &move);
}

/* Whether the stack from before a gap goes on at @step, where a filter, an SMI or a patch made it. */
static bool rejoins(struct ptd_tracker *t, const struct ptd_step *step, enum ptd_gap cause)
{
	struct ptd_stack *stack = &t->cpu.stack;
	const struct ptd_task *task = recorded_task(t);

	/* The walker ends such a gap in the frame in which it began. */
	if (cause == PTD_GAP_EITHER)
		return true;
	if ((cause != PTD_GAP_FILTER && cause != PTD_GAP_OFF) ||
	    (task && stack->task && task->pid != stack->task->pid))
		return false;
	if (step->ip != t->left_at) {
		if (cause != PTD_GAP_FILTER || !stack->frames.count ||
		    ptd_vec_last(&stack->frames)->back != step->ip)
			return false;
		stack->frames.count--;
		stack->transit = (struct ptd_transit){ 0 };
	}
	stack->joined |= cause == PTD_GAP_FILTER;
	stack->task = task ?: stack->joined ? NULL : stack->task;
	return true;
}

void ptd_track_resume(struct ptd_tracker *t, const struct ptd_step *step)
{
	bool is_entry = (step->flags & PTD_STEP_AT_ENTRY) || step->fn_kind == PTD_FN_IRQ_STUBS;
	bool is_filtered = ptd_ring_has_filter(t->cpu.ring);
	struct ptd_move move = { .kind = PTD_MOVE_RESUME, .to = ptd_step_place(step) };

	/* A period that starts with tracing off does not say why, so its walker assumed user mode. */
	if (step->kind == PTD_STEP_RESUME && step->gap == PTD_GAP_USER && !is_filtered &&
	    (is_entry || (!step->sym && t->cpu.away_for == PTD_GAP_USER)))
		move.kind = PTD_MOVE_ENTER;
	move.gap = t->cpu.is_away && t->cpu.saw_gap ? t->cpu.away_for : step->gap;
	if (move.gap == PTD_GAP_USER && move.kind != PTD_MOVE_ENTER)
		move.gap = is_filtered ? PTD_GAP_FILTER : PTD_GAP_OFF;
	t->next_switch = step->target;
	t->cpu.is_away = false;
	if (step->kind == PTD_STEP_RESUME)
		ptd_task_cursor_resume(&t->tasks, ptd_track_when(t), move.gap > PTD_GAP_GUEST);

	if (move.gap > PTD_GAP_GUEST && !rejoins(t, step, move.gap)) {
		move.restarts = true;
		forget_asleep(t);
		start_stack(t, t->cpu.saw_gap || t->cpu.index ? PTD_ORIGIN_GAP : first_origin(t));
		t->cpu.stack.lost_to = move.gap;
		/* Frames that were not seen might have carried the stack over a filter's gap. */
		if (move.gap != PTD_GAP_FILTER)
			forget_past(t);
	}
	if (move.kind == PTD_MOVE_ENTER) {
		ptd_track_set_root(t, PTD_ORIGIN_USER);
		t->cpu.stack.task = recorded_task(t) ?: t->cpu.stack.task;
	}
	follow_cursor(t);
	ptd_track_report(t, &move);
}

/*
 * Whether the dump's word on the CPU's task holds for the stack that the ring ends on. A trace can
 * end well before the dump, as it does when the logger freezes, so the stack itself has to show it.
 */
static bool ends_in_current_task(const struct ptd_tracker *t)
{
	const struct ptd_ring *ring = t->cpu.ring;

	if (!sees_switches(t) || ring->task.pid < 0 || ring->ended_early ||
	    ptd_ring_has_filter(ring) || ptd_next_psb(ring, t->cpu.pos.psb + 1) < ring->length)
		return false;
	ptd_vec_for_each(frame, &t->cpu.stack.frames)
		if ((ptd_symbol_traits(&t->cpu.capture->symbols, frame->entry.sym) |
		     ptd_symbol_traits(&t->cpu.capture->symbols, frame->from.sym)) &
		    PTD_FN_IS_FINAL)
			return true;
	return false;
}

bool ptd_tracker_finish_learning(struct ptd_tracker *t)
{
	struct ptd_stack_future *future = future_being_learned(t);

	snprintf(t->learning->idle.comm, sizeof(t->learning->idle.comm), "swapper/%d",
		 t->cpu.ring->cpu);
	if (future && !future->task && ends_in_current_task(t))
		future->task = &t->cpu.ring->task;
	leave_stack(t, 0);
	return !t->out_of_memory && ptd_lookahead_seal(t->learning);
}
