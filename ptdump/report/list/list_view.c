// SPDX-License-Identifier: GPL-2.0
/* Runs the views that are lists of entries. */
#include "report/list/list_view.h"

#include "query/each_ring.h"
#include "report/list/json_entries.h"
#include "report/list/merge.h"

/* So many entries of any view make little text. */
#define FEW_ENTRIES 10000

struct list_run {
	const struct ptd_list_view *view;
	const struct ptd_listing *listing;
};

static void release_listing(void *listing)
{
	ptd_listing_fini(listing);
}

static enum ptd_status show_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct list_run *run = job->ctx;
	struct ptd_listing *listing = job->kept;
	PTD_AUTO(ptd_lister_fini)
	struct ptd_lister lister = { listing, job->question, .scope = ptd_job_scope(job) };

	if (!listing->source)
		*listing = *run->listing;
	ptd_out_heading(job->out, job->question, lister.scope);
	PTD_TRY(ptd_lister_start(&lister, err));
	if (!lister.is_done)
		PTD_TRY(ptd_lister_write(&lister, UINT64_MAX, job->out, err));
	if (run->view->end_ring)
		run->view->end_ring(job->out, &lister);
	return PTD_OK;
}

enum ptd_status ptd_list_view_show(const struct ptd_list_view *view,
				   const struct ptd_question *question, struct ptd_out *out,
				   struct ptd_error *err)
{
	bool is_json = question->query->json;
	PTD_AUTO(ptd_listing_fini)
	struct ptd_listing listing = {
		.source = view->source,
		.wants = view->wants,
		.write = is_json ? ptd_json_write_listed : view->write,
		.write_calls = question->query->merge ? NULL :
			       is_json		      ? ptd_json_write_calls :
							view->write_calls,
		.count = ptd_entry_count(question->query, view->default_count),
		.with_times = question->query->merge,
		.scratch_size = is_json ? ptd_json_scratch_size :
					  sizeof(struct ptd_scratch) + view->cache_size,
	};
	struct ptd_ring_work work = {
		.count = question->scopes.count,
		.run = show_ring,
		.ctx = &(struct list_run){ view, &listing },
		.out = out,
		.may_be_long = listing.count > FEW_ENTRIES,
		.kept_size = sizeof(listing),
		.release = release_listing,
	};

	if (question->query->merge)
		return ptd_merge_show(&listing, question, out, err);
	return ptd_for_each_ring(question, &work, err);
}

void ptd_out_flow_event(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	struct ptd_out *out = output->out;

	ptd_out_puts(out, "-- ");
	if (entry->kind == PTD_ENTRY_GAP) {
		ptd_out_gap(out, capture, entry->gap.cause, entry->gap.at, entry->gap.detail);
	} else {
		ptd_out_puts(out, entry->branch.kind == PTD_STEP_ABORT ? "transaction aborted at " :
				  entry->branch.is_exception	       ? "exception at " :
									 "interrupt at ");
		ptd_out_full_place(out, capture, entry->branch.from);
	}
}
