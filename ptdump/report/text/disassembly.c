// SPDX-License-Identifier: GPL-2.0
/* Zydis formats an instruction as tokens. Those that are numbers may be replaced. */
#include "report/text/disassembly.h"

#include <inttypes.h>

#include "report/text/format.h"

#define TOKEN_BYTES 1024
/* A number further below 0 than this is an address or a pattern of bits, and no negative one. */
#define MOST_NEGATIVE (16u << 20)

static void get_ready(struct ptd_disassembler *disassembler)
{
	ZydisFormatter *formatter = &disassembler->formatter;

	ZydisDecoderInit(&disassembler->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING,
				  ZYDIS_PADDING_DISABLED);
	disassembler->is_ready = true;
}

static bool write_name(struct ptd_out *out, const struct ptd_capture *capture, uint64_t addr)
{
	struct ptd_place code = { addr, ptd_symbols_find(&capture->symbols, addr) };
	char name[PTD_MAX_SYMBOL_LENGTH + 1];
	uint64_t offset;
	const char *variable = ptd_data_name_at(&capture->data_names, addr, &offset);

	if (variable) {
		ptd_escape(name, sizeof(name), variable, SIZE_MAX);
		ptd_out_puts(out, name);
		if (offset)
			ptd_out_printf(out, "+%" PRIu64, offset);
	} else if (code.sym) {
		ptd_out_place(out, capture, code);
	}
	return variable || code.sym;
}

static bool takes_masks(const ZydisDecodedInstruction *insn)
{
	return insn->mnemonic == ZYDIS_MNEMONIC_AND || insn->mnemonic == ZYDIS_MNEMONIC_OR ||
	       insn->mnemonic == ZYDIS_MNEMONIC_XOR || insn->mnemonic == ZYDIS_MNEMONIC_TEST;
}

/* @text is the token from its sign, or its "0x", on. */
static void write_number(struct ptd_out *out, const struct ptd_capture *capture,
			 const ZydisDecodedInstruction *insn, ZydisTokenType type, const char *text)
{
	uint64_t value = strtoull(text, NULL, 16);
	bool is_immediate = type == ZYDIS_TOKEN_IMMEDIATE;
	bool is_high = value >> 63 && -value > MOST_NEGATIVE;
	bool is_per_cpu = type == ZYDIS_TOKEN_ADDRESS_ABS &&
			  (insn->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS);

	if (is_immediate && insn->operand_width < 64)
		value = (uint32_t)value;
	else if ((is_high || is_per_cpu) && !(is_immediate && takes_masks(insn)) &&
		 write_name(out, capture, value))
		return;
	if (is_high)
		ptd_out_printf(out, "0x%" PRIx64, value);
	else
		ptd_out_puts(out, text);
}

static void write_tokens(struct ptd_out *out, const struct ptd_capture *capture,
			 const ZydisDecodedInstruction *insn, ZydisFormatterTokenConst *token)
{
	do {
		ZyanConstCharPointer text = "";
		ZydisTokenType type = ZYDIS_TOKEN_INVALID;
		const char *number;

		ZydisFormatterTokenGetValue(token, &type, &text);
		number = text + (*text == '$');
		if ((type == ZYDIS_TOKEN_ADDRESS_ABS || type == ZYDIS_TOKEN_DISPLACEMENT ||
		     type == ZYDIS_TOKEN_IMMEDIATE) &&
		    strstr(number, "0x") && !insn->raw.imm[0].is_relative) {
			ptd_out_write(out, text, number - text);
			write_number(out, capture, insn, type, number);
		} else {
			ptd_out_puts(out, text);
		}
	} while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
}

/* A branch keeps the address of its target, and has the name after it. */
static void write_target(struct ptd_out *out, const struct ptd_capture *capture,
			 const ZydisDecodedInstruction *insn, uint64_t ip)
{
	struct ptd_place target = { ip + insn->length + insn->raw.imm[0].value.s, 0 };

	target.sym = ptd_symbols_find(&capture->symbols, target.ip);
	if (!insn->raw.imm[0].is_relative || !target.sym)
		return;
	ptd_out_puts(out, " <");
	ptd_out_place(out, capture, target);
	ptd_out_puts(out, ">");
}

bool ptd_disassemble(struct ptd_out *out, struct ptd_disassembler *disassembler,
		     const struct ptd_capture *capture, uint64_t ip, const uint8_t *bytes)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint8_t own[PTD_MAX_INSN_SIZE];
	size_t len = bytes ? sizeof(own) : ptd_code_read(&capture->code, ip, own, sizeof(own));
	struct ptd_insn insn = { 0 };
	ZydisFormatterTokenConst *token;
	char tokens[TOKEN_BYTES];

	if (!disassembler->is_ready)
		get_ready(disassembler);
	if (!len || !ptd_insn_decode(&disassembler->decoder, bytes ?: own, len, &insn)) {
		ptd_out_puts(out, "(bad)");
		return false;
	}
	/* An instruction that Zydis lacks has its bytes in place of its operands. */
	if (insn.name) {
		ptd_out_printf(out, "%s #", insn.name);
		for (unsigned int i = 0; i < insn.zydis.length; i++)
			ptd_out_printf(out, " %02x", (bytes ?: own)[i]);
	} else if (ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&disassembler->decoder, &insn.context,
							   &insn.zydis, operands,
							   ZYDIS_MAX_OPERAND_COUNT)) &&
		   ZYAN_SUCCESS(ZydisFormatterTokenizeInstruction(
			   &disassembler->formatter, &insn.zydis, operands,
			   insn.zydis.operand_count_visible, tokens, sizeof(tokens), ip, &token,
			   NULL))) {
		write_tokens(out, capture, &insn.zydis, token);
	}
	write_target(out, capture, &insn.zydis, ip);
	return true;
}
