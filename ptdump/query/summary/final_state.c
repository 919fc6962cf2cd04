// SPDX-License-Identifier: GPL-2.0
/* Reads a bounded stretch of each ring for what its CPU was doing at the view's end. */
#include "query/summary/final_state.h"

#include "capture/crash_log.h"
#include "decode/flow/known_functions.h"
#include "decode/flow/locate.h"
#include "decode/flow/share.h"

/* The other CPUs share a budget, so that the summary of a large machine is quick too. */
#define CRASHED_LOOK_BACK (2u << 20)
#define SHARED_LOOK_BACK (8u << 20)
#define MIN_LOOK_BACK (32u << 10)
#define MAX_LOOK_BACK (512u << 10)

#define CRASHED_LINES 16
#define OTHER_LINES 10
#define MAX_LINES 1000
/* A function that was entered later than this before a watchdog's interrupt is no lockup. */
#define MAX_LOOP_DEPTH 64
#define MIN_DWELLING_INSNS 1000

struct state_reader {
	struct ptd_final_state *state;
	struct ptd_call_reader *calls;
	struct ptd_engine *engine;
	const bool *
		is_in_code; /* by symbol: whether it is code that crashed. NULL on the crashing CPU */
	uint64_t calls_from; /* the period from which `calls` is told of moves */
	struct ptd_pos last_calls_end;
	size_t stray_stack;
	struct ptd_move start; /* of the stack that is in use */
	bool has_moved, lacks_calls;
	const struct ptd_task *task, *task_before;
	uint64_t looped[MAX_LOOP_DEPTH]; /* by depth: the index of the last branch back */
};

struct state_readers {
	const struct ptd_question *question;
	struct ptd_final_states *states;
	PTD_VEC(struct ptd_call_reader *) calls; /* one for each thread */
	PTD_VEC(struct ptd_final_state *) others;
	bool *is_in_code;
};

static void note_visit(struct ptd_visit *visit, const bool *is_in_code, const struct ptd_move *move)
{
	bool arrives = is_in_code[move->to.sym];
	size_t at = 0;

	if (!arrives && !is_in_code[move->from.sym])
		return;
	visit->is_seen = true;
	visit->last = *move;
	if (!arrives || move->kind > PTD_MOVE_JUMP)
		return;
	while (at < visit->called_count && visit->called[at] != move->to.sym)
		at++;
	if (at == visit->called_count && at < PTD_ARRAY_SIZE(visit->called))
		visit->called_count++;
	at %= PTD_ARRAY_SIZE(visit->called);
	memmove(visit->called + at, visit->called + at + 1,
		(visit->called_count - at - 1) * sizeof(*visit->called));
	visit->called[visit->called_count - 1] = move->to.sym;
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct state_reader *reader = ctx;
	struct ptd_final_state *state = reader->state;

	if (!ptd_pos_before(move->pos, reader->last_calls_end))
		return;
	if (move->kind == PTD_MOVE_STRAY) {
		state->has_stray = true;
		state->stray = *move;
		reader->stray_stack = cpu->stack.id;
	} else if (move->kind == PTD_MOVE_GAP) {
		state->saw_patching |= ptd_gaps[move->gap].doubts_code;
		state->damage = ptd_gaps[move->gap].is_damage ? move->gap : state->damage;
	} else if (move->kind == PTD_MOVE_ENTER) {
		state->has_stray = false;
	} else if (move->kind == PTD_MOVE_LOOP && move->depth < MAX_LOOP_DEPTH) {
		reader->looped[move->depth] = move->index;
	}
	if (!reader->has_moved || move->kind == PTD_MOVE_ENTER || move->kind == PTD_MOVE_SWITCH ||
	    (move->kind == PTD_MOVE_RESUME && move->restarts)) {
		reader->start = *move;
		reader->task_before = reader->task;
	}
	reader->has_moved = true;
	reader->task = cpu->stack.task;
	if (reader->is_in_code)
		note_visit(&state->visit, reader->is_in_code, move);
	if (move->pos.psb >= reader->calls_from)
		ptd_call_reader_take(reader->calls, cpu, move);
}

static enum ptd_activity find_activity(const struct ptd_cpu *cpu, const struct ptd_backtrace *trace)
{
	bool is_idle = false;

	if (!cpu->here.ip && !cpu->saw_gap)
		return PTD_ACTIVITY_NONE;
	if (cpu->is_away && (cpu->away_for <= PTD_GAP_FILTER || !cpu->here.ip))
		return PTD_ACTIVITY_AWAY;
	/* A CPU may have woken in trace that is lost, or after its ring ended. */
	if ((cpu->is_away && cpu->away_for != PTD_GAP_OFF && cpu->away_for != PTD_GAP_DOUBT) ||
	    (!cpu->is_done && cpu->ring->ended_early && !cpu->ring->offline))
		return PTD_ACTIVITY_KERNEL;
	ptd_vec_for_each(entry, &trace->entries) {
		if (entry->left_by >= PTD_FRAME_INTERRUPT)
			return PTD_ACTIVITY_KERNEL;
		is_idle |= ptd_symbol_traits(&cpu->capture->symbols, entry->at.sym) & PTD_FN_WAITS;
	}
	/* A paravirtual lock waits by halting too, and is called from elsewhere. */
	if (trace->task.pid >= 0 ? trace->task.pid != 0 : trace->origin >= PTD_ORIGIN_SWITCH)
		return PTD_ACTIVITY_KERNEL;
	return is_idle ? PTD_ACTIVITY_IDLE : PTD_ACTIVITY_KERNEL;
}

/* What a watchdog prints before it panics, and the interrupt that stops a CPU, are not its own work. */
static struct ptd_pos last_calls_end(const struct ptd_question *question,
				     const struct ptd_ending *ending)
{
	if (question->query->to_trace_end || question->query->has_end)
		return PTD_POS_MAX;
	if (ending->has_alarm)
		return ptd_bound_at(&ending->alarm).pos;
	return ending->kind == PTD_END_STOPPED ? ending->frame.pos : PTD_POS_MAX;
}

/* Of the functions from @level in to @last, the first that has looped since it was entered. */
static size_t find_looper(const struct state_reader *reader, const struct ptd_cpu *cpu,
			  size_t level, size_t last)
{
	size_t outer = ptd_cpu_depth(cpu) - cpu->stack.frames.count;

	for (size_t i = level; i <= last && outer + i < MAX_LOOP_DEPTH; i++)
		if (reader->looped[outer + i] >
		    (i ? cpu->stack.frames.items[i - 1].index : reader->start.index))
			return i;
	return level;
}

static void find_dwelling(const struct state_reader *reader, const struct ptd_cpu *cpu)
{
	const struct ptd_frame *frames = cpu->stack.frames.items, *alarm;
	size_t level = 0, outer = ptd_cpu_depth(cpu) - cpu->stack.frames.count;
	const struct ptd_move *start = &reader->start;
	struct ptd_final_state *state = reader->state;
	uint64_t span;

	while (level < cpu->stack.frames.count &&
	       ptd_pos_before(frames[level].pos, state->scope->ending.alarm.pos))
		level++;
	if (level == cpu->stack.frames.count || frames[level].kind < PTD_FRAME_INTERRUPT)
		return;
	alarm = &frames[level];
	span = alarm->index - PTD_MIN(alarm->index, start->index);
	while (level && alarm->index - frames[level - 1].index < span / 2)
		level--;
	level = find_looper(reader, cpu, level, alarm - frames);
	if (span < MIN_DWELLING_INSNS || state->trace.entries.count <= outer + level + 1)
		return;
	state->dwelling = (struct ptd_dwelling){
		.entry = state->trace.entries.count - 1 - outer - level,
		.insns = level ? alarm->index - frames[level - 1].index : span,
		.during = { level ? frames[level - 1].when.by : start->when.by, alarm->when.since },
	};
}

/* Adds the frames that the log has beyond the outermost of @trace, if it has that one too. */
static bool add_logged_frames(struct ptd_backtrace *trace, const struct ptd_symbols *symbols,
			      const struct ptd_crash_report *report)
{
	const struct ptd_logged_frame *next = report->frames.items,
				      *end = next + report->frames.count;
	bool is_matched = false;

	ptd_vec_for_each(entry, &trace->entries) {
		const struct ptd_logged_frame *found = next;

		while (found < end && found->ip != entry->at.ip)
			found++;
		is_matched = found < end;
		next = is_matched ? found + 1 : next;
	}
	for (; is_matched && !ptd_origin_is_root(trace->origin) && next < end; next++) {
		struct ptd_stack_entry entry = {
			.at = { next->ip,
				ptd_symbols_find(symbols, next->ip - !next->was_interrupted) },
			.left_by = next->was_interrupted ? PTD_FRAME_INTERRUPT : PTD_FRAME_CALL,
			.is_logged = true,
		};

		if (!ptd_vec_push(&trace->entries, entry))
			return false;
	}
	return true;
}

static const struct ptd_stack_entry *find_trait(const struct ptd_symbols *symbols,
						const struct ptd_backtrace *trace,
						enum ptd_function_trait trait)
{
	ptd_vec_for_each(entry, &trace->entries)
		if (ptd_symbol_traits(symbols, entry->at.sym) & trait)
			return entry;
	return NULL;
}

const struct ptd_stack_entry *ptd_find_spinning(const struct ptd_symbols *symbols,
						const struct ptd_backtrace *trace)
{
	return find_trait(symbols, trace, PTD_FN_SPINS);
}

bool ptd_is_telling(const struct ptd_symbols *symbols, uint32_t sym)
{
	return sym && ptd_function_kind_of(symbols, sym) != PTD_FN_THUNK &&
	       !(ptd_symbol_traits(symbols, sym) &
		 (PTD_FN_SPINS | PTD_FN_HELPS | PTD_FN_REPORTS | PTD_FN_PANICS | PTD_FN_SCHEDULES));
}

static bool take_results(struct state_reader *reader, const struct ptd_question *question,
			 const struct ptd_cpu *cpu)
{
	struct ptd_final_state *state = reader->state;
	uint64_t wanted = question->query->count ?: state->crashed ? CRASHED_LINES : OTHER_LINES;
	bool is_in_scheduler;

	if (!ptd_backtrace_at_stop(&state->trace, cpu))
		return false;
	state->activity = find_activity(cpu, &state->trace);
	state->away_for = cpu->is_away ? cpu->away_for : PTD_GAP_KINDS;
	state->pos = cpu->pos;
	state->when = cpu->when;
	state->has_stray &= reader->stray_stack == cpu->stack.id;
	state->since_stray = cpu->index - state->stray.index;
	if (reader->has_moved && reader->start.kind == PTD_MOVE_SWITCH) {
		state->switch_tsc = reader->start.when.since;
		state->task_before = reader->task_before ? *reader->task_before :
							   state->task_before;
	}
	if (state->scope->ending.has_alarm && ptd_final_state_ends_at_frame(question, state))
		find_dwelling(reader, cpu);
	is_in_scheduler = find_trait(&cpu->capture->symbols, &state->trace, PTD_FN_SCHEDULES);
	return ptd_call_reader_pick(reader->calls, cpu, PTD_MIN(wanted, MAX_LINES), is_in_scheduler,
				    &state->calls);
}

static enum ptd_status read_state(struct state_reader *reader, const struct ptd_question *question,
				  uint64_t look_back, struct ptd_error *err)
{
	const struct ptd_scope *scope = reader->state->scope;
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = ptd_scope_replay(question, scope, PTD_OUTER_FRAMES);

	/* What a CPU did later would be taken for what it did at the crash. */
	if (scope->reach != PTD_REACHES_CRASH)
		return PTD_OK;
	ptd_call_reader_restart(reader->calls);
	reader->last_calls_end = last_calls_end(question, &scope->ending);
	replay.engine = reader->engine;
	replay.first = ptd_period_before(scope->ring, scope->last, look_back);
	replay.budget = (reader->state->crashed ? 8 : 2) * look_back;
	replay.listener = (struct ptd_listener){ .on_move = on_move,
						 .ctx = reader,
						 .wanted = PTD_LAST_CALL_MOVES,
						 .counts_outer_frames = true,
						 .marks = reader->is_in_code,
						 .all_from = reader->calls_from };
	PTD_TRY(ptd_replay_run(&replay, err));
	reader->lacks_calls = reader->calls_from > replay.first &&
			      !ptd_call_reader_has_all(reader->calls);
	if (reader->lacks_calls)
		return PTD_OK;
	return take_results(reader, question, ptd_replay_cpu(&replay)) ? PTD_OK :
									 ptd_fail_memory(err);
}

static void find_crash_code(struct ptd_crash_code *code, const struct ptd_symbols *symbols,
			    const struct ptd_final_state *state)
{
	const struct ptd_stack_entry *first = state->trace.entries.items + state->dwelling.entry;

	for (const struct ptd_stack_entry *entry = first;
	     entry <= ptd_vec_last(&state->trace.entries); entry++) {
		const char *module = ptd_symbol_module(symbols, entry->at.sym);

		if (!ptd_is_telling(symbols, entry->at.sym) || !strcmp(module, PTD_LOGGER_MODULE))
			continue;
		if (*module && !code->module)
			code->module = module;
		if (code->function_count < PTD_ARRAY_SIZE(code->functions) &&
		    (!code->function_count ||
		     code->functions[code->function_count - 1] != entry->at.sym))
			code->functions[code->function_count++] = entry->at.sym;
	}
}

static enum ptd_status read_crashed(struct state_readers *readers, struct ptd_final_state *state,
				    struct ptd_error *err)
{
	const struct ptd_question *question = readers->question;
	const struct ptd_symbols *symbols = &question->capture->symbols;
	struct ptd_final_states *states = readers->states;

	PTD_TRY(read_state(&(struct state_reader){ state, readers->calls.items[0],
						   .engine = question->engine },
			   question, CRASHED_LOOK_BACK, err));
	if (states->crashed || state->activity == PTD_ACTIVITY_NONE)
		return PTD_OK;
	states->crashed = state;
	if (!ptd_final_state_ends_at_frame(question, state) || question->query->to_trace_end)
		return PTD_OK;
	/* After a freeze that was held, the log's crash may be another. */
	if (!question->capture->freeze.held &&
	    !add_logged_frames(&state->trace, symbols, &states->report))
		return ptd_fail_memory(err);
	find_crash_code(&states->code, symbols, state);
	return PTD_OK;
}

static struct ptd_final_state new_state(const struct ptd_capture *capture,
					const struct ptd_scope *scope)
{
	return (struct ptd_final_state){
		.scope = scope,
		.away_for = PTD_GAP_KINDS,
		.damage = PTD_GAP_KINDS,
		.times = ptd_ring_times(capture, scope->ring),
		.trace.task.pid = -1,
		.task_before.pid = -1,
		.crashed = scope->ring->cpu < 0 ? scope->ending.kind != PTD_END_OF_TRACE &&
							  scope->ending.kind != PTD_END_STOPPED :
						  ptd_ring_crashed(capture, scope->ring),
	};
}

/* The last calls nearly always lie in the last period, so at first only that is folded. */
static enum ptd_status read_other(void *ctx, size_t number, struct ptd_engine *engine,
				  unsigned int thread, struct ptd_error *err)
{
	const struct state_readers *readers = ctx;
	uint64_t share = SHARED_LOOK_BACK / PTD_MAX(engine->capture->machine.nr_cpus, 1);
	struct ptd_final_state *state = readers->others.items[number];
	struct state_reader whole = { state, readers->calls.items[thread], engine,
				      .is_in_code = readers->is_in_code };
	struct state_reader brief = whole;

	share = PTD_MIN(PTD_MAX(share, MIN_LOOK_BACK), MAX_LOOK_BACK);
	brief.calls_from = state->scope->last;
	PTD_TRY(read_state(&brief, readers->question, share, err));
	if (!brief.lacks_calls)
		return PTD_OK;
	*state = new_state(engine->capture, state->scope);
	return read_state(&whole, readers->question, share, err);
}

static bool mark_code(struct state_readers *readers)
{
	const struct ptd_symbols *symbols = &readers->question->capture->symbols;
	const struct ptd_crash_code *code = &readers->states->code;

	readers->is_in_code = calloc(symbols->table.count + 1, sizeof(bool));
	if (!readers->is_in_code)
		return false;
	for (uint32_t sym = 0; code->module && sym < symbols->table.count; sym++)
		readers->is_in_code[sym] = symbols->table.items[sym].module_len &&
					   !strcmp(ptd_symbol_module(symbols, sym), code->module);
	for (size_t i = 0; !code->module && i < code->function_count; i++)
		readers->is_in_code[code->functions[i]] = true;
	return true;
}

static void readers_fini(struct state_readers *readers)
{
	ptd_vec_for_each(calls, &readers->calls)
		ptd_call_reader_free(calls);
	ptd_vec_fini(&readers->calls);
	ptd_vec_fini(&readers->others);
	free(readers->is_in_code);
}

enum ptd_status ptd_final_states_read(struct ptd_final_states *states,
				      const struct ptd_question *question, struct ptd_error *err)
{
	PTD_AUTO(readers_fini) struct state_readers readers = { question, .states = states };

	do {
		if (!ptd_vec_push(&readers.calls, ptd_call_reader_new()) ||
		    !*ptd_vec_last(&readers.calls))
			return ptd_fail_memory(err);
	} while (readers.calls.count < question->engine->threads);
	if (!ptd_vec_reserve(&states->all, question->scopes.count))
		return ptd_fail_memory(err);
	ptd_crash_log_read(question->capture, &states->report);
	ptd_vec_for_each(scope, &question->scopes)
		states->all.items[states->all.count++] = new_state(question->capture, scope);
	ptd_vec_for_each(state, &states->all) {
		if (state->crashed)
			PTD_TRY(read_crashed(&readers, state, err));
		else if (!ptd_vec_push(&readers.others, state))
			return ptd_fail_memory(err);
	}
	if (!mark_code(&readers))
		return ptd_fail_memory(err);
	return ptd_engine_share(question->engine, readers.others.count, read_other, &readers, err);
}

void ptd_final_states_fini(struct ptd_final_states *states)
{
	ptd_vec_for_each(state, &states->all) {
		ptd_backtrace_fini(&state->trace);
		ptd_vec_fini(&state->calls.lines.all);
	}
	ptd_vec_fini(&states->all);
}

bool ptd_final_state_ends_at_frame(const struct ptd_question *question,
				   const struct ptd_final_state *state)
{
	const struct ptd_ending *ending = &state->scope->ending;

	return ptd_ending_has_frame(ending) && ending->kind != PTD_END_STOPPED &&
	       !question->query->has_end &&
	       ptd_within(state->scope->end, ending->frame.pos, ending->frame.when);
}
