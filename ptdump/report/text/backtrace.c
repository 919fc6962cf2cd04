// SPDX-License-Identifier: GPL-2.0
/* Writes a call stack. */
#include "report/text/backtrace.h"

#include "report/text/same_code.h"
#include "report/text/value_words.h"

#define MAX_CYCLE 4
#define MIN_REPEATS 4

static void write_entry(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_backtrace *trace, size_t number)
{
	const struct ptd_stack_entry *entry = &trace->entries.items[number];
	const struct ptd_capture *capture = question->capture;
	const struct ptd_place code = ptd_stack_entry_code(entry, number);
	bool was_interrupted = entry->left_by >= PTD_FRAME_INTERRUPT;

	if (entry->is_recalled && !entry[-1].is_recalled)
		ptd_out_puts(
			out,
			"        -- from here on, as this task left them when it last slept --\n");
	if (entry->is_logged && !entry[-1].is_logged)
		ptd_out_puts(out, "        -- from here on, only the kernel's log has them --\n");
	if (was_interrupted)
		ptd_out_printf(out, "        -- %s --\n",
			       entry->left_by == PTD_FRAME_EXCEPTION ? "exception" : "interrupt");
	else if (entry->left_by == PTD_FRAME_MISSED)
		ptd_out_puts(out,
			     "        -- a return that should have gone to the next frame --\n");
	ptd_out_printf(out, "    #%-2zu ", number);
	ptd_out_blamed_place(out, capture, entry->at);
	if (entry->entered_as) {
		ptd_out_printf(out, " (entered as %s",
			       ptd_symbol_name(&capture->symbols, entry->entered_as));
		ptd_out_same_code(out, &capture->symbols, entry->entered_as);
		ptd_out_puts(out, ")");
	}
	if (question->query->arguments && entry->call_ip)
		ptd_out_arguments(out, question, trace->ring, entry->entered,
				  entry->entered_as ?: entry->at.sym, entry->call_ip);
	ptd_out_inlined(out, question, code);
	ptd_out_source_line(out, question, code.ip);
}

/* How many times the @cycle entries from @first on stand in a row. */
static size_t count_repeats(const struct ptd_backtrace *trace, size_t first, size_t cycle)
{
	const struct ptd_stack_entry *entries = trace->entries.items;
	size_t end = first + cycle;

	while (end < trace->entries.count && entries[end].at.ip == entries[end - cycle].at.ip)
		end++;
	return (end - first) / cycle;
}

static const char *beyond_text(const struct ptd_backtrace *trace)
{
	if (trace->overflowed)
		return "outer frames were dropped at the limit on call depth";
	switch (trace->origin) {
	case PTD_ORIGIN_UNREAD:
		return "any outer frames lie beyond the part that was read; try -v stack";
	case PTD_ORIGIN_START:
		return "any outer frames were entered before the ring begins";
	case PTD_ORIGIN_GAP:
		return "any outer frames were entered before a gap";
	case PTD_ORIGIN_SWITCH:
		return "any outer frames were entered before this task was last switched in";
	case PTD_ORIGIN_USER:
		return "from user mode";
	default:
		return "the task began here";
	}
}

void ptd_backtrace_write(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_backtrace *trace, uint64_t limit)
{
	bool ends_in_log = trace->entries.count && ptd_vec_last(&trace->entries)->is_logged;
	size_t next = 0;

	for (uint64_t rows = 0; next < trace->entries.count && rows < limit;) {
		size_t cycle = 1, repeats = 0;

		while (cycle <= MAX_CYCLE &&
		       (repeats = count_repeats(trace, next, cycle)) < MIN_REPEATS)
			cycle++;
		if (cycle > MAX_CYCLE)
			cycle = repeats = 1;
		for (size_t i = next; i < next + cycle; i++, rows++)
			write_entry(out, question, trace, i);
		if (repeats > 1) {
			ptd_out_puts(out, "        -- recursion in ");
			ptd_out_function(out, question->capture, trace->entries.items[next].at);
			ptd_out_printf(out, ", %zu times --\n", repeats);
		}
		next += cycle * repeats;
	}
	if (next < trace->entries.count)
		ptd_out_printf(out, "        -- %zu more frames; -v %s shows all --\n",
			       trace->entries.count - next, ends_in_log ? "log" : "stack");
	else if (!ends_in_log)
		ptd_out_printf(out, "        -- %s --\n", beyond_text(trace));
	if (trace->joined)
		ptd_out_puts(
			out,
			"        -- inferred: joined across code that the filter left out --\n");
}
