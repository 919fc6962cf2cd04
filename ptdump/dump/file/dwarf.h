/* SPDX-License-Identifier: GPL-2.0 */
/* Struct layouts from DWARF, through libdw. */
#ifndef PTD_DUMP_FILE_DWARF_H
#define PTD_DUMP_FILE_DWARF_H

#include <elfutils/libdw.h>

#include "dump/file/types.h"

/* @dwarf must outlive @types. */
enum ptd_status ptd_types_from_dwarf(struct ptd_types **types, Dwarf *dwarf, struct ptd_error *err);

#endif
