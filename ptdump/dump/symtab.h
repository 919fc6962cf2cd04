/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of the kernel proper, from kallsyms or a vmlinux. A zeroed table is empty. */
#ifndef PTD_DUMP_SYMTAB_H
#define PTD_DUMP_SYMTAB_H

#include "base/vec.h"
#include "dump/dump.h"

#define PTD_MAX_SYMBOL_TEXT (256u << 20)

struct ptd_symtab_entry {
	uint64_t addr;
	uint32_t text; /* offset of the type letter, which the name follows */
	uint32_t older; /* the entry before it in its bucket, plus 1; or 0 */
};

struct ptd_symtab {
	PTD_VEC(struct ptd_symtab_entry) entries;
	PTD_VEC(char) text;
	uint32_t *buckets; /* by a hash of the name: the newest entry, plus 1 */
};

enum ptd_status ptd_symtab_add(struct ptd_symtab *symtab, uint64_t addr, char type,
			       const char *name, size_t len, struct ptd_error *err);
/* By address, and among aliases much as the kernel would. */
void ptd_symtab_sort(struct ptd_symtab *symtab);
void ptd_symtab_fini(struct ptd_symtab *symtab);

/* Of several with this name, the global one, or else the first. NULL if there is none. */
const struct ptd_symtab_entry *ptd_symtab_find(const struct ptd_symtab *symtab, const char *name);
bool ptd_symtab_address(const struct ptd_symtab *symtab, const char *name, uint64_t *addr);
/* In the order added. */
enum ptd_status ptd_symtab_each(const struct ptd_symtab *symtab, ptd_symbol_fn fn, void *ctx,
				struct ptd_error *err);

#endif
