// SPDX-License-Identifier: GPL-2.0
/* Reads a bounded stretch of each ring for what its CPU was doing at the view's end. */
#include "query/final_state.h"

#include "decode/flow/locate.h"
#include "decode/flow/known_functions.h"
#include "report/text/call_line.h"

/* The other CPUs share a budget, so that the summary of a large machine is quick too. */
#define CRASHED_LOOK_BACK (2u << 20)
#define SHARED_LOOK_BACK (8u << 20)
#define MIN_LOOK_BACK (32u << 10)
#define MAX_LOOK_BACK (512u << 10)

#define CRASHED_LINES 16
#define OTHER_LINES 10
#define MAX_LINES 1000
/* Calls further than this below the final stack are only detail. */
#define DETAIL_DEPTH 2
#define KEPT_LINES 4096
#define MAX_NESTING 8

/* Each interrupt gets a level of its own, which goes when it returns. */
struct level {
	struct ptd_folder folder;
	struct ptd_line_list lines;
};

struct reader {
	struct ptd_story *story;
	struct level levels[MAX_NESTING];
	size_t nesting;
	struct ptd_line_list taken;
	size_t stray_context;
	uint64_t last_interrupt; /* the instruction count when one last returned */
	bool out_of_memory;
	struct ptd_pos last_calls_end;
};

static const char *const idle_functions[] = {
	"default_idle_call",   "default_idle",	   "cpuidle_enter",    "cpuidle_enter_state",
	"cpu_idle_poll",       "mwait_idle",	   "intel_idle*",      "native_safe_halt",
	"pv_native_safe_halt", "play_dead_common", "native_play_dead", NULL,
};

static void reader_free(struct reader **reader)
{
	for (size_t i = 0; *reader && i < MAX_NESTING; i++) {
		ptd_folder_fini(&(*reader)->levels[i].folder);
		ptd_vec_fini(&(*reader)->levels[i].lines.all);
	}
	if (*reader)
		ptd_vec_fini(&(*reader)->taken.all);
	free(*reader);
}

static void append_lines(struct reader *reader, struct ptd_line_list *to,
			 const struct ptd_line_list *from)
{
	if (to->all.count > 2 * KEPT_LINES) {
		memmove(to->all.items, to->all.items + to->all.count - KEPT_LINES,
			KEPT_LINES * sizeof(*to->all.items));
		to->all.count = KEPT_LINES;
	}
	ptd_vec_for_each(line, &from->all)
		if (ptd_line_is_shown(line))
			reader->out_of_memory |= !ptd_vec_push(&to->all, *line);
}

static void take_lines(struct reader *reader, struct level *level, bool flush)
{
	ptd_folder_take(&level->folder, &reader->taken, flush);
	reader->out_of_memory |= level->folder.out_of_memory;
	append_lines(reader, &level->lines, &reader->taken);
}

/* Makes the interrupts that are under way part of the story. */
static void keep_interrupts(struct reader *reader)
{
	struct level *base = &reader->levels[0];

	take_lines(reader, base, true);
	for (size_t i = 1; i <= reader->nesting; i++) {
		take_lines(reader, &reader->levels[i], true);
		append_lines(reader, &base->lines, &reader->levels[i].lines);
		base->folder.taken_index = reader->levels[i].folder.taken_index;
	}
	reader->nesting = 0;
}

static void enter_interrupt(struct reader *reader)
{
	struct ptd_folder *outer, *folder;

	if (reader->nesting == MAX_NESTING - 1)
		keep_interrupts(reader);
	outer = &reader->levels[reader->nesting].folder;
	folder = &reader->levels[++reader->nesting].folder;
	ptd_folder_take(folder, &reader->taken, true);
	reader->levels[reader->nesting].lines.all.count = 0;
	folder->taken_index = outer->taken_index;
	ptd_vec_for_each(line, &outer->lines.all)
		if (ptd_line_is_shown(line))
			folder->taken_index = line->end_index;
}

static void on_move(void *ctx, const struct ptd_tracker *tracker, const struct ptd_move *move)
{
	struct reader *reader = ctx;
	struct ptd_story *story = reader->story;
	struct level *level;

	if (!ptd_pos_before(move->pos, reader->last_calls_end))
		return;
	switch (move->kind) {
	case PTD_MOVE_INTERRUPT:
		enter_interrupt(reader);
		break;
	case PTD_MOVE_IRET:
		reader->last_interrupt = reader->nesting ? move->index : reader->last_interrupt;
		reader->nesting -= reader->nesting > 0;
		return;
	case PTD_MOVE_STRAY:
		story->has_stray = true;
		story->stray = *move;
		reader->stray_context = tracker->context.id;
		break;
	case PTD_MOVE_GAP:
		story->saw_patching |= ptd_gaps[move->gap].is_warning &&
				       move->gap != PTD_GAP_ASTRAY;
		story->damage = ptd_gaps[move->gap].is_damage ? move->gap : story->damage;
		break;
	case PTD_MOVE_ENTER:
		story->has_stray = false;
		/* fall through */
	case PTD_MOVE_SWITCH:
	case PTD_MOVE_RESUME:
		keep_interrupts(reader);
		break;
	default:
		break;
	}
	level = &reader->levels[reader->nesting];
	ptd_folder_add(&level->folder, tracker, move);
	if (level->folder.sealed > KEPT_LINES / 16)
		take_lines(reader, level, false);
}

static bool starts_a_stack(const struct ptd_line *line)
{
	return line->move.kind == PTD_MOVE_ENTER || line->move.kind == PTD_MOVE_SWITCH ||
	       (line->move.kind == PTD_MOVE_RESUME && line->move.restarts);
}

/* Picks the last @wanted lines of the final stack, less the detail of calls that have returned. */
static void pick_lines(struct reader *reader, uint64_t wanted)
{
	const struct ptd_line_list *all = &reader->levels[0].lines;
	struct ptd_story *story = reader->story;
	struct ptd_line_list *picked = &story->lines;
	unsigned int floor = UINT32_MAX;
	size_t in_body = 0;

	for (size_t i = all->all.count; i-- && picked->all.count < wanted;) {
		const struct ptd_line *line = &all->all.items[i];
		unsigned int level = ptd_line_level(line);
		bool is_detail = !in_body && floor != UINT32_MAX && level > floor + DETAIL_DEPTH &&
				 line->move.kind != PTD_MOVE_GAP;

		in_body -= in_body > 0;
		story->hides_deeper_calls |= is_detail;
		if (is_detail)
			continue;
		reader->out_of_memory |= !ptd_vec_push(&picked->all, *line);
		story->hides_interrupts = line->move.index < reader->last_interrupt;
		floor = PTD_MIN(floor, level);
		in_body = PTD_MAX(in_body, line->body);
		if (starts_a_stack(line))
			break;
	}
	for (size_t i = 0; i < picked->all.count / 2; i++) {
		struct ptd_line line = picked->all.items[i];

		picked->all.items[i] = picked->all.items[picked->all.count - 1 - i];
		picked->all.items[picked->all.count - 1 - i] = line;
	}
}

static enum ptd_activity find_activity(const struct ptd_tracker *tracker,
				       const struct ptd_backtrace *trace)
{
	bool is_idle = false;

	if (!tracker->here.ip && !tracker->saw_gap)
		return PTD_ACTIVITY_NONE;
	if (tracker->is_away && (tracker->away_for <= PTD_GAP_FILTER || !tracker->here.ip))
		return PTD_ACTIVITY_AWAY;
	/* A CPU may have woken in trace that is lost, or after its ring ended. */
	if ((tracker->is_away && tracker->away_for != PTD_GAP_OFF &&
	     tracker->away_for != PTD_GAP_DOUBT) ||
	    (!tracker->is_done && tracker->ring->ended_early && !tracker->ring->offline))
		return PTD_ACTIVITY_KERNEL;
	ptd_vec_for_each(entry, &trace->entries) {
		if (entry->left_by >= PTD_FRAME_INTERRUPT)
			return PTD_ACTIVITY_KERNEL;
		is_idle |= ptd_name_matches_any(
			ptd_symbol_name(&tracker->capture->symbols, entry->at.sym), idle_functions);
	}
	/* A paravirtual lock waits by halting too, and is called from elsewhere. */
	if (trace->task.pid >= 0 ? trace->task.pid != 0 : trace->origin >= PTD_ORIGIN_SWITCH)
		return PTD_ACTIVITY_KERNEL;
	return is_idle ? PTD_ACTIVITY_IDLE : PTD_ACTIVITY_KERNEL;
}

/* What a watchdog prints before it panics, and the interrupt that stops a CPU, are not its story. */
static struct ptd_pos last_calls_end(const struct ptd_report *report,
				     const struct ptd_ending *ending)
{
	if (report->query->to_trace_end || report->query->has_end)
		return PTD_POS_MAX;
	if (ending->has_alarm)
		return ptd_bound_at(&ending->alarm).pos;
	return ending->kind == PTD_END_STOPPED ? ending->frame.pos : PTD_POS_MAX;
}

static enum ptd_status read_story(struct ptd_story *story, const struct ptd_report *report,
				  uint64_t look_back, struct ptd_error *err)
{
	PTD_AUTO(ptd_hindsight_fini) struct ptd_hindsight hindsight = { 0 };
	PTD_AUTO(ptd_tracker_fini) struct ptd_tracker tracker = { 0 };
	PTD_AUTO(reader_free) struct reader *reader = calloc(1, sizeof(*reader));
	const struct ptd_scope *scope = story->scope;
	uint64_t first = ptd_segment_before(scope->ring, scope->last, look_back);
	uint64_t wanted = report->query->count ?: story->crashed ? CRASHED_LINES : OTHER_LINES;

	if (!reader)
		return ptd_fail_memory(err);
	reader->story = story;
	reader->last_calls_end = last_calls_end(report, &scope->ending);
	PTD_TRY(ptd_hindsight_learn(&hindsight, report->engine, scope->ring, first,
				    scope->last + (story->crashed ? 8 : 2) * look_back, err));
	ptd_tracker_init(&tracker, report->capture, scope->ring);
	tracker.hindsight = &hindsight;
	tracker.bound = scope->end;
	tracker.wanted = PTD_FOLD_MOVES | PTD_MOVES(IRET);
	tracker.on_move = on_move;
	tracker.ctx = reader;
	PTD_TRY(ptd_tracker_run(&tracker, report->engine, first, err));

	keep_interrupts(reader);
	pick_lines(reader, PTD_MIN(wanted, MAX_LINES));
	if (reader->out_of_memory || !ptd_tracker_backtrace(&tracker, &story->trace))
		return ptd_fail_memory(err);
	story->activity = find_activity(&tracker, &story->trace);
	story->away_for = tracker.is_away ? tracker.away_for : PTD_GAP_KINDS;
	story->pos = tracker.pos;
	story->when = tracker.when;
	story->from_ring_start = !first;
	story->has_stray &= reader->stray_context == tracker.context.id;
	story->since_stray = tracker.index - story->stray.index;
	return PTD_OK;
}

enum ptd_status ptd_stories_read(struct ptd_stories *stories, const struct ptd_report *report,
				 struct ptd_error *err)
{
	uint64_t share = SHARED_LOOK_BACK / PTD_MAX(report->capture->machine.nr_cpus, 1);
	int crash_cpu = report->capture->machine.panic_cpu;

	share = PTD_MIN(PTD_MAX(share, MIN_LOOK_BACK), MAX_LOOK_BACK);
	ptd_vec_for_each(scope, &report->scopes) {
		struct ptd_story story = {
			.scope = scope,
			.away_for = PTD_GAP_KINDS,
			.damage = PTD_GAP_KINDS,
			.times = ptd_ring_times(report->capture, scope->ring),
			.trace.task.pid = -1,
			.crashed = scope->ring->cpu < 0 ?
					   scope->ending.kind != PTD_END_OF_TRACE &&
						   scope->ending.kind != PTD_END_STOPPED :
					   scope->ring->cpu == crash_cpu,
		};

		if (!ptd_vec_push(&stories->all, story))
			return ptd_fail_memory(err);
		/* What a CPU did later would be taken for what it did at the crash. */
		if (scope->reach == PTD_REACHES_CRASH)
			PTD_TRY(read_story(ptd_vec_last(&stories->all), report,
					   story.crashed ? CRASHED_LOOK_BACK : share, err));
	}
	return PTD_OK;
}

void ptd_stories_fini(struct ptd_stories *stories)
{
	ptd_vec_for_each(story, &stories->all) {
		ptd_backtrace_fini(&story->trace);
		ptd_vec_fini(&story->lines.all);
	}
	ptd_vec_fini(&stories->all);
}
