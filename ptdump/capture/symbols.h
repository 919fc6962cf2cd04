/* SPDX-License-Identifier: GPL-2.0 */
/* Names for code addresses: the kernel, modules, BPF programs and trampolines. */
#ifndef PTD_CAPTURE_SYMBOLS_H
#define PTD_CAPTURE_SYMBOLS_H

#include "base/vec.h"

/* Symbols are known by their index. Entry 0 is a nameless placeholder for "none". */
#define PTD_NO_SYMBOL 0u

struct ptd_symbol {
	uint64_t addr;
	uint32_t size; /* to the next symbol, or the end of its text; 0 for a mere alias */
	uint32_t name; /* offset in ptd_symbols.names */
	uint32_t module; /* likewise; 0, the empty string, for the kernel proper */
	uint16_t name_len, module_len;
};

/* Names are printable ASCII (see ptd_escape()). Once sealed, any thread may read the table. */
struct ptd_symbols {
	PTD_VEC(struct ptd_symbol) table; /* by address */
	PTD_VEC(char) names;
};

/*
 * Adds a symbol that reaches no further than @limit. @module is NULL for the kernel proper. Of
 * several at one address, the first added names the code.
 */
enum ptd_status ptd_symbols_add(struct ptd_symbols *symbols, uint64_t addr, uint64_t limit,
				const char *name, const char *module, struct ptd_error *err);
/* Sorts the table and settles sizes. Needed before any look-up, even if nothing was added. */
enum ptd_status ptd_symbols_seal(struct ptd_symbols *symbols, struct ptd_error *err);
void ptd_symbols_fini(struct ptd_symbols *symbols);

/* The symbol that covers @addr, or PTD_NO_SYMBOL. Never an alias. */
uint32_t ptd_symbols_find(const struct ptd_symbols *symbols, uint64_t addr);

static inline const char *ptd_symbol_name(const struct ptd_symbols *symbols, uint32_t index)
{
	return symbols->names.items + symbols->table.items[index].name;
}

static inline const char *ptd_symbol_module(const struct ptd_symbols *symbols, uint32_t index)
{
	return symbols->names.items + symbols->table.items[index].module;
}

#endif
