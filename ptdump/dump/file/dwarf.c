// SPDX-License-Identifier: GPL-2.0
/* Struct layouts from DWARF, through libdw. */
#include "dump/file/dwarf.h"

#include <dwarf.h>
#include <search.h>
#include <string.h>

#include "base/vec.h"

struct definition {
	const char *name;
	Dwarf_Word size;
	Dwarf_Die die;
};

/* Each unit repeats the structs that it uses. Those that agree in name and size are kept once. */
struct dwarf_types {
	struct ptd_types types;
	void *seen; /* a tsearch() tree, which owns the definitions */
	PTD_VEC(struct definition *) structs;
};

static Dwarf_Word number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static bool find_member(Dwarf_Die *type, const char *wanted, unsigned int depth,
			struct ptd_member *found)
{
	Dwarf_Die member, inner;

	if (depth > PTD_MAX_TYPE_DEPTH || dwarf_child(type, &member))
		return false;
	do {
		const char *name = dwarf_diename(&member);
		Dwarf_Attribute attribute;
		Dwarf_Word size;

		if (dwarf_tag(&member) != DW_TAG_member ||
		    !dwarf_formref_die(dwarf_attr(&member, DW_AT_type, &attribute), &inner) ||
		    dwarf_peel_type(&inner, &inner))
			continue;
		if (name && !strcmp(name, wanted))
			*found = (struct ptd_member){ .size = dwarf_aggregate_size(&inner, &size) ?
								      0 :
								      (long)size };
		else if (name || !find_member(&inner, wanted, depth + 1, found))
			continue;
		found->offset += number(&member, DW_AT_data_member_location) +
				 number(&member, DW_AT_data_bit_offset) / 8;
		return true;
	} while (!dwarf_siblingof(&member, &member));
	return false;
}

static bool find(struct ptd_types *types, const char *name, const char *member,
		 struct ptd_member *found)
{
	ptd_vec_for_each(type, &((struct dwarf_types *)types)->structs) {
		if (strcmp((*type)->name, name))
			continue;
		*found = (struct ptd_member){ .size = (long)(*type)->size };
		if (!member || find_member(&(*type)->die, member, 0, found))
			return true;
	}
	return false;
}

static void free_types(struct ptd_types *types)
{
	struct dwarf_types *self = (struct dwarf_types *)types;

	tdestroy(self->seen, free);
	ptd_vec_fini(&self->structs);
	free(self);
}

static int compare_definitions(const void *left, const void *right)
{
	const struct definition *a = left, *b = right;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* False when memory is short. */
static bool add_struct(struct dwarf_types *self, Dwarf_Die *die)
{
	struct definition type = { dwarf_diename(die), number(die, DW_AT_byte_size), *die }, *copy;

	if (!type.name || dwarf_hasattr(die, DW_AT_declaration) ||
	    tfind(&type, &self->seen, compare_definitions))
		return true;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return false;
	*copy = type;
	if (tsearch(copy, &self->seen, compare_definitions))
		return ptd_vec_push(&self->structs, copy);
	free(copy);
	return false;
}

enum ptd_status ptd_types_from_dwarf(struct ptd_types **types, Dwarf *dwarf, struct ptd_error *err)
{
	struct dwarf_types *self = calloc(1, sizeof(*self));
	Dwarf_CU *next = NULL;
	Dwarf_Die unit, die;

	if (!self)
		return ptd_fail_memory(err);
	self->types = (struct ptd_types){ find, .free = free_types };
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
		for (int end = dwarf_child(&unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
			if (dwarf_tag(&die) == DW_TAG_structure_type && !add_struct(self, &die)) {
				free_types(&self->types);
				return ptd_fail_memory(err);
			}
		}
	}
	*types = &self->types;
	return PTD_OK;
}
