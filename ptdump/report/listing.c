// SPDX-License-Identifier: GPL-2.0
/*
 * To show the last N entries, this counts the entries in a growing window at the ring's end, and
 * then writes that window less its surplus. No entry is ever kept.
 */
#include "report/listing.h"

#include "report/views.h"

#define WINDOW_GROWTH 4

struct run {
	const struct ptd_listing *listing;
	struct ptd_window window;
	uint64_t skip;
	_Atomic uint64_t count; /* of entries counted, or written */
	uint64_t *skips; /* for each worker, its share of `skip` */
};

static uint64_t emit(struct run *run, struct ptd_worker *worker, struct ptd_out *out, uint64_t skip)
{
	struct ptd_sink sink = { .out = out,
				 .skip = skip,
				 .with_times = run->window.report->query->merge };

	run->listing->emit(&run->window, worker, &sink);
	return sink.count - skip;
}

static bool follow(void *ctx, struct ptd_worker *worker)
{
	struct run *run = ctx;
	bool go_on = !run->listing->follow || run->listing->follow(&run->window, worker);
	uint64_t count = run->skip ? emit(run, worker, NULL, 0) : 0;

	run->skips[worker->index] = PTD_MIN(count, run->skip);
	run->skip -= run->skips[worker->index];
	return go_on;
}

static void render(void *ctx, struct ptd_worker *worker)
{
	struct run *run = ctx;

	run->count += emit(run, worker, run->window.only_counting ? NULL : &worker->text,
			   run->skips[worker->index]);
}

static enum ptd_status run_pass(struct run *run, struct ptd_out *out, struct ptd_error *err)
{
	const struct ptd_listing *listing = run->listing;
	struct ptd_window *window = &run->window;
	struct ptd_engine *engine = window->report->engine;
	struct ptd_pass pass = {
		.ring = window->scope->ring,
		.first = window->warm_from,
		.last = listing->follow ? UINT64_MAX : window->scope->last,
		.follow = listing->follow || run->skip ? follow : NULL,
		.render = render,
		.ctx = run,
		.out = out,
	};
	struct ptd_worker *worker;

	if (listing->open)
		PTD_TRY(listing->open(window, err));
	PTD_TRY(ptd_engine_run(engine, &pass, err));
	if (!listing->follow)
		return PTD_OK;
	worker = engine->workers[0];
	worker->flow_count = 0;
	follow(run, worker);
	run->count += emit(run, worker, out, run->skips[0]);
	return worker->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

/* Writes the window from @first to @out, or with NULL only counts its entries. */
static enum ptd_status run_window(struct run *run, uint64_t first, struct ptd_out *out,
				  struct ptd_error *err)
{
	struct ptd_window *window = &run->window;
	enum ptd_status status;

	window->first = first;
	window->warm_from = ptd_segment_before(window->scope->ring, first, run->listing->warm_up);
	window->only_counting = !out;
	window->state = NULL;
	run->count = 0;
	run->skips = calloc(window->report->engine->threads, sizeof(*run->skips));
	status = run->skips ? run_pass(run, out, err) : ptd_fail_memory(err);
	if (window->state)
		run->listing->close(window);
	free(run->skips);
	return status;
}

enum ptd_status ptd_listing_write(const struct ptd_listing *listing,
				  const struct ptd_report *report, const struct ptd_scope *scope,
				  struct ptd_out *out, uint64_t *count, struct ptd_error *err)
{
	uint64_t wanted = ptd_entry_count(report->query, listing->default_count);
	struct run run = { .listing = listing, .window = { .report = report, .scope = scope } };
	uint64_t first = scope->first;

	if (scope->first > scope->last || (scope->by_task && !scope->ranges.count))
		return PTD_OK;
	for (uint64_t reach = 1; wanted != PTD_COUNT_ALL;
	     reach = (scope->last - first) * WINDOW_GROWTH) {
		first = PTD_MAX(scope->first, ptd_segment_before(scope->ring, scope->last, reach));
		PTD_TRY(run_window(&run, first, NULL, err));
		if (run.count >= wanted || first == scope->first) {
			run.skip = run.count - PTD_MIN(run.count, wanted);
			break;
		}
	}
	PTD_TRY(run_window(&run, first, out, err));
	*count += run.count;
	return PTD_OK;
}

enum ptd_status ptd_listing_show(const struct ptd_listing *listing, const struct ptd_report *report,
				 struct ptd_out *out, struct ptd_error *err)
{
	if (report->query->merge)
		return ptd_listing_merge(listing, report, out, err);
	ptd_vec_for_each(scope, &report->scopes) {
		uint64_t count = 0;

		ptd_out_heading(out, report, scope);
		PTD_TRY(ptd_listing_write(listing, report, scope, out, &count, err));
		if (!count && listing->when_empty)
			ptd_out_puts(out, listing->when_empty);
	}
	return PTD_OK;
}
