// SPDX-License-Identifier: GPL-2.0
/* The origin view: where a value came from, a step a line, the latest first. */
#include "query/value/origin.h"

#include "query/value/writes.h"
#include "report/json/data.h"
#include "report/json/stacks.h"
#include "report/text/backtrace.h"
#include "report/text/disassembly.h"
#include "report/text/value_words.h"
#include "report/view/views.h"

#define MAX_ROWS 12

static struct ptd_pos pos_of(const struct ptd_trail_step *step)
{
	return (struct ptd_pos){ step->psb, step->key };
}

static void write_step(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_trail_step *step, const struct ptd_backtrace *trace)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_ring *ring = ptd_step_ring(capture, step);
	struct ptd_place place = { step->ip, ptd_symbols_find(&capture->symbols, step->ip) };
	char *at = ptd_out_begin(out, sizeof(struct ptd_stamp) + PTD_POS_SIZE);

	if (at)
		ptd_out_end(out, ptd_put_stamp(at, &(struct ptd_stamp){ 0 }, capture, ring,
					       step->tsc, pos_of(step)));
	ptd_out_blamed_place(out, capture, place);
	ptd_out_puts(out, ": ");
	ptd_disassemble(out, &(struct ptd_disassembler){ 0 }, capture, step->ip, NULL);
	ptd_out_puts(out, step->key % 2 ? " " : " (interrupted) ");
	if (step->read.size) {
		ptd_out_puts(out, " ");
		ptd_out_holding(out, question, &step->read);
	}
	if (step->wrote.size) {
		ptd_out_puts(out, " -> ");
		ptd_out_holding(out, question, &step->wrote);
	}
	ptd_out_source_line(out, question, step->ip);
	if (!trace)
		return;
	ptd_out_puts(out, "    That is the last store seen there. It ran on ");
	ptd_out_ring(out, ring);
	ptd_out_puts(out, ", in task ");
	ptd_out_task(out, &trace->task);
	ptd_out_puts(out, ":\n");
	ptd_backtrace_write(out, question, trace, MAX_ROWS);
}

static void write_opening(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_trail *trail)
{
	ptd_out_puts(out, "Following ");
	if (trail->start == PTD_START_ASKED && ptd_is_memory(&trail->first)) {
		ptd_out_puts(out, "what was at ");
		ptd_out_value(out, question, trail->first.address, PTD_WORD);
	} else {
		ptd_out_holding(out, question, &trail->first);
	}
	if (trail->start != PTD_START_ASKED)
		ptd_out_printf(out, ", which was %s", ptd_trail_start_text(trail));
	ptd_out_puts(out, question->query->only_proved ? ".\n" : ". ~ marks what is assumed.\n");
}

static void write_closing(struct ptd_out *out, const struct ptd_trail *trail)
{
	if (trail->end == PTD_TRAIL_CUT_SHORT)
		ptd_out_puts(out, "It goes further back; -n gives more steps.");
	ptd_out_trail_end(out, trail);
	if (trail->rings_unsearched)
		ptd_out_puts(out, " With no timestamps, the other CPUs could not be searched.");
	ptd_out_puts(out, "\n");
}

enum ptd_status ptd_view_origin(const struct ptd_question *question, struct ptd_out *out,
				struct ptd_error *err)
{
	PTD_AUTO(ptd_trail_fini) struct ptd_trail trail = { 0 };
	PTD_AUTO(ptd_cursor_fini) struct ptd_cursor cursor = { 0 };
	bool is_json = question->query->json;

	PTD_TRY(ptd_origin_read(&trail, question, err));
	if (!is_json)
		write_opening(out, question, &trail);
	ptd_vec_for_each(step, &trail.steps) {
		bool is_store = ptd_is_memory(&step->wrote);

		if (is_store)
			PTD_TRY(ptd_seek_insn(&cursor, question,
					      ptd_step_ring(question->capture, step), pos_of(step),
					      err));
		if (is_json)
			ptd_json_write_entry(
				out, "step",
				ptd_json_join(ptd_json_trail_step(question, step),
					      is_store ? ptd_json_backtrace(question, &cursor.trace,
									    UINT64_MAX) :
							 json_object()));
		else
			write_step(out, question, step, is_store ? &cursor.trace : NULL);
	}
	if (is_json)
		ptd_json_write_entry(out, "origin", ptd_json_trail(question, &trail));
	else
		write_closing(out, &trail);
	return PTD_OK;
}
