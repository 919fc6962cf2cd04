// SPDX-License-Identifier: GPL-2.0
/* Works out which value a crash was about, from the instruction that faulted. */
#include "decode/flow/known_functions.h"
#include "query/value/origin.h"

/* A report may be printed between a check and its BUG. */
#define MAX_RECORDS_TO_BRANCH (4ul * PTD_WINDOW_INSNS)
#define MAX_RECORDS_TO_CALL 64

struct fault {
	struct ptd_values *values;
	const struct ptd_ring *ring;
	struct ptd_point point;
	struct ptd_sight sight;
	struct ptd_lead *lead;
};

static bool go_back(struct fault *f)
{
	return ptd_point_back(f->values, &f->point) &&
	       ptd_point_look(f->values, f->point, &f->sight) &&
	       f->sight.record->kind != PTD_RECORD_GAP;
}

static struct ptd_value register_value(const struct fault *f, unsigned int reg)
{
	return reg == PTD_NO_REGISTER ?
		       (struct ptd_value){ 0, UINT8_MAX, UINT8_MAX } :
		       ptd_register_lead(f->point, f->sight, reg, PTD_WORD).cell.value;
}

static bool take_register(struct fault *f, unsigned int reg, unsigned int size)
{
	if (reg == PTD_NO_REGISTER || reg == PTD_RSP)
		return false;
	*f->lead = ptd_register_lead(f->point, f->sight, reg, size);
	return true;
}

static bool is_good_address(const struct fault *f, struct ptd_value address)
{
	if (!ptd_value_is_known(address, PTD_WORD))
		return false;
	return f->values->memory.dump ? ptd_final_word(&f->values->memory, address.bits).is_there :
					address.bits >> 56 == UINT8_MAX;
}

static struct ptd_value find_address(const struct fault *f)
{
	const struct ptd_memory_operand *memory = &f->sight.record->opcode->memory;
	struct ptd_value base = register_value(f, memory->base),
			 index = register_value(f, memory->index);
	uint64_t sum = base.bits + index.bits * memory->scale + memory->displacement;

	if ((base.known & index.known) != UINT8_MAX || memory->is_short || memory->is_obscure ||
	    (memory->is_per_cpu && !f->ring->per_cpu))
		return (struct ptd_value){ 0 };
	return (struct ptd_value){ sum + (memory->is_per_cpu ? f->ring->per_cpu : 0), UINT8_MAX,
				   (base.proved & index.proved) == UINT8_MAX ? UINT8_MAX : 0 };
}

/* The instruction did not run, so it has no access of its own. */
static bool take_memory(struct fault *f, struct ptd_value address, unsigned int size,
			bool is_on_stack)
{
	bool lacks_page;

	if (!ptd_value_is_known(address, PTD_WORD))
		return false;
	*f->lead =
		(struct ptd_lead){ { f->point, address.bits, 0, size, .is_on_stack = is_on_stack },
				   PTD_NO_REGISTER,
				   .is_address_proved = ptd_value_is_proved(address, PTD_WORD) };
	if (ptd_values_reach_dump(f->values, f->ring))
		f->lead->cell.value = ptd_final_value(f->values, address.bits, size, &lacks_page);
	return true;
}

static bool take_bad_address(struct fault *f)
{
	const struct ptd_opcode *opcode = f->sight.record->opcode;
	const struct ptd_memory_operand *memory = &opcode->memory;
	bool reads_source = opcode->reads >> PTD_RSI & 1;

	if (opcode->is_string)
		return take_register(
			f,
			reads_source && (!(opcode->reads >> PTD_RDI & 1) ||
					 !is_good_address(f, register_value(f, PTD_RSI))) ?
				PTD_RSI :
				PTD_RDI,
			PTD_WORD);
	if (!memory->size)
		return false;
	if (memory->index != PTD_NO_REGISTER &&
	    (memory->base == PTD_NO_REGISTER ||
	     is_good_address(f, register_value(f, memory->base))))
		return take_register(f, memory->index, PTD_WORD);
	return take_register(f, memory->base, PTD_WORD);
}

/* The first operand, of an instruction that ran or not. */
static bool take_operand(struct fault *f)
{
	const struct ptd_opcode *opcode = f->sight.record->opcode;
	const struct ptd_access *load = f->sight.record->kind == PTD_RECORD_INSN ?
						ptd_first_load(f->sight) :
						NULL;
	const struct ptd_operand *operand = &opcode->operands[0];

	/* The stack protector compares with a per-CPU word. */
	if (load && !(opcode->memory.is_per_cpu && operand->kind == PTD_OPERAND_REGISTER)) {
		*f->lead = ptd_load_lead(f->point, load);
		return true;
	}
	if (operand->kind == PTD_OPERAND_REGISTER)
		return take_register(f, operand->reg, operand->size + operand->is_high);
	return operand->kind == PTD_OPERAND_MEMORY && is_good_address(f, find_address(f)) &&
	       take_memory(f, find_address(f), operand->size, opcode->memory.base == PTD_RSP);
}

/* What the last branch of this function went by. Calls and interrupts since are passed over. */
static bool take_tested(struct fault *f)
{
	unsigned int depth = 0;
	bool has_branch = false;

	for (size_t i = 0; i < MAX_RECORDS_TO_BRANCH && go_back(f); i++) {
		const struct ptd_opcode *opcode = f->sight.record->opcode;
		bool is_insn = f->sight.record->kind == PTD_RECORD_INSN;

		if (is_insn && (opcode->mnemonic == ZYDIS_MNEMONIC_RET ||
				opcode->mnemonic == ZYDIS_MNEMONIC_IRETQ))
			depth++;
		else if (f->sight.record->kind == PTD_RECORD_INTERRUPT ||
			 opcode->mnemonic == ZYDIS_MNEMONIC_CALL)
			depth -= depth > 0;
		else if (!depth && has_branch && opcode->sets_flags)
			return take_operand(f);
		else if (!depth)
			has_branch |= opcode->is_conditional;
	}
	return false;
}

static bool take_failed_check(struct fault *f)
{
	const struct ptd_symbols *symbols = &f->values->engine->capture->symbols;

	for (size_t i = 0; i < MAX_RECORDS_TO_CALL && go_back(f); i++)
		if (ptd_symbol_traits(symbols, f->sight.record->opcode->sym) & PTD_FN_FAILS_CHECK)
			return take_tested(f);
	return false;
}

static bool take_return_address(struct fault *f)
{
	uint64_t saved = f->values->engine->capture->bad_return;

	if (!take_memory(f, register_value(f, PTD_RSP), PTD_WORD, true))
		return false;
	if (saved && !f->lead->cell.value.known)
		f->lead->cell.value = (struct ptd_value){ saved, UINT8_MAX, 0 };
	return true;
}

static bool take_fault(struct fault *f, enum ptd_trail_start *start)
{
	const struct ptd_opcode *opcode = f->sight.record->opcode;

	*start = PTD_START_TARGET;
	/* There is no code here, so a branch to here is at fault. */
	if (!opcode->length)
		return go_back(f) && !f->sight.record->opcode->is_direct && take_operand(f);
	switch (opcode->mnemonic) {
	case ZYDIS_MNEMONIC_RET:
		return take_return_address(f);
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		*start = PTD_START_TESTED;
		return take_tested(f);
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		*start = PTD_START_DIVISOR;
		/* fall through */
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_JMP:
		if (take_operand(f))
			return true;
		/* fall through */
	default:
		*start = PTD_START_ADDRESS;
		return take_bad_address(f);
	}
}

bool ptd_find_fault_lead(struct ptd_values *values, const struct ptd_ring *ring,
			 struct ptd_lead *lead, enum ptd_trail_start *start)
{
	const struct ptd_ring_values *owner = ptd_values_of(values, ring);
	const struct ptd_frame *frame = owner ? &owner->ending.frame : NULL;
	struct fault f = { values, ring, .lead = lead };

	if (!frame || !ptd_ending_has_frame(&owner->ending) ||
	    owner->ending.kind == PTD_END_STOPPED || owner->ending.has_alarm)
		return false;
	if (frame->kind < PTD_FRAME_INTERRUPT) {
		*start = PTD_START_TESTED;
		return ptd_point_before(values, ring, frame->pos, &f.point) &&
		       take_failed_check(&f);
	}
	/* A double fault is one of the stack, whatever the instruction was. */
	if (ptd_symbol_traits(&values->engine->capture->symbols, frame->entry.sym) &
	    PTD_FN_HAS_OWN_STACK)
		return false;
	return ptd_point_at(values, ring, frame->pos, frame->from.ip, &f.point) &&
	       ptd_point_look(values, f.point, &f.sight) && take_fault(&f, start);
}
