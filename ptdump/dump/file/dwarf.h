/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and struct layouts from DWARF, through libdw. */
#ifndef PTD_DUMP_FILE_DWARF_H
#define PTD_DUMP_FILE_DWARF_H

#include <elfutils/libdw.h>

#include "dump/file/types.h"

/* @addr is as linked. The strings belong to @dwarf; @build_folder may be left NULL. */
bool ptd_dwarf_line(Dwarf *dwarf, uint64_t addr, const char **file, const char **build_folder,
		    int *line);

/* @dwarf must outlive @types. */
enum ptd_status ptd_types_from_dwarf(struct ptd_types **types, Dwarf *dwarf, struct ptd_error *err);

#endif
