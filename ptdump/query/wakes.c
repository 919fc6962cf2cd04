// SPDX-License-Identifier: GPL-2.0
/* Finds who woke a task. */
#include "query/wakes.h"

#include "capture/ranges.h"
#include "decode/flow/known_functions.h"
#include "decode/flow/locate.h"
#include "query/each_ring.h"

/* A wake-up that is sent to a CPU just as it goes idle waits until its interrupts are on again. */
#define MAX_SENDING_NS 1000000

struct wake_reader {
	struct ptd_wakes *wakes;
	struct ptd_trait_cache traits;
	bool is_in_gap, out_of_memory;
};

void ptd_wakes_fini(struct ptd_wakes *wakes)
{
	ptd_vec_fini(&wakes->all);
}

static bool add_unknown(struct ptd_wakes *wakes, uint64_t since, uint64_t by)
{
	return ptd_vec_push(&wakes->all,
			    (struct ptd_wake){ PTD_WAKE_UNKNOWN, .when = { since, by } });
}

/* Fills in who made the call, and returns the traits of the functions since the last interrupt. */
static unsigned int read_stack(struct wake_reader *reader, const struct ptd_cpu *cpu,
			       struct ptd_wake *wake)
{
	const struct ptd_symbols *symbols = &cpu->capture->symbols;
	unsigned int all = 0;

	for (size_t i = cpu->stack.frames.count; i--;) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[i];
		unsigned int entered = ptd_cached_traits(&reader->traits, symbols,
							 frame->entry.sym);
		unsigned int caller = ptd_cached_traits(&reader->traits, symbols, frame->from.sym);

		all |= entered;
		if (frame->kind >= PTD_FRAME_INTERRUPT) {
			wake->is_in_interrupt = frame->kind == PTD_FRAME_INTERRUPT;
			return all;
		}
		if (caller & PTD_FN_SCHEDULES)
			wake->caller = (struct ptd_place){ 0 };
		else if ((entered & PTD_FN_SCHEDULES) || ((all & PTD_FN_WAKES) && !wake->caller.ip))
			wake->caller = frame->from;
		all |= caller;
	}
	wake->is_in_interrupt = all & PTD_FN_TAKES_IRQ;
	return all;
}

static void take_call(struct wake_reader *reader, const struct ptd_cpu *cpu,
		      const struct ptd_move *move, unsigned int called)
{
	const struct ptd_task *task = ptd_cpu_task(cpu);
	struct ptd_wake wake = { PTD_WAKE_UNKNOWN, cpu->ring, move->pos, move->when,
				 .task = task ? *task : (struct ptd_task){ .pid = -1 } };
	unsigned int around = read_stack(reader, cpu, &wake) |
			      ptd_symbol_traits(&cpu->capture->symbols, move->from.sym);

	if (called & PTD_FN_HOLDS_TASKS)
		wake.when = (struct ptd_when){ PTD_TSC_UNKNOWN, PTD_TSC_NEVER };
	else if (around & PTD_FN_WAKES)
		wake.kind = called & PTD_FN_SENDS_CALL ? PTD_WAKE_SENT : PTD_WAKE_DIRECT;
	else if (called & PTD_FN_SENDS_CALL)
		return;
	else if (around & PTD_FN_TAKES_WAKES)
		wake.kind = PTD_WAKE_RECEIVED;
	reader->out_of_memory |= !ptd_vec_push(&reader->wakes->all, wake);
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct wake_reader *reader = ctx;
	unsigned int called = ptd_cached_traits(&reader->traits, &cpu->capture->symbols,
						move->to.sym);

	if (reader->is_in_gap && !cpu->is_away) {
		ptd_vec_last(&reader->wakes->all)->when.by = move->when.by;
		reader->is_in_gap = false;
	}
	if (!reader->is_in_gap && cpu->is_away && cpu->away_for > PTD_GAP_GUEST) {
		reader->is_in_gap = add_unknown(reader->wakes, move->when.since, PTD_TSC_NEVER);
		reader->out_of_memory |= !reader->is_in_gap;
	} else if (move->kind <= PTD_MOVE_JUMP &&
		   (called & (PTD_FN_ENQUEUES | PTD_FN_SENDS_CALL | PTD_FN_HOLDS_TASKS))) {
		take_call(reader, cpu, move, called);
	}
}

/* Its context has a struct ptd_wakes for each of the capture's rings. */
static enum ptd_status read_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct ptd_ring *ring = &job->question->capture->rings.items[job->number];
	const struct ptd_scope whole = ptd_scope_whole(ring);
	struct ptd_when times = ptd_ring_times(job->question->capture, ring);
	struct wake_reader reader = { .wakes = (struct ptd_wakes *)job->ctx + job->number };
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = ptd_scope_replay(job->question, &whole, PTD_OUTER_FRAMES);

	if (ring->cpu < 0)
		return PTD_OK;
	replay.listener = (struct ptd_listener){
		on_move, &reader, .wanted = PTD_MOVES(CALL) | PTD_MOVES(JUMP) | PTD_EVENT_MOVES
	};
	PTD_TRY(ptd_replay_run(&replay, err));
	if (reader.out_of_memory ||
	    !add_unknown(reader.wakes, PTD_TSC_UNKNOWN, times.since ?: PTD_TSC_NEVER) ||
	    !add_unknown(reader.wakes, PTD_MAX(times.by, ring->stop_tsc), PTD_TSC_NEVER))
		return ptd_fail_memory(err);
	return PTD_OK;
}

static enum ptd_status read_rings(struct ptd_wakes *wakes, const struct ptd_question *question,
				  struct ptd_error *err)
{
	size_t count = question->capture->rings.count;
	PTD_AUTO(ptd_free_ptr) struct ptd_wakes *by_ring = calloc(count + 1, sizeof(*by_ring));
	enum ptd_status status;

	if (!by_ring)
		return ptd_fail_memory(err);
	status = ptd_for_each_ring(
		question, &(struct ptd_ring_work){ count, read_ring, .ctx = by_ring }, err);
	for (size_t i = 0; i < count; i++) {
		ptd_vec_for_each(wake, &by_ring[i].all)
			if (status == PTD_OK && !ptd_vec_push(&wakes->all, *wake))
				status = ptd_fail_memory(err);
		ptd_wakes_fini(&by_ring[i]);
	}
	return status;
}

static int by_latest_time(const void *left, const void *right)
{
	const struct ptd_wake *a = left, *b = right;

	return (a->when.by > b->when.by) - (a->when.by < b->when.by);
}

enum ptd_status ptd_wakes_read(struct ptd_wakes *wakes, const struct ptd_question *question,
			       struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	uint64_t earliest = PTD_TSC_NEVER;
	unsigned int whole = 0;

	ptd_vec_for_each(ring, &capture->rings)
		whole += ring->cpu >= 0 && !ring->follows_tasks && !ptd_ring_has_filter(ring);
	if (!capture->timebase.mult ||
	    whole < (capture->machine.running_cpus ?: capture->machine.nr_cpus))
		return PTD_OK;
	wakes->sending_ticks = ptd_ns_to_ticks(capture, MAX_SENDING_NS);
	PTD_TRY(read_rings(wakes, question, err));
	if (wakes->all.count)
		qsort(wakes->all.items, wakes->all.count, sizeof(*wakes->all.items),
		      by_latest_time);
	for (size_t i = wakes->all.count; i--;)
		wakes->all.items[i].earliest = earliest = PTD_MIN(earliest,
								  wakes->all.items[i].when.since);
	return PTD_OK;
}

/* The only wake-up within @during that may have been meant for @ring's CPU, or NULL. */
static const struct ptd_wake *find_only(const struct ptd_wakes *wakes, const struct ptd_ring *ring,
					struct ptd_when during, bool is_sent)
{
	const struct ptd_wake *all = wakes->all.items, *found = NULL;
	size_t low = ptd_bisect(i, wakes->all.count, all[i].when.by < during.since);

	for (const struct ptd_wake *wake = all + low;
	     wake < all + wakes->all.count && wake->earliest <= during.by; wake++) {
		if (wake->when.since > during.by ||
		    (wake->kind != PTD_WAKE_UNKNOWN && is_sent != (wake->kind == PTD_WAKE_SENT)) ||
		    (wake->kind == PTD_WAKE_RECEIVED && wake->ring != ring) ||
		    (wake->kind == PTD_WAKE_SENT && wake->ring == ring))
			continue;
		if (found || wake->kind == PTD_WAKE_UNKNOWN)
			return NULL;
		found = wake;
	}
	return found;
}

const struct ptd_wake *ptd_wake_of(const struct ptd_wakes *wakes, const struct ptd_ring *ring,
				   const struct ptd_run *run)
{
	const struct ptd_run *idle = run - 1;
	struct ptd_when during = { idle->start.since, run->start.by };
	const struct ptd_wake *wake;

	if (!wakes->all.count || !run->is_switched_in || !idle->is_switched_in || !idle->task ||
	    idle->task->pid)
		return NULL;
	wake = find_only(wakes, ring, during, false);
	if (!wake || wake->kind != PTD_WAKE_RECEIVED)
		return wake;
	during.since -= PTD_MIN(during.since, wakes->sending_ticks);
	during.by = wake->when.by;
	return find_only(wakes, ring, during, true);
}
