// SPDX-License-Identifier: GPL-2.0
/* Boils down Zydis's operands, hidden ones too, once for each instruction that ran. */
#include "decode/value/opcode.h"

#include <string.h>

static unsigned int number_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ?
		       (unsigned int)(whole - ZYDIS_REGISTER_RAX) :
		       PTD_NO_REGISTER;
}

static void note_read(struct ptd_opcode *opcode, unsigned int reg, unsigned int size, bool is_input)
{
	if (reg == PTD_NO_REGISTER)
		return;
	opcode->reads |= 1u << reg;
	opcode->inputs |= (unsigned int)is_input << reg;
	opcode->read_sizes[reg] = PTD_MAX(opcode->read_sizes[reg], size);
}

static struct ptd_operand take_register(struct ptd_opcode *opcode, const ZydisDecodedOperand *from)
{
	ZydisRegister name = from->reg.value;
	struct ptd_operand operand = { PTD_OPERAND_REGISTER,
				       ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8,
				       number_of(name),
				       name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH };
	bool is_written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand.reg == PTD_NO_REGISTER)
		return (struct ptd_operand){ 0 };
	if (from->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
		note_read(opcode, operand.reg, operand.size + operand.is_high, true);
	opcode->writes |= (unsigned int)is_written << operand.reg;
	return operand;
}

static struct ptd_operand take_memory(struct ptd_opcode *opcode,
				      const ZydisDecodedInstruction *insn,
				      const ZydisDecodedOperand *from)
{
	bool is_address = from->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
	bool is_relative = from->mem.base == ZYDIS_REGISTER_RIP ||
			   from->mem.base == ZYDIS_REGISTER_EIP;
	struct ptd_memory_operand memory = {
		.displacement = from->mem.disp.value +
				(is_relative ? opcode->ip + insn->length : 0),
		.size = is_address ? 0 : from->size / 8,
		.base = number_of(from->mem.base),
		.index = number_of(from->mem.index),
		.scale = from->mem.scale,
		.is_short = insn->address_width < 64,
		.is_per_cpu = !is_address && from->mem.segment == ZYDIS_REGISTER_GS,
		.is_obscure = !is_address && (from->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
					      from->mem.segment == ZYDIS_REGISTER_FS),
		.is_read = from->actions & ZYDIS_OPERAND_ACTION_READ,
		.is_written = from->actions & ZYDIS_OPERAND_ACTION_WRITE,
		.may_be_written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};

	note_read(opcode, memory.base, insn->address_width / 8, is_address);
	note_read(opcode, memory.index, insn->address_width / 8, is_address);
	if (from->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
		opcode->stores_unseen |= memory.may_be_written;
		opcode->is_plain &= !opcode->is_string ||
				    !(memory.is_short || memory.is_per_cpu || memory.is_obscure);
		return (struct ptd_operand){ 0 };
	}
	opcode->memory = memory;
	return (struct ptd_operand){ memory.size <= PTD_WORD ? PTD_OPERAND_MEMORY : 0,
				     .size = memory.size };
}

static struct ptd_operand take_operand(struct ptd_opcode *opcode,
				       const ZydisDecodedInstruction *insn,
				       const ZydisDecodedOperand *from)
{
	switch (from->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		return take_register(opcode, from);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		return take_memory(opcode, insn, from);
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		opcode->is_direct = from->imm.is_relative;
		opcode->immediate = from->imm.value.u +
				    (opcode->is_direct ? opcode->ip + insn->length : 0);
		return (struct ptd_operand){ PTD_OPERAND_IMMEDIATE, .size = opcode->width };
	default:
		return (struct ptd_operand){ 0 };
	}
}

/* Firmware, a hypervisor or an enclave answers these, in whatever registers it likes. */
static bool is_foreign(const ZydisDecodedInstruction *insn)
{
	static const ZydisMnemonic calls_out[] = {
		ZYDIS_MNEMONIC_VMCALL,	 ZYDIS_MNEMONIC_VMMCALL,  ZYDIS_MNEMONIC_VMFUNC,
		ZYDIS_MNEMONIC_VMLAUNCH, ZYDIS_MNEMONIC_VMRESUME, ZYDIS_MNEMONIC_VMRUN,
		ZYDIS_MNEMONIC_TDCALL,	 ZYDIS_MNEMONIC_SEAMCALL, ZYDIS_MNEMONIC_ENCLS,
		ZYDIS_MNEMONIC_ENCLU,	 ZYDIS_MNEMONIC_ENCLV,	  ZYDIS_MNEMONIC_GETSEC,
		ZYDIS_MNEMONIC_PCONFIG,	 ZYDIS_MNEMONIC_RSM,	  ZYDIS_MNEMONIC_SYSCALL,
	};

	for (size_t i = 0; i < PTD_ARRAY_SIZE(calls_out); i++)
		if (insn->mnemonic == calls_out[i])
			return true;
	return false;
}

static bool sets_flags(const ZydisAccessedFlags *flags)
{
	return flags &&
	       ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) &
		(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF));
}

static bool is_hint(const ZydisDecodedInstruction *insn)
{
	return insn->meta.category == ZYDIS_CATEGORY_WIDENOP ||
	       insn->mnemonic == ZYDIS_MNEMONIC_NOP ||
	       insn->meta.category == ZYDIS_CATEGORY_PREFETCH ||
	       insn->mnemonic == ZYDIS_MNEMONIC_UD1;
}

void ptd_opcode_decode(struct ptd_opcode *opcode, const ZydisDecoder *decoder, uint64_t ip,
		       const uint8_t *bytes, size_t len)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct ptd_insn insn;
	const ZydisDecodedInstruction *zydis = &insn.zydis;

	*opcode = (struct ptd_opcode){ .ip = ip, .is_foreign = true };
	if (!len || !ptd_insn_decode(decoder, bytes, len, &insn))
		return;
	opcode->length = zydis->length;
	memcpy(opcode->bytes, bytes, opcode->length);
	if (insn.name || !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(
				 decoder, &insn.context, zydis, operands, ZYDIS_MAX_OPERAND_COUNT)))
		return;
	opcode->mnemonic = zydis->mnemonic;
	opcode->width = zydis->operand_width / 8;
	opcode->is_foreign = is_foreign(zydis);
	opcode->sets_flags = sets_flags(zydis->cpu_flags);
	opcode->is_locked = (zydis->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
			    zydis->mnemonic == ZYDIS_MNEMONIC_XCHG;
	opcode->waits = zydis->mnemonic == ZYDIS_MNEMONIC_PAUSE ||
			zydis->mnemonic == ZYDIS_MNEMONIC_HLT ||
			zydis->mnemonic == ZYDIS_MNEMONIC_MWAIT ||
			zydis->mnemonic == ZYDIS_MNEMONIC_TPAUSE;
	opcode->is_plain = zydis->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
	opcode->is_conditional = zydis->meta.category == ZYDIS_CATEGORY_COND_BR;
	opcode->is_string = zydis->meta.category == ZYDIS_CATEGORY_STRINGOP ||
			    zydis->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
	opcode->repeats = opcode->is_string &&
			  (zydis->attributes &
			   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
	for (unsigned int i = 0; !is_hint(zydis) && i < zydis->operand_count; i++) {
		struct ptd_operand operand = take_operand(opcode, zydis, &operands[i]);

		if (i >= zydis->operand_count_visible)
			continue;
		opcode->is_plain &= operand.kind && i < PTD_ARRAY_SIZE(opcode->operands);
		if (opcode->is_plain)
			opcode->operands[i] = operand;
	}
	/* Zydis 4.0 leaves out that some of these move their pointers. */
	if (opcode->is_string)
		opcode->writes |= opcode->reads & (1u << PTD_RSI | 1u << PTD_RDI);
}

static bool is_version(const struct ptd_opcode *opcode, const uint8_t *patched)
{
	return patched ? opcode->is_patched && !memcmp(opcode->bytes, patched, opcode->length) :
			 !opcode->is_patched;
}

struct ptd_opcode *ptd_opcodes_get(struct ptd_opcodes *opcodes, const struct ptd_capture *capture,
				   const struct ptd_step *block, uint64_t ip)
{
	uint32_t latest = ptd_table_get(&opcodes->by_ip, ip);
	uint8_t own[PTD_MAX_INSN_SIZE];
	struct ptd_opcode *opcode;
	size_t len = sizeof(own);

	for (uint32_t number = latest; number; number = opcode->other_version) {
		opcode = opcodes->all.items[number - 1];
		if (is_version(opcode, block->bytes))
			return opcode;
	}
	opcode = malloc(sizeof(*opcode));
	if (!opcode || !ptd_vec_push(&opcodes->all, opcode)) {
		free(opcode);
		return NULL;
	}
	if (opcodes->all.count == 1)
		ZydisDecoderInit(&opcodes->decoder, ZYDIS_MACHINE_MODE_LONG_64,
				 ZYDIS_STACK_WIDTH_64);
	if (!block->bytes)
		len = ptd_code_read(&capture->code, ip, own, sizeof(own));
	ptd_opcode_decode(opcode, &opcodes->decoder, ip, block->bytes ?: own, len);
	opcode->sym = block->sym;
	opcode->is_patched = block->bytes;
	opcode->other_version = latest;
	return ptd_table_put(&opcodes->by_ip, ip, opcodes->all.count) ? opcode : NULL;
}

void ptd_opcodes_fini(struct ptd_opcodes *opcodes)
{
	ptd_vec_for_each(opcode, &opcodes->all)
		free(*opcode);
	ptd_vec_fini(&opcodes->all);
	ptd_table_fini(&opcodes->by_ip);
}
