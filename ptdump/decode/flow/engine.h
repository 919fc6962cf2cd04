/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes a stretch of a ring on several threads, with the same result as on one. */
#ifndef PTD_DECODE_FLOW_ENGINE_H
#define PTD_DECODE_FLOW_ENGINE_H

#include "base/out.h"
#include "base/threads/crew.h"
#include "decode/flow/walker.h"

#define PTD_MAX_FLOWS 16

/* One thread's share of the work: the next few periods. */
struct ptd_worker {
	unsigned int index; /* below ptd_engine.threads */
	uint64_t start, end; /* the periods' offsets */
	struct ptd_flow flows[PTD_MAX_FLOWS];
	size_t flow_count;
	struct ptd_out text; /* reaches ptd_pass.out in the ring's order */
	struct ptd_walker walker;
	bool out_of_memory; /* for the stages to set */
	bool holds_pass; /* the flows are all of the last pass */
};

/* Serves one question. The pages walked and the gaps met are that question's alone. */
struct ptd_engine {
	const struct ptd_capture *capture;
	const struct ptd_host *host;
	struct ptd_history *history;
	unsigned int threads;
	struct ptd_crew *crew;
	struct ptd_worker **workers; /* made when first needed */
	atomic_bool
		*walked; /* if ptd_engine_note_pages() was called: the code pages that were read */
	_Atomic uint32_t *gaps; /* for each ring, a bit for each enum ptd_gap met so far */
	_Atomic uint32_t *shown_gaps; /* those of them that a view has shown, or that bear on it */
};

/* All stages are optional, and may run on any thread. */
struct ptd_pass {
	const struct ptd_ring *ring;
	uint64_t first, last; /* takes the periods that start from @first to @last */
	bool packets_only; /* leave worker->flows empty */
	bool is_one_job; /* so that ptd_engine_held() can give its flows again, if they are few */
	/* In a pass with no `follow`: gives a worker the `tally` for its walker, or NULL if memory is short. */
	uint64_t *(*get_tally)(void *ctx, struct ptd_worker *worker);
	/* Does what it can for `follow` ahead of its turn. Only called if several threads run. */
	void (*draft)(void *ctx, struct ptd_worker *worker);
	/* Sees every worker's flows, with their transfers, in order, one at a time. False makes them the last. */
	bool (*follow)(void *ctx, struct ptd_worker *worker);
	/* Then sees the same flows, while other threads work on others. */
	void (*render)(void *ctx, struct ptd_worker *worker);
	void *ctx;
	struct ptd_out *out;
};

/* @threads may be 0, for one per core. Release @engine even after a failure. */
enum ptd_status ptd_engine_init(struct ptd_engine *engine, const struct ptd_capture *capture,
				unsigned int threads, const struct ptd_host *host,
				struct ptd_error *err);
/* Call it before the first pass. */
enum ptd_status ptd_engine_note_pages(struct ptd_engine *engine, struct ptd_error *err);
void ptd_engine_fini(struct ptd_engine *engine);
enum ptd_status ptd_engine_run(struct ptd_engine *engine, const struct ptd_pass *pass,
			       struct ptd_error *err);
/* Makes it, if need be. NULL when memory is short. */
struct ptd_worker *ptd_engine_worker(struct ptd_engine *engine, unsigned int index);
/* Straight after a pass that `is_one_job`: the worker that has all its flows, or NULL. */
struct ptd_worker *ptd_engine_held(const struct ptd_engine *engine);

#endif
