// SPDX-License-Identifier: GPL-2.0
/*
 * To show the last N entries, this counts the entries in a growing window at the ring's end, and
 * then writes that window less its surplus. No entry is ever kept.
 */
#include "query/listing.h"

#include "report/view/views.h"

#define WINDOW_GROWTH 4

static uint64_t emit(struct ptd_lister *lister, struct ptd_worker *worker, struct ptd_out *out,
		     uint64_t skip)
{
	struct ptd_sink sink = { .out = out,
				 .skip = skip,
				 .with_times = lister->window.question->query->merge };

	lister->listing->emit(&lister->window, worker, &sink);
	return sink.count - skip;
}

static bool follow(void *ctx, struct ptd_worker *worker)
{
	struct ptd_lister *lister = ctx;
	bool go_on = !lister->listing->follow || lister->listing->follow(&lister->window, worker);
	uint64_t count = lister->skip ? emit(lister, worker, NULL, 0) : 0;

	lister->skips[worker->index] = PTD_MIN(count, lister->skip);
	lister->skip -= lister->skips[worker->index];
	lister->is_over |= !go_on;
	return go_on;
}

static void render(void *ctx, struct ptd_worker *worker)
{
	struct ptd_lister *lister = ctx;

	lister->count += emit(lister, worker, lister->window.only_counting ? NULL : &worker->text,
			      lister->skips[worker->index]);
}

static void close_window(struct ptd_lister *lister)
{
	if (lister->window.state)
		lister->listing->close(&lister->window);
	lister->window.state = NULL;
	lister->is_open = false;
}

/* Lets a listing that has held entries back give them up. */
static enum ptd_status flush(struct ptd_lister *lister, struct ptd_out *out, struct ptd_error *err)
{
	struct ptd_worker *worker = lister->window.question->engine->workers[0];

	worker->flow_count = 0;
	follow(lister, worker);
	lister->count += emit(lister, worker, out, lister->skips[0]);
	return worker->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

enum ptd_status ptd_lister_write(struct ptd_lister *lister, uint64_t bytes, struct ptd_out *out,
				 struct ptd_error *err)
{
	const struct ptd_listing *listing = lister->listing;
	struct ptd_window *window = &lister->window;
	const struct ptd_ring *ring = window->scope->ring;
	uint64_t last = listing->follow ? ring->length : window->scope->last;
	struct ptd_pass pass = {
		.ring = ring,
		.first = lister->next,
		.last = last - lister->next > bytes ? lister->next + bytes : last,
		.follow = listing->follow || lister->skip ? follow : NULL,
		.render = render,
		.ctx = lister,
		.out = out,
	};

	if (listing->open && !lister->is_open)
		PTD_TRY(listing->open(window, err));
	lister->is_open = true;
	memset(lister->skips, 0, window->question->engine->threads * sizeof(*lister->skips));
	PTD_TRY(ptd_engine_run(window->question->engine, &pass, err));
	lister->next = pass.last < last ? ptd_next_psb(ring, pass.last + 1) : ring->length;
	lister->is_done = lister->is_over || lister->next == ring->length || lister->next > last;
	if (lister->is_done && listing->follow)
		PTD_TRY(flush(lister, out, err));
	if (lister->is_done || !listing->follow)
		close_window(lister);
	return PTD_OK;
}

static void aim(struct ptd_lister *lister, uint64_t first, bool only_counting)
{
	struct ptd_window *window = &lister->window;

	window->first = first;
	window->warm_from = ptd_period_before(window->scope->ring, first, lister->listing->warm_up);
	window->only_counting = only_counting;
	lister->next = window->warm_from;
	lister->count = 0;
	lister->is_over = lister->is_done = false;
}

enum ptd_status ptd_lister_start(struct ptd_lister *lister, struct ptd_error *err)
{
	const struct ptd_question *question = lister->window.question;
	const struct ptd_scope *scope = lister->window.scope;
	uint64_t wanted = ptd_entry_count(question->query, lister->listing->default_count);
	uint64_t first = scope->first;

	lister->is_done = scope->first > scope->last || (scope->by_task && !scope->ranges.count);
	if (lister->is_done)
		return PTD_OK;
	lister->skips = calloc(question->engine->threads, sizeof(*lister->skips));
	if (!lister->skips)
		return ptd_fail_memory(err);
	for (uint64_t reach = 1; wanted != PTD_COUNT_ALL;
	     reach = (scope->last - first) * WINDOW_GROWTH) {
		first = PTD_MAX(scope->first, ptd_period_before(scope->ring, scope->last, reach));
		aim(lister, first, true);
		PTD_TRY(ptd_lister_write(lister, UINT64_MAX, NULL, err));
		if (lister->count >= wanted || first == scope->first) {
			lister->total = PTD_MIN(lister->count, wanted);
			lister->skip = lister->count - lister->total;
			break;
		}
	}
	aim(lister, first, false);
	return PTD_OK;
}

void ptd_lister_fini(struct ptd_lister *lister)
{
	close_window(lister);
	free(lister->skips);
	lister->skips = NULL;
}

/* That there is no entry is a claim about the gaps too. */
static void write_empty(const struct ptd_lister *lister, struct ptd_out *out)
{
	uint32_t gaps = ptd_question_shown_gaps(lister->window.question,
						lister->window.scope->ring);

	ptd_out_puts(out, ptd_ring_failed(lister->window.scope->ring) ?
				  "-- its ring cannot be read\n" :
				  lister->listing->when_empty);
	for (size_t gap = PTD_GAP_FILTER; gap < PTD_GAP_KINDS; gap++)
		if ((gaps >> gap & 1) && !ptd_gaps[gap].is_remark)
			ptd_out_printf(out, "-- one may lie in a gap: %s\n", ptd_gaps[gap].text);
}

enum ptd_status ptd_listing_show(const struct ptd_listing *listing,
				 const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	if (question->query->merge)
		return ptd_listing_merge(listing, question, out, err);
	ptd_vec_for_each(scope, &question->scopes) {
		PTD_AUTO(ptd_lister_fini)
		struct ptd_lister lister = { .listing = listing,
					     .window = { .question = question, .scope = scope } };

		ptd_out_heading(out, question, scope);
		PTD_TRY(ptd_lister_start(&lister, err));
		if (!lister.is_done)
			PTD_TRY(ptd_lister_write(&lister, UINT64_MAX, out, err));
		if (!lister.count && listing->when_empty)
			write_empty(&lister, out);
	}
	return PTD_OK;
}
