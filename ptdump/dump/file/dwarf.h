/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and struct layouts from DWARF, through libdw. */
#ifndef PTD_DUMP_FILE_DWARF_H
#define PTD_DUMP_FILE_DWARF_H

#include <elfutils/libdw.h>

#include "dump/file/types.h"
#include "dump/lines.h"

/* See ptd_find_tree(). */
void ptd_dwarf_find_tree(Dwarf *dwarf, char tree[PATH_MAX]);
/* Writes what ptd_format_line() does. @addr is as linked. */
bool ptd_dwarf_line(Dwarf *dwarf, uint64_t addr, const char *tree, char *text, size_t size);

/* @dwarf must outlive @types. */
enum ptd_status ptd_types_from_dwarf(struct ptd_types **types, Dwarf *dwarf, struct ptd_error *err);

#endif
