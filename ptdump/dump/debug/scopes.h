/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the function, and the calls inlined in it, that hold an address. libdw would search the unit
 * for each address. Here each unit and function is read once, when it is first met.
 */
#ifndef PTD_DUMP_DEBUG_SCOPES_H
#define PTD_DUMP_DEBUG_SCOPES_H

#include "base/vec.h"
#include "dump/debug/line_table.h"
#include "dump/prototype.h"

/* A function, or one inlined call. */
struct ptd_code_scope {
	const char *name; /* as the debuginfo has it, or NULL */
	unsigned int call_file, call_line;
	unsigned int outer; /* the scope that holds it is so many before it; 0 for a function */
};

struct ptd_address_spans {
	PTD_VEC(struct ptd_address_span) all;
};

/* Set `dwarf` in a zeroed one. */
struct ptd_scopes {
	Dwarf *dwarf;
	void *units; /* a tree of those that have been met */
	struct ptd_address_spans unit_spans; /* read only if .debug_aranges fails */
};

bool ptd_scopes_find_unit(struct ptd_scopes *scopes, uint64_t addr, Dwarf_Die *unit);
/* The innermost scope at @addr, or NULL. */
const struct ptd_code_scope *ptd_scopes_find(struct ptd_scopes *scopes, Dwarf_Die *unit,
					     uint64_t addr);
/* Fills a zeroed @prototype, for the function that has the code at @addr. */
bool ptd_scopes_prototype(struct ptd_scopes *scopes, Dwarf_Die *unit, uint64_t addr,
			  struct ptd_prototype *prototype);
/* Where an inlined call stands. */
struct ptd_table_line ptd_scope_call(Dwarf_Die *unit, const struct ptd_code_scope *scope);
void ptd_scopes_fini(struct ptd_scopes *scopes);

#endif
