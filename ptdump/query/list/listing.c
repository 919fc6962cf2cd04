// SPDX-License-Identifier: GPL-2.0
/*
 * To show the last N entries, this counts the entries in a growing window at the ring's end, and
 * then writes that window less its surplus. No entry is ever kept.
 */
#include "query/list/entry_source.h"

#define WINDOW_GROWTH 4

void ptd_listing_fini(struct ptd_listing *listing)
{
	ptd_vec_for_each(scratch, &listing->scratches)
		free(*scratch);
	ptd_vec_fini(&listing->scratches);
}

static uint64_t emit(struct ptd_lister *lister, struct ptd_worker *worker, struct ptd_out *out,
		     uint64_t skip)
{
	struct ptd_listing *listing = lister->listing;
	void **scratch = &listing->scratches.items[worker->index];
	struct ptd_sink sink = { .lister = lister, .listing = listing, .skip = skip };

	if (out && !*scratch)
		*scratch = calloc(1, listing->scratch_size);
	worker->out_of_memory |= out && !*scratch;
	sink.output = (struct ptd_output){ *scratch ? out : NULL, lister->question,
					   lister->scope->ring, listing->ctx, *scratch };
	listing->source->emit(worker, &sink);
	return sink.count - skip;
}

static void draft(void *ctx, struct ptd_worker *worker)
{
	struct ptd_lister *lister = ctx;

	lister->listing->source->draft(lister, worker);
}

/* `make bench` counts the serial stage by this name. */
static bool follow_in_turn(void *ctx, struct ptd_worker *worker)
{
	struct ptd_lister *lister = ctx;
	const struct ptd_entry_source *source = lister->listing->source;
	bool go_on = !source->follow || source->follow(lister, worker);
	uint64_t count = lister->skip ? emit(lister, worker, NULL, 0) : 0;

	lister->skips[worker->index] = PTD_MIN(count, lister->skip);
	lister->skip -= lister->skips[worker->index];
	lister->is_over |= !go_on;
	return go_on;
}

static void render(void *ctx, struct ptd_worker *worker)
{
	struct ptd_lister *lister = ctx;

	lister->count += emit(lister, worker, lister->only_counting ? NULL : &worker->text,
			      lister->skips[worker->index]);
}

static void close_source(struct ptd_lister *lister)
{
	if (lister->state)
		lister->listing->source->close(lister);
	lister->state = NULL;
}

/* Lets a source that has held entries back give them up. */
static enum ptd_status flush(struct ptd_lister *lister, struct ptd_out *out, struct ptd_error *err)
{
	struct ptd_worker *worker = lister->question->engine->workers[0];

	worker->flow_count = 0;
	follow_in_turn(lister, worker);
	lister->count += emit(lister, worker, out, lister->skips[0]);
	return worker->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

enum ptd_status ptd_lister_write(struct ptd_lister *lister, uint64_t bytes, struct ptd_out *out,
				 struct ptd_error *err)
{
	const struct ptd_entry_source *source = lister->listing->source;
	struct ptd_engine *engine = lister->question->engine;
	const struct ptd_ring *ring = lister->scope->ring;
	uint64_t last = source->follow ? ring->length : lister->to - 1;
	struct ptd_pass pass = {
		.ring = ring,
		.packets_only = source->packets_only,
		.draft = source->draft ? draft : NULL,
		.follow = source->follow || lister->skip ? follow_in_turn : NULL,
		.render = render,
		.ctx = lister,
		.out = out,
	};

	if (source->open && !lister->state)
		PTD_TRY(source->open(lister, err));
	pass.first = lister->next;
	pass.last = last - lister->next > bytes ? lister->next + bytes : last;
	memset(lister->skips, 0, engine->threads * sizeof(*lister->skips));
	PTD_TRY(ptd_engine_run(engine, &pass, err));
	lister->next = pass.last < last ? ptd_next_psb(ring, pass.last + 1) : ring->length;
	lister->is_done = lister->is_over || lister->next == ring->length || lister->next > last;
	if (lister->is_done && source->follow) {
		PTD_TRY(flush(lister, out, err));
		close_source(lister);
	}
	return PTD_OK;
}

static void aim(struct ptd_lister *lister, uint64_t first, bool only_counting)
{
	lister->first = lister->next = first;
	lister->only_counting = only_counting;
	lister->count = 0;
	lister->is_over = lister->is_done = false;
}

static enum ptd_status find_first(struct ptd_lister *lister, uint64_t *first, struct ptd_error *err)
{
	const struct ptd_ring *ring = lister->scope->ring;
	uint64_t wanted = lister->listing->count, last = lister->to - 1;
	uint64_t lowest = ptd_period_start(ring, lister->from);

	*first = lowest;
	for (uint64_t reach = 1; wanted != PTD_COUNT_ALL; reach = (last - *first) * WINDOW_GROWTH) {
		*first = PTD_MAX(lowest, ptd_period_before(ring, last, reach));
		aim(lister, *first, true);
		PTD_TRY(ptd_lister_write(lister, UINT64_MAX, NULL, err));
		if (lister->count >= wanted || *first == lowest) {
			lister->total = PTD_MIN(lister->count, wanted);
			lister->skip = lister->count - lister->total;
			break;
		}
	}
	return PTD_OK;
}

enum ptd_status ptd_lister_start(struct ptd_lister *lister, struct ptd_error *err)
{
	struct ptd_listing *listing = lister->listing;
	const struct ptd_scope *scope = lister->scope;
	unsigned int threads = lister->question->engine->threads;
	uint64_t first;

	lister->from = scope->first;
	lister->to = scope->last + 1;
	if (listing->source->narrow)
		PTD_TRY(listing->source->narrow(lister, err));
	lister->is_done = lister->from >= lister->to || ptd_scope_lacks_task(scope);
	if (lister->is_done)
		return PTD_OK;
	lister->skips = calloc(threads, sizeof(*lister->skips));
	while (listing->scratches.count < threads && ptd_vec_push(&listing->scratches, NULL))
		;
	if (!lister->skips || listing->scratches.count < threads)
		return ptd_fail_memory(err);
	PTD_TRY(find_first(lister, &first, err));
	lister->is_whole = !first && !lister->skip && !lister->from &&
			   lister->to >= scope->ring->length;
	aim(lister, first, false);
	return PTD_OK;
}

void ptd_lister_fini(struct ptd_lister *lister)
{
	close_source(lister);
	free(lister->skips);
	lister->skips = NULL;
}
