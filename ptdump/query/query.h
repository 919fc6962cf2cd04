/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked to see. */
#ifndef PTD_QUERY_QUERY_H
#define PTD_QUERY_QUERY_H

#include "base/ring_id.h"
#include "base/text.h"
#include "base/vec.h"

enum ptd_view {
	PTD_VIEW_SUMMARY,
	PTD_VIEW_INFO,
	PTD_VIEW_STATS,
	PTD_VIEW_CALLS,
	PTD_VIEW_STACK,
	PTD_VIEW_CALLERS,
	PTD_VIEW_BRANCHES,
	PTD_VIEW_INSNS,
	PTD_VIEW_PACKETS,
	PTD_VIEW_LOG,
	PTD_VIEW_TASKS,
	PTD_VIEW_LINES,
	PTD_VIEW_VALUES,
	PTD_VIEW_ORIGIN,
	PTD_VIEW_WRITES,
};

#define PTD_COUNT_DEFAULT 0
#define PTD_COUNT_ALL UINT64_MAX

enum ptd_span_kind {
	PTD_SPAN_NONE,
	PTD_SPAN_BETWEEN, /* from_ns to to_ns, both included */
	PTD_SPAN_LAST, /* the last to_ns before the view's end */
};

struct ptd_task_choice {
	enum {
		PTD_ANY_TASK,
		PTD_TASK_BY_PID,
		PTD_TASK_BY_ADDRESS,
		PTD_TASK_BY_NAME,
	} kind;
	uint64_t number;
	char name[PTD_ESCAPED_SIZE(64)]; /* escaped */
};

#define PTD_MAX_WATCHED_BYTES (1u << 20)

/* What -w names. */
struct ptd_what {
	enum {
		PTD_WHAT_NONE,
		PTD_WHAT_REGISTER,
		PTD_WHAT_ADDRESS,
		PTD_WHAT_SYMBOL,
	} kind;
	uint64_t number; /* the register's, the address, or the offset from the symbol */
	uint32_t size;
	char name[256];
};

/* A zeroed query asks for the summary. */
struct ptd_query {
	enum ptd_view view;
	uint64_t count; /* -n */
	bool to_trace_end; /* -a */
	bool merge; /* -m */
	bool source_lines; /* -l */
	bool json; /* -J */
	bool group; /* -g */
	bool arguments; /* -A */
	bool only_proved; /* -P */
	bool is_for_gdb; /* --gdb */
	struct ptd_what what; /* -w */

	bool has_depth; /* -d */
	uint32_t depth;

	bool has_end; /* -e */
	struct ptd_ring_id end_ring;
	uint64_t end_psb, end_count;

	PTD_VEC(const char *) only, except; /* -f, -X */

	struct ptd_task_choice task; /* -p */

	enum ptd_span_kind span; /* -t */
	int64_t from_ns, to_ns;

	/* What goes before and after the options of a command that is suggested. NULL in crash. */
	const char *program, *operands;
};

/* How many entries -n asks for. A time span says by itself how much is wanted. */
static inline uint64_t ptd_entry_count(const struct ptd_query *query, uint64_t by_default)
{
	return query->count ?: query->span ? PTD_COUNT_ALL : by_default;
}

/* Whether values are looked up while a list is being made, which must then be on one thread. */
static inline bool ptd_query_lists_values(const struct ptd_query *query)
{
	return query->arguments || query->view == PTD_VIEW_VALUES;
}

static inline bool ptd_query_is_of_values(const struct ptd_query *query)
{
	return ptd_query_lists_values(query) || query->is_for_gdb ||
	       query->view == PTD_VIEW_ORIGIN || query->view == PTD_VIEW_WRITES;
}

static inline bool ptd_query_needs_lines(const struct ptd_query *query)
{
	return query->source_lines || query->view == PTD_VIEW_LINES;
}

#endif
