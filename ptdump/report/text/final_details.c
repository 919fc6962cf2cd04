// SPDX-License-Identifier: GPL-2.0
/* A CPU's call stack and last calls, as the summary gives them. */
#include "report/text/final_details.h"

#include "report/text/backtrace.h"
#include "report/text/final_words.h"
#include "report/text/same_code.h"

#define CRASHED_ROWS 20
#define OTHER_ROWS 16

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
	ptd_vec_for_each(line, &state->lines.all) {
		if (!ptd_shares_code(&capture->symbols, line->move.to.sym) ||
		    is_entered_in(state->lines.all.items, line, line->move.to.sym))
			continue;
		ptd_out_puts(out, "  Note: the trace cannot tell which was called: ");
		ptd_out_function(out, capture, line->move.to);
		ptd_out_same_code(out, &capture->symbols, line->move.to.sym);
		ptd_out_puts(out, ".\n");
	}
}

void ptd_write_final_details(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state)
{
	if (state->activity == PTD_ACTIVITY_NONE)
		return;
	if (state->trace.entries.items[0].at.ip + state->trace.entries.count > 1 &&
	    state->away_for != PTD_GAP_USER) {
		ptd_out_puts(out, "  Call stack, from the trace:\n");
		ptd_backtrace_write(out, question, &state->trace,
				    state->crashed ? CRASHED_ROWS : OTHER_ROWS);
	}
	if (!state->lines.all.count)
		return;
	ptd_out_puts(out, "  Last calls");
	if (state->hides_deeper_calls || state->hides_interrupts)
		ptd_out_printf(out, " (without %s%s%s)",
			       state->hides_deeper_calls ? "deeper ones" : "",
			       state->hides_deeper_calls && state->hides_interrupts ? ", or " : "",
			       state->hides_interrupts ? "interrupts that returned" : "");
	ptd_out_puts(out, ":\n");
	ptd_write_final_lines(out, question, state, "    ");
	write_same_code(out, question->capture, state);
}
