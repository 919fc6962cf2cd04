/* SPDX-License-Identifier: GPL-2.0 */
/* A ptd_dump over a few pages of physical memory, for testing the dump layer itself. */
#ifndef PTD_TESTS_TOY_DUMP_H
#define PTD_TESTS_TOY_DUMP_H

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "dump/symtab.h"

#include <cmocka.h>

#define TOY_PAGES 32

/* Virtual reads see the memory at @base. */
struct toy_dump {
	struct ptd_dump dump;
	uint64_t base;
	union {
		uint8_t bytes[TOY_PAGES * PTD_PAGE_SIZE];
		uint64_t tables[TOY_PAGES][PTD_PAGE_SIZE / 8];
	};
	bool missing[TOY_PAGES];
	char info[1024];
	struct ptd_symtab symtab;
};

/* For cmocka: *@state is a zeroed machine. */
int toy_setup(void **state);
int toy_teardown(void **state);
#define toy_test(fn) cmocka_unit_test_setup_teardown(fn, toy_setup, toy_teardown)

/* Appends a line to VMCOREINFO. */
void toy_info(struct toy_dump *toy, const char *fmt, ...) PTD_PRINTF(2, 3);
void toy_symbol(struct toy_dump *toy, const char *name, uint64_t addr);

#endif
