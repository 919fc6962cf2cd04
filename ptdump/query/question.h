/* SPDX-License-Identifier: GPL-2.0 */
/* A query applied to a capture: which rings, which part of each, and which functions. */
#ifndef PTD_QUERY_QUESTION_H
#define PTD_QUERY_QUESTION_H

#include "decode/stack/cursor.h"
#include "decode/stack/ending.h"
#include "decode/value/values.h"
#include "query/places.h"
#include "query/query.h"

struct ptd_range {
	struct ptd_pos start, end;
};

/* Whether a ring goes back far enough to show what its CPU did at the crash. */
enum ptd_reach {
	PTD_REACHES_CRASH, /* or the question does not arise */
	PTD_BEGINS_AFTER_CRASH,
	PTD_REACH_UNKNOWN, /* the crash has been overwritten, and its time is not known */
};

/* The part of one ring that the query covers. */
struct ptd_scope {
	const struct ptd_ring *ring;
	struct ptd_ending ending;
	struct ptd_bound end;
	uint64_t from_tsc;
	uint64_t first, last; /* the periods in which it starts and ends */
	enum ptd_reach reach; /* unless it reaches the crash, the ring is not cut there */
	bool by_task;
	PTD_VEC(struct ptd_range) ranges; /* with -p: when that task ran, in order */
};

static inline struct ptd_scope ptd_scope_whole(const struct ptd_ring *ring)
{
	return (struct ptd_scope){ .ring = ring, .end = PTD_NO_BOUND, .last = ring->length };
}

/* With -p: whether the task never ran in this ring. */
static inline bool ptd_scope_lacks_task(const struct ptd_scope *scope)
{
	return scope->by_task && !scope->ranges.count;
}

struct ptd_question {
	const struct ptd_capture *capture;
	const struct ptd_query *query;
	struct ptd_engine *engine;
	struct ptd_indexes *indexes;
	struct ptd_debuginfo *debuginfo; /* NULL if none is at hand */
	struct ptd_values *values; /* NULL if none are to be shown */
	struct ptd_prototypes *prototypes; /* with -A */
	PTD_VEC(struct ptd_scope) scopes;
	uint8_t *matches; /* PTD_MATCH_* for each symbol; NULL without -f or -X */
	struct ptd_places *places; /* NULL unless they may name less than a whole symbol */
	struct ptd_task_choice task; /* the query's, but never by address */
	/* The crashing CPU's ending, whether or not its ring is in scope. */
	struct ptd_ending crash;
	uint64_t crash_tsc; /* by when it crashed; PTD_TSC_UNKNOWN if no trace showed it crash */
};

/*
 * Completes a @question whose first seven members are set. @cpus is NULL for all rings. Fails with
 * PTD_NOT_FOUND when the query names what the capture lacks. Release @question even then.
 */
enum ptd_status ptd_question_prepare(struct ptd_question *question, const struct ptd_cpuset *cpus,
				     struct ptd_error *err);
/* Only chooses the rings, each whole, and decodes nothing. */
enum ptd_status ptd_question_choose(struct ptd_question *question, const struct ptd_cpuset *cpus,
				    struct ptd_error *err);
void ptd_question_fini(struct ptd_question *question);

/* If the crashing CPU's ring is not to be saved, sets @tsc to the time at which it ends the others. */
enum ptd_status ptd_time_left_out_crash(const struct ptd_question *question, uint64_t *tsc,
					struct ptd_error *err);

/* A replay of all of @scope, for the caller to adjust. */
static inline struct ptd_replay ptd_scope_replay(const struct ptd_question *question,
						 const struct ptd_scope *scope,
						 enum ptd_detail detail)
{
	return (struct ptd_replay){ .indexes = question->indexes,
				    .engine = question->engine,
				    .ring = scope->ring,
				    .first = scope->first,
				    .last = scope->last,
				    .bound = scope->end,
				    .detail = detail };
}

/* Puts a zeroed @cursor at the end of @scope; with -p, where that task last ran. */
enum ptd_status ptd_scope_seek_end(const struct ptd_question *question,
				   const struct ptd_scope *scope, struct ptd_cursor *cursor,
				   struct ptd_error *err);

/* A gap is part of the view, or hides what would be. Any thread may call this. */
static inline void ptd_question_note_gap(const struct ptd_question *question,
					 const struct ptd_ring *ring, enum ptd_gap gap)
{
	_Atomic uint32_t *shown =
		&question->engine->shown_gaps[ptd_ring_number(question->capture, ring)];

	if (!(*shown >> gap & 1))
		*shown |= 1u << gap;
}

static inline uint32_t ptd_question_shown_gaps(const struct ptd_question *question,
					       const struct ptd_ring *ring)
{
	return question->engine->shown_gaps[ptd_ring_number(question->capture, ring)];
}

bool ptd_scope_has_task_at(const struct ptd_scope *scope, struct ptd_pos pos);

static inline bool ptd_scope_has(const struct ptd_scope *scope, struct ptd_pos pos,
				 struct ptd_when when)
{
	return ptd_within(scope->end, pos, when) && when.since >= scope->from_tsc &&
	       (!scope->by_task || ptd_scope_has_task_at(scope, pos));
}

/* Whether code with these PTD_MATCH_* passes -f and -X. */
static inline bool ptd_question_passes(const struct ptd_question *question, unsigned int matches)
{
	return !(matches & PTD_MATCH_EXCEPT) &&
	       (!question->query->only.count || (matches & PTD_MATCH_ONLY));
}

/* The PTD_MATCH_* of one instruction. There must be a -f or a -X. */
static inline unsigned int ptd_matches_at(const struct ptd_question *question,
					  struct ptd_place place)
{
	return question->matches[place.sym] |
	       (question->places ? ptd_places_at(question->places, place) : 0);
}

static inline bool ptd_question_shows(const struct ptd_question *question, struct ptd_place place)
{
	return !question->matches || ptd_question_passes(question, ptd_matches_at(question, place));
}

/* filter.c: sets question->matches, and question->places. */
enum ptd_status ptd_question_match_names(struct ptd_question *question, struct ptd_error *err);
/* The matches of the code that made @frame's call. An address may name the call or its return. */
unsigned int ptd_call_matches(const struct ptd_question *question, const struct ptd_frame *frame);
/* The matches of every function on @cpu's stack, out to the innermost interrupt. */
unsigned int ptd_stack_matches(const struct ptd_question *question, const struct ptd_cpu *cpu);
/* How many levels the line of @move lies below the innermost code that -f names. */
uint32_t ptd_levels_below_match(const struct ptd_question *question, const struct ptd_cpu *cpu,
				const struct ptd_move *move);

/* tasks.c: sets each scope's ranges. */
enum ptd_status ptd_question_find_task(struct ptd_question *question, struct ptd_error *err);
bool ptd_question_has_task(const struct ptd_question *question, const struct ptd_task *task);

#endif
