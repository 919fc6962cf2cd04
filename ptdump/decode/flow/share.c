// SPDX-License-Identifier: GPL-2.0
/* Gives whole rings to threads, and lends each thread some of the engine's workers. */
#include "decode/flow/share.h"

#include "base/threads/parts.h"

struct sharer {
	struct shared_work *work;
	struct ptd_host host;
	struct ptd_engine engine;
	size_t part;
};

struct shared_work {
	ptd_part_fn *fn;
	void *ctx;
	const struct ptd_host *host;
	struct sharer *sharers;
	struct ptd_out *warnings; /* of each part, with a NUL after each */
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

	if (sharer == sharer->work->sharers)
		ptd_progress(sharer->work->host, what, done, total);
}

static enum ptd_status run_part(void *ctx, size_t part, unsigned int thread, struct ptd_error *err)
{
	struct shared_work *work = ctx;

	work->sharers[thread].part = part;
	return work->fn(work->ctx, part, &work->sharers[thread].engine, thread, err);
}

static void lend_workers(struct shared_work *work, const struct ptd_engine *engine,
			 unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct sharer *sharer = &work->sharers[i];
		unsigned int first = i * engine->threads / count;

		*sharer = (struct sharer){ work,
					   { keep_warning, show_progress, engine->host->cancel,
					     sharer },
					   .engine = *engine };
		sharer->engine.host = &sharer->host;
		sharer->engine.workers += first;
		sharer->engine.threads = (i + 1) * engine->threads / count - first;
	}
}

static enum ptd_status run_threads(struct ptd_engine *engine, size_t count, ptd_part_fn *fn,
				   void *ctx, struct ptd_error *err)
{
	unsigned int threads = PTD_MIN(engine->threads, count);
	PTD_AUTO(ptd_free_ptr) struct sharer *sharers = calloc(threads, sizeof(*sharers));
	PTD_AUTO(ptd_free_ptr) struct ptd_out *warnings = calloc(count, sizeof(*warnings));
	struct shared_work work = { fn, ctx, engine->host, sharers, warnings };
	struct ptd_parts parts = { count, threads, run_part, .ctx = &work };
	enum ptd_status status;

	if (!sharers || !warnings)
		return ptd_fail_memory(err);
	lend_workers(&work, engine, threads);
	status = ptd_parts_run(&parts, engine->crew, err);
	for (size_t part = 0; part < count; part++) {
		if (part <= parts.done)
			give_warnings(engine->host, &warnings[part]);
		ptd_out_fini(&warnings[part]);
	}
	return status;
}

enum ptd_status ptd_engine_share(struct ptd_engine *engine, size_t count, ptd_part_fn *fn,
				 void *ctx, struct ptd_error *err)
{
	if (engine->threads > 1 && count > 1)
		return run_threads(engine, count, fn, ctx, err);
	for (size_t part = 0; part < count; part++)
		PTD_TRY(fn(ctx, part, engine, 0, err));
	return PTD_OK;
}
