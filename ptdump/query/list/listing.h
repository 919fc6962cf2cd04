/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the entries of a ring, and hands the last N of them to a writer, on several threads. */
#ifndef PTD_QUERY_LIST_LISTING_H
#define PTD_QUERY_LIST_LISTING_H

#include "query/list/entry.h"
#include "query/question.h"

/* Where entries come from. The listing_*.c files define these. */
struct ptd_entry_source;

extern const struct ptd_entry_source ptd_packet_entries, /* PACKET, SKIPPED */
	ptd_insn_entries, /* INSN, GAP; and BRANCH for interrupts and aborts */
	ptd_line_entries, /* the same, with LINE in place of INSN */
	ptd_branch_entries, /* BRANCH, GAP */
	ptd_call_entries, /* CALL */
	ptd_arrival_entries; /* ARRIVAL */

/* Where the text of an entry goes. It comes out in the ring's order. */
struct ptd_output {
	struct ptd_out *out;
	const struct ptd_question *question;
	const struct ptd_ring *ring;
	void *ctx; /* the listing's */
	void *scratch; /* zeroed at first, kept from one entry to the next, and never shared */
};

/* Its functions may run on any thread. */
struct ptd_listing {
	const struct ptd_entry_source *source;
	bool (*wants)(const struct ptd_entry *entry); /* NULL takes them all */
	void (*write)(const struct ptd_output *output, const struct ptd_entry *entry);
	/* Optional, and quicker: does what `write` would for each. */
	void (*write_calls)(const struct ptd_output *output,
			    const struct ptd_call_line *const *lines, size_t count);
	uint64_t count; /* the last this many, or PTD_COUNT_ALL */
	bool with_times; /* each entry's text follows a NUL and its struct ptd_when */
	size_t scratch_size;
	void *ctx;
	/* Starts zeroed. The listers of all rings share it. */
	PTD_VEC(void *) scratches;
};

void ptd_listing_fini(struct ptd_listing *listing);

/* Writes the entries of one ring, a part at a time. It must not be moved once started. */
struct ptd_lister {
	/* Set these three in a zeroed one. */
	struct ptd_listing *listing;
	const struct ptd_question *question;
	const struct ptd_scope *scope;

	uint64_t total; /* how many entries there will be, unless all are wanted */
	_Atomic uint64_t count; /* of entries counted, or written */
	bool is_done;
	bool is_whole; /* no entry of the ring is left out */
	_Atomic uint64_t undecoded, overflows; /* among the packets that were written */

	/* The rest is for the sources. */
	uint64_t from, to; /* offsets in the ring, between which all entries lie */
	uint64_t first; /* the period from which they count in this run */
	uint64_t next; /* the period to go on from. `open` may move it back */
	uint64_t skip, *skips; /* entries to leave out, and each worker's share of them */
	unsigned int floor; /* with -d, the level of the shallowest line */
	bool only_counting, is_over, is_guest_ring;
	void *state;
};

/* Release @lister even after a failure. */
enum ptd_status ptd_lister_start(struct ptd_lister *lister, struct ptd_error *err);
/* Writes the entries of about the next @bytes of trace, and at least of one period. */
enum ptd_status ptd_lister_write(struct ptd_lister *lister, uint64_t bytes, struct ptd_out *out,
				 struct ptd_error *err);
void ptd_lister_fini(struct ptd_lister *lister);

#endif
