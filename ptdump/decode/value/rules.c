// SPDX-License-Identifier: GPL-2.0
/*
 * What each instruction does, said once as relations, which then serve in both directions. One that
 * has no rule makes all that it writes unknown.
 */
#include "decode/value/model.h"

#define FRAME_RSP 24
#define MAX_STACK_FRAME (16u << 10)

/* As instructions number them. An odd one is the opposite of the one before it. */
enum condition {
	IF_B = 2,
	IF_AE,
	IF_E,
	IF_NE,
	IF_BE,
	IF_A,
	IF_S,
	IF_NS,
	IF_L = 12,
	IF_GE,
	IF_LE,
	IF_G,
};

typedef struct ptd_term term;

/* A rule that gives false has changed nothing, and the instruction then counts as having none. */
struct rule {
	bool (*run)(struct ptd_model *m, const struct ptd_opcode *o, unsigned int variant);
	uint8_t variant;
};

static term apply(struct ptd_model *m, enum ptd_op op, unsigned int width, term a, term b)
{
	return ptd_net_apply(&m->net, op, width, a, b);
}

static term apply_number(struct ptd_model *m, enum ptd_op op, unsigned int width, term a,
			 uint64_t b)
{
	return ptd_net_apply(&m->net, op, width, a, ptd_constant(b));
}

static term zero_extend(struct ptd_model *m, term x, unsigned int size)
{
	uint64_t mask = ptd_width_mask(size);
	struct ptd_bits bits;

	if (size == PTD_WORD)
		return x;
	bits = ptd_net_bits(&m->net, x);
	return (bits.bits | ~bits.known) & ~mask ? apply_number(m, PTD_OP_AND, size, x, mask) : x;
}

static term sign_extend(struct ptd_model *m, term x, unsigned int size)
{
	unsigned int spare = 64 - 8 * size;

	return apply_number(m, PTD_OP_SAR, PTD_WORD,
			    apply_number(m, PTD_OP_SHL, PTD_WORD, x, spare), spare);
}

static term find_address(struct ptd_model *m, const struct ptd_memory_operand *memory)
{
	term address = ptd_constant(memory->displacement);

	if (memory->is_obscure)
		return ptd_net_unknown(&m->net, PTD_WORD);
	if (memory->base != PTD_NO_REGISTER)
		address = ptd_term_plus(m->registers[memory->base], address.offset);
	if (memory->index != PTD_NO_REGISTER) {
		term index = m->registers[memory->index];

		if (memory->scale > 1)
			index = apply_number(m, PTD_OP_SHL, PTD_WORD, index,
					     __builtin_ctz(memory->scale));
		address = ptd_term_plus(apply(m, PTD_OP_ADD, PTD_WORD,
					      ptd_term_plus(address, -memory->displacement), index),
					memory->displacement);
	}
	if (memory->is_short)
		address = zero_extend(m, address, 4);
	return memory->is_per_cpu ? apply(m, PTD_OP_ADD, PTD_WORD, address, m->gs) : address;
}

static term load(struct ptd_model *m, term address, unsigned int size, bool is_on_stack)
{
	term value = ptd_net_unknown(&m->net, size);

	ptd_model_access(m, (struct ptd_model_access){ address, value, .kind = PTD_ACCESS_LOAD,
						       .size = size, .is_on_stack = is_on_stack });
	return value;
}

static void store(struct ptd_model *m, term address, term value, unsigned int size,
		  bool is_on_stack)
{
	ptd_model_access(m, (struct ptd_model_access){ address, zero_extend(m, value, size),
						       .kind = PTD_ACCESS_STORE, .size = size,
						       .is_on_stack = is_on_stack });
}

/* Only the operand's own bytes of the result count. */
static term get(struct ptd_model *m, const struct ptd_opcode *o, unsigned int number)
{
	const struct ptd_operand *operand = &o->operands[number];

	if (operand->kind == PTD_OPERAND_MEMORY)
		return load(m, m->address, operand->size, o->memory.base == PTD_RSP);
	if (operand->kind != PTD_OPERAND_REGISTER)
		return ptd_constant(o->immediate);
	return operand->is_high ? apply_number(m, PTD_OP_SHR, 2, m->registers[operand->reg], 8) :
				  m->registers[operand->reg];
}

/* Four bytes clear the rest of a register, and fewer leave it. */
static term merge(struct ptd_model *m, struct ptd_operand into, term value)
{
	term kept;

	value = zero_extend(m, value, into.size);
	if (into.size >= 4)
		return value;
	kept = apply_number(m, PTD_OP_AND, PTD_WORD, m->registers[into.reg],
			    ~(ptd_width_mask(into.size) << 8 * into.is_high));
	return apply(m, PTD_OP_OR, PTD_WORD, kept,
		     into.is_high ? apply_number(m, PTD_OP_SHL, 2, value, 8) : value);
}

static void put_register(struct ptd_model *m, unsigned int reg, unsigned int size, term value)
{
	ptd_model_set(m, reg, merge(m, (struct ptd_operand){ .size = size, .reg = reg }, value));
}

static void move_stack(struct ptd_model *m, term to)
{
	term from = ptd_net_resolve(&m->net, m->registers[PTD_RSP]);

	to = ptd_net_resolve(&m->net, to);
	if (to.node == from.node && to.offset - from.offset - 1 < MAX_STACK_FRAME)
		ptd_model_access(m, (struct ptd_model_access){
					    from, .length = ptd_constant(to.offset - from.offset),
					    .kind = PTD_ACCESS_RELEASE, .is_on_stack = true });
	ptd_model_set(m, PTD_RSP, to);
}

static void put(struct ptd_model *m, const struct ptd_opcode *o, unsigned int number, term value)
{
	struct ptd_operand into = o->operands[number];

	if (into.kind == PTD_OPERAND_MEMORY)
		store(m, m->address, value, into.size, o->memory.base == PTD_RSP);
	else if (into.reg == PTD_RSP)
		move_stack(m, merge(m, into, value));
	else
		ptd_model_set(m, into.reg, merge(m, into, value));
}

static void push(struct ptd_model *m, term value)
{
	ptd_model_set(m, PTD_RSP, ptd_term_plus(m->registers[PTD_RSP], -PTD_WORD));
	store(m, m->registers[PTD_RSP], value, PTD_WORD, true);
}

static term pop(struct ptd_model *m)
{
	term value = load(m, m->registers[PTD_RSP], PTD_WORD, true);

	if (m->accesses.count)
		ptd_vec_last(&m->accesses)->releases = true;
	ptd_model_set(m, PTD_RSP, ptd_term_plus(m->registers[PTD_RSP], PTD_WORD));
	return value;
}

static void flag_comparison(struct ptd_model *m, unsigned int width, term a, term b)
{
	m->flags = (struct ptd_flags){ PTD_FLAGS_OF_COMPARISON, a, b, true, a, b, width };
}

static void flag_result(struct ptd_model *m, unsigned int width, term result)
{
	m->flags = (struct ptd_flags){ PTD_FLAGS_OF_RESULT, result, .width = width };
}

static void flag_carry(struct ptd_model *m, term lower, term higher)
{
	m->flags.has_carry = true;
	m->flags.lower = lower;
	m->flags.higher = higher;
}

/* Sets @holds to 1 or 0 by the flags, and returns whether it has the opposite sense. */
static bool test_flags(struct ptd_model *m, const struct ptd_flags *f, unsigned int even,
		       term *holds)
{
	bool is_comparison = f->kind == PTD_FLAGS_OF_COMPARISON;

	if (even == IF_B && f->has_carry) {
		*holds = apply(m, PTD_OP_BELOW, f->width, f->lower, f->higher);
	} else if (even == IF_E && f->kind) {
		*holds = apply(m, PTD_OP_EQUAL, f->width, f->a, f->b);
	} else if (even == IF_S && f->kind) {
		*holds = apply_number(m, PTD_OP_LESS, f->width,
				      apply(m, PTD_OP_SUB, f->width, f->a, f->b), 0);
	} else if (even == IF_L && is_comparison) {
		*holds = apply(m, PTD_OP_LESS, f->width, f->a, f->b);
	} else if ((even == IF_LE || (even == IF_BE && f->has_carry)) && is_comparison) {
		*holds = apply(m, even == IF_LE ? PTD_OP_LESS : PTD_OP_BELOW, f->width, f->b, f->a);
		return true;
	} else {
		*holds = apply_number(m, PTD_OP_AND, 1, ptd_net_unknown(&m->net, 1), 1);
	}
	return false;
}

static term test_condition(struct ptd_model *m, unsigned int condition)
{
	term holds;

	if (test_flags(m, &m->flags, condition & ~1u, &holds) != (condition & 1))
		return apply_number(m, PTD_OP_XOR, 1, holds, 1);
	return holds;
}

static bool is_with_itself(const struct ptd_opcode *o)
{
	const struct ptd_operand *a = &o->operands[0], *b = &o->operands[1];

	return a->kind == PTD_OPERAND_REGISTER && b->kind == PTD_OPERAND_REGISTER &&
	       a->reg == b->reg && a->is_high == b->is_high;
}

#define RULE(name)                                                                                \
	static bool name(struct ptd_model *m, const struct ptd_opcode *o __attribute__((unused)), \
			 unsigned int variant __attribute__((unused)))

RULE(run_move)
{
	term value = get(m, o, 1);
	unsigned int size = o->operands[1].size;

	put(m, o, 0, variant ? sign_extend(m, value, size) : zero_extend(m, value, size));
	return true;
}

RULE(run_lea)
{
	put(m, o, 0, m->address);
	return true;
}

RULE(run_exchange)
{
	term a = get(m, o, 0), b = get(m, o, 1);

	put(m, o, 0, b);
	put(m, o, 1, a);
	return true;
}

/* cbw, cwde and cdqe widen rax. cwd, cdq and cqo, the variant, put its sign in rdx. */
RULE(run_widen)
{
	term rax = m->registers[PTD_RAX];

	if (variant)
		put_register(m, PTD_RDX, o->width,
			     apply_number(m, PTD_OP_SAR, o->width, rax, 8 * o->width - 1));
	else
		put_register(m, PTD_RAX, o->width, sign_extend(m, rax, o->width / 2));
	return true;
}

static term calculate(struct ptd_model *m, const struct ptd_opcode *o, enum ptd_op op, term a,
		      term b)
{
	unsigned int width = o->operands[0].size;
	term result;

	if (is_with_itself(o) && op != PTD_OP_ADD)
		result = op == PTD_OP_AND || op == PTD_OP_OR ? a : ptd_constant(0);
	else
		result = apply(m, op, width, a, b);
	if (op == PTD_OP_ADD) {
		flag_result(m, width, result);
		flag_carry(m, result, a);
	} else if (op == PTD_OP_SUB) {
		flag_comparison(m, width, a, b);
	} else {
		flag_comparison(m, width, result, ptd_constant(0));
	}
	return result;
}

RULE(run_binary)
{
	term a = get(m, o, 0);

	put(m, o, 0, calculate(m, o, variant, a, get(m, o, 1)));
	return true;
}

RULE(run_compare)
{
	term a = get(m, o, 0);

	flag_comparison(m, o->operands[0].size, a, get(m, o, 1));
	return true;
}

RULE(run_test)
{
	term a = get(m, o, 0);

	calculate(m, o, PTD_OP_AND, a, get(m, o, 1));
	return true;
}

RULE(run_with_carry)
{
	unsigned int width = o->operands[0].size;
	term carry = test_condition(m, IF_B), a = get(m, o, 0);
	term result = apply(m, variant, width, calculate(m, o, variant, a, get(m, o, 1)), carry);

	flag_result(m, width, result);
	put(m, o, 0, result);
	return true;
}

RULE(run_count)
{
	term result = apply_number(m, variant, o->operands[0].size, get(m, o, 0), 1);

	flag_result(m, o->operands[0].size, result);
	put(m, o, 0, result);
	return true;
}

RULE(run_negate)
{
	put(m, o, 0, calculate(m, o, PTD_OP_SUB, ptd_constant(0), get(m, o, 0)));
	return true;
}

/* The flags stay as they are. */
RULE(run_unary)
{
	if (variant == PTD_OP_BSWAP && o->width < 4)
		return false;
	put(m, o, 0, apply_number(m, variant, o->operands[0].size, get(m, o, 0), UINT64_MAX));
	return true;
}

RULE(run_shift)
{
	unsigned int width = o->operands[0].size;
	term count = get(m, o, 1), result;

	if (o->mnemonic == ZYDIS_MNEMONIC_ROR)
		count = apply(m, PTD_OP_SUB, 1, ptd_constant(0), count);
	result = apply(m, variant, width, get(m, o, 0), count);
	m->flags = (struct ptd_flags){ 0 };
	/* A count of 0 leaves the flags. */
	if (variant != PTD_OP_ROL && o->operands[1].kind == PTD_OPERAND_IMMEDIATE &&
	    o->immediate % 32)
		flag_result(m, width, result);
	put(m, o, 0, result);
	return true;
}

RULE(run_signed_multiply)
{
	unsigned int last = o->operands[2].kind ? 2 : 0;
	term a;

	if (!o->operands[1].kind)
		return false;
	a = get(m, o, 1);
	put(m, o, 0, apply(m, PTD_OP_MUL, o->width, a, get(m, o, last)));
	m->flags = (struct ptd_flags){ 0 };
	return true;
}

/* mul, and as the variant div, which is understood only where rdx is 0. */
RULE(run_double_width)
{
	unsigned int width = o->operands[0].size;
	term rax = m->registers[PTD_RAX], rdx = ptd_net_resolve(&m->net, m->registers[PTD_RDX]), by;

	if (width < 2 || (variant && (rdx.node || rdx.offset)))
		return false;
	by = get(m, o, 0);
	put_register(m, PTD_RAX, width,
		     apply(m, variant ? PTD_OP_DIV : PTD_OP_MUL, width, rax, by));
	put_register(m, PTD_RDX, width,
		     apply(m, variant ? PTD_OP_REMAINDER : PTD_OP_MUL_HIGH, width, rax, by));
	m->flags = (struct ptd_flags){ 0 };
	return true;
}

/* With no bit set, bsf leaves all of its register. A CPU without tzcnt runs that as bsf. */
RULE(run_scan)
{
	term source;

	if (o->width < 4)
		return false;
	source = zero_extend(m, get(m, o, 1), o->width);
	ptd_model_set(m, o->operands[0].reg, apply_number(m, variant, PTD_WORD, source, 0));
	m->flags = (struct ptd_flags){ 0 };
	return true;
}

/* In memory, a register may number a bit that lies far beyond the operand. */
RULE(run_bit)
{
	unsigned int width = o->width;
	term number = get(m, o, 1), old, bit;

	if (o->operands[0].kind == PTD_OPERAND_MEMORY &&
	    o->operands[1].kind == PTD_OPERAND_REGISTER) {
		term bytes = apply_number(m, PTD_OP_SAR, PTD_WORD, sign_extend(m, number, width),
					  3);

		if (o->memory.is_short)
			return false;
		m->address = apply(m, PTD_OP_ADD, PTD_WORD, m->address,
				   apply_number(m, PTD_OP_AND, PTD_WORD, bytes, -(uint64_t)width));
	}
	bit = apply(m, PTD_OP_SHL, width, ptd_constant(1),
		    apply_number(m, PTD_OP_AND, 1, number, 8 * width - 1));
	old = get(m, o, 0);
	m->flags = (struct ptd_flags){ .width = width };
	flag_carry(m, ptd_constant(0), apply(m, PTD_OP_AND, width, old, bit));
	if (variant == PTD_OP_AND)
		bit = apply_number(m, PTD_OP_XOR, width, bit, UINT64_MAX);
	if (o->mnemonic != ZYDIS_MNEMONIC_BT)
		put(m, o, 0, apply(m, variant, width, old, bit));
	return true;
}

RULE(run_exchange_add)
{
	term old = get(m, o, 0), sum = calculate(m, o, PTD_OP_ADD, old, get(m, o, 1));

	put(m, o, 1, old);
	put(m, o, 0, sum);
	return true;
}

RULE(run_compare_exchange)
{
	struct ptd_operand low = { .size = o->operands[0].size, .reg = PTD_RAX };
	term rax = m->registers[PTD_RAX], old, is_equal;

	if (o->operands[0].kind != PTD_OPERAND_MEMORY)
		return false;
	old = get(m, o, 0);
	flag_comparison(m, low.size, rax, old);
	is_equal = test_condition(m, IF_E);
	put(m, o, 0, ptd_net_choose(&m->net, is_equal, get(m, o, 1), old));
	ptd_model_set(m, PTD_RAX, ptd_net_choose(&m->net, is_equal, rax, merge(m, low, old)));
	return true;
}

RULE(run_set)
{
	put(m, o, 0, test_condition(m, variant));
	return true;
}

RULE(run_move_if)
{
	term source = get(m, o, 1);

	put(m, o, 0, ptd_net_choose(&m->net, test_condition(m, variant), source, get(m, o, 0)));
	return true;
}

RULE(run_jump_if)
{
	m->leads = PTD_LEADS_IF;
	m->outcome = test_condition(m, variant);
	return true;
}

/* The variant is a call. */
RULE(run_jump)
{
	if (o->width != PTD_WORD)
		return false;
	m->leads = o->is_direct ? PTD_LEADS_ON : PTD_LEADS_TO;
	m->outcome = get(m, o, 0);
	if (variant)
		push(m, ptd_constant(o->ip + o->length));
	return true;
}

RULE(run_return)
{
	if (o->width != PTD_WORD || o->operands[0].kind)
		return false;
	m->leads = PTD_LEADS_TO;
	m->outcome = pop(m);
	return true;
}

RULE(run_iret)
{
	term frame = m->registers[PTD_RSP],
	     rsp = load(m, ptd_term_plus(frame, FRAME_RSP), PTD_WORD, true);

	m->leads = PTD_LEADS_TO;
	m->outcome = pop(m);
	move_stack(m, ptd_term_plus(frame, FRAME_RSP + 2 * PTD_WORD));
	ptd_model_set(m, PTD_RSP, rsp);
	m->flags = (struct ptd_flags){ 0 };
	return true;
}

RULE(run_trap)
{
	m->leads = PTD_LEADS_TO_HANDLER;
	return true;
}

/* The variant of these two is that for the flags. */
RULE(run_push)
{
	if (o->width != PTD_WORD)
		return false;
	push(m, variant ? ptd_net_unknown(&m->net, 4) : get(m, o, 0));
	return true;
}

RULE(run_pop)
{
	term value;

	if (o->width != PTD_WORD || (o->memory.size && o->memory.base == PTD_RSP))
		return false;
	value = pop(m);
	if (variant)
		m->flags = (struct ptd_flags){ 0 };
	else
		put(m, o, 0, value);
	return true;
}

RULE(run_leave)
{
	if (o->width != PTD_WORD)
		return false;
	move_stack(m, m->registers[PTD_RBP]);
	ptd_model_set(m, PTD_RBP, pop(m));
	return true;
}

RULE(run_direction)
{
	if (variant || m->direction_sym == o->sym) {
		m->has_direction = variant;
		m->direction_sym = o->sym;
	}
	return true;
}

/* The kernel keeps DF clear outside the function that sets it, but that is no proof. */
static bool goes_up(const struct ptd_model *m, const struct ptd_opcode *o)
{
	return o->is_string && o->is_plain && !(m->has_direction && m->direction_sym == o->sym);
}

static void make_turns(struct ptd_model *m, const struct ptd_opcode *o, enum ptd_access_kind kind,
		       term turns)
{
	term length = apply_number(m, PTD_OP_SHL, PTD_WORD, turns, __builtin_ctz(o->width));
	term to = m->registers[PTD_RDI], from = m->registers[PTD_RSI];
	bool copies = kind == PTD_ACCESS_COPY;

	if (o->repeats)
		ptd_model_access(
			m,
			(struct ptd_model_access){
				to, copies ? from : zero_extend(m, m->registers[PTD_RAX], o->width),
				length, .kind = kind, .size = copies ? PTD_WORD : o->width });
	else
		store(m, to, copies ? load(m, from, o->width, false) : m->registers[PTD_RAX],
		      o->width, false);
	ptd_model_set(m, PTD_RDI, ptd_model_presume(m, apply(m, PTD_OP_ADD, PTD_WORD, to, length)));
	if (copies)
		ptd_model_set(m, PTD_RSI,
			      ptd_model_presume(m, apply(m, PTD_OP_ADD, PTD_WORD, from, length)));
}

RULE(run_string)
{
	if (!goes_up(m, o))
		return false;
	make_turns(m, o, variant, o->repeats ? m->registers[PTD_RCX] : ptd_constant(1));
	if (o->repeats)
		ptd_model_set(m, PTD_RCX, ptd_constant(0));
	return true;
}

/* A port may lead to firmware or a hypervisor that changes any register, but nearly none does. */
RULE(run_port)
{
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		if (reg != PTD_RSP)
			ptd_model_set(m, reg, ptd_model_presume(m, m->registers[reg]));
	if (variant)
		put(m, o, 0, ptd_net_unknown(&m->net, o->operands[0].size));
	m->flags = (struct ptd_flags){ 0 };
	return true;
}

#define IS(name, run, variant) [ZYDIS_MNEMONIC_##name] = { run, variant }
#define CONDITIONAL(suffix, condition)                                              \
	IS(J##suffix, run_jump_if, condition), IS(SET##suffix, run_set, condition), \
		IS(CMOV##suffix, run_move_if, condition)
#define STRING(stem, kind)                                            \
	IS(stem##B, run_string, kind), IS(stem##W, run_string, kind), \
		IS(stem##D, run_string, kind), IS(stem##Q, run_string, kind)

static const struct rule rules[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	IS(MOV, run_move, false),
	IS(MOVNTI, run_move, false),
	IS(MOVZX, run_move, false),
	IS(MOVSX, run_move, true),
	IS(MOVSXD, run_move, true),
	IS(LEA, run_lea, 0),
	IS(XCHG, run_exchange, 0),
	IS(CBW, run_widen, false),
	IS(CWDE, run_widen, false),
	IS(CDQE, run_widen, false),
	IS(CWD, run_widen, true),
	IS(CDQ, run_widen, true),
	IS(CQO, run_widen, true),
	IS(ADD, run_binary, PTD_OP_ADD),
	IS(SUB, run_binary, PTD_OP_SUB),
	IS(AND, run_binary, PTD_OP_AND),
	IS(OR, run_binary, PTD_OP_OR),
	IS(XOR, run_binary, PTD_OP_XOR),
	IS(CMP, run_compare, 0),
	IS(TEST, run_test, 0),
	IS(ADC, run_with_carry, PTD_OP_ADD),
	IS(SBB, run_with_carry, PTD_OP_SUB),
	IS(INC, run_count, PTD_OP_ADD),
	IS(DEC, run_count, PTD_OP_SUB),
	IS(NEG, run_negate, 0),
	IS(NOT, run_unary, PTD_OP_XOR),
	IS(BSWAP, run_unary, PTD_OP_BSWAP),
	IS(SHL, run_shift, PTD_OP_SHL),
	IS(SHR, run_shift, PTD_OP_SHR),
	IS(SAR, run_shift, PTD_OP_SAR),
	IS(ROL, run_shift, PTD_OP_ROL),
	IS(ROR, run_shift, PTD_OP_ROL),
	IS(IMUL, run_signed_multiply, 0),
	IS(MUL, run_double_width, false),
	IS(DIV, run_double_width, true),
	IS(POPCNT, run_scan, PTD_OP_POPCNT),
	IS(BSF, run_scan, PTD_OP_LOWEST_BIT),
	IS(TZCNT, run_scan, PTD_OP_LOWEST_BIT),
	IS(BSR, run_scan, PTD_OP_HIGHEST_BIT),
	IS(BT, run_bit, 0),
	IS(BTS, run_bit, PTD_OP_OR),
	IS(BTR, run_bit, PTD_OP_AND),
	IS(BTC, run_bit, PTD_OP_XOR),
	IS(XADD, run_exchange_add, 0),
	IS(CMPXCHG, run_compare_exchange, 0),
	CONDITIONAL(B, IF_B),
	CONDITIONAL(NB, IF_AE),
	CONDITIONAL(Z, IF_E),
	CONDITIONAL(NZ, IF_NE),
	CONDITIONAL(BE, IF_BE),
	CONDITIONAL(NBE, IF_A),
	CONDITIONAL(S, IF_S),
	CONDITIONAL(NS, IF_NS),
	CONDITIONAL(L, IF_L),
	CONDITIONAL(NL, IF_GE),
	CONDITIONAL(LE, IF_LE),
	CONDITIONAL(NLE, IF_G),
	IS(JMP, run_jump, false),
	IS(CALL, run_jump, true),
	IS(RET, run_return, 0),
	IS(IRETQ, run_iret, 0),
	IS(INT3, run_trap, 0),
	IS(INT, run_trap, 0),
	IS(INT1, run_trap, 0),
	IS(UD1, run_trap, 0),
	IS(UD2, run_trap, 0),
	IS(PUSH, run_push, false),
	IS(PUSHFQ, run_push, true),
	IS(POP, run_pop, false),
	IS(POPFQ, run_pop, true),
	IS(LEAVE, run_leave, 0),
	IS(CLD, run_direction, false),
	IS(STD, run_direction, true),
	STRING(STOS, PTD_ACCESS_FILL),
	STRING(MOVS, PTD_ACCESS_COPY),
	IS(IN, run_port, true),
	IS(OUT, run_port, false),
};

bool ptd_has_rule(ZydisMnemonic mnemonic)
{
	return rules[mnemonic].run;
}

static void spoil(struct ptd_model *m, term address, term length)
{
	ptd_model_access(m, (struct ptd_model_access){ address, .length = length,
						       .kind = PTD_ACCESS_SPOIL });
}

static void run_without_rule(struct ptd_model *m, const struct ptd_opcode *o)
{
	const struct ptd_memory_operand *memory = &o->memory;
	bool is_word = memory->size && memory->size <= PTD_WORD;

	if (memory->is_read && is_word)
		load(m, m->address, memory->size, memory->base == PTD_RSP);
	if (memory->is_written && is_word)
		store(m, m->address, ptd_net_unknown(&m->net, memory->size), memory->size,
		      memory->base == PTD_RSP);
	else if (memory->may_be_written)
		spoil(m, m->address, ptd_constant(memory->size));
	if (o->stores_unseen || o->is_foreign)
		spoil(m, ptd_net_unknown(&m->net, PTD_WORD), ptd_constant(PTD_WORD));
	ptd_model_forget(m, o->is_foreign ? PTD_ALL_REGISTERS : o->writes);
	if (o->sets_flags || o->is_foreign)
		m->flags = (struct ptd_flags){ 0 };
	m->leads = PTD_LEADS_ANYWHERE;
}

void ptd_model_run(struct ptd_model *model, const struct ptd_opcode *opcode)
{
	const struct rule *rule = &rules[opcode->mnemonic];

	model->opcode = opcode;
	model->leads = PTD_LEADS_ON;
	model->is_after_wait |= opcode->waits;
	if (opcode->memory.size || opcode->memory.may_be_written ||
	    opcode->mnemonic == ZYDIS_MNEMONIC_LEA)
		model->address = find_address(model, &opcode->memory);
	if (!rule->run || !opcode->is_plain || !rule->run(model, opcode, rule->variant))
		run_without_rule(model, opcode);
}

void ptd_model_run_turns(struct ptd_model *model, const struct ptd_opcode *opcode)
{
	const struct rule *rule = &rules[opcode->mnemonic];
	term before = model->registers[PTD_RCX];

	model->opcode = opcode;
	if (rule->run != run_string || !goes_up(model, opcode)) {
		run_without_rule(model, opcode);
		return;
	}
	ptd_model_forget(model, 1u << PTD_RCX);
	make_turns(model, opcode, rule->variant,
		   apply(model, PTD_OP_SUB, PTD_WORD, before, model->registers[PTD_RCX]));
}
