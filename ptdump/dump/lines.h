/* SPDX-License-Identifier: GPL-2.0 */
/* The one form in which both back ends give a source line. */
#ifndef PTD_DUMP_LINES_H
#define PTD_DUMP_LINES_H

#include <limits.h>

#include "base/status.h"

/* A function of every kernel, and its file. The path before that is the top of the source tree. */
#define PTD_LANDMARK_SYMBOL "oops_exit"
#define PTD_LANDMARK_FILE "kernel/panic.c"

/* If @path is the landmark's file, cuts it down to the tree. Otherwise empties it, and is false. */
bool ptd_find_tree(char *path);

/* Writes "fs/read_write.c:582": @path without @tree, and escaped. False if there is no line. */
bool ptd_format_line(char *text, size_t size, const char *path, const char *tree, int line);

#endif
