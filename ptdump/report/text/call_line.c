// SPDX-License-Identifier: GPL-2.0
/* The words of a line of the calls view. */
#include "report/text/call_line.h"

#include "report/text/value_words.h"

void ptd_out_stray_return(struct ptd_out *out, const struct ptd_capture *capture,
			  const struct ptd_move *move)
{
	ptd_out_puts(out, " returned ");
	if (move->via)
		ptd_out_printf(out, "through %s ", ptd_symbol_name(&capture->symbols, move->via));
	ptd_out_puts(out, "to ");
	ptd_out_full_place(out, capture, move->to);
	if (move->expected.ip) {
		ptd_out_puts(out, ", not to ");
		ptd_out_place(out, capture, move->expected);
	} else {
		ptd_out_puts(out, ", which no call in the trace accounts for");
	}
	if (move->skipped)
		ptd_out_printf(out, ", skipping %u frame%s", move->skipped,
			       move->skipped > 1 ? "s" : "");
}

static void write_fold(struct ptd_out *out, const struct ptd_capture *capture,
		       const struct ptd_call_line *line)
{
	bool is_loop = line->fold == PTD_FOLD_LOOP;
	struct ptd_place place = is_loop ? line->move.from : line->move.to;
	char *at = ptd_out_begin(out, ptd_place_size(capture, place.sym) + 128);

	if (!at)
		return;
	at = ptd_put_function(ptd_put_str(at, is_loop ? "loop in " : "recursion in "), capture,
			      place);
	at = ptd_put_str(ptd_put_dec(ptd_put_str(at, ", "), line->turns), " times");
	if (line->body == 1)
		at = ptd_put_str(at, " (each with the line above)");
	else if (line->body)
		at = ptd_put_str(ptd_put_dec(ptd_put_str(at, " (each with the "), line->body),
				 " lines above)");
	ptd_out_end(out, at);
}

static void write_event(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_move *move)
{
	switch (move->kind) {
	case PTD_MOVE_STRAY:
		ptd_out_place(out, capture, move->from);
		ptd_out_stray_return(out, capture, move);
		break;
	case PTD_MOVE_GAP:
		ptd_out_gap(out, capture, move->gap, move->from, move->detail);
		break;
	case PTD_MOVE_ENTER:
		ptd_out_puts(out, "user mode -> ");
		ptd_out_full_place(out, capture, move->to);
		break;
	case PTD_MOVE_RESUME:
		ptd_out_puts(out, "resumes at ");
		ptd_out_full_place(out, capture, move->to);
		if (move->restarts)
			ptd_out_puts(out, "; the call stack restarts");
		break;
	default:
		ptd_out_puts(out, move->task ? "task switch to " : "task switch");
		if (move->task)
			ptd_out_task(out, move->task);
	}
}

/* What follows "from -> to", or NULL if the move is not of that form. */
static const char *arrow_suffix(const struct ptd_move *move)
{
	switch (move->kind) {
	case PTD_MOVE_CALL:
		return "";
	case PTD_MOVE_JUMP:
		return " (jump)";
	case PTD_MOVE_INTERRUPT:
		return move->is_exception ? " (exception)" : " (interrupt)";
	case PTD_MOVE_ABORT:
		return " (transaction abort)";
	default:
		return NULL;
	}
}

static size_t arrow_size(const struct ptd_capture *capture, const struct ptd_move *move)
{
	return ptd_place_size(capture, move->from.sym) + ptd_place_size(capture, move->to.sym) + 32;
}

static char *put_arrow(char *at, const struct ptd_capture *capture, const struct ptd_move *move)
{
	at = ptd_put_str(ptd_put_place(at, capture, move->from), " -> ");
	at = ptd_put_module(ptd_put_place(at, capture, move->to), capture, move->to.sym);
	return ptd_put_str(at, arrow_suffix(move));
}

void ptd_edge_text_make(struct ptd_edge_text *edge, const struct ptd_capture *capture,
			const struct ptd_move *move)
{
	char text[4 * sizeof(edge->text)];
	size_t len = arrow_size(capture, move) < sizeof(text) ?
			     (size_t)(ptd_put_str(put_arrow(text, capture, move), "\n") - text) :
			     SIZE_MAX;

	*edge = (struct ptd_edge_text){
		move->from.ip, move->to.ip, .kind = move->kind,
		.is_to_module = capture->symbols.table.items[move->to.sym].module_len
	};
	if (len <= sizeof(edge->text))
		edge->len = ptd_put(edge->text, text, len) - edge->text;
}

void ptd_call_line_write(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_ring *ring, const struct ptd_call_line *line,
			 unsigned int level)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_move *move = &line->move;
	const char *suffix = line->fold ? NULL : arrow_suffix(move);
	char *at = ptd_out_begin(out, PTD_CALL_START_SIZE + arrow_size(capture, move));

	if (!at)
		return;
	at = ptd_put_call_start(at, level, line->insns);
	ptd_out_end(out, suffix ? put_arrow(at, capture, move) : at);
	if (line->fold == PTD_FOLD_DEEPER)
		ptd_out_puts(out, "in deeper calls");
	else if (line->fold)
		write_fold(out, capture, line);
	else if (!suffix)
		write_event(out, capture, move);
	else if (question->query->arguments && move->kind <= PTD_MOVE_JUMP)
		ptd_out_arguments(out, question, ring, move->pos, move->to.sym,
				  ptd_move_call_ip(move));
	ptd_out_source_line(out, question, line->fold == PTD_FOLD_DEEPER ? 0 : move->from.ip);
}
