// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes one instruction. The encodings of the new ones are those of Intel's "Instruction Set
 * Extensions and Future Features", and of its specifications of FRED and APX.
 */
#include "decode/flow/insn.h"

#include <string.h>

#define MAX_BYTES ZYDIS_MAX_INSTRUCTION_LENGTH
#define ESCAPE 0x0f
#define VEX 0xc4
#define EVEX 0x62
#define REX2 0xd5
#define REX2_MAP_1 0x80
#define REX_W 0x08
#define MAP_APX 4
#define MAP_MSR 7

/* An instruction's bytes, with zeros after them so that no read need check the length. */
struct encoding {
	uint8_t bytes[3 * MAX_BYTES];
	size_t opcode; /* how many prefixes come before it */
	uint8_t repeat; /* the last F2 or F3 among them */
};

static const struct {
	uint8_t repeat, last_byte; /* around 0F 01 */
	ZydisMnemonic like;
	const char *name;
} system_insns[] = {
	{ 0xf2, 0xca, ZYDIS_MNEMONIC_IRETQ, "erets" },
	{ 0xf3, 0xca, ZYDIS_MNEMONIC_IRETQ, "eretu" },
	{ 0, 0xc6, ZYDIS_MNEMONIC_NOP, "wrmsrns" },
	{ 0xf2, 0xc6, ZYDIS_MNEMONIC_NOP, "rdmsrlist" },
	{ 0xf3, 0xc6, ZYDIS_MNEMONIC_NOP, "wrmsrlist" },
	{ 0, 0xc7, ZYDIS_MNEMONIC_NOP, "pbndkb" },
};

static size_t count_prefixes(const uint8_t *bytes, size_t len, uint8_t *repeat)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	size_t count = 0;

	for (*repeat = 0; count < len && ((bytes[count] & 0xf0) == 0x40 ||
					  memchr(legacy, bytes[count], sizeof(legacy)));
	     count++)
		*repeat = bytes[count] >= 0xf2 ? bytes[count] : *repeat;
	return count;
}

/* Of the ModR/M byte, and the SIB byte and displacement that it calls for. */
static size_t modrm_size(const uint8_t *modrm)
{
	unsigned int mode = modrm[0] >> 6;
	bool has_sib = (modrm[0] & 7) == 4;

	if (mode == 3)
		return 1;
	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || (modrm[has_sib] & 7) == 5 ? 4 : 0);
}

static bool describe(struct ptd_insn *insn, size_t length, ZydisMnemonic like, const char *name)
{
	insn->zydis = (ZydisDecodedInstruction){ .length = length, .mnemonic = like };
	insn->name = name;
	return true;
}

static bool decode_escaped(const struct encoding *code, struct ptd_insn *insn)
{
	const uint8_t *op = code->bytes + code->opcode;

	for (size_t i = 0; op[1] == 0x01 && i < PTD_ARRAY_SIZE(system_insns); i++) {
		if (system_insns[i].repeat == code->repeat && system_insns[i].last_byte == op[2])
			return describe(insn, code->opcode + 3, system_insns[i].like,
					system_insns[i].name);
	}
	if (op[1] == 0x00 && code->repeat == 0xf2 && (op[2] >> 3 & 7) == 6)
		return describe(insn, code->opcode + 2 + modrm_size(op + 2), ZYDIS_MNEMONIC_NOP,
				"lkgs");
	if (op[1] == 0x38 && op[2] == 0xf8 && code->repeat && op[3] >> 6 == 3)
		return describe(insn, code->opcode + 4, ZYDIS_MNEMONIC_NOP,
				code->repeat == 0xf2 ? "urdmsr" : "uwrmsr");
	return false;
}

/* The MSR forms with an immediate, after a VEX or EVEX prefix of @size bytes. */
static bool decode_msr(const struct encoding *code, size_t size, struct ptd_insn *insn)
{
	static const char *const names[2][2] = { { "wrmsrns", "rdmsr" }, { "uwrmsr", "urdmsr" } };
	const uint8_t *op = code->bytes + code->opcode;

	return (op[size] == 0xf6 || op[size] == 0xf8) && (op[2] & 2) && op[size + 1] >> 3 == 0x18 &&
	       describe(insn, code->opcode + size + 6, ZYDIS_MNEMONIC_NOP,
			names[op[size] == 0xf8][op[2] & 1]);
}

/* APX's map holds the old arithmetic, whose immediates are as long as they were. */
static size_t apx_immediate_size(const uint8_t *op)
{
	static const uint8_t with_byte[] = { 0x24, 0x2c, 0x6b, 0x80, 0x83, 0xc0, 0xc1 };
	bool is_test = (op[4] & 0xfe) == 0xf6 && (op[5] >> 3 & 7) <= 1;
	bool is_16_bits = (op[2] & 0x83) == 1;

	if (op[4] == 0x69 || op[4] == 0x81 || (is_test && op[4] == 0xf7))
		return is_16_bits ? 2 : 4;
	return is_test || memchr(with_byte, op[4], sizeof(with_byte));
}

static bool decode_evex(const struct encoding *code, struct ptd_insn *insn)
{
	const uint8_t *op = code->bytes + code->opcode;

	if ((op[1] & 7) == MAP_MSR)
		return decode_msr(code, 4, insn);
	return (op[1] & 7) == MAP_APX &&
	       describe(insn, code->opcode + 5 + modrm_size(op + 5) + apx_immediate_size(op),
			ZYDIS_MNEMONIC_NOP, "(apx)");
}

/* Two old prefixes in its place make an instruction of the same length and kind. */
static bool decode_rex2(const ZydisDecoder *decoder, struct encoding *code, struct ptd_insn *insn)
{
	uint8_t *op = code->bytes + code->opcode;
	uint8_t rex = 0x40 | (op[1] & 15);
	bool is_map_1 = op[1] & REX2_MAP_1;

	/* Its target is in the code, and yet the CPU writes a TIP for it. */
	if (op[2] == 0xa1 && !(op[1] & (REX2_MAP_1 | REX_W)))
		return describe(insn, code->opcode + 11, ZYDIS_MNEMONIC_JMP, "jmpabs");
	op[0] = is_map_1 ? rex : 0x2e;
	op[1] = is_map_1 ? ESCAPE : rex;
	insn->name = "(apx)";
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, NULL, code->bytes, MAX_BYTES,
							  &insn->zydis)) &&
	       !insn->zydis.raw.imm[0].is_relative;
}

static bool decode_new(const ZydisDecoder *decoder, const uint8_t *bytes, size_t len,
		       struct ptd_insn *insn)
{
	struct encoding code = { 0 };

	memcpy(code.bytes, bytes, len);
	code.opcode = count_prefixes(bytes, len, &code.repeat);
	switch (code.bytes[code.opcode]) {
	case ESCAPE:
		return decode_escaped(&code, insn);
	case VEX:
		return (code.bytes[code.opcode + 1] & 0x1f) == MAP_MSR &&
		       decode_msr(&code, 3, insn);
	case EVEX:
		return decode_evex(&code, insn);
	case REX2:
		return decode_rex2(decoder, &code, insn);
	default:
		return false;
	}
}

bool ptd_insn_decode(const ZydisDecoder *decoder, const uint8_t *bytes, size_t len,
		     struct ptd_insn *insn)
{
	len = PTD_MIN(len, MAX_BYTES);
	/* First, since Zydis 4.0 takes some of these for others, and a later one has its own names. */
	if (decode_new(decoder, bytes, len, insn))
		return insn->zydis.length <= len;
	insn->name = NULL;
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeInstruction(decoder, &insn->context, bytes, len, &insn->zydis));
}

bool ptd_insn_may_be_new(const uint8_t *bytes, size_t len)
{
	uint8_t repeat;
	size_t at = count_prefixes(bytes, len, &repeat);

	return at + 1 < len &&
	       (bytes[at] == VEX || bytes[at] == EVEX ||
		(bytes[at] == ESCAPE &&
		 (bytes[at + 1] == 0x01 || bytes[at + 1] == 0x38 || bytes[at + 1] == 0x3a)));
}
