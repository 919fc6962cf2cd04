// SPDX-License-Identifier: GPL-2.0
/* Every arrival at the code that -f names, with its call stack. */
#include "query/list/entry_source.h"

#define ARRIVING_MOVES                                                                \
	(PTD_MOVES(CALL) | PTD_MOVES(JUMP) | PTD_MOVES(FALL) | PTD_MOVES(INTERRUPT) | \
	 PTD_MOVES(ENTER) | PTD_MOVES(RESUME))
#define PLACE_MOVES (PTD_MOVES(WATCHED) | PTD_MOVES(RETURN) | PTD_MOVES(IRET) | PTD_MOVES(SWITCH))

/* A stack exists only while it is being followed, so it is kept as a change from the one before. */
struct arrival {
	struct ptd_move move;
	bool faults;
	struct ptd_backtrace trace; /* with no entries */
	size_t shared,
		added; /* outer entries that the one before has too, and inner ones of its own */
};

/* One worker's. */
struct arrivals {
	PTD_VEC(struct arrival) all;
	PTD_VEC(struct ptd_stack_entry) added;
};

struct watch {
	const struct ptd_lister *lister;
	struct ptd_replay replay;
	struct ptd_backtrace trace, previous;
	struct arrivals *current;
	/* Whether the last instruction was in the line or inlined function; then those of interrupted code. */
	uint64_t was_inside;
	bool out_of_memory;
	struct arrivals found[];
};

/* Code that is less than a function is entered at an instruction that follows one outside it. */
static bool enters(const struct watch *watch, unsigned int matches)
{
	return (matches & PTD_MATCH_BY_ADDRESS) ||
	       ((matches & PTD_MATCH_ONLY) && !(watch->was_inside & 1));
}

static void set_inside(struct watch *watch, unsigned int matches)
{
	watch->was_inside = (watch->was_inside & ~1ull) | (matches & PTD_MATCH_ONLY);
}

static bool watches(void *ctx, const struct ptd_step *block, uint64_t ip)
{
	struct watch *watch = ctx;
	unsigned int matches = ptd_places_at(watch->lister->question->places,
					     (struct ptd_place){ ip, block->sym });
	bool is_arrival = enters(watch, matches);

	if (block->fn_kind != PTD_FN_THUNK)
		set_inside(watch, matches);
	return is_arrival;
}

/* Returns whether @move is the fault of an instruction that would have been an arrival. */
static bool follow_inside(struct watch *watch, const struct ptd_move *move)
{
	struct ptd_places *places = watch->lister->question->places;
	bool faults = false;

	if (move->kind == PTD_MOVE_INTERRUPT) {
		faults = move->is_exception && enters(watch, ptd_places_at(places, move->from));
		watch->was_inside <<= 1;
	} else if (move->kind == PTD_MOVE_IRET) {
		watch->was_inside >>= 1;
	} else if (move->kind == PTD_MOVE_RETURN) {
		set_inside(watch, ptd_places_at(places, (struct ptd_place){ move->to.ip - 1,
									    move->to.sym }));
	} else if (move->kind <= PTD_MOVE_JUMP) {
		set_inside(watch, 0);
	} else if (PTD_STACK_CHANGES >> move->kind & 1) {
		watch->was_inside = 0;
	}
	return faults;
}

static bool is_wanted(const struct ptd_question *question, const struct ptd_cpu *cpu,
		      const struct ptd_move *move, bool faults)
{
	const struct ptd_symbol *symbols = question->capture->symbols.table.items;
	const struct ptd_symbol *to = &symbols[move->to.sym];
	unsigned int matches = question->matches[move->to.sym];

	if (move->kind == PTD_MOVE_WATCHED || faults)
		return !((ptd_matches_at(question, move->from) | ptd_stack_matches(question, cpu)) &
			 PTD_MATCH_EXCEPT);
	if (!(ARRIVING_MOVES >> move->kind & 1))
		return false;
	if (!(matches & PTD_MATCH_ONLY) ||
	    (move->kind == PTD_MOVE_RESUME && move->to.ip != to->addr))
		return false;
	/* A module is entered from outside it. */
	if (!(matches & PTD_MATCH_BY_NAME) && move->kind != PTD_MOVE_INTERRUPT &&
	    !strcmp(ptd_symbol_module(&question->capture->symbols, move->from.sym),
		    ptd_symbol_module(&question->capture->symbols, move->to.sym)))
		return false;
	return !((matches | ptd_stack_matches(question, cpu)) & PTD_MATCH_EXCEPT);
}

static bool is_same(const struct ptd_stack_entry *a, const struct ptd_stack_entry *b)
{
	return a->at.ip == b->at.ip && a->at.sym == b->at.sym && a->entered_as == b->entered_as &&
	       a->left_by == b->left_by && a->is_recalled == b->is_recalled &&
	       a->entered.psb == b->entered.psb && a->entered.key == b->entered.key;
}

static bool keep(struct watch *watch, const struct ptd_cpu *cpu, const struct ptd_move *move,
		 bool faults)
{
	struct ptd_backtrace older = watch->trace;
	__auto_type now = &watch->trace.entries;
	struct arrival arrival = { .move = *move, .faults = faults };

	watch->trace = watch->previous;
	watch->previous = older;
	if (!ptd_backtrace_take(&watch->trace, cpu, move->to))
		return false;
	while (arrival.shared < PTD_MIN(now->count, older.entries.count) &&
	       is_same(ptd_vec_last(now) - arrival.shared,
		       ptd_vec_last(&older.entries) - arrival.shared))
		arrival.shared++;
	for (; arrival.added < now->count - arrival.shared; arrival.added++)
		if (!ptd_vec_push(&watch->current->added, now->items[arrival.added]))
			return false;
	arrival.trace = watch->trace;
	memset(&arrival.trace.entries, 0, sizeof(arrival.trace.entries));
	return ptd_vec_push(&watch->current->all, arrival);
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct watch *watch = ctx;
	const struct ptd_lister *lister = watch->lister;
	/* An instruction's own position is the one after that of what leads to it. */
	struct ptd_pos pos = { move->pos.psb, move->pos.key + (move->kind == PTD_MOVE_WATCHED) };
	bool faults = lister->question->places && follow_inside(watch, move);

	if (move->kind != PTD_MOVE_GAP) {
		if (is_wanted(lister->question, cpu, move, faults) &&
		    ptd_lister_has(lister, pos, move->when))
			watch->out_of_memory |= !keep(watch, cpu, move, faults);
	} else if (!lister->only_counting && ptd_lister_has(lister, pos, move->when)) {
		/* An arrival may lie in any gap that hides kernel code. */
		ptd_question_note_gap(lister->question, cpu->ring, move->gap);
	}
}

static enum ptd_status open_watch(struct ptd_lister *lister, struct ptd_error *err)
{
	const struct ptd_question *question = lister->question;
	struct watch *watch =
		calloc(1, sizeof(*watch) + question->engine->threads * sizeof(*watch->found));

	if (!watch)
		return ptd_fail_memory(err);
	lister->state = watch;
	watch->lister = lister;
	watch->replay = ptd_scope_replay(question, lister->scope, PTD_RECALLED_FRAMES);
	watch->replay.first = lister->first;
	watch->replay.listener = (struct ptd_listener){
		.on_move = on_move,
		.ctx = watch,
		.wanted = ARRIVING_MOVES | PTD_MOVES(GAP) | (question->places ? PLACE_MOVES : 0),
		.watches = question->places ? watches : NULL,
	};
	watch->replay.after_event = question->places ? PTD_STACK_CHANGES : 0;
	PTD_TRY(ptd_replay_open(&watch->replay, err));
	lister->next = watch->replay.start;
	return PTD_OK;
}

static void close_watch(struct ptd_lister *lister)
{
	struct watch *watch = lister->state;

	for (unsigned int i = 0; i < lister->question->engine->threads; i++) {
		ptd_vec_fini(&watch->found[i].all);
		ptd_vec_fini(&watch->found[i].added);
	}
	ptd_backtrace_fini(&watch->trace);
	ptd_backtrace_fini(&watch->previous);
	ptd_replay_fini(&watch->replay);
	free(watch);
}

static bool follow(struct ptd_lister *lister, struct ptd_worker *worker)
{
	struct watch *watch = lister->state;
	bool go_on;

	watch->current = &watch->found[worker->index];
	watch->current->all.count = watch->current->added.count = watch->trace.entries.count = 0;
	go_on = ptd_replay_follow(&watch->replay, worker);
	worker->out_of_memory |= watch->out_of_memory;
	return go_on && !watch->out_of_memory;
}

static void emit(struct ptd_worker *worker, struct ptd_sink *sink)
{
	const struct watch *watch = sink->lister->state;
	const struct arrivals *found = &watch->found[worker->index];
	const struct ptd_stack_entry *added = found->added.items;
	PTD_AUTO(ptd_backtrace_fini) struct ptd_backtrace kept = { 0 };
	__auto_type entries = &kept.entries;

	ptd_vec_for_each(arrival, &found->all) {
		const struct ptd_move *move = &arrival->move;
		struct ptd_backtrace trace = arrival->trace;

		if (!ptd_vec_reserve(entries, arrival->added) || !entries->items) {
			worker->out_of_memory = true;
			return;
		}
		memmove(entries->items + arrival->added,
			entries->items + entries->count - arrival->shared,
			arrival->shared * sizeof(*added));
		memcpy(entries->items, added, arrival->added * sizeof(*added));
		added += arrival->added;
		entries->count = arrival->added + arrival->shared;
		trace.entries = kept.entries;
		ptd_sink_put(sink,
			     &(struct ptd_entry){ PTD_ENTRY_ARRIVAL, move->pos, move->when,
						  .arrival = { move, arrival->faults, &trace } });
	}
}

const struct ptd_entry_source ptd_arrival_entries = {
	.open = open_watch, .follow = follow, .close = close_watch, .emit = emit
};
