// SPDX-License-Identifier: GPL-2.0
/* Tells from an instruction's bytes what kind of control transfer it is. */
#include "unit.h"
#include "exec/cpu_ldst.h"

static bool is_prefix(CPUX86State *env, uint8_t byte)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	if ((env->hflags & HF_CS64_MASK) && (byte & 0xf0) == 0x40)
		return true;
	return memchr(legacy, byte, sizeof(legacy));
}

static enum pt_kind after_0f(uint8_t opcode, uint8_t modrm)
{
	switch (opcode) {
	case 0x80 ... 0x8f:
		return KIND_JCC;
	case 0x05: /* SYSCALL */
	case 0x07: /* SYSRET */
	case 0x34: /* SYSENTER */
	case 0x35: /* SYSEXIT */
		return KIND_FAR;
	case 0x22:
		return extract32(modrm, 3, 3) == 3 ? KIND_MOV_CR3 : KIND_PLAIN;
	case 0x01:
		return modrm == 0xc9 ? KIND_HALT : KIND_PLAIN; /* MWAIT */
	default:
		return KIND_PLAIN;
	}
}

/* INT n and INT3 are left plain: they never retire, and pt_after_interrupt() reports them. */
static enum pt_kind classify(const uint8_t *code)
{
	static const enum pt_kind group5[8] = {
		KIND_PLAIN,	   KIND_PLAIN, KIND_CALL_INDIRECT, KIND_FAR,
		KIND_JMP_INDIRECT, KIND_FAR,   KIND_PLAIN,	   KIND_PLAIN,
	};

	switch (code[0]) {
	case 0x0f:
		return after_0f(code[1], code[2]);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* LOOPcc, JrCXZ */
		return KIND_JCC;
	case 0xe8:
		return KIND_CALL;
	case 0xe9:
	case 0xeb:
		return KIND_JMP;
	case 0xc2:
	case 0xc3:
		return KIND_RET;
	case 0x9a: /* CALL ptr */
	case 0xca: /* RETF imm */
	case 0xcb: /* RETF */
	case 0xcf: /* IRET */
	case 0xea: /* JMP ptr */
		return KIND_FAR;
	case 0xf4:
		return KIND_HALT;
	case 0xff:
		return group5[extract32(code[1], 3, 3)];
	default:
		return KIND_PLAIN;
	}
}

uint32_t pt_describe(CPUX86State *env, target_ulong pc, unsigned int length, bool starts_block)
{
	uint8_t code[3] = { 0 };
	unsigned int used = 0;

	/* The translator has just fetched these bytes, so reading them cannot fault. */
	for (unsigned int i = 0; i < length && used < sizeof(code); i++) {
		uint8_t byte = cpu_ldub_code(env, pc + i);

		if (used || !is_prefix(env, byte))
			code[used++] = byte;
	}
	return length | classify(code) << INFO_KIND_SHIFT | (starts_block ? INFO_STARTS_BLOCK : 0);
}
