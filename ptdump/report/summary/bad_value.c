// SPDX-License-Identifier: GPL-2.0
/* The summary's lines on where the crash's value came from. kdump/ptdump-kdump knows their heading. */
#include "query/value/origin.h"
#include "report/summary/parts.h"
#include "report/text/disassembly.h"
#include "report/text/same_code.h"
#include "report/text/value_words.h"

#define MAX_FRAMES 7

static void write_place(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_trail_step *step)
{
	const struct ptd_capture *capture = question->capture;
	struct ptd_place place = { step->ip, ptd_symbols_find(&capture->symbols, step->ip) };
	struct ptd_source_frame source = ptd_source_line_at(question, step->ip);
	char pos[PTD_POS_SIZE];

	ptd_out_puts(out, " at ");
	ptd_out_blamed_place(out, capture, place);
	ptd_out_inlined(out, question, place);
	if (source.file)
		ptd_out_printf(out, ", %s:%ld", source.file->name, source.line);
	ptd_out_printf(out, ", position %s",
		       ptd_pos_text(pos, ptd_step_ring(capture, step),
				    (struct ptd_pos){ step->psb, step->key }));
}

static void write_stack(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_backtrace *trace)
{
	size_t shown = 0;

	ptd_out_puts(out, "    That was on ");
	ptd_out_ring(out, trace->ring);
	ptd_out_puts(out, ", task ");
	ptd_out_task(out, &trace->task);
	ptd_vec_for_each(entry, &trace->entries) {
		ptd_out_puts(out, shown ? " < " : ": ");
		if (shown++ == MAX_FRAMES) {
			ptd_out_puts(out, "...");
			break;
		}
		ptd_out_function(out, capture, entry->at);
		ptd_out_same_code(out, &capture->symbols, entry->at.sym);
	}
	ptd_out_puts(out, "\n");
}

static void write_step(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_trail_step *step)
{
	if (ptd_is_memory(&step->wrote)) {
		ptd_out_puts(out, "    The last store seen there wrote ");
		ptd_out_holding(out, question, &step->wrote);
	} else {
		ptd_out_puts(out, ptd_is_memory(&step->read) ? "    It comes from a load of " :
							       "    It comes from ");
		ptd_out_holding(out, question,
				ptd_is_memory(&step->read) ? &step->read : &step->wrote);
		ptd_out_puts(out, ptd_is_memory(&step->read) ? "" : ", set");
	}
	write_place(out, question, step);
	ptd_out_puts(out, ".\n");
}

void ptd_write_bad_value(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_bad_value *bad)
{
	const struct ptd_trail *trail = &bad->trail;
	PTD_AUTO(ptd_out_fini) struct ptd_out end = { 0 };

	if (!trail->end)
		return;
	ptd_out_puts(out, "  The value (~ marks what is assumed): ");
	ptd_out_holding(out, question, &trail->first);
	ptd_out_printf(out, " was %s.\n", ptd_trail_start_text(trail));
	for (size_t i = 1; i < trail->steps.count; i++)
		write_step(out, question, &trail->steps.items[i]);
	if (bad->trace.entries.count)
		write_stack(out, question->capture, &bad->trace);
	ptd_out_trail_end(&end, trail);
	if (trail->rings_unsearched)
		ptd_out_printf(&end,
			       "%sOf the other CPUs, %u could not be searched in so short a time.",
			       end.text.count ? " " : "", trail->rings_unsearched);
	if (!question->values->memory.dump && !question->capture->trail.end &&
	    !bad->trace.entries.count && trail->end >= PTD_TRAIL_NO_STORE)
		ptd_out_puts(&end, " The vmcore would give more.");
	out->error = out->error ?: end.error;
	if (end.text.count)
		ptd_out_printf(out, "    %s\n", ptd_out_take(&end));
}
