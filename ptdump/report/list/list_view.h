/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the views that are lists of entries, and gives them headings, -n, -m and -J. */
#ifndef PTD_REPORT_LIST_LIST_VIEW_H
#define PTD_REPORT_LIST_LIST_VIEW_H

#include "query/list/listing.h"
#include "report/text/format.h"

/* The first three are required. struct ptd_listing describes those that it has too. */
struct ptd_list_view {
	const struct ptd_entry_source *source;
	void (*write)(const struct ptd_output *output, const struct ptd_entry *entry);
	uint64_t default_count;
	bool (*wants)(const struct ptd_entry *entry);
	void (*write_calls)(const struct ptd_output *output,
			    const struct ptd_call_line *const *lines, size_t count);
	size_t cache_size; /* of ptd_output_cache() */
	void (*end_ring)(struct ptd_out *out, const struct ptd_lister *lister); /* except with -m */
};

enum ptd_status ptd_list_view_show(const struct ptd_list_view *view,
				   const struct ptd_question *question, struct ptd_out *out,
				   struct ptd_error *err);

/* "-- " and a gap, an interrupt or an abort, as it stands among instructions. */
void ptd_out_flow_event(const struct ptd_output *output, const struct ptd_entry *entry);

struct ptd_scratch {
	struct ptd_stamp stamp;
	uint64_t cache[];
};

static inline struct ptd_stamp *ptd_output_stamp(const struct ptd_output *output)
{
	return &((struct ptd_scratch *)output->scratch)->stamp;
}

/* The view's own, to remember things in. It is zeroed at first. */
static inline void *ptd_output_cache(const struct ptd_output *output)
{
	return ((struct ptd_scratch *)output->scratch)->cache;
}

/*
 * Puts the time and position that open @entry's line, and returns room for @len more bytes, for
 * ptd_out_end(). NULL after a failure.
 */
static inline char *ptd_begin_line(const struct ptd_output *output, const struct ptd_entry *entry,
				   size_t len)
{
	char *at = ptd_out_begin(output->out, sizeof(struct ptd_stamp) + PTD_POS_SIZE + len);

	return at ? ptd_put_stamp(at, ptd_output_stamp(output), output->question->capture,
				  output->ring, entry->when.since, entry->pos) :
		    NULL;
}

/* The same, for a line that goes on with ptd_out_*(). */
static inline void ptd_out_stamp(const struct ptd_output *output, const struct ptd_entry *entry)
{
	char *at = ptd_begin_line(output, entry, 0);

	if (at)
		ptd_out_end(output->out, at);
}

#endif
