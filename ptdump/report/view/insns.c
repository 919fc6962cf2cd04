// SPDX-License-Identifier: GPL-2.0
/* The insns view: one instruction a line. */
#include "query/steps.h"
#include "report/view/views.h"

#define DEFAULT_COUNT 100
#define PLACE_COLUMNS 58
#define INSN_COLUMNS 104
#define MAX_INSN_TEXT 256
#define CACHE_BITS 14

/* Disassembly is slow, and a kernel runs the same instructions over and over. */
struct cached_insn {
	uint64_t ip;
	uint8_t size, len;
	char text[150];
};

struct insns {
	ZydisFormatter formatter;
	struct cached_insn *caches[]; /* one for each worker */
};

static enum ptd_status open_insns(struct ptd_window *window, struct ptd_error *err)
{
	static const struct {
		ZydisFormatterProperty name;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
	};
	struct insns *insns =
		calloc(1, sizeof(*insns) + window->question->engine->threads * sizeof(void *));

	if (!insns)
		return ptd_fail_memory(err);
	window->state = insns;
	ZydisFormatterInit(&insns->formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&insns->formatter, properties[i].name,
					  properties[i].value);
	return PTD_OK;
}

static void close_insns(struct ptd_window *window)
{
	struct insns *insns = window->state;

	for (unsigned int i = 0; i < window->question->engine->threads; i++)
		free(insns->caches[i]);
	free(insns);
}

/* An instruction that Zydis lacks has its bytes in place of its operands. */
static void format_new(char *text, const struct ptd_capture *capture, const struct ptd_step *block,
		       uint64_t ip, const struct ptd_insn *insn)
{
	uint8_t bytes[PTD_MAX_INSN_SIZE] = { 0 };

	ptd_code_read(&capture->code, ip, bytes, sizeof(bytes));
	text = ptd_put_str(ptd_put_str(text, insn->name), " #");
	for (unsigned int i = 0; i < insn->zydis.length; i++)
		text = ptd_put_hex_width(ptd_put_spaces(text, 1), (block->bytes ?: bytes)[i], 2);
	*text = '\0';
}

/* Writes the address, symbol and disassembly, and returns the instruction's size. */
static unsigned int disassemble(const struct ptd_window *window, const struct ptd_blocks *blocks,
				const struct ptd_step *block, uint64_t ip, struct ptd_out *out)
{
	const struct ptd_capture *capture = window->question->capture;
	const struct insns *insns = window->state;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct ptd_place target = { 0 };
	char text[MAX_INSN_TEXT] = "(bad)", *at, *start;
	struct ptd_insn decoded = { 0 };
	bool is_known = ptd_blocks_insn(blocks, block, ip, &decoded);
	const ZydisDecodedInstruction *insn = &decoded.zydis;

	if (is_known && decoded.name)
		format_new(text, capture, block, ip, &decoded);
	else if (is_known &&
		 ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&blocks->decoder, &decoded.context, insn,
							 operands, ZYDIS_MAX_OPERAND_COUNT)))
		ZydisFormatterFormatInstruction(&insns->formatter, insn, operands,
						insn->operand_count_visible, text, sizeof(text), ip,
						NULL);
	if (insn->raw.imm[0].is_relative) {
		target.ip = ip + insn->length + insn->raw.imm[0].value.s;
		target.sym = ptd_symbols_find(&capture->symbols, target.ip);
	}
	at = start = ptd_out_begin(out, ptd_place_size(capture, block->sym) + sizeof(text) +
						ptd_place_size(capture, target.sym) + INSN_COLUMNS);
	if (!at)
		return insn->length;
	at = ptd_put_spaces(ptd_put_hex_width(at, ip, 16), 1);
	at = block->sym ? ptd_put_place(at, capture, (struct ptd_place){ ip, block->sym }) :
			  ptd_put_str(at, "?");
	at = ptd_put_padding(ptd_put_spaces(ptd_put_module(at, capture, block->sym), 1), start,
			     PLACE_COLUMNS);
	at = ptd_put_str(at, text);
	if (target.sym)
		at = ptd_put_str(ptd_put_place(ptd_put_str(at, " <"), capture, target), ">");
	ptd_out_end(out, ptd_put_padding(ptd_put_spaces(at, 1), start, INSN_COLUMNS));
	return insn->length;
}

static unsigned int write_insn(const struct ptd_window *window, struct ptd_worker *worker,
			       const struct ptd_step *block, uint64_t ip, struct ptd_out *out)
{
	struct insns *insns = window->state;
	struct cached_insn **cache = &insns->caches[worker->index], *slot;
	PTD_AUTO(ptd_out_fini) struct ptd_out line = { 0 };
	unsigned int size;

	if (!*cache)
		*cache = calloc(1u << CACHE_BITS, sizeof(**cache));
	if (!*cache || block->bytes)
		return disassemble(window, &worker->walker.blocks, block, ip, out);
	slot = &(*cache)[(ip ^ ip >> CACHE_BITS) & ((1u << CACHE_BITS) - 1)];
	if (slot->len && slot->ip == ip) {
		ptd_out_write(out, slot->text, slot->len);
		return slot->size;
	}
	size = disassemble(window, &worker->walker.blocks, block, ip, &line);
	worker->out_of_memory |= line.error;
	if (line.text.count && line.text.count <= sizeof(slot->text)) {
		*slot = (struct cached_insn){ .ip = ip, .size = size, .len = line.text.count };
		memcpy(slot->text, line.text.items, slot->len);
	}
	ptd_out_write(out, line.text.items, line.text.count);
	return size;
}

/* Here the time and position close the line, since the address must open it. */
static void end_line(const struct ptd_window *window, struct ptd_sink *sink, struct ptd_when when,
		     struct ptd_pos pos, uint64_t ip)
{
	char *at = ptd_out_begin(sink->out, sizeof(sink->stamp.text) + PTD_POS_SIZE);

	if (!at)
		return;
	at = ptd_put_stamp(at, &sink->stamp, window->question->capture, window->scope->ring,
			   when.since, pos);
	while (at[-1] == ' ')
		at--;
	ptd_out_end(sink->out, at);
	ptd_out_source_line(sink->out, window->question, ip);
}

static void emit_block(const struct ptd_window *window, struct ptd_worker *worker,
		       const struct ptd_step_cursor *cursor, struct ptd_sink *sink)
{
	const struct ptd_step *block = cursor->step;
	uint64_t ip = block->ip;
	unsigned int ip_index = 0;

	for (unsigned int i = 0; i < block->count; i++) {
		struct ptd_pos pos = ptd_insn_pos(cursor, i);
		unsigned int size;

		if (!ptd_window_has(window, pos, cursor->when) ||
		    !ptd_sink_entry(sink, cursor->when))
			continue;
		if (ip_index != i)
			ip = ptd_blocks_insn_ip(&worker->walker.blocks, block, i);
		size = write_insn(window, worker, block, ip, sink->out);
		end_line(window, sink, cursor->when, pos, ip);
		ip += size;
		ip_index = i + 1;
	}
}

static void emit_event(const struct ptd_window *window, const struct ptd_step_cursor *cursor,
		       struct ptd_sink *sink)
{
	const struct ptd_question *question = window->question;
	const struct ptd_step *event = cursor->step;
	struct ptd_place place = { event->ip, event->sym };
	bool is_gap = event->kind == PTD_STEP_GAP;

	if (is_gap ? !ptd_gap_is_shown(question, event) :
		     (event->kind != PTD_STEP_INTERRUPT && event->kind != PTD_STEP_ABORT) ||
			     !ptd_question_shows(question, event->sym))
		return;
	if (!ptd_window_has(window, cursor->pos, cursor->when) ||
	    !ptd_sink_entry(sink, cursor->when))
		return;
	ptd_out_puts(sink->out, "-- ");
	if (is_gap) {
		ptd_question_note_gap(question, window->scope->ring, event->gap);
		ptd_out_gap(sink->out, question->capture, event->gap, place, event->unloaded);
	} else {
		const struct ptd_step *handler = cursor->flow->steps.items[cursor->next];

		ptd_out_puts(sink->out, event->kind == PTD_STEP_ABORT ? "transaction aborted at " :
					handler->fn_kind == PTD_FN_EXCEPTION ? "exception at " :
									       "interrupt at ");
		ptd_out_full_place(sink->out, question->capture, place);
	}
	ptd_out_puts(sink->out, " ");
	end_line(window, sink, cursor->when, cursor->pos, 0);
}

static void emit(const struct ptd_window *window, struct ptd_worker *worker, struct ptd_sink *sink)
{
	for (size_t i = 0; i < worker->flow_count; i++) {
		struct ptd_step_cursor cursor = { .flow = &worker->flows[i] };

		while (ptd_step_next(&cursor)) {
			if (ptd_step_is_event(cursor.step))
				emit_event(window, &cursor, sink);
			else if (ptd_question_shows(window->question, cursor.step->sym))
				emit_block(window, worker, &cursor, sink);
		}
	}
}

enum ptd_status ptd_view_insns(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_listing listing = {
		.default_count = DEFAULT_COUNT,
		.open = open_insns,
		.emit = emit,
		.close = close_insns,
	};

	return ptd_listing_show(&listing, question, out, err);
}
