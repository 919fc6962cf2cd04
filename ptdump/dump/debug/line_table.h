/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the row of a unit's line table that stands for an address. */
#ifndef PTD_DUMP_DEBUG_LINE_TABLE_H
#define PTD_DUMP_DEBUG_LINE_TABLE_H

#include <elfutils/libdw.h>

#include "base/status.h"

/* `file` is as the unit has it, and NULL where there is no row. */
struct ptd_table_line {
	const char *file;
	int line;
};

/* The last row at or before @addr, as addr2line has it. It belongs to the innermost inlined call. */
struct ptd_table_line ptd_last_row(Dwarf_Die *unit, uint64_t addr);
/* The row that gdb and crash give. */
struct ptd_table_line ptd_statement_row(Dwarf_Die *unit, uint64_t addr);
/* The line nearest to @line that has code, among the rows of the unit's own file; or 0. */
int ptd_nearest_row(Dwarf_Die *unit, int line);

#endif
