// SPDX-License-Identifier: GPL-2.0
/* Works out which rings a query covers, and where its view of each begins and ends. */
#include "query/question.h"

#include <inttypes.h>

#include "capture/crash_log.h"
#include "decode/flow/locate.h"
#include "decode/flow/share.h"

/* The point that every ring's view ends at: a position in one ring, and its time in the others. */
struct anchor {
	bool is_set;
	const struct ptd_ring *ring; /* NULL if only the time is known */
	struct ptd_bound bound;
	struct ptd_when when;
	uint64_t logged_tsc; /* where it is not set, as the crash has been overwritten */
};

void ptd_question_fini(struct ptd_question *question)
{
	ptd_vec_for_each(scope, &question->scopes)
		ptd_vec_fini(&scope->ranges);
	ptd_vec_fini(&question->scopes);
	ptd_places_free(&question->places);
	free(question->matches);
	question->matches = NULL;
}

enum ptd_status ptd_question_choose(struct ptd_question *question, const struct ptd_cpuset *cpus,
				    struct ptd_error *err)
{
	const struct ptd_query *query = question->query;
	bool one_ring = !cpus && query->has_end && !query->merge &&
			query->view != PTD_VIEW_CALLERS && query->view != PTD_VIEW_SUMMARY &&
			query->view != PTD_VIEW_WRITES;

	question->scopes.count = 0;
	ptd_vec_for_each(ring, &question->capture->rings) {
		if (cpus ? !ptd_cpuset_has(cpus, ring->cpu) :
			   one_ring && ptd_ring_id_compare(ring->id, query->end_ring))
			continue;
		if (!ptd_vec_push(&question->scopes, ptd_scope_whole(ring)))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

static enum ptd_status no_such_period(const struct ptd_ring *ring, uint64_t offset,
				      struct ptd_error *err)
{
	uint64_t first = ptd_next_psb(ring, 0);

	if (first == ring->length)
		return ptd_fail(err, PTD_NOT_FOUND, "dump.%s has no PSB", ring->name);
	return ptd_fail(err, PTD_NOT_FOUND,
			"dump.%s has no PSB at offset %" PRIx64 "; they run from %" PRIx64
			" to %" PRIx64 ", and the nearest before is %" PRIx64,
			ring->name, offset, first, ptd_period_start(ring, ring->length),
			PTD_MAX(first, ptd_period_start(ring, offset)));
}

static enum ptd_status anchor_at_position(struct ptd_question *question, struct anchor *anchor,
					  struct ptd_error *err)
{
	const struct ptd_query *query = question->query;
	struct ptd_bound bound = { { query->end_psb, 2 * query->end_count + 2 }, PTD_TSC_NEVER };
	struct ptd_location location;
	char name[PTD_RING_NAME_SIZE];

	ptd_vec_for_each(ring, &question->capture->rings)
		if (!ptd_ring_id_compare(ring->id, query->end_ring))
			anchor->ring = ring;
	if (!anchor->ring)
		return ptd_fail(err, PTD_NOT_FOUND,
				"%s %s has no trace; -v info lists those that do",
				query->end_ring.kind == PTD_RING_OF_CPU ? "CPU" : "ring",
				ptd_ring_id_write(name, query->end_ring));
	if (query->end_psb && !ptd_is_psb(anchor->ring, query->end_psb))
		return no_such_period(anchor->ring, query->end_psb, err);
	PTD_TRY(ptd_locate(question->engine, anchor->ring, bound, &location, err));
	if (!location.count && !ptd_is_psb(anchor->ring, query->end_psb))
		return no_such_period(anchor->ring, query->end_psb, err);
	/* One past the last instruction is where an event that closes the period stands. */
	if (location.count < query->end_count)
		return ptd_fail(err, PTD_NOT_FOUND,
				"the PSB period at %s:%" PRIx64
				" has only positions +0 to +%" PRIu64,
				anchor->ring->name, query->end_psb, location.count);
	anchor->is_set = true;
	anchor->bound = bound;
	anchor->when = location.when;
	return PTD_OK;
}

/* When the kernel began to report the crash, or PTD_TSC_NEVER. */
static uint64_t logged_tsc(const struct ptd_question *question)
{
	const struct ptd_timebase *timebase = &question->capture->timebase;
	uint64_t ns;

	if (!ptd_crash_log_time(question->capture, &ns) || !timebase->is_dmesg || !timebase->mult)
		return PTD_TSC_NEVER;
	return ptd_ns_to_tsc(question->capture, (int64_t)ns);
}

/*
 * The stack does not always tell whether a ring begins inside the report. It may begin in the
 * console's driver, or end with the call to panic() that a watchdog makes after printing for a long
 * time; and a gap in the report can hide a fault that the ring does hold. The log's time settles it.
 */
static void check_against_log(struct ptd_question *question, const struct ptd_ring *ring)
{
	uint64_t since = ptd_ring_times(question->capture, ring).since,
		 logged = logged_tsc(question);

	if (ring->recorder == PTD_RECORDER_LOGGER || question->crash.kind == PTD_END_FAULT ||
	    since == PTD_TSC_UNKNOWN || logged == PTD_TSC_NEVER)
		return;
	if (since > logged)
		question->crash = (struct ptd_ending){ .kind = PTD_END_IN_REPORT };
	else if (question->crash.kind == PTD_END_IN_REPORT)
		question->crash.kind = PTD_END_OF_TRACE;
}

static const struct ptd_ring *crashed_ring(const struct ptd_capture *capture)
{
	ptd_vec_for_each(ring, &capture->rings)
		if (ptd_ring_crashed(capture, ring))
			return ring;
	return NULL;
}

static enum ptd_status find_crash(struct ptd_question *question, struct anchor *anchor,
				  struct ptd_error *err)
{
	const struct ptd_ring *ring = crashed_ring(question->capture);
	uint64_t tsc = question->capture->crash_tsc;

	if (ring) {
		PTD_TRY(ptd_ending_find(question->engine, ring, &question->crash, err));
		check_against_log(question, ring);
		/* Damage may be what hides the crash, and so moves the end of every view. */
		if (!ptd_ending_has_frame(&question->crash))
			question->engine->shown_gaps[ptd_ring_number(question->capture, ring)] |=
				question->engine->gaps[ptd_ring_number(question->capture, ring)];
	}
	if (ptd_ending_has_frame(&question->crash))
		*anchor = (struct anchor){ true, ring, ptd_bound_at(&question->crash.frame),
					   .when = question->crash.frame.when };
	else if (tsc && !ring)
		*anchor = (struct anchor){ true, NULL, PTD_NO_BOUND, .when = { tsc, tsc } };
	else
		anchor->logged_tsc = logged_tsc(question);
	question->crash_tsc = anchor->is_set ? anchor->when.by : PTD_TSC_UNKNOWN;
	return PTD_OK;
}

enum ptd_status ptd_time_left_out_crash(const struct ptd_question *base, uint64_t *tsc,
					struct ptd_error *err)
{
	struct ptd_question question = { .capture = base->capture, .engine = base->engine };
	const struct ptd_ring *ring = crashed_ring(base->capture);

	if (!ring || !ring->left_out)
		return PTD_OK;
	PTD_TRY(find_crash(&question, &(struct anchor){ 0 }, err));
	*tsc = question.crash.kind == PTD_END_IN_REPORT ? logged_tsc(&question) :
							  question.crash_tsc;
	return PTD_OK;
}

/* Ends @scope at the time of the crash, if its ring has that. */
static void cut_at_crash(const struct ptd_question *question, struct ptd_scope *scope, uint64_t tsc)
{
	if (tsc == PTD_TSC_NEVER)
		scope->reach = PTD_REACH_UNKNOWN;
	else if (ptd_ring_times(question->capture, scope->ring).since >= tsc)
		scope->reach = PTD_BEGINS_AFTER_CRASH;
	else
		scope->end.tsc = tsc;
}

static enum ptd_status find_other_ending(void *ctx, size_t number, struct ptd_engine *engine,
					 unsigned int thread, struct ptd_error *err)
{
	struct ptd_scope *scope = &((struct ptd_question *)ctx)->scopes.items[number];

	(void)thread;
	if (ptd_ring_crashed(engine->capture, scope->ring))
		return PTD_OK;
	return ptd_ending_find(engine, scope->ring, &scope->ending, err);
}

static enum ptd_status set_end(struct ptd_question *question, struct ptd_scope *scope,
			       const struct anchor *anchor, struct ptd_error *err)
{
	const struct ptd_query *query = question->query;
	const struct ptd_ring *ring = scope->ring;
	bool to_crash = !query->to_trace_end && !query->has_end;
	bool crashed = ptd_ring_crashed(question->capture, ring);

	if (crashed)
		scope->ending = question->crash;
	if (question->values && ptd_ending_has_frame(&scope->ending))
		ptd_values_set_ending(question->values, ring, &scope->ending);
	if (to_crash && ptd_ending_has_frame(&scope->ending))
		scope->end = ptd_bound_at(&scope->ending.frame);

	if (ring == anchor->ring) {
		scope->end = anchor->bound;
	} else if (to_crash && question->crash.kind == PTD_END_IN_REPORT) {
		if (crashed)
			scope->reach = PTD_BEGINS_AFTER_CRASH;
		else
			cut_at_crash(question, scope, anchor->logged_tsc);
	} else if (anchor->is_set && anchor->when.by != PTD_TSC_NEVER) {
		if (to_crash)
			cut_at_crash(question, scope, anchor->when.by);
		else
			scope->end.tsc = anchor->when.by;
	} else if (query->has_end) {
		return ptd_fail(err, PTD_NOT_FOUND,
				"that position has no known time, so it cannot end CPU %s's view",
				ring->name);
	}
	return PTD_OK;
}

static enum ptd_status set_span(struct ptd_question *question, struct ptd_scope *scope,
				const struct anchor *anchor, struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_query *query = question->query;
	struct ptd_location location = { .when = anchor->when };

	if (query->span == PTD_SPAN_BETWEEN) {
		scope->from_tsc = ptd_ns_to_tsc(capture, query->from_ns);
		scope->end.tsc = PTD_MIN(scope->end.tsc, ptd_ns_to_tsc(capture, query->to_ns + 1));
		return PTD_OK;
	}
	if (!anchor->is_set)
		PTD_TRY(ptd_locate(question->engine, scope->ring, scope->end, &location, err));
	scope->from_tsc = ptd_ns_to_tsc(capture,
					ptd_tsc_to_ns(capture, location.when.since) - query->to_ns);
	return PTD_OK;
}

/* Refuses a span that no ring in scope reaches into. */
static enum ptd_status check_span(const struct ptd_question *question, const struct anchor *anchor,
				  struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_query *query = question->query;
	struct ptd_when all = { PTD_TSC_NEVER, PTD_TSC_UNKNOWN };
	char since[PTD_TIME_SIZE], by[PTD_TIME_SIZE];
	bool is_cut;

	ptd_vec_for_each(scope, &question->scopes) {
		struct ptd_when times = ptd_ring_times(capture, scope->ring);

		if (ptd_has_time(capture, times.since)) {
			all.since = PTD_MIN(all.since, times.since);
			all.by = PTD_MAX(all.by, times.by);
		}
	}
	if (all.by == PTD_TSC_UNKNOWN)
		return ptd_fail(err, PTD_NOT_FOUND, "-t needs times, and %s",
				capture->timebase.mult ? "this trace has no timestamps" :
							 "the TSC's rate is not known here");
	is_cut = anchor->is_set && anchor->when.by < all.by;
	if (is_cut)
		all.by = anchor->when.by;
	if (query->span == PTD_SPAN_LAST || (query->to_ns >= ptd_tsc_to_ns(capture, all.since) &&
					     query->from_ns <= ptd_tsc_to_ns(capture, all.by)))
		return PTD_OK;
	return ptd_fail(
		err, PTD_NOT_FOUND, "that time span is outside the view, which covers %s-%s%s",
		ptd_time_text(since, capture, all.since), ptd_time_text(by, capture, all.by),
		is_cut && !query->has_end ? "; -a goes on past the crash" : "");
}

enum ptd_status ptd_question_prepare(struct ptd_question *question, const struct ptd_cpuset *cpus,
				     struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_query *query = question->query;
	struct anchor anchor = { 0 };

	PTD_TRY(ptd_question_choose(question, cpus, err));
	PTD_TRY(ptd_question_match_names(question, err));
	if (query->view == PTD_VIEW_SUMMARY || (!query->to_trace_end && !query->has_end))
		PTD_TRY(find_crash(question, &anchor, err));
	if (query->to_trace_end || query->has_end)
		anchor = (struct anchor){ 0 };
	if (query->has_end)
		PTD_TRY(anchor_at_position(question, &anchor, err));
	if (query->span)
		PTD_TRY(check_span(question, &anchor, err));
	if (!capture->is_raw && !query->to_trace_end && !query->has_end)
		PTD_TRY(ptd_engine_share(question->engine, question->scopes.count,
					 find_other_ending, question, err));

	ptd_vec_for_each(scope, &question->scopes) {
		if (!capture->is_raw || query->has_end)
			PTD_TRY(set_end(question, scope, &anchor, err));
		if (query->span) {
			PTD_TRY(set_span(question, scope, &anchor, err));
			scope->first = ptd_period_by_time(capture, scope->ring, scope->from_tsc);
		}
		scope->last = ptd_period_by_bound(capture, scope->ring, scope->end);
	}
	return query->task.kind ? ptd_question_find_task(question, err) : PTD_OK;
}

enum ptd_status ptd_scope_seek_end(const struct ptd_question *question,
				   const struct ptd_scope *scope, struct ptd_cursor *cursor,
				   struct ptd_error *err)
{
	const struct ptd_cpu *cpu = ptd_replay_cpu(&cursor->replay);
	struct ptd_bound bound = scope->end;

	if (scope->by_task && ptd_pos_before(ptd_vec_last(&scope->ranges)->end, bound.pos))
		bound.pos = ptd_vec_last(&scope->ranges)->end;
	cursor->replay = ptd_scope_replay(question, scope, PTD_OUTER_FRAMES);
	PTD_TRY(ptd_cursor_seek(cursor, bound, err));
	if (cpu->is_away || cursor->trace.origin == PTD_ORIGIN_GAP)
		ptd_question_note_gap(question, scope->ring,
				      cpu->is_away ? cpu->away_for : cpu->stack.lost_to);
	return PTD_OK;
}
