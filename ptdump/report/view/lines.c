// SPDX-License-Identifier: GPL-2.0
/* The lines view: the source lines that ran, each with the calls that it is inlined by. */
#include "report/list/list_view.h"
#include "report/view/views.h"

static void write_line(struct ptd_out *out, const struct ptd_question *question,
		       struct ptd_place place)
{
	const char *module = ptd_symbol_module(&question->capture->symbols, place.sym);
	char text[PTD_SOURCE_TEXT_SIZE];
	struct ptd_source_frames frames;

	ptd_frames_at(question->debuginfo, question->capture, place, true, &frames);
	if (!frames.count) {
		ptd_out_puts(out, "?:? ");
		ptd_out_function(out, question->capture, place);
		return;
	}
	ptd_vec_for_each(frame, &frames) {
		ptd_out_puts(out, frame == frames.items ? "" : " < ");
		if (frame->file)
			ptd_out_printf(out, "%s:%ld %s", frame->file->name, frame->line,
				       frame->function);
		else
			ptd_out_printf(out, "?:? %s", frame->function);
	}
	if (*module)
		ptd_out_printf(out, " [%s]", module);
	if (ptd_debuginfo_text(question->debuginfo, frames.items, text, sizeof(text)))
		ptd_out_printf(out, "  | %s", text);
}

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	ptd_out_stamp(output, entry);
	if (entry->kind == PTD_ENTRY_LINE)
		write_line(output->out, output->question,
			   (struct ptd_place){ entry->insn.ip, entry->insn.block->sym });
	else
		ptd_out_flow_event(output, entry);
	ptd_out_puts(output->out, "\n");
}

enum ptd_status ptd_view_lines(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = { .source = &ptd_line_entries,
						   .write = write_entry,
						   .default_count = 100 };

	return ptd_list_view_show(&view, question, out, err);
}
