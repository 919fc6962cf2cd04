// SPDX-License-Identifier: GPL-2.0
/* Reads the registers of the System V calling convention, at a function's entry and its return. */
#include "query/value/arguments.h"

#include "query/source.h"

/* A call goes through a thunk or two. */
#define MAX_RECORDS_TO_CALL 32
#define MAX_WINDOWS_TO_RETURN 4

static const uint8_t argument_registers[PTD_REGISTER_ARGUMENTS] = { PTD_RDI, PTD_RSI, PTD_RDX,
								    PTD_RCX, PTD_R8,  PTD_R9 };
static const struct ptd_prototype undeclared = { .has_more = true, .result_size = PTD_WORD };

void ptd_prototypes_fini(struct ptd_prototypes *prototypes)
{
	ptd_table_fini(&prototypes->by_symbol);
	ptd_vec_fini(&prototypes->all);
}

/* BTF has one entry for a name, so it cannot say which of several static functions it means. */
static bool is_only_one(const struct ptd_symbols *symbols, uint32_t sym)
{
	const struct ptd_symbol *own = &symbols->table.items[sym];

	ptd_vec_for_each(other, &symbols->table)
		if (other->name_len == own->name_len && other != own && !other->module_len &&
		    !strcmp(symbols->names.items + other->name, ptd_symbol_name(symbols, sym)))
			return false;
	return true;
}

/* The compiler's clones, such as f.isra.0, take other arguments than were declared. */
static struct ptd_prototype look_up(const struct ptd_question *question, uint32_t sym)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	const struct ptd_code_address address = ptd_code_address_of(
		question->capture, (struct ptd_place){ symbols->table.items[sym].addr, sym });
	struct ptd_dump *dump = question->values->memory.dump;
	struct ptd_prototype from_dwarf = { 0 }, from_btf = { 0 };

	if (!sym || strchr(address.function, '.'))
		return undeclared;
	if (question->debuginfo &&
	    ptd_debuginfo_prototype(question->debuginfo, &address, &from_dwarf))
		return from_dwarf;
	if (dump && dump->prototype && !*address.module &&
	    dump->prototype(dump, address.function, &from_btf) && is_only_one(symbols, sym))
		return from_btf;
	return undeclared;
}

static const struct ptd_prototype *get_prototype(const struct ptd_question *question, uint32_t sym)
{
	struct ptd_prototypes *known = question->prototypes;
	uint32_t number = ptd_table_get(&known->by_symbol, sym);

	if (number)
		return &known->all.items[number - 1];
	if (ptd_vec_push(&known->all, look_up(question, sym)) &&
	    ptd_table_put(&known->by_symbol, sym, known->all.count))
		return ptd_vec_last(&known->all);
	return &undeclared;
}

/* Moves @point back to the call, and gives where it put its return address. */
static bool find_slot(struct ptd_values *values, struct ptd_point *point, uint64_t call_ip,
		      struct ptd_access *slot)
{
	struct ptd_sight sight;

	for (int i = 0; i < MAX_RECORDS_TO_CALL && ptd_point_look(values, *point, &sight); i++) {
		if (sight.record->kind == PTD_RECORD_INSN && sight.record->opcode->ip == call_ip &&
		    sight.record[1].first_access > sight.record->first_access) {
			*slot = sight.window->accesses.items[sight.record[1].first_access - 1];
			return slot->kind == PTD_ACCESS_STORE;
		}
		if (!ptd_point_back(values, point))
			break;
	}
	return false;
}

/* The call returns with the RET that takes that address off the stack, whatever ran meanwhile. */
static struct ptd_value find_result(struct ptd_values *values, struct ptd_point point,
				    uint64_t call_ip)
{
	struct ptd_register_values registers;
	struct ptd_access slot;
	struct ptd_sight sight;
	int64_t last;

	if (!call_ip || !find_slot(values, &point, call_ip, &slot))
		return (struct ptd_value){ 0 };
	last = slot.base ? point.window : point.window - MAX_WINDOWS_TO_RETURN;
	last = point.window < 0 ? last : PTD_MAX(last, 0);
	while (ptd_point_look(values, point, &sight) &&
	       (point.window > last || point.record + 1 < sight.window->records.count) &&
	       ptd_point_on(values, &point) && ptd_point_look(values, point, &sight) &&
	       !(sight.record->kind == PTD_RECORD_GAP && sight.record->gap > PTD_GAP_GUEST)) {
		ptd_for_each_access(access, sight.window, sight.record) {
			bool is_return = sight.record->opcode->mnemonic == ZYDIS_MNEMONIC_RET;

			if (access->base != slot.base ||
			    !ptd_access_overlaps(access, slot.address, PTD_WORD) ||
			    (access->kind == PTD_ACCESS_LOAD && !is_return))
				continue;
			if (!is_return || access->value.known != UINT8_MAX ||
			    access->value.bits != slot.value.bits)
				return (struct ptd_value){ 0 };
			ptd_registers_before(sight.window, sight.record, &registers);
			return registers.of[PTD_RAX];
		}
	}
	return (struct ptd_value){ 0 };
}

/* An undeclared one may be an int, of which only the low half is known. */
static struct ptd_argument make_argument(const char *name, unsigned int reg, unsigned int size,
					 struct ptd_value value)
{
	if (!name && !ptd_value_is_known(value, size))
		size = ptd_value_is_known(value, 4) ? 4 : 0;
	return (struct ptd_argument){ name ?: ptd_register_name(reg, size ?: PTD_WORD), reg, size,
				      name, value };
}

void ptd_arguments_read(struct ptd_arguments *arguments, const struct ptd_question *question,
			const struct ptd_ring *ring, struct ptd_pos pos, uint32_t function,
			uint64_t call_ip)
{
	const struct ptd_prototype *prototype = get_prototype(question, function);
	struct ptd_register_values registers;
	struct ptd_point point;
	struct ptd_sight sight;

	*arguments = (struct ptd_arguments){ 0 };
	if (!ptd_point_before(question->values, ring, pos, &point) ||
	    !ptd_point_look(question->values, point, &sight))
		return;
	ptd_registers_before(sight.window, sight.record + 1, &registers);
	for (size_t i = 0; i < (prototype->has_more ? PTD_REGISTER_ARGUMENTS : prototype->count);
	     i++) {
		bool is_declared = i < prototype->count;
		unsigned int reg = argument_registers[i];

		arguments->items[arguments->count] =
			make_argument(is_declared ? prototype->parameters[i].name : NULL, reg,
				      is_declared ? prototype->parameters[i].size : PTD_WORD,
				      ptd_shown_value(question, registers.of[reg]));
		arguments->count += arguments->items[arguments->count].size > 0;
	}
	if (prototype->result_size)
		arguments->result = make_argument(
			NULL, PTD_RAX, prototype->result_size,
			ptd_shown_value(question, find_result(question->values, point, call_ip)));
}
