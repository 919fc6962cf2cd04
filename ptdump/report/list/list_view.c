// SPDX-License-Identifier: GPL-2.0
/* Runs the views that are lists of entries. */
#include "report/list/list_view.h"

#include "report/list/json_entries.h"
#include "report/list/merge.h"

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

	if (question->query->merge)
		return ptd_merge_show(&listing, question, out, err);
	ptd_vec_for_each(scope, &question->scopes) {
		PTD_AUTO(ptd_lister_fini)
		struct ptd_lister lister = { .listing = &listing,
					     .question = question,
					     .scope = scope };

		ptd_out_heading(out, question, scope);
		PTD_TRY(ptd_lister_start(&lister, err));
		if (!lister.is_done)
			PTD_TRY(ptd_lister_write(&lister, UINT64_MAX, out, err));
		if (view->end_ring)
			view->end_ring(out, &lister);
	}
	return PTD_OK;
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
