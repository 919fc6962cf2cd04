// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a pass as numbered jobs. A thread takes the next job and walks it, waits its turn for the
 * `follow` stage, renders, and leaves the text to be written in order.
 */
#include "decode/flow/engine.h"

#include <errno.h>

#include "base/threads/turns.h"

/* Small enough for a core's own cache, and just under one of perf's default PSB periods. */
#define JOB_BYTES (12u << 10)
#define MAX_GATHERED_STEPS (1u << 19)

struct run {
	struct ptd_engine *engine;
	const struct ptd_pass *pass;
	uint64_t job_bytes;
	uint64_t end; /* no job starts here or later */
	bool has_threads;
	struct ptd_turns turns;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t next_offset, next_job, jobs_followed;
	bool is_over, out_of_memory;
};

struct thread {
	struct run *run;
	struct ptd_worker *worker;
	struct ptd_turn job;
	uint64_t next_period;
};

static bool has_stopped(const struct run *run)
{
	return run->is_over || run->turns.is_over || run->out_of_memory ||
	       ptd_cancelled(run->engine->host);
}

static bool take_job(struct thread *thread)
{
	struct run *run = thread->run;
	bool taken;

	pthread_mutex_lock(&run->lock);
	taken = !has_stopped(run) && run->next_offset < run->end;
	if (taken) {
		thread->job = (struct ptd_turn){ &run->turns, &thread->worker->text,
						 run->next_job++ };
		ptd_turn_begin(&thread->job);
		thread->next_period = thread->worker->start = run->next_offset;
		run->next_offset = ptd_next_psb(
			run->pass->ring, PTD_MIN(run->next_offset + run->job_bytes, run->end));
		thread->worker->end = run->next_offset;
	}
	pthread_mutex_unlock(&run->lock);
	return taken;
}

/* Walks as much of the job as may be held at once. True if that was all of it. */
static bool gather(struct thread *thread)
{
	struct ptd_worker *worker = thread->worker;
	struct ptd_walker *walker = &worker->walker;
	size_t steps = 0;

	worker->flow_count = 0;
	if (thread->run->pass->packets_only)
		return true;
	while (walker->mode != PTD_WALK_DONE || thread->next_period < worker->end) {
		if (worker->flow_count == PTD_MAX_FLOWS || steps >= MAX_GATHERED_STEPS)
			return false;
		if (walker->mode == PTD_WALK_DONE) {
			ptd_walker_start(walker, thread->run->pass->ring, thread->next_period);
			thread->next_period = walker->period.end;
		}
		if (!ptd_walker_next(walker, &worker->flows[worker->flow_count]))
			break;
		steps += worker->flows[worker->flow_count++].steps.count;
	}
	return true;
}

/* Returns whether the flows are to be rendered, and sets @is_last if the job is to end there. */
static bool follow(struct thread *thread, bool *is_last)
{
	struct run *run = thread->run;
	const struct ptd_pass *pass = run->pass;
	struct ptd_worker *worker = thread->worker;
	bool wanted, go_on = true;

	pthread_mutex_lock(&run->lock);
	while (pass->follow && run->jobs_followed != thread->job.part)
		pthread_cond_wait(&run->changed, &run->lock);
	wanted = !has_stopped(run);
	if (wanted && pass->follow) {
		pthread_mutex_unlock(&run->lock);
		go_on = pass->follow(pass->ctx, worker);
		pthread_mutex_lock(&run->lock);
	}
	for (size_t i = 0; wanted && i < worker->flow_count; i++)
		run->engine->gaps[ptd_ring_number(run->engine->capture, pass->ring)] |=
			worker->flows[i].gaps;
	run->is_over |= !go_on;
	*is_last |= !wanted || !go_on;
	run->jobs_followed += *is_last;
	pthread_cond_broadcast(&run->changed);
	pthread_mutex_unlock(&run->lock);
	return wanted;
}

static void finish_job(struct thread *thread)
{
	struct run *run = thread->run;
	struct ptd_worker *worker = thread->worker;
	bool out_of_memory;

	pthread_mutex_lock(&run->lock);
	run->out_of_memory |= worker->out_of_memory || worker->walker.out_of_memory ||
			      worker->text.error == ENOMEM ||
			      ptd_code_is_out_of_memory(&run->engine->capture->code);
	out_of_memory = run->out_of_memory;
	pthread_mutex_unlock(&run->lock);
	if (out_of_memory)
		worker->text.text.count = 0;
	ptd_turn_end(&thread->job, out_of_memory);
}

static void work(void *ctx, unsigned int index)
{
	struct run *run = ctx;
	const struct ptd_pass *pass = run->pass;
	struct ptd_worker *worker = run->engine->workers[index];
	struct thread thread = { run, .worker = worker };

	worker->walker.makes_transfers = pass->follow;
	worker->walker.tally = pass->get_tally ? pass->get_tally(pass->ctx, worker) : NULL;
	while (take_job(&thread)) {
		bool is_last = false, is_first = worker->start == pass->first;

		if (!worker->index)
			ptd_progress(run->engine->host, "decoding", worker->start - pass->first,
				     run->end - pass->first);
		worker->walker.mode = PTD_WALK_DONE;
		ptd_blocks_trim(&worker->walker.blocks, worker->walker.tally);
		while (!is_last) {
			is_last = gather(&thread) || worker->text.error;
			worker->holds_pass = is_first && is_last && worker->end >= run->end;
			is_first = false;
			if (pass->draft && run->has_threads)
				pass->draft(pass->ctx, worker);
			if (follow(&thread, &is_last) && pass->render)
				pass->render(pass->ctx, worker);
		}
		finish_job(&thread);
	}
	ptd_hops_tally(&worker->walker.blocks.hops, worker->walker.tally);
}

struct ptd_worker *ptd_engine_worker(struct ptd_engine *engine, unsigned int index)
{
	struct ptd_worker *worker = engine->workers[index];

	if (!worker) {
		worker = calloc(1, sizeof(*worker));
		if (!worker || !ptd_walker_init(&worker->walker, engine->history)) {
			free(worker);
			return NULL;
		}
		worker->walker.blocks.walked = engine->walked;
		engine->workers[index] = worker;
	}
	/* Its index differs from one engine to another that it is lent to. */
	worker->index = index;
	return worker;
}

/* Returns how many of the first @count could be made. */
static unsigned int make_workers(struct ptd_engine *engine, unsigned int count)
{
	unsigned int made = 0;

	while (made < count && ptd_engine_worker(engine, made))
		made++;
	return made;
}

enum ptd_status ptd_engine_run(struct ptd_engine *engine, const struct ptd_pass *pass,
			       struct ptd_error *err)
{
	uint64_t end = pass->last < pass->ring->length ? pass->last + 1 : pass->ring->length;
	uint64_t jobs = end > pass->first ? (end - pass->first) / JOB_BYTES + 1 : 1;
	unsigned int count = make_workers(engine, PTD_MIN(engine->threads, jobs));
	struct run run = {
		.engine = engine,
		.pass = pass,
		.job_bytes = pass->is_one_job ? end : JOB_BYTES,
		.end = end,
		.has_threads = count > 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.next_offset = pass->first,
	};

	if (!count || !ptd_turns_init(&run.turns, pass->out, count))
		return ptd_fail_memory(err);
	engine->workers[0]->holds_pass = false;
	ptd_crew_run(engine->crew, count, work, &run);
	ptd_turns_fini(&run.turns);

	ptd_progress(engine->host, NULL, 0, 0);
	if (run.out_of_memory)
		return ptd_fail_memory(err);
	PTD_TRY(ptd_check_cancel(engine->host, err));
	return pass->out && pass->out->error ? ptd_out_flush(pass->out, err) : PTD_OK;
}

struct ptd_worker *ptd_engine_held(const struct ptd_engine *engine)
{
	return engine->threads == 1 && engine->workers[0]->holds_pass ? engine->workers[0] : NULL;
}

enum ptd_status ptd_engine_init(struct ptd_engine *engine, const struct ptd_capture *capture,
				unsigned int threads, const struct ptd_host *host,
				struct ptd_error *err)
{
	threads = ptd_thread_count(threads);
	*engine = (struct ptd_engine){
		.capture = capture,
		.host = host,
		.history = calloc(1, sizeof(*engine->history)),
		.threads = threads,
		.crew = malloc(sizeof(*engine->crew)),
		.workers = calloc(threads, sizeof(void *)),
		.gaps = calloc(capture->rings.count + 1, sizeof(*engine->gaps)),
		.shown_gaps = calloc(capture->rings.count + 1, sizeof(*engine->shown_gaps)),
	};
	if (engine->crew)
		*engine->crew = PTD_CREW_INIT;
	if (!engine->history || !ptd_history_init(engine->history, capture) || !engine->crew ||
	    !engine->workers || !engine->gaps || !engine->shown_gaps)
		return ptd_fail_memory(err);
	return PTD_OK;
}

enum ptd_status ptd_engine_note_pages(struct ptd_engine *engine, struct ptd_error *err)
{
	engine->walked = calloc(engine->capture->code.pages.count + 1, sizeof(*engine->walked));
	return engine->walked ? PTD_OK : ptd_fail_memory(err);
}

void ptd_engine_fini(struct ptd_engine *engine)
{
	for (unsigned int i = 0; engine->workers && i < engine->threads; i++) {
		struct ptd_worker *worker = engine->workers[i];

		if (!worker)
			continue;
		for (size_t flow = 0; flow < PTD_MAX_FLOWS; flow++)
			ptd_flow_fini(&worker->flows[flow]);
		ptd_out_fini(&worker->text);
		ptd_walker_fini(&worker->walker);
		free(worker);
	}
	if (engine->crew)
		ptd_crew_fini(engine->crew);
	free(engine->crew);
	free(engine->workers);
	free(engine->walked);
	free(engine->gaps);
	free(engine->shown_gaps);
	if (engine->history)
		ptd_history_fini(engine->history);
	free(engine->history);
	*engine = (struct ptd_engine){ 0 };
}
