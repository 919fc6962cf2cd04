// SPDX-License-Identifier: GPL-2.0
/* Source lines and struct layouts from DWARF, through libdw. */
#include "dump/file/dwarf.h"

#include <dwarf.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/vec.h"

/* The choice among a line table's rows depends only on those just before. */
#define ROWS_THAT_MATTER 256

static bool find_unit(Dwarf *dwarf, uint64_t addr, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;

	if (dwarf_addrdie(dwarf, addr, unit))
		return true;
	/* clang writes .debug_aranges only for assembly files. */
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, addr) > 0)
			return true;
	return false;
}

static void full_path(Dwarf_Die *unit, const char *file, char path[PATH_MAX])
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!folder || *file == '/' || !strncmp(file, folder, strlen(folder)))
		snprintf(path, PATH_MAX, "%s", file);
	else
		snprintf(path, PATH_MAX, "%s/%s", folder, file);
}

void ptd_dwarf_find_tree(Dwarf *dwarf, char tree[PATH_MAX])
{
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
		const char *name = dwarf_diename(&unit);

		full_path(&unit, name ? name : "", tree);
		if (ptd_find_tree(tree))
			return;
	}
}

struct row {
	Dwarf_Addr addr;
	const char *file;
	int line;
	unsigned int discriminator;
	bool is_statement, is_end;
};

static struct row row_at(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	struct row row = { .file = dwarf_linesrc(line, NULL, NULL) };

	dwarf_lineaddr(line, &row.addr);
	dwarf_lineno(line, &row.line);
	dwarf_linediscriminator(line, &row.discriminator);
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_lineendsequence(line, &row.is_end);
	return row;
}

/*
 * Inlining puts many rows at one address, and libdw takes the very last. gdb skips some and prefers
 * one that starts a statement. Choosing as gdb does keeps our lines the same as crash's.
 */
struct chooser {
	struct row best, kept, previous;
	bool statement_here, line_has_discriminator;
};

static bool same_file(const struct row *a, const struct row *b)
{
	return a->file && b->file && !strcmp(a->file, b->file);
}

static void consider(struct chooser *chooser, const struct row *row)
{
	bool new_file = !same_file(row, &chooser->kept), skipped, repeated;

	if (row->is_end) {
		*chooser = (struct chooser){ 0 };
		return;
	}
	chooser->statement_here &= row->addr == chooser->previous.addr;
	chooser->line_has_discriminator &= same_file(row, &chooser->previous) &&
					   row->line == chooser->previous.line;
	chooser->line_has_discriminator |= row->discriminator != 0;

	skipped = !row->line || (new_file && !row->is_statement && chooser->statement_here);
	repeated = !new_file && row->line == chooser->kept.line && chooser->line_has_discriminator;
	if (!skipped && !repeated &&
	    (row->is_statement || !chooser->best.is_statement || row->addr != chooser->best.addr))
		chooser->best = *row;
	if (!skipped)
		chooser->kept = *row;
	chooser->statement_here |= row->is_statement;
	chooser->previous = *row;
}

static struct row find_row(Dwarf_Lines *lines, size_t count, uint64_t addr)
{
	struct chooser chooser = { 0 };
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_at(lines, middle).addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low - PTD_MIN(low, ROWS_THAT_MATTER); i < low; i++) {
		struct row row = row_at(lines, i);

		consider(&chooser, &row);
	}
	return chooser.best;
}

bool ptd_dwarf_line(Dwarf *dwarf, uint64_t addr, const char *tree, char *text, size_t size)
{
	char path[PATH_MAX];
	Dwarf_Lines *lines;
	struct row row;
	Dwarf_Die unit;
	size_t count;

	if (!find_unit(dwarf, addr, &unit) || dwarf_getsrclines(&unit, &lines, &count))
		return false;
	row = find_row(lines, count, addr);
	if (!row.file)
		return false;
	full_path(&unit, row.file, path);
	return ptd_format_line(text, size, path, tree, row.line);
}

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
	self->types = (struct ptd_types){ find, free_types };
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
