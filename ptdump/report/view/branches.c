// SPDX-License-Identifier: GPL-2.0
/* The branches view: every taken branch and interrupt, with thunks shown as they ran. */
#include "report/list/list_view.h"
#include "report/view/views.h"

#define KIND_COLUMNS 10

static char *put_end(char *at, const struct ptd_capture *capture, struct ptd_place place)
{
	at = ptd_put_hex_width(at, place.ip, 16);
	if (!place.sym)
		return at;
	return ptd_put_module(ptd_put_place(ptd_put_spaces(at, 1), capture, place), capture,
			      place.sym);
}

static void write_branch(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	struct ptd_place from = entry->branch.from, to = entry->branch.to;
	char *at = ptd_begin_line(output, entry,
				  ptd_place_size(capture, from.sym) +
					  ptd_place_size(capture, to.sym) + 64);

	if (!at)
		return;
	at = ptd_put_padding(ptd_put_str(at, ptd_branch_name(entry->branch.kind)), at,
			     KIND_COLUMNS);
	at = ptd_put_str(put_end(at, capture, from), " -> ");
	ptd_out_end(output->out,
		    entry->branch.has_to ? put_end(at, capture, to) : ptd_put_str(at, "?"));
	ptd_out_source_line(output->out, output->question, from.ip);
}

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	if (entry->kind == PTD_ENTRY_BRANCH) {
		write_branch(output, entry);
		return;
	}
	ptd_out_stamp(output, entry);
	ptd_out_gap(output->out, output->question->capture, entry->gap.cause, entry->gap.at,
		    entry->gap.detail);
	ptd_out_puts(output->out, "\n");
}

enum ptd_status ptd_view_branches(const struct ptd_question *question, struct ptd_out *out,
				  struct ptd_error *err)
{
	static const struct ptd_list_view view = { .source = &ptd_branch_entries,
						   .write = write_entry,
						   .default_count = 100 };

	return ptd_list_view_show(&view, question, out, err);
}
