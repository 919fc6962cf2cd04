// SPDX-License-Identifier: GPL-2.0
/* Picks the input of an instruction that is worth following. */
#include "query/value/origin.h"

struct ptd_lead ptd_register_lead(struct ptd_point point, struct ptd_sight sight, unsigned int reg,
				  unsigned int size)
{
	struct ptd_register_values registers;

	ptd_registers_before(sight.window, sight.record, &registers);
	return (struct ptd_lead){ { point, .size = size ?: PTD_WORD, .value = registers.of[reg] },
				  .reg = reg };
}

struct ptd_lead ptd_load_lead(struct ptd_point point, const struct ptd_access *load)
{
	return (struct ptd_lead){ { point, load->address, load->base, load->size, load->is_on_stack,
				    load->value },
				  PTD_NO_REGISTER,
				  .is_address_proved = load->is_address_proved };
}

const struct ptd_access *ptd_first_load(struct ptd_sight sight)
{
	ptd_for_each_access(access, sight.window, sight.record)
		if (access->kind == PTD_ACCESS_LOAD)
			return access;
	return NULL;
}

static unsigned int find_register_inputs(const struct ptd_opcode *opcode,
					 const struct ptd_lead *made)
{
	const struct ptd_operand *operands = opcode->operands;
	unsigned int own = made->reg == PTD_NO_REGISTER ? 0 : 1u << made->reg;
	bool is_explicit = false;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(opcode->operands); i++)
		is_explicit |= operands[i].kind == PTD_OPERAND_REGISTER &&
			       operands[i].reg == PTD_RSP;
	if (opcode->is_string && (own & ~(1u << PTD_RAX)))
		return own;
	if (opcode->is_string)
		return opcode->inputs & 1u << PTD_RAX;
	if ((opcode->mnemonic == ZYDIS_MNEMONIC_XOR || opcode->mnemonic == ZYDIS_MNEMONIC_SUB ||
	     opcode->mnemonic == ZYDIS_MNEMONIC_SBB) &&
	    operands[0].kind == PTD_OPERAND_REGISTER &&
	    !memcmp(&operands[0], &operands[1], sizeof(*operands)))
		return 0;
	if (opcode->mnemonic == ZYDIS_MNEMONIC_CALL)
		return own;
	return opcode->inputs &
	       ~(is_explicit || made->reg == PTD_RSP || opcode->mnemonic == ZYDIS_MNEMONIC_LEA ?
			 0 :
			 1u << PTD_RSP);
}

/* In bits. One that is not known counts as a little way off, as a known constant seldom matters. */
static unsigned int distance(const struct ptd_cell *a, const struct ptd_cell *b)
{
	unsigned int size = PTD_MIN(a->size, b->size);

	if (!ptd_value_is_known(a->value, size) || !ptd_value_is_known(b->value, size))
		return ptd_value_is_known(b->value, size) ? 8 * PTD_WORD : 1;
	return __builtin_popcountll((a->value.bits ^ b->value.bits) & ptd_width_mask(size));
}

bool ptd_find_input(struct ptd_point point, struct ptd_sight sight, const struct ptd_lead *made,
		    struct ptd_lead *input)
{
	const struct ptd_opcode *opcode = sight.record->opcode;
	const struct ptd_access *load = ptd_first_load(sight);
	bool swaps = opcode->mnemonic == ZYDIS_MNEMONIC_XCHG ||
		     opcode->mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
	bool takes_load = swaps || opcode->mnemonic == ZYDIS_MNEMONIC_XADD;
	bool is_store = made->reg == PTD_NO_REGISTER;
	bool is_found = load && !(is_store && swaps) && opcode->mnemonic != ZYDIS_MNEMONIC_CALL;

	if (sight.record->kind == PTD_RECORD_INTERRUPT)
		return false;
	if (is_found)
		*input = ptd_load_lead(point, load);
	/* What is changed in place, such as a count, came from what was there. */
	if (is_found && (is_store || takes_load))
		return true;
	for (unsigned int left = find_register_inputs(opcode, made); left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);
		struct ptd_lead other = ptd_register_lead(point, sight, reg,
							  opcode->read_sizes[reg]);

		if (!is_found ||
		    distance(&made->cell, &other.cell) < distance(&made->cell, &input->cell))
			*input = other;
		is_found = true;
	}
	return is_found;
}
