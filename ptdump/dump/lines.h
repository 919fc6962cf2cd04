/* SPDX-License-Identifier: GPL-2.0 */
/* The one form in which both back ends give a source line. */
#ifndef PTD_DUMP_LINES_H
#define PTD_DUMP_LINES_H

#include "base/status.h"

/* Writes "fs/read_write.c:582", relative to the kernel's tree. @build_folder may be NULL. */
bool ptd_format_line(char *text, size_t size, const char *file, const char *build_folder, int line);

#endif
