// SPDX-License-Identifier: GPL-2.0
/* Finds the function, and the calls inlined in it, that hold an address. */
#include "dump/debug/scopes.h"

#include <dwarf.h>
#include <search.h>

#define MAX_NESTING 256

/* One range of addresses of a unit, a function or a scope. */
struct ptd_address_span {
	uint64_t start, end;
	uint64_t owner; /* a unit's offset, or the index of a function or a scope */
};

struct function_scopes {
	Dwarf_Die die;
	PTD_VEC(struct ptd_code_scope) scopes; /* outer ones first; empty until it is read */
	struct ptd_address_spans spans; /* in the same order */
};

struct unit_functions {
	Dwarf_Off offset;
	PTD_VEC(struct function_scopes) functions;
	struct ptd_address_spans spans; /* by address */
};

static bool add_spans(struct ptd_address_spans *spans, Dwarf_Die *die, uint64_t owner)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start < end &&
		    !ptd_vec_push(&spans->all, (struct ptd_address_span){ start, end, owner }))
			return false;
	return true;
}

static int by_first_address(const void *left, const void *right)
{
	const struct ptd_address_span *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->owner > b->owner) - (a->owner < b->owner);
}

static void sort_spans(struct ptd_address_spans *spans)
{
	if (spans->all.count)
		qsort(spans->all.items, spans->all.count, sizeof(*spans->all.items),
		      by_first_address);
}

static int compare_to_span(const void *key, const void *item)
{
	const struct ptd_address_span *span = item;
	uint64_t addr = *(const uint64_t *)key;

	return (addr >= span->end) - (addr < span->start);
}

static const struct ptd_address_span *find_span(const struct ptd_address_spans *sorted,
						uint64_t addr)
{
	return sorted->all.count ? bsearch(&addr, sorted->all.items, sorted->all.count,
					   sizeof(*sorted->all.items), compare_to_span) :
				   NULL;
}

bool ptd_scopes_find_unit(struct ptd_scopes *scopes, uint64_t addr, Dwarf_Die *unit)
{
	const struct ptd_address_span *span;
	Dwarf_CU *next = NULL;

	if (dwarf_addrdie(scopes->dwarf, addr, unit))
		return true;
	/* clang writes .debug_aranges only for assembly files. */
	if (!scopes->unit_spans.all.count) {
		while (!dwarf_get_units(scopes->dwarf, next, &next, NULL, NULL, unit, NULL) &&
		       add_spans(&scopes->unit_spans, unit, dwarf_dieoffset(unit)))
			;
		sort_spans(&scopes->unit_spans);
	}
	span = find_span(&scopes->unit_spans, addr);
	return span && dwarf_offdie(scopes->dwarf, span->owner, unit);
}

static void free_unit(void *item)
{
	struct unit_functions *unit = item;

	ptd_vec_for_each(function, &unit->functions) {
		ptd_vec_fini(&function->scopes);
		ptd_vec_fini(&function->spans.all);
	}
	ptd_vec_fini(&unit->functions);
	ptd_vec_fini(&unit->spans.all);
	free(unit);
}

void ptd_scopes_fini(struct ptd_scopes *scopes)
{
	tdestroy(scopes->units, free_unit);
	ptd_vec_fini(&scopes->unit_spans.all);
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Rust puts its functions in namespaces. */
static bool list_functions(struct unit_functions *unit, Dwarf_Die *parent, unsigned int nesting)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_namespace && nesting < MAX_NESTING &&
		    !list_functions(unit, &die, nesting + 1))
			return false;
		if (tag == DW_TAG_subprogram && has_code(&die) &&
		    !(ptd_vec_push(&unit->functions, (struct function_scopes){ .die = die }) &&
		      add_spans(&unit->spans, &die, unit->functions.count - 1)))
			return false;
	}
	return true;
}

static int by_offset(const void *left, const void *right)
{
	const struct unit_functions *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct unit_functions *get_unit(struct ptd_scopes *scopes, Dwarf_Die *die)
{
	struct unit_functions key = { .offset = dwarf_dieoffset(die) }, *unit;
	struct unit_functions **known = tfind(&key, &scopes->units, by_offset);

	if (known)
		return *known;
	unit = malloc(sizeof(*unit));
	if (!unit)
		return NULL;
	*unit = key;
	if (!list_functions(unit, die, 0) || !tsearch(unit, &scopes->units, by_offset)) {
		free_unit(unit);
		return NULL;
	}
	sort_spans(&unit->spans);
	return unit;
}

static unsigned int attribute_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

/* Adds @die, unless it is a mere block, and all that is inlined within it. */
static bool add_scopes(struct function_scopes *function, Dwarf_Die *die, size_t outer,
		       unsigned int nesting)
{
	size_t own = function->scopes.count;
	Dwarf_Die child;

	if (dwarf_tag(die) != DW_TAG_lexical_block) {
		if (!ptd_vec_push(&function->scopes,
				  (struct ptd_code_scope){ dwarf_diename(die),
							   attribute_number(die, DW_AT_call_file),
							   attribute_number(die, DW_AT_call_line),
							   own - outer }) ||
		    !add_spans(&function->spans, die, own))
			return false;
		outer = own;
	}
	for (int end = dwarf_child(die, &child); !end && nesting < MAX_NESTING;
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    !add_scopes(function, &child, outer, nesting + 1))
			return false;
	}
	return true;
}

const struct ptd_code_scope *ptd_scopes_find(struct ptd_scopes *scopes, Dwarf_Die *unit_die,
					     uint64_t addr)
{
	struct unit_functions *unit = get_unit(scopes, unit_die);
	const struct ptd_address_span *best = unit ? find_span(&unit->spans, addr) : NULL;
	struct function_scopes *function;

	if (!best)
		return NULL;
	function = &unit->functions.items[best->owner];
	if (!function->scopes.count && !add_scopes(function, &function->die, 0, 0))
		function->scopes.count = function->spans.all.count = 0;
	/* A compiler may let the ranges of two calls overlap. The narrower is the better guide. */
	best = NULL;
	ptd_vec_for_each(span, &function->spans.all)
		if (!compare_to_span(&addr, span) &&
		    (!best || span->end - span->start <= best->end - best->start))
			best = span;
	return best ? &function->scopes.items[best->owner] : NULL;
}

/* That of @die's type: 0 if it has none, and -1 if that is not known. */
static long size_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word size;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
		return 0;
	return dwarf_aggregate_size(&type, &size) ? -1 : (long)size;
}

bool ptd_scopes_prototype(struct ptd_scopes *scopes, Dwarf_Die *unit_die, uint64_t addr,
			  struct ptd_prototype *prototype)
{
	struct unit_functions *unit = get_unit(scopes, unit_die);
	const struct ptd_address_span *span = unit ? find_span(&unit->spans, addr) : NULL;
	Dwarf_Attribute attribute;
	Dwarf_Die function, die;

	if (!span)
		return false;
	function = unit->functions.items[span->owner].die;
	/* clang marks those whose arguments it has changed. */
	if (attribute_number(&function, DW_AT_calling_convention) == DW_CC_nocall ||
	    dwarf_srclang(unit_die) == DW_LANG_Mips_Assembler ||
	    dwarf_srclang(unit_die) == DW_LANG_Rust)
		return false;
	/* Only the declaration is sure to have them all, in order. */
	if (dwarf_formref_die(dwarf_attr(&function, DW_AT_abstract_origin, &attribute), &die))
		function = die;
	for (int end = dwarf_child(&function, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters) &&
		    !ptd_prototype_add(prototype, dwarf_diename(&die), size_of(&die)))
			break;
	}
	return ptd_prototype_set_result(prototype, size_of(&function));
}

struct ptd_table_line ptd_scope_call(Dwarf_Die *unit, const struct ptd_code_scope *scope)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct ptd_table_line){ dwarf_filesrc(files, scope->call_file, NULL, NULL),
					(int)scope->call_line };
}
