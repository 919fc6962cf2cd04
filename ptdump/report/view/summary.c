// SPDX-License-Identifier: GPL-2.0
/* The summary view. Its first screen has the crash, the other CPUs in brief, and what to try next. */
#include "report/summary/final_details.h"
#include "report/summary/lead_up_words.h"
#include "report/summary/parts.h"
#include "report/view/views.h"

#define FIRST_SCREEN_LINES 60

static void pass_on(struct ptd_out *out, struct ptd_out *text)
{
	out->error = out->error ?: text->error;
	ptd_out_puts(out, ptd_out_take(text));
}

static void write_next_steps(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_summary *summary)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out steps = { 0 };

	ptd_write_next_steps(&steps, question, summary, "  ");
	if (steps.text.count)
		ptd_out_puts(out, "\nTo go on:\n");
	pass_on(out, &steps);
}

/* The crashing CPU's stack and last calls get the lines that the rest leaves. */
static void write_first_screen(struct ptd_out *out, const struct ptd_question *question,
			       const struct ptd_summary *summary)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out above = { 0 }, below = { 0 };
	size_t used;

	ptd_write_crash(&above, question, &summary->states);
	ptd_write_bad_value(&above, question, &summary->bad_value);
	ptd_write_waiters(&below, question, summary);
	ptd_write_others(&below, question, &summary->states);
	write_next_steps(&below, question, summary);
	used = ptd_count_lines(out) + ptd_count_lines(&above) + ptd_count_lines(&below);
	pass_on(out, &above);
	ptd_write_final_details(out, question, summary->states.crashed,
				FIRST_SCREEN_LINES - PTD_MIN(used, FIRST_SCREEN_LINES));
	pass_on(out, &below);
}

void ptd_summary_write(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out top = { 0 };

	ptd_write_heading(&top, question, summary);
	if (summary->states.crashed) {
		write_first_screen(&top, question, summary);
	} else {
		ptd_write_waiters(&top, question, summary);
		write_next_steps(&top, question, summary);
	}
	pass_on(out, &top);
	ptd_write_paragraphs(out, question, &summary->states);
	ptd_write_lead_ups(out, question->capture, &summary->lead_ups);
}

enum ptd_status ptd_view_summary(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_summary_fini) struct ptd_summary summary = { 0 };

	PTD_TRY(ptd_summary_read(&summary, question, err));
	(question->query->json ? ptd_write_summary_json : ptd_summary_write)(out, question,
									     &summary);
	return PTD_OK;
}
