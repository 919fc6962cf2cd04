/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the views that are lists of entries, and gives them -n and -m. */
#ifndef PTD_QUERY_LISTING_H
#define PTD_QUERY_LISTING_H

#include "report/text/format.h"

/* Takes a worker's entries, to count them or to write them. */
struct ptd_sink {
	struct ptd_out *out; /* NULL when only counting */
	uint64_t skip, count;
	bool with_times; /* each entry's text follows a NUL and its struct ptd_when */
	struct ptd_stamp stamp;
};

/* Announces an entry. True if its text is to be written. */
static inline bool ptd_sink_entry(struct ptd_sink *sink, struct ptd_when when)
{
	if (++sink->count <= sink->skip || !sink->out)
		return false;
	if (sink->with_times) {
		ptd_out_write(sink->out, "", 1);
		ptd_out_write(sink->out, &when, sizeof(when));
	}
	return true;
}

/* One run over a ring. */
struct ptd_window {
	const struct ptd_question *question;
	const struct ptd_scope *scope;
	uint64_t warm_from; /* decoding starts at this period */
	uint64_t first; /* and entries count from this one */
	bool only_counting;
	void *state; /* the listing's own */
};

static inline bool ptd_window_has(const struct ptd_window *window, struct ptd_pos pos,
				  struct ptd_when when)
{
	return pos.psb >= window->first && ptd_scope_has(window->scope, pos, when);
}

/* Only `emit` is required. */
struct ptd_listing {
	uint64_t default_count;
	uint64_t warm_up; /* bytes to decode before the first entry, for its context */
	const char *when_empty; /* a line for a ring that gives no entry */
	/* Without `follow` the state must hold nothing of the ring, and is opened for each part. */
	enum ptd_status (*open)(struct ptd_window *window, struct ptd_error *err);
	/* As in a ptd_pass, and it decides where to stop. It is last called with no flows. */
	bool (*follow)(const struct ptd_window *window, struct ptd_worker *worker);
	/* Gives @sink what the worker's flows hold. May be called twice for the same flows. */
	void (*emit)(const struct ptd_window *window, struct ptd_worker *worker,
		     struct ptd_sink *sink);
	void (*close)(struct ptd_window *window); /* also when `open` failed */
};

enum ptd_status ptd_listing_show(const struct ptd_listing *listing,
				 const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err);

/* Writes the last entries of one scope, a part at a time. It must not be moved once started. */
struct ptd_lister {
	const struct ptd_listing *listing;
	struct ptd_window window;
	uint64_t total; /* how many entries there will be, unless all are wanted */
	_Atomic uint64_t count; /* of entries counted, or written */
	bool is_done;

	uint64_t next; /* the period to go on from */
	uint64_t skip, *skips; /* entries to leave out, and each worker's share of them */
	bool is_open, is_over;
};

/* @lister has its listing, and its window's report and scope. Release it even after a failure. */
enum ptd_status ptd_lister_start(struct ptd_lister *lister, struct ptd_error *err);
/* Writes the entries of about the next @bytes of trace, and at least of one period. */
enum ptd_status ptd_lister_write(struct ptd_lister *lister, uint64_t bytes, struct ptd_out *out,
				 struct ptd_error *err);
void ptd_lister_fini(struct ptd_lister *lister);

/* merge.c */
enum ptd_status ptd_listing_merge(const struct ptd_listing *listing,
				  const struct ptd_question *question, struct ptd_out *out,
				  struct ptd_error *err);

#endif
