// SPDX-License-Identifier: GPL-2.0
/* Gives whole rings to threads. */
#include "decode/flow/share.h"

#include "base/thread.h"

struct shared_work {
	ptd_part_fn *fn;
	void *ctx;
	size_t count;
	atomic_size_t next;
};

struct sharer {
	struct shared_work *work;
	struct ptd_engine engine;
	unsigned int number;
	pthread_t id;
	enum ptd_status status;
	struct ptd_error err;
};

static void *take_parts(void *arg)
{
	struct sharer *sharer = arg;
	struct shared_work *work = sharer->work;

	for (size_t part; sharer->status == PTD_OK && (part = work->next++) < work->count;)
		sharer->status = work->fn(work->ctx, part, &sharer->engine, sharer->number,
					  &sharer->err);
	if (sharer->status != PTD_OK)
		work->next = work->count;
	return NULL;
}

static enum ptd_status run_threads(struct ptd_engine *engine, struct shared_work *work,
				   unsigned int threads, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) struct sharer *sharers = calloc(threads, sizeof(*sharers));
	unsigned int started = 0;

	for (; sharers && started < threads && ptd_engine_worker(engine, started); started++) {
		struct sharer *sharer = &sharers[started];

		*sharer = (struct sharer){ work, *engine, .number = started };
		sharer->engine.threads = 1;
		sharer->engine.workers += started;
		if (started && !ptd_thread_start(&sharer->id, take_parts, sharer))
			break;
	}
	if (!started)
		return ptd_fail_memory(err);
	take_parts(sharers);
	for (unsigned int i = 1; i < started; i++)
		pthread_join(sharers[i].id, NULL);
	for (unsigned int i = 0; i < started; i++) {
		if (sharers[i].status != PTD_OK) {
			*err = sharers[i].err;
			return sharers[i].status;
		}
	}
	return PTD_OK;
}

enum ptd_status ptd_engine_share(struct ptd_engine *engine, size_t count, ptd_part_fn *fn,
				 void *ctx, struct ptd_error *err)
{
	if (engine->threads > 1 && count >= engine->threads)
		return run_threads(engine, &(struct shared_work){ fn, ctx, count, 0 },
				   engine->threads, err);
	for (size_t part = 0; part < count; part++)
		PTD_TRY(fn(ctx, part, engine, 0, err));
	return PTD_OK;
}
