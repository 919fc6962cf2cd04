// SPDX-License-Identifier: GPL-2.0
/* Gives whole rings to threads. */
#include "decode/flow/share.h"

#include "base/thread.h"

struct shared_work {
	ptd_part_fn *fn;
	void *ctx;
	size_t count;
	atomic_size_t next;
	struct ptd_out *warnings; /* of each part, with a NUL after each */
};

struct sharer {
	struct shared_work *work;
	const struct ptd_host *real_host;
	struct ptd_host host;
	struct ptd_engine engine;
	unsigned int number;
	pthread_t id;
	size_t part;
	enum ptd_status status;
	struct ptd_error err;
};

static void keep_warning(void *ctx, const char *message)
{
	struct sharer *sharer = ctx;

	ptd_out_write(&sharer->work->warnings[sharer->part], message, strlen(message) + 1);
}

static void give_warnings(const struct ptd_host *host, const struct ptd_out *kept)
{
	for (size_t at = 0; at < kept->text.count; at += strlen(kept->text.items + at) + 1)
		ptd_warn(host, "%s", kept->text.items + at);
}

static void show_progress(void *ctx, const char *what, uint64_t done, uint64_t total)
{
	struct sharer *sharer = ctx;

	if (!sharer->number)
		ptd_progress(sharer->real_host, what, done, total);
}

static void *take_parts(void *arg)
{
	struct sharer *sharer = arg;
	struct shared_work *work = sharer->work;

	while (sharer->status == PTD_OK && (sharer->part = work->next++) < work->count)
		sharer->status = work->fn(work->ctx, sharer->part, &sharer->engine, sharer->number,
					  &sharer->err);
	if (sharer->status != PTD_OK)
		work->next = work->count;
	return NULL;
}

/* Gives @sharer, one of @count, its share of @engine's workers. False when memory is short. */
static bool lend_workers(struct sharer *sharer, struct ptd_engine *engine, unsigned int count)
{
	unsigned int first = sharer->number * engine->threads / count;

	sharer->real_host = engine->host;
	sharer->host = (struct ptd_host){ keep_warning, show_progress, engine->host->cancel,
					  sharer };
	sharer->engine = *engine;
	sharer->engine.host = &sharer->host;
	sharer->engine.workers += first;
	sharer->engine.threads = (sharer->number + 1) * engine->threads / count - first;
	/* A worker keeps a pointer into the engine that made it. */
	for (unsigned int i = 0; i < sharer->engine.threads; i++)
		if (!ptd_engine_worker(engine, first + i))
			return false;
	return true;
}

static enum ptd_status run_threads(struct ptd_engine *engine, struct shared_work *work,
				   unsigned int count, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) struct sharer *sharers = calloc(count, sizeof(*sharers));
	const struct sharer *first = sharers;
	unsigned int started = 0;

	for (; sharers && started < count; started++) {
		struct sharer *sharer = &sharers[started];

		*sharer = (struct sharer){ work, .number = started };
		if (!lend_workers(sharer, engine, count) ||
		    (started && !ptd_thread_start(&sharer->id, take_parts, sharer)))
			break;
	}
	if (!started)
		return ptd_fail_memory(err);
	take_parts(sharers);
	for (unsigned int i = 1; i < started; i++) {
		pthread_join(sharers[i].id, NULL);
		if (sharers[i].part < first->part)
			first = &sharers[i];
	}
	for (size_t part = 0; part < work->count && part <= first->part; part++)
		give_warnings(engine->host, &work->warnings[part]);
	if (first->status != PTD_OK)
		*err = first->err;
	return first->status;
}

enum ptd_status ptd_engine_share(struct ptd_engine *engine, size_t count, ptd_part_fn *fn,
				 void *ctx, struct ptd_error *err)
{
	struct shared_work work = { fn, ctx, .count = count };
	enum ptd_status status;

	if (engine->threads == 1 || count <= 1) {
		for (size_t part = 0; part < count; part++)
			PTD_TRY(fn(ctx, part, engine, 0, err));
		return PTD_OK;
	}
	work.warnings = calloc(count, sizeof(*work.warnings));
	if (!work.warnings)
		return ptd_fail_memory(err);
	status = run_threads(engine, &work, PTD_MIN(engine->threads, count), err);
	for (size_t part = 0; part < count; part++)
		ptd_out_fini(&work.warnings[part]);
	free(work.warnings);
	return status;
}
