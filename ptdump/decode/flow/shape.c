// SPDX-License-Identifier: GPL-2.0
/*
 * An instruction's head, which is all before its displacement and immediates, settles its length and
 * its kind. A kernel has few distinct heads, so Zydis is asked only once about each.
 */
#include "decode/flow/shape.h"

#include <string.h>

#define MAX_HEAD 7

static enum ptd_step_kind classify(const ZydisDecodedInstruction *insn)
{
	bool direct = insn->raw.imm[0].is_relative;
	bool far = insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;

	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return far ? PTD_STEP_FAR : direct ? PTD_STEP_JUMP : PTD_STEP_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
		return far ? PTD_STEP_FAR : direct ? PTD_STEP_CALL : PTD_STEP_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return far ? PTD_STEP_FAR : PTD_STEP_RETURN;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return PTD_STEP_IRET;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_RSM:
		return PTD_STEP_FAR;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return PTD_STEP_VM_ENTRY;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return PTD_STEP_TRAP;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return PTD_STEP_PLAIN; /* conditional branches to Zydis, but not to PT */
	default:
		return insn->meta.category == ZYDIS_CATEGORY_COND_BR ? PTD_STEP_CONDITIONAL :
								       PTD_STEP_PLAIN;
	}
}

static uint64_t head_of(const uint8_t *bytes, size_t size)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word << (64 - 8 * size) | size;
}

static size_t slot_of(uint64_t head)
{
	return (head ^ head >> 31) * 0x9e3779b97f4a7c15ull >> (64 - PTD_SHAPE_SLOT_BITS);
}

static void remember(struct ptd_shapes *known, const uint8_t *bytes, const struct ptd_insn *insn,
		     const struct ptd_shape *shape)
{
	const ZydisDecodedInstruction *zydis = &insn->zydis;
	size_t size = zydis->raw.disp.offset ?: zydis->raw.imm[0].offset ?: zydis->length;
	uint64_t head;

	if (insn->name || zydis->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || size > MAX_HEAD)
		return;
	head = head_of(bytes, size);
	known->slots[slot_of(head)].head = head;
	known->slots[slot_of(head)].shape = *shape;
}

static bool recall(const struct ptd_shapes *known, const uint8_t *bytes, struct ptd_shape *shape)
{
	for (size_t size = 1; size <= MAX_HEAD; size++) {
		uint64_t head = head_of(bytes, size);

		if (known->slots[slot_of(head)].head != head)
			continue;
		*shape = known->slots[slot_of(head)].shape;
		if (shape->distance_size == sizeof(shape->distance))
			memcpy(&shape->distance, bytes + size, sizeof(shape->distance));
		else
			shape->distance = (bytes[size] ^ 0x80) - 0x80;
		return shape->distance_size != 2;
	}
	return false;
}

bool ptd_shape_read(struct ptd_shapes *known, const ZydisDecoder *decoder,
		    const uint8_t bytes[PTD_MAX_INSN_SIZE], size_t len, struct ptd_shape *shape)
{
	const ZydisDecodedInstruction *zydis;
	struct ptd_insn insn;

	if (len == PTD_MAX_INSN_SIZE && recall(known, bytes, shape))
		return true;
	if (!ptd_insn_decode(decoder, bytes, len, &insn))
		return false;
	zydis = &insn.zydis;
	*shape = (struct ptd_shape){
		.distance = (int32_t)zydis->raw.imm[0].value.s,
		.length = zydis->length,
		.kind = classify(zydis),
		.reads_tsc = zydis->mnemonic == ZYDIS_MNEMONIC_RDTSC ||
			     zydis->mnemonic == ZYDIS_MNEMONIC_RDTSCP,
		.distance_size = zydis->raw.imm[0].is_relative ? zydis->raw.imm[0].size / 8 : 0,
	};
	remember(known, bytes, &insn, shape);
	return true;
}
