// SPDX-License-Identifier: GPL-2.0
/* The insns view: one instruction a line. */
#include "report/text/list_view.h"
#include "report/view/views.h"

#define PLACE_COLUMNS 58
#define INSN_COLUMNS 104
#define MAX_INSN_TEXT 256
#define CACHE_BITS 14

/* Disassembly is slow, and a kernel runs the same instructions over and over. */
struct cached_insn {
	uint64_t ip;
	uint8_t len;
	char text[151];
};

struct insns {
	bool has_formatter;
	ZydisFormatter formatter;
	struct cached_insn cache[1u << CACHE_BITS];
};

static void make_formatter(struct insns *insns)
{
	ZydisFormatter *formatter = &insns->formatter;

	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING,
				  ZYDIS_PADDING_DISABLED);
	insns->has_formatter = true;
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

/* Writes the address, symbol and disassembly. */
static void disassemble(const struct ptd_output *output, const struct ptd_entry *entry,
			struct ptd_out *out)
{
	const struct ptd_capture *capture = output->question->capture;
	const struct insns *insns = ptd_output_cache(output);
	const struct ptd_blocks *blocks = entry->insn.blocks;
	const struct ptd_step *block = entry->insn.block;
	uint64_t ip = entry->insn.ip;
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
		return;
	at = ptd_put_spaces(ptd_put_hex_width(at, ip, 16), 1);
	at = block->sym ? ptd_put_place(at, capture, (struct ptd_place){ ip, block->sym }) :
			  ptd_put_str(at, "?");
	at = ptd_put_padding(ptd_put_spaces(ptd_put_module(at, capture, block->sym), 1), start,
			     PLACE_COLUMNS);
	at = ptd_put_str(at, text);
	if (target.sym)
		at = ptd_put_str(ptd_put_place(ptd_put_str(at, " <"), capture, target), ">");
	ptd_out_end(out, ptd_put_padding(ptd_put_spaces(at, 1), start, INSN_COLUMNS));
}

static void write_new_insn(const struct ptd_output *output, const struct ptd_entry *entry,
			   struct cached_insn *slot)
{
	struct insns *insns = ptd_output_cache(output);
	PTD_AUTO(ptd_out_fini) struct ptd_out line = { 0 };

	if (!insns->has_formatter)
		make_formatter(insns);
	disassemble(output, entry, &line);
	output->out->error = output->out->error ?: line.error;
	if (!entry->insn.block->bytes && line.text.count && line.text.count <= sizeof(slot->text)) {
		*slot = (struct cached_insn){ .ip = entry->insn.ip, .len = line.text.count };
		memcpy(slot->text, line.text.items, slot->len);
	}
	ptd_out_write(output->out, line.text.items, line.text.count);
}

static void write_insn(const struct ptd_output *output, const struct ptd_entry *entry)
{
	struct insns *insns = ptd_output_cache(output);
	uint64_t ip = entry->insn.ip;
	struct cached_insn *slot =
		&insns->cache[(ip ^ ip >> CACHE_BITS) & ((1u << CACHE_BITS) - 1)];

	if (ptd_likely(slot->len && slot->ip == ip && !entry->insn.block->bytes))
		ptd_out_write(output->out, slot->text, slot->len);
	else
		write_new_insn(output, entry, slot);
}

static void write_event(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	struct ptd_out *out = output->out;

	ptd_out_puts(out, "-- ");
	if (entry->kind == PTD_ENTRY_GAP) {
		ptd_out_gap(out, capture, entry->gap.cause, entry->gap.at, entry->gap.detail);
	} else {
		ptd_out_puts(out, entry->branch.kind == PTD_STEP_ABORT ? "transaction aborted at " :
				  entry->branch.is_exception	       ? "exception at " :
									 "interrupt at ");
		ptd_out_full_place(out, capture, entry->branch.from);
	}
	ptd_out_puts(out, " ");
}

/* Here the time and position close the line, since the address must open it. */
static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	bool is_insn = entry->kind == PTD_ENTRY_INSN;
	char *at;

	if (is_insn)
		write_insn(output, entry);
	else
		write_event(output, entry);
	at = ptd_begin_line(output, entry, 0);
	if (!at)
		return;
	while (at[-1] == ' ')
		at--;
	ptd_out_end(output->out, at);
	ptd_out_source_line(output->out, output->question, is_insn ? entry->insn.ip : 0);
}

enum ptd_status ptd_view_insns(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = {
		.source = &ptd_insn_entries,
		.write = write_entry,
		.default_count = 100,
		.cache_size = sizeof(struct insns),
	};

	return ptd_list_view_show(&view, question, out, err);
}
