// SPDX-License-Identifier: GPL-2.0
/* A call stack as JSON. */
#include "report/json/stacks.h"

#include "report/json/data.h"
#include "report/text/same_code.h"

static json_t *inlined_json(const struct ptd_question *question, struct ptd_place place)
{
	struct ptd_source_frames frames;
	json_t *names;

	if (!question->debuginfo)
		return json_null();
	names = json_array();
	ptd_frames_at(question->debuginfo, question->capture, place, false, &frames);
	for (size_t i = 0; i + 1 < frames.count; i++)
		ptd_json_append(&names, json_string(frames.items[i].function));
	return names;
}

static json_t *twins_json(const struct ptd_symbols *symbols, uint32_t sym)
{
	json_t *names = json_array();

	for (uint32_t twin = sym; (twin = ptd_next_twin(symbols, sym, twin));)
		ptd_json_append(&names, json_string(ptd_symbol_name(symbols, twin)));
	return names;
}

static json_t *frame_json(const struct ptd_question *question, const struct ptd_backtrace *trace,
			  size_t number)
{
	static const char *const exits[] = { [PTD_FRAME_CALL] = "call",
					     [PTD_FRAME_MISSED] = "missed-return",
					     [PTD_FRAME_EMULATED] = "call",
					     [PTD_FRAME_INTERRUPT] = "interrupt",
					     [PTD_FRAME_EXCEPTION] = "exception" };
	const struct ptd_stack_entry *entry = &trace->entries.items[number];
	const struct ptd_symbols *symbols = &question->capture->symbols;
	const struct ptd_place code = ptd_stack_entry_code(entry, number);
	json_t *frame = json_pack(
		"{sb sb ss? ss? so so}", "inferred", trace->joined && number, "from_log",
		entry->is_logged, "left_by", number ? exits[entry->left_by] : NULL, "entered_as",
		entry->entered_as ? ptd_symbol_name(symbols, entry->entered_as) : NULL,
		"same_code_as", twins_json(symbols, entry->at.sym), "inlined",
		inlined_json(question, code));

	if (question->query->arguments)
		frame = ptd_json_join(frame, ptd_json_arguments(question,
								entry->call_ip ? trace->ring : NULL,
								entry->entered,
								entry->entered_as ?: entry->at.sym,
								entry->call_ip));
	return ptd_json_join(ptd_json_join(ptd_json_place(question->capture, entry->at), frame),
			     ptd_json_source_line(question, code.ip));
}

json_t *ptd_json_backtrace(const struct ptd_question *question, const struct ptd_backtrace *trace,
			   uint64_t limit)
{
	json_t *stack = json_array();

	for (size_t i = 0; i < PTD_MIN(trace->entries.count, limit); i++)
		ptd_json_append(&stack, frame_json(question, trace, i));
	return json_pack(
		"{so so sb}", "task", ptd_json_task(&trace->task), "stack", stack, "stack_is_whole",
		ptd_origin_is_root(trace->origin) && (!limit || limit >= trace->entries.count));
}
