/* SPDX-License-Identifier: GPL-2.0 */
/* The questions that we put to crash. None of these prints or jumps. */
#ifndef PTD_DUMP_CRASH_ASK_H
#define PTD_DUMP_CRASH_ASK_H

#include "dump/symtab.h"

/* The dump that crash has open, or NULL on a live system. */
const char *ptd_crash_dump_path(void);
/* It was given IMAGE@ADDRESS. That path is then of a header which it has made up, with no memory. */
bool ptd_crash_reads_raw_image(void);
bool ptd_crash_read(bool physical, uint64_t addr, void *dst, size_t len);
bool ptd_crash_symbol(const char *name, uint64_t *addr);
/* Adds the symbols of crash's vmlinux. */
enum ptd_status ptd_crash_symbols(struct ptd_symtab *symtab, struct ptd_error *err);

/* With a NULL @member, the struct's own size. */
bool ptd_crash_member(const char *type, const char *member, long *offset, long *size);
/*
 * The file that crash has debuginfo from, for the kernel proper if @module is "". NULL for a module
 * that `mod -s` has not loaded. It only reads crash's tables, so any thread may call it.
 */
const char *ptd_crash_debug_path(const char *module);

#endif
