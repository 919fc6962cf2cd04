// SPDX-License-Identifier: GPL-2.0
/* A CPU's call stack and last calls, as the summary gives them. */
#include "report/summary/final_details.h"

#include "report/text/backtrace.h"
#include "report/text/final_words.h"
#include "report/text/same_code.h"

#define CRASHED_ROWS 20
#define OTHER_ROWS 16
#define MIN_ROOM 24
#define MIN_CALLS 8

static bool is_entered_in(const struct ptd_call_line *line, const struct ptd_call_line *end,
			  uint32_t sym)
{
	while (line < end && line->move.to.sym != sym)
		line++;
	return line < end;
}

/* The lines have one name for each function, and the stack has the others only of its own. */
static void write_same_code(struct ptd_out *out, const struct ptd_capture *capture,
			    const struct ptd_final_state *state)
{
	ptd_vec_for_each(line, &state->calls.lines.all) {
		if (!ptd_shares_code(&capture->symbols, line->move.to.sym) ||
		    is_entered_in(state->calls.lines.all.items, line, line->move.to.sym))
			continue;
		ptd_out_puts(out, "  Note: the trace cannot tell which was called: ");
		ptd_out_function(out, capture, line->move.to);
		ptd_out_same_code(out, &capture->symbols, line->move.to.sym);
		ptd_out_puts(out, ".\n");
	}
}

static void write_calls(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_final_state *state, size_t limit)
{
	const struct ptd_last_calls *calls = &state->calls;
	const char *const hidden[] = { calls->hides_deeper_calls ? "deeper ones" : NULL,
				       calls->hides_scheduler ? "the scheduler's own" : NULL,
				       calls->hides_interrupts ? "interrupts that returned" :
								 NULL };
	bool has_list = false;

	ptd_out_puts(out, "  Last calls");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(hidden); i++) {
		if (hidden[i])
			ptd_out_printf(out, "%s%s", has_list ? ", or " : " (without ", hidden[i]);
		has_list |= hidden[i] != NULL;
	}
	ptd_out_puts(out, has_list ? "):\n" : ":\n");
	ptd_write_final_lines(out, question, state, "    ", limit);
	write_same_code(out, question->capture, state);
}

size_t ptd_count_lines(const struct ptd_out *text)
{
	size_t lines = 0;

	ptd_vec_for_each(letter, &text->text)
		lines += *letter == '\n';
	return lines;
}

void ptd_write_final_details(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state, size_t room)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out stack = { 0 };
	size_t rows = state->crashed ? CRASHED_ROWS : OTHER_ROWS;

	if (state->activity == PTD_ACTIVITY_NONE)
		return;
	room = question->query->count ? SIZE_MAX : PTD_MAX(room, MIN_ROOM);
	if (state->trace.entries.items[0].at.ip + state->trace.entries.count > 1 &&
	    state->away_for != PTD_GAP_USER) {
		ptd_out_puts(&stack, "  Call stack, from the trace:\n");
		ptd_backtrace_write(&stack, question, &state->trace, PTD_MIN(rows, room / 2));
		out->error = out->error ?: stack.error;
		room -= PTD_MIN(ptd_count_lines(&stack), room - MIN_CALLS);
		ptd_out_puts(out, ptd_out_take(&stack));
	}
	if (state->calls.lines.all.count)
		write_calls(out, question, state, room - 1);
}
