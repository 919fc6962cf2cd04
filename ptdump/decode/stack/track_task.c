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

static struct ptd_outlook *outlook_being_learned(struct ptd_tracker *t)
{
	if (!t->learning || t->context.id >= t->learning->contexts.count)
		return NULL;
	return &t->learning->contexts.items[t->context.id];
}

static void count_outer_frames(struct ptd_tracker *t)
{
	const struct ptd_outer_frame *frames;

	t->outer_count = ptd_outer_frames(t->hindsight, &t->context, &frames);
}

/* Switches are known by their functions' names. Unseen, they would leave the wrong task in place. */
static bool sees_switches(const struct ptd_tracker *t)
{
	return t->capture->symbols.table.count > 1;
}

static const struct ptd_task *recorded_task(const struct ptd_tracker *t)
{
	if (t->ring->cpu < 0 && t->ring->task.pid >= 0)
		return &t->ring->task;
	return sees_switches(t) ? ptd_side_task(t->side, t->next_switch) : NULL;
}

static void infer_outer_frames(struct ptd_tracker *t, bool sleeps)
{
	if (!t->side && outlook_being_learned(t) && t->learning->frames.count < MAX_LEARNED)
		t->out_of_memory |= !ptd_sleepers_leave(&t->sleepers, t->learning, &t->context,
							sleeps);
}

static void start_context(struct ptd_tracker *t, enum ptd_origin origin)
{
	struct ptd_context *context = &t->context;
	struct ptd_outlook outlook = { .was_switched_in = origin == PTD_ORIGIN_SWITCH,
				       .inferred_origin = PTD_ORIGIN_SWITCH };

	infer_outer_frames(t, origin == PTD_ORIGIN_SWITCH);

	context->frames.count = 0;
	*context = (struct ptd_context){
		.id = t->context_count++,
		.task = recorded_task(t),
		.frames = context->frames,
		.origin = origin,
	};
	if (t->learning && t->learning->contexts.count < MAX_LEARNED)
		t->out_of_memory |= !ptd_vec_push(&t->learning->contexts, outlook);
	if (!context->task && t->hindsight && context->id < t->hindsight->contexts.count)
		context->task = t->hindsight->contexts.items[context->id].task;
	count_outer_frames(t);
}

void ptd_track_set_root(struct ptd_tracker *t, enum ptd_origin origin)
{
	t->context.frames.count = 0;
	t->context.origin = origin;
	t->context.overflowed = false;
	t->context.transit = (struct ptd_transit){ 0 };
	t->outer_count = 0;
}

void ptd_track_underflow(struct ptd_tracker *t, const struct ptd_step *step, bool is_interrupt)
{
	struct ptd_outlook *outlook = outlook_being_learned(t);
	struct ptd_outer_frame frame = { t->context.id, ptd_step_place(step), is_interrupt, false };

	if (t->context.overflowed || ptd_origin_is_root(t->context.origin))
		return;
	if (outlook && t->learning->frames.count < MAX_LEARNED) {
		if (ptd_vec_push(&t->learning->frames, frame))
			outlook->frame_count++;
		else
			t->out_of_memory = true;
	}
	t->context.outer_used++;
	t->outer_count -= t->outer_count > 0;
}

void ptd_track_found_idle(struct ptd_tracker *t)
{
	struct ptd_outlook *outlook = outlook_being_learned(t);

	if (outlook && !t->context.joined)
		outlook->task = &t->learning->idle;
}

static void swap_contexts(struct ptd_context *a, struct ptd_context *b)
{
	struct ptd_context old = *a;

	*a = *b;
	*b = old;
}

/* The slot of @task; failing that a free one, or the oldest. NULL when memory is short. */
static struct ptd_context *find_bed(struct ptd_tracker *t, const struct ptd_task *task)
{
	struct ptd_context *oldest = NULL;

	ptd_vec_for_each(bed, &t->asleep) {
		if (bed->task && bed->task->pid == task->pid)
			return bed;
		if (!oldest || bed->left_tsc < oldest->left_tsc)
			oldest = bed;
	}
	if (oldest && (!oldest->task || t->asleep.count == MAX_ASLEEP))
		return oldest;
	if (ptd_vec_push(&t->asleep, (struct ptd_context){ 0 }))
		return ptd_vec_last(&t->asleep);
	t->out_of_memory = true;
	return NULL;
}

/* Switches by the logger's record. False if the incoming task's stack is not known. */
static bool switch_by_record(struct ptd_tracker *t, const struct ptd_switch *record)
{
	struct ptd_context *bed = find_bed(t, &record->prev);

	if (!bed)
		return false;
	t->context.task = &record->prev;
	t->context.left_tsc = record->tsc;
	swap_contexts(&t->context, bed);

	bed = find_bed(t, &record->next);
	if (!bed || !bed->task || bed->task->pid != record->next.pid ||
	    !ptd_side_task_stayed(t->capture, t->ring->cpu, record->next.pid,
				  (struct ptd_when){ bed->left_tsc, record->tsc }))
		return false;
	swap_contexts(&t->context, bed);
	bed->task = NULL;
	bed->left_tsc = 0;
	t->context.task = &record->next;
	count_outer_frames(t);
	return true;
}

/* A task may have run, and changed its stack, in a stretch that we could not follow. */
static void forget_sleepers(struct ptd_tracker *t)
{
	ptd_vec_for_each(bed, &t->asleep) {
		bed->task = NULL;
		bed->left_tsc = 0;
	}
}

static const struct ptd_switch *last_entry(const struct ptd_tracker *t)
{
	bool recorded = t->side && t->next_switch && t->next_switch <= t->side->switches.count;

	return recorded ? &t->side->switches.items[t->next_switch - 1] : NULL;
}

/* The logger has written an entry. A new name counts at once, and a switch when the stack changes. */
void ptd_track_pass_entry(struct ptd_tracker *t, const struct ptd_step *step)
{
	const struct ptd_switch *entry;

	t->next_switch = step->target;
	entry = last_entry(t);
	if (entry && entry->prev.pid == entry->next.pid)
		t->context.task = recorded_task(t);
}

void ptd_track_switch(struct ptd_tracker *t, const struct ptd_step *step)
{
	const struct ptd_switch *record = last_entry(t);
	struct ptd_move move = { .kind = PTD_MOVE_SWITCH, .to = ptd_step_place(step) };

	if (!record)
		forget_sleepers(t);
	if (!record || !switch_by_record(t, record))
		start_context(t, PTD_ORIGIN_SWITCH);
	move.task = record ? &record->next : NULL;
	ptd_track_report(t, &move);
}

void ptd_track_begin(struct ptd_tracker *t, const struct ptd_step *step)
{
	t->next_switch = step->target;
	if (!t->has_begun) {
		t->has_begun = true;
		t->is_away = !(step->flags & PTD_STEP_HAS_IP);
		start_context(t, PTD_ORIGIN_START);
	} else if (t->is_away && (step->flags & PTD_STEP_HAS_IP)) {
		ptd_track_resume(t, step);
	} else if (!t->context.task && !t->is_away) {
		t->context.task = recorded_task(t);
	}
}

void ptd_track_gap(struct ptd_tracker *t, const struct ptd_step *step)
{
	struct ptd_move move = { .kind = PTD_MOVE_GAP,
				 .gap = step->gap,
				 .from = ptd_step_place(step) };

	if (!ptd_gaps[step->gap].is_remark) {
		/* Of several causes in a row, one that loses the stack is what counts. */
		if (!t->is_away || !t->saw_gap || t->away_for <= PTD_GAP_GUEST)
			t->away_for = step->gap;
		t->left_at = !t->is_away && (step->flags & PTD_STEP_ASYNC) ? step->ip : 0;
		t->is_away = t->saw_gap = true;
		if (t->away_for == PTD_GAP_USER)
			ptd_track_set_root(t, PTD_ORIGIN_USER);
	}
	move.unloaded = step->unloaded;
	ptd_track_report(t, &move);
}

/* Whether the stack from before a gap goes on at @step, where a filter, an SMI or a patch made it. */
static bool rejoins(struct ptd_tracker *t, const struct ptd_step *step, enum ptd_gap cause)
{
	struct ptd_context *context = &t->context;
	const struct ptd_task *task = recorded_task(t);

	/* The walker ends such a gap in the frame in which it began. */
	if (cause == PTD_GAP_EITHER)
		return true;
	if ((cause != PTD_GAP_FILTER && cause != PTD_GAP_OFF) ||
	    (task && context->task && task->pid != context->task->pid))
		return false;
	if (step->ip != t->left_at) {
		if (cause != PTD_GAP_FILTER || !context->frames.count ||
		    ptd_vec_last(&context->frames)->back != step->ip)
			return false;
		context->frames.count--;
		context->transit = (struct ptd_transit){ 0 };
	}
	context->joined |= cause == PTD_GAP_FILTER;
	context->task = task ?: context->joined ? NULL : context->task;
	return true;
}

void ptd_track_resume(struct ptd_tracker *t, const struct ptd_step *step)
{
	bool is_entry = (step->flags & PTD_STEP_AT_ENTRY) || step->role == PTD_ROLE_IRQ_STUBS;
	bool is_filtered = ptd_ring_has_filter(t->ring);
	struct ptd_move move = { .kind = PTD_MOVE_RESUME, .to = ptd_step_place(step) };

	/* A segment that starts with tracing off does not say why, so its walker assumed user mode. */
	if (step->kind == PTD_STEP_RESUME && step->gap == PTD_GAP_USER && !is_filtered &&
	    (is_entry || (!step->sym && t->away_for == PTD_GAP_USER)))
		move.kind = PTD_MOVE_ENTER;
	move.gap = t->saw_gap ? t->away_for : step->gap;
	if (move.gap == PTD_GAP_USER && move.kind != PTD_MOVE_ENTER)
		move.gap = is_filtered ? PTD_GAP_FILTER : PTD_GAP_OFF;
	t->next_switch = step->target;
	t->is_away = false;

	if (move.gap > PTD_GAP_GUEST && !rejoins(t, step, move.gap)) {
		move.restarts = true;
		forget_sleepers(t);
		start_context(t, t->saw_gap ? PTD_ORIGIN_GAP : PTD_ORIGIN_START);
		t->context.lost_to = move.gap;
	}
	if (move.kind == PTD_MOVE_ENTER) {
		ptd_track_set_root(t, PTD_ORIGIN_USER);
		t->context.task = recorded_task(t) ?: t->context.task;
	}
	ptd_track_report(t, &move);
}

/* A CPU never switches tasks again once it is in one of these. */
static const char *const final_functions[] = {
	"panic",
	"vpanic",
	"__crash_kexec",
	"crash_nmi_callback",
	"kdump_nmi_callback",
	"cpu_emergency_stop_pt",
	"stop_this_cpu",
	NULL,
};

/*
 * Whether the dump's word on the CPU's task holds for the stack that the ring ends on. A trace can
 * end well before the dump, as it does when the logger freezes, so the stack itself has to show it.
 */
static bool ends_in_current_task(const struct ptd_tracker *t)
{
	const struct ptd_ring *ring = t->ring;

	if (!sees_switches(t) || ring->task.pid < 0 || ring->ended_early ||
	    ptd_ring_has_filter(ring) || ptd_next_psb(ring, t->pos.psb + 1) < ring->length)
		return false;
	ptd_vec_for_each(frame, &t->context.frames)
		if (ptd_name_matches_any(ptd_symbol_name(&t->capture->symbols, frame->entry.sym),
					 final_functions) ||
		    ptd_name_matches_any(ptd_symbol_name(&t->capture->symbols, frame->from.sym),
					 final_functions))
			return true;
	return false;
}

enum ptd_status ptd_hindsight_learn(struct ptd_hindsight *hindsight, struct ptd_engine *engine,
				    const struct ptd_ring *ring, uint64_t first, uint64_t last,
				    struct ptd_error *err)
{
	PTD_AUTO(ptd_tracker_fini) struct ptd_tracker tracker = { 0 };
	struct ptd_outlook *outlook;

	snprintf(hindsight->idle.comm, sizeof(hindsight->idle.comm), "swapper/%d", ring->cpu);
	ptd_tracker_init(&tracker, engine->capture, ring);
	tracker.learning = hindsight;
	tracker.bound.pos = (struct ptd_pos){ last, UINT64_MAX };
	PTD_TRY(ptd_tracker_run(&tracker, engine, first, err));
	outlook = outlook_being_learned(&tracker);
	if (outlook && !outlook->task && ends_in_current_task(&tracker))
		outlook->task = &ring->task;
	infer_outer_frames(&tracker, false);
	return !tracker.out_of_memory && ptd_hindsight_seal(hindsight) ? PTD_OK :
									 ptd_fail_memory(err);
}
