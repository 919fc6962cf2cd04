/* SPDX-License-Identifier: GPL-2.0 */
/* Every store that is known to have hit some bytes, on any CPU. */
#ifndef PTD_QUERY_VALUE_WRITES_H
#define PTD_QUERY_VALUE_WRITES_H

#include "query/value/look.h"

struct ptd_write {
	const struct ptd_scope *scope;
	struct ptd_pos pos;
	struct ptd_when when;
	struct ptd_place place;
	struct ptd_access access;
	bool is_doubtful; /* its address is */
};

struct ptd_writes {
	struct ptd_watched watched;
	PTD_VEC(struct ptd_write) all; /* by time */
	bool has_more; /* -n left earlier ones out */
	/* Of all that were looked at. Those with no known address are counted once more. */
	uint64_t stores, unplaced, unplaced_on_stack;
};

/* Release a zeroed @writes even after a failure. */
enum ptd_status ptd_writes_read(struct ptd_writes *writes, const struct ptd_question *question,
				struct ptd_error *err);
void ptd_writes_fini(struct ptd_writes *writes);

/* Puts a zeroed or used @cursor at the instruction at @pos, for its task and its stack. */
enum ptd_status ptd_seek_insn(struct ptd_cursor *cursor, const struct ptd_question *question,
			      const struct ptd_ring *ring, struct ptd_pos pos,
			      struct ptd_error *err);

#endif
