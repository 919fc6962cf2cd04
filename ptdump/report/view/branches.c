// SPDX-License-Identifier: GPL-2.0
/* The branches view: every taken branch and interrupt, with thunks shown as they ran. */
#include "query/steps.h"
#include "report/view/views.h"

#define DEFAULT_COUNT 100
#define KIND_COLUMNS 10

static const char *const kind_names[] = {
	[PTD_STEP_JUMP] = "jmp",	  [PTD_STEP_CONDITIONAL] = "jcc",
	[PTD_STEP_CALL] = "call",	  [PTD_STEP_RETURN] = "ret",
	[PTD_STEP_JUMP_INDIRECT] = "jmp", [PTD_STEP_CALL_INDIRECT] = "call",
	[PTD_STEP_IRET] = "iret",	  [PTD_STEP_FAR] = "far",
	[PTD_STEP_VM_ENTRY] = "vmentry",  [PTD_STEP_INTERRUPT] = "interrupt",
	[PTD_STEP_ABORT] = "abort",	  [PTD_STEP_TASK] = NULL,
};

static char *put_end(char *at, const struct ptd_capture *capture, struct ptd_place place)
{
	at = ptd_put_hex_width(at, place.ip, 16);
	if (!place.sym)
		return at;
	return ptd_put_module(ptd_put_place(ptd_put_spaces(at, 1), capture, place), capture,
			      place.sym);
}

static char *begin_line(const struct ptd_window *window, const struct ptd_step_cursor *cursor,
			struct ptd_pos pos, struct ptd_sink *sink, size_t len)
{
	char *at;

	if (!ptd_window_has(window, pos, cursor->when) || !ptd_sink_entry(sink, cursor->when))
		return NULL;
	at = ptd_out_begin(sink->out, sizeof(sink->stamp.text) + PTD_POS_SIZE + len);
	return at ? ptd_put_stamp(at, &sink->stamp, window->question->capture, window->scope->ring,
				  cursor->when.since, pos) :
		    NULL;
}

static void emit_branch(const struct ptd_window *window, const struct ptd_step_cursor *cursor,
			struct ptd_sink *sink)
{
	const struct ptd_question *question = window->question;
	const struct ptd_step *step = cursor->step;
	struct ptd_place from = { ptd_step_last_ip(step), step->sym };
	struct ptd_place to = ptd_step_destination(cursor);
	bool has_to = cursor->flow->steps.items[cursor->next]->flags & PTD_STEP_HAS_IP;
	char *at, *start;

	if ((step->kind == PTD_STEP_CONDITIONAL || step->kind == PTD_STEP_VM_ENTRY) &&
	    to.ip == ptd_step_end(step))
		return;
	if (question->matches &&
	    !ptd_question_passes(question, question->matches[from.sym] | question->matches[to.sym]))
		return;
	at = start = begin_line(window, cursor,
				step->count ? ptd_insn_pos(cursor, step->count - 1) : cursor->pos,
				sink,
				ptd_place_size(question->capture, from.sym) +
					ptd_place_size(question->capture, to.sym) + 64);
	if (!at)
		return;
	at = ptd_put_padding(ptd_put_str(at, kind_names[step->kind]), start, KIND_COLUMNS);
	at = ptd_put_str(put_end(at, question->capture, from), " -> ");
	ptd_out_end(sink->out, has_to ? put_end(at, question->capture, to) : ptd_put_str(at, "?"));
	ptd_out_source_line(sink->out, question, from.ip);
}

static void emit_gap(const struct ptd_window *window, const struct ptd_step_cursor *cursor,
		     struct ptd_sink *sink)
{
	const struct ptd_step *gap = cursor->step;
	char *at = begin_line(window, cursor, cursor->pos, sink, 0);

	if (!at)
		return;
	ptd_out_end(sink->out, at);
	ptd_question_note_gap(window->question, window->scope->ring, gap->gap);
	ptd_out_gap(sink->out, window->question->capture, gap->gap,
		    (struct ptd_place){ gap->ip, gap->sym }, gap->unloaded);
	ptd_out_puts(sink->out, "\n");
}

static void emit(const struct ptd_window *window, struct ptd_worker *worker, struct ptd_sink *sink)
{
	for (size_t i = 0; i < worker->flow_count; i++) {
		struct ptd_step_cursor cursor = { .flow = &worker->flows[i] };

		while (ptd_step_next(&cursor)) {
			if (kind_names[cursor.step->kind])
				emit_branch(window, &cursor, sink);
			else if (cursor.step->kind == PTD_STEP_GAP &&
				 ptd_gap_is_shown(window->question, cursor.step))
				emit_gap(window, &cursor, sink);
		}
	}
}

enum ptd_status ptd_view_branches(const struct ptd_question *question, struct ptd_out *out,
				  struct ptd_error *err)
{
	static const struct ptd_listing listing = { .default_count = DEFAULT_COUNT, .emit = emit };

	return ptd_listing_show(&listing, question, out, err);
}
