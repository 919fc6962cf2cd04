// SPDX-License-Identifier: GPL-2.0
/*
 * Rings go to threads whole, so that no stage of one waits for another. But a ring's text has to wait
 * for that of the rings before it, and only so much may be held. So where there may be more, rings
 * are taken one at a time, on all threads, until one shows that there is not.
 */
#include "query/each_ring.h"

#include "base/threads/turns.h"
#include "decode/flow/share.h"

struct ring_run {
	const struct ptd_question *question;
	const struct ptd_ring_work *work;
	size_t first; /* of the rings that go to threads */
	struct ptd_turns turns;
	char *kept;
};

static void ring_run_fini(struct ring_run *run)
{
	for (size_t i = 0; run->kept && run->work->release && i < run->question->engine->threads;
	     i++)
		run->work->release(run->kept + i * run->work->kept_size);
	free(run->kept);
	ptd_turns_fini(&run->turns);
}

static enum ptd_status run_job(void *ctx, size_t part, struct ptd_engine *engine,
			       unsigned int thread, struct ptd_error *err)
{
	struct ring_run *run = ctx;
	struct ptd_question question = *run->question;
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };
	struct ptd_turn turn = { &run->turns, &text, part };
	struct ptd_ring_job job = { &question, run->first + part, &text, run->work->ctx,
				    run->kept + thread * run->work->kept_size };
	enum ptd_status status;

	question.engine = engine;
	ptd_turn_begin(&turn);
	status = run->turns.is_over ? ptd_fail(err, PTD_CLOSED, "the output was closed") :
				      run->work->run(&job, err);
	if (status == PTD_OK && text.error)
		status = ptd_out_flush(&text, err);
	ptd_turn_end(&turn, status != PTD_OK);
	return status;
}

/* Whether the rings after those that made @bytes of text are likely to make little each. */
static bool has_little_text(const struct ring_run *run, uint64_t bytes)
{
	const struct ptd_scope *scopes = run->question->scopes.items;
	uint64_t done = 0, longest = 0;

	for (size_t i = 0; i < run->work->count; i++) {
		done += i < run->first ? scopes[i].ring->length : 0;
		longest = PTD_MAX(longest, scopes[i].ring->length);
	}
	return (double)bytes * (double)longest < (double)PTD_MAX_HELD_TEXT * (double)done;
}

enum ptd_status ptd_for_each_ring(const struct ptd_question *question,
				  const struct ptd_ring_work *work, struct ptd_error *err)
{
	unsigned int threads = question->engine->threads;
	PTD_AUTO(ring_run_fini) struct ring_run run = { question, .work = work };
	uint64_t before = work->out ? ptd_out_size(work->out) : 0;
	enum ptd_status status;

	run.kept = calloc(threads, work->kept_size ?: 1);
	if (!run.kept || !ptd_turns_init(&run.turns, work->out, threads))
		return ptd_fail_memory(err);
	for (; run.first < work->count; run.first++) {
		if (threads > 1 &&
		    (!work->may_be_long || has_little_text(&run, ptd_out_size(work->out) - before)))
			break;
		PTD_TRY(work->run(&(struct ptd_ring_job){ question, run.first, work->out, work->ctx,
							  run.kept },
				  err));
	}
	status = ptd_engine_share(question->engine, work->count - run.first, run_job, &run, err);
	return work->out && work->out->error ? ptd_out_flush(work->out, err) : status;
}
