/* SPDX-License-Identifier: GPL-2.0 */
/* What a source of entries must do, and the sink that it puts them in. */
#ifndef PTD_QUERY_LIST_ENTRY_SOURCE_H
#define PTD_QUERY_LIST_ENTRY_SOURCE_H

#include "decode/flow/steps.h"
#include "query/list/listing.h"

/* Takes one worker's entries, to count them or to write them. */
struct ptd_sink {
	struct ptd_lister *lister;
	const struct ptd_listing *listing;
	struct ptd_output output; /* has no `out` when only counting */
	uint64_t skip, count;
};

/* True if @entry was written, and not merely counted. */
static inline bool ptd_sink_put(struct ptd_sink *sink, const struct ptd_entry *entry)
{
	const struct ptd_listing *listing = sink->listing;

	if ((listing->wants && !listing->wants(entry)) || ++sink->count <= sink->skip ||
	    !sink->output.out)
		return false;
	if (listing->with_times) {
		ptd_out_write(sink->output.out, "", 1);
		ptd_out_write(sink->output.out, &entry->when, sizeof(entry->when));
	}
	listing->write(&sink->output, entry);
	return true;
}

static inline bool ptd_lister_has(const struct ptd_lister *lister, struct ptd_pos pos,
				  struct ptd_when when)
{
	return pos.psb >= lister->first && ptd_scope_has(lister->scope, pos, when);
}

/* listing_flow.c: the entry of a gap, an interrupt or an abort. Other events have none. */
void ptd_emit_event(const struct ptd_step_cursor *cursor, struct ptd_sink *sink);

/* Only `emit` is required. */
struct ptd_entry_source {
	bool packets_only; /* as in a ptd_pass */
	/* Called once. It may change lister->from and lister->to. */
	enum ptd_status (*narrow)(struct ptd_lister *lister, struct ptd_error *err);
	/* These three come together. Sets lister->state for one run from lister->first. */
	enum ptd_status (*open)(struct ptd_lister *lister, struct ptd_error *err);
	/* As in a ptd_pass, and it decides where to stop. It is last called with no flows. */
	bool (*follow)(struct ptd_lister *lister, struct ptd_worker *worker);
	void (*draft)(struct ptd_lister *lister,
		      struct ptd_worker *worker); /* optional; likewise */
	void (*close)(struct ptd_lister *lister); /* also when `open` failed */
	/* Gives @sink what the worker holds. May be called twice for the same flows. */
	void (*emit)(struct ptd_worker *worker, struct ptd_sink *sink);
};

#endif
