// SPDX-License-Identifier: GPL-2.0
/* The calls view: indented calls, with loops folded. */
#include "report/text/call_line.h"
#include "report/list/list_view.h"
#include "report/view/views.h"

#define POSITION_EVERY 512 /* instructions */
#define SLOT_BITS 16
#define MAX_EDGES (1u << (SLOT_BITS - 2))
#define STAMP_SIZE (sizeof(struct ptd_stamp) + PTD_POS_SIZE)
#define EDGE_LINE_SIZE (STAMP_SIZE + PTD_CALL_START_SIZE + sizeof(struct ptd_edge_text))

/* Those that are written together lie together, and so are more often in the CPU's cache. */
struct edges {
	struct ptd_edge_text all[MAX_EDGES]; /* the first is none */
	uint16_t by_hash[(1u << SLOT_BITS) + MAX_EDGES];
	size_t count;
	uint64_t counts[1024]; /* "[+   N] ", once it has been written */
};

static inline bool passes_mark(const struct ptd_call_line *line)
{
	return line->move.pos.key / 2 % POSITION_EVERY < line->insns;
}

/*
 * A time and position on every line would treble the packed size of calls.N, which gets attached to
 * bug reports. Ordinary calls have a position now and then, by a rule that is the same in any slice.
 */
static bool needs_position(const struct ptd_question *question, const struct ptd_call_line *line)
{
	const struct ptd_symbol *symbols = question->capture->symbols.table.items;
	const struct ptd_move *move = &line->move;

	if (move->kind > PTD_MOVE_JUMP && !line->fold)
		return true;
	return passes_mark(line) || symbols[move->to.sym].module_len || question->matches ||
	       question->query->merge;
}

static inline bool is_edge_of(const struct ptd_edge_text *edge, const struct ptd_move *move)
{
	return edge->from == move->from.ip && edge->to == move->to.ip && edge->kind == move->kind;
}

static inline uint16_t *first_slot(struct edges *edges, const struct ptd_move *move)
{
	return &edges->by_hash[(move->from.ip + 3 * move->to.ip) * 0x9e3779b97f4a7c15ull >>
			       (64 - SLOT_BITS)];
}

static const struct ptd_edge_text *get_edge(const struct ptd_capture *capture, struct edges *edges,
					    const struct ptd_move *move)
{
	uint16_t *slot = first_slot(edges, move);

	if (edges->count == MAX_EDGES - 1) {
		memset(edges->by_hash, 0, sizeof(edges->by_hash));
		edges->count = 0;
	}
	while (*slot && !is_edge_of(&edges->all[*slot], move))
		slot++;
	if (!*slot) {
		*slot = ++edges->count;
		ptd_edge_text_make(&edges->all[*slot], capture, move);
	}
	return &edges->all[*slot];
}

/* NULL unless that is all the rest of the line. Code with no name may have had one at another time. */
static inline const struct ptd_edge_text *find_edge(const struct ptd_output *output,
						    struct edges *edges,
						    const struct ptd_call_line *line)
{
	const struct ptd_move *move = &line->move;
	const struct ptd_edge_text *edge = &edges->all[*first_slot(edges, move)];

	if (ptd_unlikely(move->kind > PTD_MOVE_JUMP || line->fold || !move->from.sym ||
			 !move->to.sym))
		return NULL;
	if (ptd_unlikely(!is_edge_of(edge, move)))
		edge = get_edge(output->question->capture, edges, move);
	return edge->len ? edge : NULL;
}

static char *put_stamp(char *at, const struct ptd_output *output, const struct ptd_call_line *line)
{
	const struct ptd_capture *capture = output->question->capture;
	const struct ptd_move *move = &line->move;

	if (needs_position(output->question, line))
		return ptd_put_stamp(at, ptd_output_stamp(output), capture, output->ring,
				     move->when.since, move->pos);
	if (line->is_later)
		return ptd_put_time_stamp(at, ptd_output_stamp(output), capture, output->ring,
					  move->when.since, move->pos);
	return ptd_put_spaces(at, PTD_STAMP_COLUMNS);
}

static void write_line(const struct ptd_output *output, const struct ptd_call_line *line)
{
	char *at = ptd_out_begin(output->out, STAMP_SIZE);

	if (!at)
		return;
	ptd_out_end(output->out, put_stamp(at, output, line));
	ptd_call_line_write(output->out, output->question, output->ring, line,
			    ptd_call_line_level(line));
}

/* ptd_put_call_start(), for a call or a jump. */
static inline char *put_start(char *at, struct edges *edges, const struct ptd_call_line *line)
{
	unsigned int level = line->move.depth -
			     ((line->move.kind == PTD_MOVE_CALL) & !!line->move.depth);

	if (ptd_likely(line->insns < PTD_ARRAY_SIZE(edges->counts) && edges->counts[line->insns]))
		return ptd_put(ptd_put_indent(at, level), &edges->counts[line->insns],
			       sizeof(uint64_t));
	at = ptd_put_call_start(at, level, line->insns);
	if (line->insns < PTD_ARRAY_SIZE(edges->counts))
		memcpy(&edges->counts[line->insns], at - sizeof(uint64_t), sizeof(uint64_t));
	return at;
}

/* Writes lines for as long as their text is kept, and returns the first that is left. */
static const struct ptd_call_line *const *write_edges(const struct ptd_output *output,
						      const struct ptd_call_line *const *next,
						      const struct ptd_call_line *const *end)
{
	bool are_placed = output->question->matches || output->question->query->merge;
	char *at = ptd_out_begin(output->out, (end - next) * EDGE_LINE_SIZE);
	struct edges *edges = ptd_output_cache(output);
	const struct ptd_edge_text *edge;

	if (!at)
		return end;
	for (; next < end && (edge = find_edge(output, edges, *next)); next++) {
		const struct ptd_call_line *line = *next;

		if (ptd_unlikely(are_placed || line->is_later || passes_mark(line) ||
				 edge->is_to_module))
			at = put_stamp(at, output, line);
		else
			at = ptd_put_spaces(at, PTD_STAMP_COLUMNS);
		at = put_start(at, edges, line);
		at = ptd_put_edge(at, edge);
	}
	ptd_out_end(output->out, at);
	return next;
}

static void write_calls(const struct ptd_output *output, const struct ptd_call_line *const *lines,
			size_t count)
{
	const struct ptd_query *query = output->question->query;
	const struct ptd_call_line *const *end = lines + count;

	while (lines < end) {
		if (!query->source_lines && !query->arguments)
			lines = write_edges(output, lines, end);
		if (lines < end)
			write_line(output, *lines++);
	}
}

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	write_calls(output, &entry->call, 1);
}

enum ptd_status ptd_view_calls(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = { .source = &ptd_call_entries,
						   .write = write_entry,
						   .write_calls = write_calls,
						   .default_count = 100,
						   .cache_size = sizeof(struct edges) };

	return ptd_list_view_show(&view, question, out, err);
}
