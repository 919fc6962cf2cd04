// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a function from its start, in the order of addresses. Code that follows a jump has the shape
 * that a jump to it had; if there was none, as where a static key is off, that of the function's body.
 */
#include "session/gdb/frame_shape.h"

#include <string.h>

#define MAX_FUNCTION_BYTES (256u << 10)
#define MAX_FRAME_BYTES (64 << 10)
#define MAX_CACHED_SHAPES (1u << 20)
#define JUMP_BYTES 5
#define SHORT_JUMP_BYTES 2

struct sweep {
	struct ptd_frame_shapes *shapes;
	const struct ptd_capture *capture;
	ZydisDecoder decoder;
	struct ptd_table jumps; /* by target: the number of its shape */
	struct ptd_frame_shape now, body;
	uint32_t number; /* of `now` among all the shapes, or 0 */
	uint8_t top_taken_by; /* the register that the last instruction put the top in, or 0 */
	ZydisMnemonic last;
	bool is_reached;
};

void ptd_frame_shapes_fini(struct ptd_frame_shapes *shapes)
{
	ptd_table_fini(&shapes->by_ip);
	ptd_vec_fini(&shapes->all);
}

static bool is_register(struct ptd_operand operand, unsigned int reg)
{
	return operand.kind == PTD_OPERAND_REGISTER && operand.reg == reg &&
	       operand.size == PTD_WORD;
}

static void leave_frame(struct ptd_frame_shape *shape, int64_t size)
{
	if (shape->goes_by_rbp) {
		shape->size = (int32_t)size;
		shape->varies = shape->top_register;
	}
}

static void pop_rbp(struct ptd_frame_shape *shape)
{
	if (shape->size == shape->rbp_slot) {
		shape->keeps_rbp = true;
		shape->goes_by_rbp = false;
	}
}

static void set_rsp(struct ptd_frame_shape *shape, const struct ptd_opcode *opcode)
{
	bool is_constant = opcode->operands[1].kind == PTD_OPERAND_IMMEDIATE;
	bool is_lea = opcode->mnemonic == ZYDIS_MNEMONIC_LEA;
	int64_t amount = (int32_t)(is_lea ? opcode->memory.displacement : opcode->immediate);

	if (amount > MAX_FRAME_BYTES || amount < -MAX_FRAME_BYTES)
		return;
	if (opcode->mnemonic == ZYDIS_MNEMONIC_SUB && is_constant)
		shape->size += (int32_t)amount;
	else if ((opcode->mnemonic == ZYDIS_MNEMONIC_ADD && is_constant) ||
		 (is_lea && opcode->memory.base == PTD_RSP))
		shape->size -= (int32_t)amount;
	else if ((is_lea && opcode->memory.base == PTD_RBP) ||
		 (opcode->mnemonic == ZYDIS_MNEMONIC_MOV &&
		  is_register(opcode->operands[1], PTD_RBP)))
		leave_frame(shape, shape->rbp_slot - amount);
	else if (is_lea && shape->top_register && opcode->memory.base == shape->top_register)
		*shape = PTD_BARE_FRAME;
	else
		shape->varies = shape->goes_by_rbp || shape->top_register;
}

/* The tables know nothing of what inline assembly does: moving the flags, or switching stacks. */
static void apply(struct sweep *sweep, const struct ptd_opcode *opcode)
{
	struct ptd_frame_shape *shape = &sweep->now;
	bool is_rbp = is_register(opcode->operands[0], PTD_RBP);
	bool is_rsp = is_register(opcode->operands[0], PTD_RSP);
	bool is_top = shape->top_register && is_register(opcode->operands[0], shape->top_register);

	if (opcode->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		shape->size += PTD_WORD;
		if (is_top && !shape->top_slot)
			shape->top_slot = shape->size;
		if (is_rbp && shape->keeps_rbp) {
			shape->rbp_slot = shape->size;
			shape->keeps_rbp = false;
		}
	} else if (opcode->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		leave_frame(shape, shape->rbp_slot);
		pop_rbp(shape);
		shape->size -= PTD_WORD;
	} else if (opcode->mnemonic == ZYDIS_MNEMONIC_POP) {
		if (is_rbp)
			pop_rbp(shape);
		if (is_top && shape->size == shape->top_slot)
			shape->top_slot = 0;
		shape->size -= is_rsp || sweep->last == ZYDIS_MNEMONIC_PUSHFQ ? 0 : PTD_WORD;
	} else if (is_rsp && opcode->mnemonic == ZYDIS_MNEMONIC_AND && sweep->top_taken_by) {
		shape->top_register = sweep->top_taken_by;
		shape->varies = true;
	} else if (is_rsp && (opcode->writes >> PTD_RSP & 1)) {
		set_rsp(shape, opcode);
	} else if (opcode->mnemonic == ZYDIS_MNEMONIC_MOV && is_rbp &&
		   is_register(opcode->operands[1], PTD_RSP)) {
		shape->goes_by_rbp = shape->rbp_slot == shape->size &&
				     (shape->size == 2 * PTD_WORD || shape->top_register);
	}
	shape->size = PTD_MIN(PTD_MAX(shape->size, PTD_WORD), MAX_FRAME_BYTES);
	sweep->top_taken_by = opcode->mnemonic == ZYDIS_MNEMONIC_LEA &&
					      opcode->memory.base == PTD_RSP &&
					      opcode->memory.displacement == (uint64_t)shape->size ?
				      opcode->operands[0].reg :
				      0;
	sweep->last = opcode->mnemonic;
}

static bool is_same(struct ptd_frame_shape a, struct ptd_frame_shape b)
{
	return a.size == b.size && a.rbp_slot == b.rbp_slot && a.keeps_rbp == b.keeps_rbp &&
	       a.goes_by_rbp == b.goes_by_rbp && a.varies == b.varies &&
	       a.top_register == b.top_register && a.top_slot == b.top_slot;
}

static void record(struct sweep *sweep, const struct ptd_opcode *opcode)
{
	__auto_type all = &sweep->shapes->all;

	if (!sweep->number || !is_same(sweep->now, all->items[sweep->number - 1]))
		sweep->number = ptd_vec_push(all, sweep->now) ? all->count : 0;
	if (!sweep->number)
		return;
	ptd_table_put(&sweep->shapes->by_ip, opcode->ip, sweep->number);
	if (opcode->is_direct && opcode->mnemonic != ZYDIS_MNEMONIC_CALL &&
	    !ptd_table_get(&sweep->jumps, opcode->immediate))
		ptd_table_put(&sweep->jumps, opcode->immediate, sweep->number);
}

static void take_insn(struct sweep *sweep, const struct ptd_opcode *opcode)
{
	uint32_t jump = ptd_table_get(&sweep->jumps, opcode->ip);
	bool is_return = opcode->mnemonic == ZYDIS_MNEMONIC_RET;
	bool is_jump = opcode->mnemonic == ZYDIS_MNEMONIC_JMP;
	bool may_branch = is_jump || opcode->is_conditional ||
			  (opcode->mnemonic == ZYDIS_MNEMONIC_NOP &&
			   (opcode->length == JUMP_BYTES || opcode->length == SHORT_JUMP_BYTES));

	if (jump)
		sweep->now = sweep->shapes->all.items[jump - 1];
	else if (!sweep->is_reached)
		sweep->now = sweep->body;
	if (is_return)
		sweep->now.size = PTD_WORD;
	else if (opcode->mnemonic == ZYDIS_MNEMONIC_POPFQ && sweep->last == ZYDIS_MNEMONIC_PUSH)
		sweep->now.size -= PTD_WORD;
	if (may_branch && sweep->now.size > sweep->body.size)
		sweep->body = sweep->now;
	record(sweep, opcode);
	apply(sweep, opcode);
	sweep->is_reached = !is_jump && !is_return &&
			    (sweep->is_reached || jump || opcode->mnemonic != ZYDIS_MNEMONIC_INT3);
}

static void sweep_symbol(struct sweep *sweep, const struct ptd_symbol *symbol)
{
	uint64_t size = PTD_MIN(symbol->size, MAX_FUNCTION_BYTES);
	uint8_t bytes[PTD_MAX_INSN_SIZE];
	struct ptd_opcode opcode;

	for (uint64_t offset = 0; offset < size; offset += opcode.length ?: 1) {
		uint64_t ip = symbol->addr + offset;

		ptd_opcode_decode(&opcode, &sweep->decoder, ip, bytes,
				  ptd_code_read(&sweep->capture->code, ip, bytes, sizeof(bytes)));
		take_insn(sweep, &opcode);
	}
	sweep->is_reached = false;
}

/* The function that NAME.cold was split from. Of several of one name, each is read. */
static void sweep_owners(struct sweep *sweep, uint32_t sym)
{
	const struct ptd_symbols *symbols = &sweep->capture->symbols;
	const struct ptd_symbol *own = &symbols->table.items[sym];
	const char *name = ptd_symbol_name(symbols, sym), *suffix = strstr(name, ".cold");

	for (uint32_t other = 1; suffix && other < symbols->table.count; other++) {
		const struct ptd_symbol *symbol = &symbols->table.items[other];

		if (symbol->name_len != suffix - name ||
		    strncmp(ptd_symbol_name(symbols, other), name, symbol->name_len) != 0 ||
		    strcmp(ptd_symbol_module(symbols, other), ptd_symbol_module(symbols, sym)) != 0)
			continue;
		sweep->now = sweep->body = PTD_BARE_FRAME;
		sweep->is_reached = true;
		sweep_symbol(sweep, symbol);
		if (ptd_table_get(&sweep->jumps, own->addr))
			return;
	}
}

static void read_function(struct ptd_frame_shapes *shapes, const struct ptd_capture *capture,
			  uint32_t sym)
{
	struct sweep sweep = { shapes, capture, .now = PTD_BARE_FRAME, .body = PTD_BARE_FRAME,
			       .is_reached = true };

	if (shapes->by_ip.count > MAX_CACHED_SHAPES)
		ptd_frame_shapes_fini(shapes);
	ZydisDecoderInit(&sweep.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	sweep_owners(&sweep, sym);
	sweep_symbol(&sweep, &capture->symbols.table.items[sym]);
	ptd_table_fini(&sweep.jumps);
}

struct ptd_frame_shape ptd_frame_shape_at(struct ptd_frame_shapes *shapes,
					  const struct ptd_capture *capture, uint64_t ip)
{
	uint32_t sym = ptd_symbols_find(&capture->symbols, ip), number = 0;

	if (sym && !ptd_table_get(&shapes->by_ip, capture->symbols.table.items[sym].addr))
		read_function(shapes, capture, sym);
	for (unsigned int back = 0; sym && !number && back < PTD_MAX_INSN_SIZE; back++)
		number = ptd_table_get(&shapes->by_ip, ip - back);
	return number ? shapes->all.items[number - 1] : PTD_BARE_FRAME;
}
