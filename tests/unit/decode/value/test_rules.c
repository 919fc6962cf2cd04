// SPDX-License-Identifier: GPL-2.0
/*
 * Runs short random programs on the real CPU and on the model. Whatever part of the truth the model
 * is told, all that it then claims must be true. Each rule must also get somewhere: forwards from
 * all that its instruction read, and where that can be undone, backwards from what it wrote.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "decode/value/model.h"
#include "real_cpu.h"
#include "scene.h"

#define SEED 18
#define PROGRAMS 20000
#define STEPS 4
#define ENCODINGS 400000
#define KEPT_ENCODINGS 256
#define DATA_BYTES 2048
/* An access starts this far inside the data, so that it ends there too. */
#define MARGIN 256
#define MAX_TURNS 12
#define MNEMONICS (ZYDIS_MNEMONIC_MAX_VALUE + 1)
#define IS(opcode, name) ((opcode)->mnemonic == ZYDIS_MNEMONIC_##name)

struct step {
	struct ptd_opcode opcode;
	struct real_cpu before;
	uint8_t data[DATA_BYTES];
	struct ptd_term registers[PTD_REGISTERS];
	size_t first_access;
};

static struct kind {
	PTD_VEC(struct encoding { uint8_t bytes[PTD_MAX_INSN_SIZE]; }) encodings;
	unsigned int runs, forwards, backwards;
} kinds[MNEMONICS];

static PTD_VEC(uint16_t) mnemonics;
static ZydisDecoder decoder;
static uint8_t *text, *data;
static uint64_t seed = SEED;
static struct ptd_model model;
/* The one after the last has only the state. */
static struct step steps[STEPS + 1];
static uint64_t true_values[8 * STEPS];

static uint64_t random_word(void)
{
	seed ^= seed << 13;
	seed ^= seed >> 7;
	seed ^= seed << 17;
	return seed;
}

static uint64_t below(uint64_t limit)
{
	return (random_word() >> 8) % limit;
}

/* Carries and signs change at the edges, and comparisons need equal numbers. */
static uint64_t random_value(void)
{
	switch (below(8)) {
	case 0:
		return random_word();
	case 1:
		return (1ull << ((8u << below(4)) - 1)) - 1 + below(3);
	case 2:
		return -below(4);
	case 3:
	case 4:
		return below(3) ? below(MAX_TURNS) : 0;
	default:
		return (uint64_t)data + DATA_BYTES / 2 + below(16);
	}
}

/* These cannot be run in a program, and are held to the emulator's truth in the lab. */
static bool is_for_kernel(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_IRETQ || mnemonic == ZYDIS_MNEMONIC_IN ||
	       mnemonic == ZYDIS_MNEMONIC_OUT || mnemonic == ZYDIS_MNEMONIC_INT ||
	       mnemonic == ZYDIS_MNEMONIC_INT1 || mnemonic == ZYDIS_MNEMONIC_INT3 ||
	       mnemonic == ZYDIS_MNEMONIC_UD1 || mnemonic == ZYDIS_MNEMONIC_UD2;
}

/* Harmless ones with no rule are run too: they must not be believed to leave anything as it was. */
static bool is_wanted(const uint8_t *bytes, const struct ptd_opcode *opcode)
{
	static const ZydisInstructionCategory harmless[] = {
		ZYDIS_CATEGORY_BINARY,	ZYDIS_CATEGORY_BITBYTE,	 ZYDIS_CATEGORY_ROTATE,
		ZYDIS_CATEGORY_SHIFT,	ZYDIS_CATEGORY_STRINGOP, ZYDIS_CATEGORY_SEMAPHORE,
		ZYDIS_CATEGORY_CMOV,	ZYDIS_CATEGORY_SETCC,	 ZYDIS_CATEGORY_FLAGOP,
		ZYDIS_CATEGORY_COND_BR, ZYDIS_CATEGORY_WIDENOP,	 ZYDIS_CATEGORY_LZCNT,
	};
	struct ptd_insn insn;

	if (!opcode->is_plain || is_for_kernel(opcode->mnemonic) || IS(opcode, XBEGIN) ||
	    opcode->memory.is_obscure || opcode->memory.is_per_cpu ||
	    !ptd_insn_decode(&decoder, bytes, PTD_MAX_INSN_SIZE, &insn))
		return false;
	/* Intel and AMD differ on branches of 16 bits. */
	if (insn.zydis.meta.branch_type && (insn.zydis.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE))
		return false;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(harmless); i++)
		if (insn.zydis.meta.category == harmless[i])
			return true;
	return ptd_has_rule(opcode->mnemonic);
}

static void gather_encodings(void)
{
	for (int i = 0; i < ENCODINGS; i++) {
		struct encoding one;
		uint8_t *at = one.bytes;
		struct ptd_opcode opcode;
		__auto_type kept = &kinds[0].encodings;

		for (size_t n = 0; n < sizeof(one.bytes); n++)
			one.bytes[n] = n > 3 && below(2) ? below(4) : below(256);
		if (!below(6))
			*at++ = 0x66;
		if (!below(5))
			*at++ = 0xf3;
		if (below(3))
			*at++ = 0x40 | below(16);
		if (below(2))
			*at = 0x0f;
		ptd_opcode_decode(&opcode, &decoder, 0, one.bytes, sizeof(one.bytes));
		kept = &kinds[opcode.mnemonic].encodings;
		if (kept->count < KEPT_ENCODINGS && is_wanted(one.bytes, &opcode))
			assert_true((kept->count || ptd_vec_push(&mnemonics, opcode.mnemonic)) &&
				    ptd_vec_push(kept, one));
	}
}

static bool is_in_data(uint64_t address)
{
	return address - (uint64_t)data - MARGIN < DATA_BYTES - 2 * MARGIN;
}

static bool is_safe(const struct ptd_opcode *opcode, const uint64_t *registers)
{
	const struct ptd_memory_operand *memory = &opcode->memory;
	bool is_bit = IS(opcode, BT) || IS(opcode, BTS) || IS(opcode, BTR) || IS(opcode, BTC);
	uint64_t address = memory->displacement;

	address += memory->base == PTD_NO_REGISTER ? 0 : registers[memory->base];
	address += memory->index == PTD_NO_REGISTER ? 0 : registers[memory->index] * memory->scale;
	if (memory->size && (memory->is_short || !is_in_data(address)))
		return false;
	if (memory->size && is_bit && opcode->operands[1].kind == PTD_OPERAND_REGISTER &&
	    registers[opcode->operands[1].reg] + MARGIN >= 2ul * MARGIN)
		return false;
	if (opcode->is_string)
		return is_in_data(registers[PTD_RSI]) && is_in_data(registers[PTD_RDI]) &&
		       registers[PTD_RCX] <= MAX_TURNS;
	/* A POPF could turn alignment checks on. */
	if (IS(opcode, POPFQ) && is_in_data(registers[PTD_RSP]) &&
	    (data[registers[PTD_RSP] - (uint64_t)data + 2] & 4))
		return false;
	return is_in_data(registers[PTD_RSP]) &&
	       (!IS(opcode, LEAVE) || is_in_data(registers[PTD_RBP]));
}

static ZydisMnemonic choose_mnemonic(void)
{
	static const ZydisMnemonic set_flags[] = { ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST,
						   ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_ADD,
						   ZYDIS_MNEMONIC_DEC, ZYDIS_MNEMONIC_BT };

	return below(4) ? mnemonics.items[below(mnemonics.count)] :
			  set_flags[below(PTD_ARRAY_SIZE(set_flags))];
}

/* A REP may be left unfinished, as by an interrupt. Returns false if the instruction cannot be run. */
static bool try_step(struct step *step, const struct kind *kind, bool *is_cut)
{
	const uint8_t *bytes = kind->encodings.items[below(kind->encodings.count)].bytes;
	struct real_cpu cpu = step->before;

	cpu.ip = (uint64_t)text;
	ptd_opcode_decode(&step->opcode, &decoder, cpu.ip, bytes, PTD_MAX_INSN_SIZE);
	if (!is_safe(&step->opcode, cpu.registers))
		return false;
	memcpy(text, bytes, PTD_MAX_INSN_SIZE);
	do
		if (!real_cpu_step(&cpu))
			return false;
	while (step->opcode.repeats && cpu.ip == (uint64_t)text && below(MAX_TURNS));
	*is_cut = step->opcode.repeats && cpu.ip == (uint64_t)text;
	/* The kernel never goes on with DF set, which the rules assume. */
	if (IS(&step->opcode, POPFQ))
		cpu.flags = (cpu.flags & ~0x400ull) | (step->before.flags & 0x400);
	step[1].before = cpu;
	memcpy(step[1].data, data, DATA_BYTES);
	return true;
}

static void note_state(struct step *step)
{
	memcpy(step->registers, model.registers, sizeof(model.registers));
	step->first_access = model.accesses.count;
}

/* Returns how many steps it has. */
static size_t make_program(void)
{
	size_t count = 0;

	for (size_t at = 0; at < DATA_BYTES; at += PTD_WORD)
		memcpy(data + at, &(uint64_t){ random_value() }, PTD_WORD);
	memcpy(steps[0].data, data, DATA_BYTES);
	steps[0].before.flags = random_word() & ~0x400ull;
	ptd_model_start(&model, 0);
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++) {
		steps[0].before.registers[reg] = reg == PTD_RSP ? (uint64_t)data + DATA_BYTES / 2 :
								  random_value();
		if (!below(4))
			ptd_model_prove(&model, model.registers[reg],
					ptd_bits_of(steps[0].before.registers[reg]));
	}
	for (int tries = 0; count < STEPS && tries < 4 * STEPS; tries++) {
		const struct kind *kind = &kinds[choose_mnemonic()];
		struct step *step = &steps[count];
		bool is_run = false, is_cut = false;

		for (int i = 0; i < 8 && !is_run; i++)
			is_run = try_step(step, kind, &is_cut);
		if (!is_run)
			continue;
		note_state(step);
		(is_cut ? ptd_model_run_turns : ptd_model_run)(&model, &step->opcode);
		assert_true(is_cut || ptd_model_arrive(&model, step[1].before.ip));
		count++;
	}
	note_state(&steps[count]);
	return count;
}

static void complain(size_t count, const char *what)
{
	for (size_t i = 0; i < count; i++) {
		print_error("%s:", ZydisMnemonicGetString(steps[i].opcode.mnemonic));
		for (size_t n = 0; n < steps[i].opcode.length; n++)
			print_error(" %02x", steps[i].opcode.bytes[n]);
		print_error("\n");
	}
	fail_msg("%s", what);
}

static void tell(size_t count, struct ptd_term term, uint64_t value, uint64_t mask)
{
	if (!ptd_net_learn(&model.net, term, ptd_bits_within(ptd_bits_of(value), mask)))
		complain(count, "the truth is taken for a contradiction");
}

static void tell_registers(size_t count, const struct step *step)
{
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		tell(count, step->registers[reg], step->before.registers[reg], UINT64_MAX);
}

static void make_guesses(size_t count)
{
	ptd_vec_for_each(guess, &model.guesses)
		if (!ptd_net_equate(&model.net, guess->a, guess->b))
			complain(count, "a guess is wrong");
}

static bool knows_registers(const struct step *step)
{
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		if (ptd_net_resolve(&model.net, step->registers[reg]).node)
			return false;
	return true;
}

static void check_claims(size_t count)
{
	for (const struct step *step = steps; step <= steps + count; step++)
		for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
			if (ptd_bits_differ(ptd_net_bits(&model.net, step->registers[reg]),
					    ptd_bits_of(step->before.registers[reg])))
				complain(count, "a register is wrong");
	ptd_vec_for_each(access, &model.accesses)
		if (access->kind <= PTD_ACCESS_STORE &&
		    ptd_bits_differ(ptd_net_bits(&model.net, access->value),
				    ptd_bits_of(true_values[access - model.accesses.items])))
			complain(count, "a value in memory is wrong");
}

/* Tells the model what @step's loads read, or what its stores wrote. */
static void tell_memory(size_t count, const struct step *step, enum ptd_access_kind kind)
{
	for (size_t i = step->first_access; i < step[1].first_access; i++) {
		const struct ptd_model_access *access = &model.accesses.items[i];
		struct ptd_term at = ptd_net_resolve(&model.net, access->address);

		if (access->kind != kind)
			continue;
		if (at.node || at.offset - (uint64_t)data > DATA_BYTES - PTD_WORD)
			complain(count, "an address is wrong");
		true_values[i] = 0;
		memcpy(&true_values[i],
		       step[kind == PTD_ACCESS_STORE].data + (at.offset - (uint64_t)data),
		       access->size);
		tell(count, access->value, true_values[i], UINT64_MAX);
	}
}

static void check_nothing_else_is_written(size_t count, const struct step *step)
{
	for (uint64_t byte = 0; byte < DATA_BYTES; byte++) {
		bool is_told = step->data[byte] == step[1].data[byte];

		for (size_t i = step->first_access; !is_told && i < step[1].first_access; i++) {
			const struct ptd_model_access *access = &model.accesses.items[i];
			struct ptd_term at = ptd_net_resolve(&model.net, access->address);

			is_told = access->kind != PTD_ACCESS_LOAD &&
				  access->kind != PTD_ACCESS_RELEASE &&
				  (at.node ||
				   (uint64_t)data + byte - at.offset <
					   ptd_net_resolve(&model.net, access->length).offset);
		}
		if (!is_told)
			complain(count, "a store is missed");
	}
}

static bool knows_stores(const struct step *step)
{
	for (size_t i = step->first_access; i < step[1].first_access; i++)
		if (model.accesses.items[i].kind == PTD_ACCESS_STORE &&
		    ptd_net_resolve(&model.net, model.accesses.items[i].value).node)
			return false;
	return true;
}

static void go_forwards(size_t count)
{
	tell_registers(count, steps);
	make_guesses(count);
	for (const struct step *step = steps; step < steps + count; step++) {
		tell_memory(count, step, PTD_ACCESS_LOAD);
		kinds[step->opcode.mnemonic].runs++;
		kinds[step->opcode.mnemonic].forwards += knows_registers(step + 1) &&
							 knows_stores(step);
		tell_registers(count, step + 1);
		tell_memory(count, step, PTD_ACCESS_STORE);
		check_nothing_else_is_written(count, step);
	}
}

/* Whether the first register that it both reads and writes is known before it. */
static bool knows_overwritten(const struct step *step)
{
	unsigned int both = step->opcode.writes & step->opcode.reads;

	return both && !ptd_net_resolve(&model.net, step->registers[__builtin_ctz(both)]).node;
}

static void go_backwards(size_t count)
{
	bool was_known[STEPS];

	make_guesses(count);
	for (size_t i = 0; i < count; i++)
		was_known[i] = knows_overwritten(&steps[i]);
	for (size_t i = count; i--;) {
		tell_registers(count, &steps[i + 1]);
		kinds[steps[i].opcode.mnemonic].backwards += !was_known[i] &&
							     knows_overwritten(&steps[i]);
		check_claims(count);
	}
}

static void tell_scraps(size_t count)
{
	for (int i = 0; i < 24; i++) {
		const struct step *step = &steps[below(count + 1)];
		unsigned int used = step < steps + count ?
					    step->opcode.reads | step->opcode.writes :
					    0,
			     reg;
		uint64_t mask = below(2) ? UINT64_MAX :
				below(2) ? random_word() :
					   ptd_width_mask(1u << below(3));
		size_t access = below(model.accesses.count + 1);

		do
			reg = below(PTD_REGISTERS);
		while (used && !(used >> reg & 1));
		step += used && below(2);
		tell(count, step->registers[reg], step->before.registers[reg], mask);
		if (access < model.accesses.count &&
		    model.accesses.items[access].kind <= PTD_ACCESS_STORE && !below(4))
			tell(count, model.accesses.items[access].value, true_values[access], mask);
		check_claims(count);
	}
}

static void check_tallies(void)
{
	static const ZydisMnemonic undone[] = {
		ZYDIS_MNEMONIC_ADD,   ZYDIS_MNEMONIC_SUB,  ZYDIS_MNEMONIC_XOR,
		ZYDIS_MNEMONIC_INC,   ZYDIS_MNEMONIC_DEC,  ZYDIS_MNEMONIC_NEG,
		ZYDIS_MNEMONIC_NOT,   ZYDIS_MNEMONIC_LEA,  ZYDIS_MNEMONIC_XCHG,
		ZYDIS_MNEMONIC_XADD,  ZYDIS_MNEMONIC_ROL,  ZYDIS_MNEMONIC_ROR,
		ZYDIS_MNEMONIC_BSWAP, ZYDIS_MNEMONIC_PUSH, ZYDIS_MNEMONIC_POP,
		ZYDIS_MNEMONIC_CALL,  ZYDIS_MNEMONIC_RET,  ZYDIS_MNEMONIC_STOSQ,
		ZYDIS_MNEMONIC_MOVSB,
	};

	for (int mnemonic = 0; mnemonic < MNEMONICS; mnemonic++)
		if (ptd_has_rule(mnemonic) && !is_for_kernel(mnemonic) &&
		    mnemonic != ZYDIS_MNEMONIC_PUSHFQ && !kinds[mnemonic].forwards)
			fail_msg("%s never went forwards in %u runs",
				 ZydisMnemonicGetString(mnemonic), kinds[mnemonic].runs);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(undone); i++)
		if (!kinds[undone[i]].backwards)
			fail_msg("%s never went backwards", ZydisMnemonicGetString(undone[i]));
	assert_true(kinds[ZYDIS_MNEMONIC_PUSHFQ].runs && kinds[ZYDIS_MNEMONIC_SHLD].runs);
}

SCENE(the_rules_agree_with_the_cpu)
{
	/* At a fixed place, so that the seed alone decides what is run. */
	text = mmap((void *)0x200000000000, 2 * 4096ul, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	assert_true(text != MAP_FAILED);
	data = text + 4096;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	gather_encodings();
	for (int i = 0; i < PROGRAMS; i++) {
		size_t count = make_program();

		if (model.is_contradicted)
			complain(count, "a branch is taken for a contradiction");
		model.net.is_assuming = true;
		go_forwards(count);
		ptd_net_retract(&model.net);
		go_backwards(count);
		ptd_net_retract(&model.net);
		tell_scraps(count);
	}
	check_tallies();
	ptd_model_fini(&model);
}

int main(void)
{
	static const struct CMUnitTest tests[] = { cmocka_unit_test(the_rules_agree_with_the_cpu) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
