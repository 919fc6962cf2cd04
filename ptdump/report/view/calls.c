// SPDX-License-Identifier: GPL-2.0
/* The calls view: indented calls, with loops folded. */
#include "report/text/call_line.h"
#include "report/list/list_view.h"
#include "report/view/views.h"

#define POSITION_EVERY 512 /* instructions */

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

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_question *question = output->question;
	struct ptd_stamp *stamp = ptd_output_stamp(output);
	char *at = ptd_out_begin(output->out, sizeof(*stamp) + PTD_POS_SIZE);

	if (!at)
		return;
	if (needs_position(question, entry->call))
		at = ptd_put_stamp(at, stamp, question->capture, output->ring, entry->when.since,
				   entry->pos);
	else if (entry->call->is_later)
		at = ptd_put_time_stamp(at, stamp, question->capture, output->ring,
					entry->when.since, entry->pos);
	else
		at = ptd_put_spaces(at, PTD_STAMP_COLUMNS);
	ptd_out_end(output->out, at);
	ptd_call_line_write(output->out, question, output->ring, entry->call,
			    ptd_call_line_level(entry->call));
}

enum ptd_status ptd_view_calls(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = { .source = &ptd_call_entries,
						   .write = write_entry,
						   .default_count = 100 };

	return ptd_list_view_show(&view, question, out, err);
}
