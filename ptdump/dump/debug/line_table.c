// SPDX-License-Identifier: GPL-2.0
/* Picks the row of a unit's line table that stands for an address. */
#include "dump/debug/line_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/vec.h"

/* The choice among a line table's rows depends only on those just before. */
#define ROWS_THAT_MATTER 256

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
	size_t low = ptd_bisect(i, count, row_at(lines, i).addr <= addr);

	for (size_t i = low - PTD_MIN(low, ROWS_THAT_MATTER); i < low; i++) {
		struct row row = row_at(lines, i);

		consider(&chooser, &row);
	}
	return chooser.best;
}

struct ptd_table_line ptd_statement_row(Dwarf_Die *unit, uint64_t addr)
{
	struct row row = { 0 };
	Dwarf_Lines *lines;
	size_t count;

	if (!dwarf_getsrclines(unit, &lines, &count))
		row = find_row(lines, count, addr);
	return (struct ptd_table_line){ row.file, row.line };
}

struct ptd_table_line ptd_last_row(Dwarf_Die *unit, uint64_t addr)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, addr);
	struct ptd_table_line found = { dwarf_linesrc(row, NULL, NULL), 0 };

	dwarf_lineno(row, &found.line);
	return found;
}

int ptd_nearest_row(Dwarf_Die *unit, int line)
{
	const char *own = dwarf_diename(unit);
	Dwarf_Lines *lines;
	int nearest = 0;
	size_t count;

	if (!own || dwarf_getsrclines(unit, &lines, &count))
		return 0;
	for (size_t i = 0; i < count; i++) {
		struct row row = row_at(lines, i);

		if (row.file && row.line > 0 && !strcmp(basename(row.file), basename(own)) &&
		    (!nearest || abs(row.line - line) < abs(nearest - line)))
			nearest = row.line;
	}
	return nearest;
}
