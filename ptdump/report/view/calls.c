// SPDX-License-Identifier: GPL-2.0
/* The calls view: indented calls, with loops folded. */
#include "report/text/call_line.h"
#include "report/list/list_view.h"
#include "report/view/views.h"

#define POSITION_EVERY 512 /* instructions */
#define EDGE_BITS 13

struct edges {
	struct ptd_edge_text by_hash[1u << EDGE_BITS];
};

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
	return move->pos.key / 2 % POSITION_EVERY < line->insns ||
	       symbols[move->to.sym].module_len || question->matches || question->query->merge;
}

/* NULL unless that is all the rest of the line. Code with no name may have had one at another time. */
static const struct ptd_edge_text *find_edge(const struct ptd_output *output,
					     const struct ptd_call_line *line)
{
	const struct ptd_query *query = output->question->query;
	const struct ptd_move *move = &line->move;
	struct ptd_edge_text *edge = ((struct edges *)ptd_output_cache(output))->by_hash +
		((move->from.ip + 3 * move->to.ip) * 0x9e3779b97f4a7c15ull >> (64 - EDGE_BITS));

	if (move->kind > PTD_MOVE_JUMP || line->fold || !move->from.sym || !move->to.sym ||
	    query->source_lines || query->arguments)
		return NULL;
	if (ptd_unlikely(edge->from != move->from.ip || edge->to != move->to.ip || edge->kind != move->kind))
		ptd_edge_text_make(edge, output->question->capture, move);
	return edge->len ? edge : NULL;
}

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_question *question = output->question;
	const struct ptd_call_line *line = entry->call;
	const struct ptd_edge_text *edge = find_edge(output, line);
	struct ptd_stamp *stamp = ptd_output_stamp(output);
	char *at = ptd_out_begin(output->out, sizeof(*stamp) + PTD_POS_SIZE + PTD_CALL_START_SIZE + sizeof(*edge));

	if (!at)
		return;
	if (needs_position(question, line))
		at = ptd_put_stamp(at, stamp, question->capture, output->ring, entry->when.since,
				   entry->pos);
	else if (line->is_later)
		at = ptd_put_time_stamp(at, stamp, question->capture, output->ring,
					entry->when.since, entry->pos);
	else
		at = ptd_put_spaces(at, PTD_STAMP_COLUMNS);
	if (ptd_likely(edge)) {
		at = ptd_put_call_start(at, ptd_call_line_level(line), line->insns);
		memcpy(at, edge->text, sizeof(edge->text));
		ptd_out_end(output->out, at + edge->len);
		return;
	}
	ptd_out_end(output->out, at);
	ptd_call_line_write(output->out, question, output->ring, line, ptd_call_line_level(line));
}

enum ptd_status ptd_view_calls(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = { .source = &ptd_call_entries,
						   .write = write_entry,
						   .default_count = 100,
 .cache_size = sizeof(struct edges) };

	return ptd_list_view_show(&view, question, out, err);
}
