/* SPDX-License-Identifier: GPL-2.0 */
/* A struct ptd_dump over a few megabytes of memory that a test or a fuzzer fills. */
#ifndef PTD_TESTS_FAKE_DUMP_H
#define PTD_TESTS_FAKE_DUMP_H

#include "base/vec.h"
#include "dump/paging.h"

#define FAKE_DIRECT_MAP 0xffff888000000000ull
/* The kernel's image is the start of physical memory, seen from here. */
#define FAKE_IMAGE 0xffffffff80000000ull
/* From here on, only what fake_map_code() has mapped. */
#define FAKE_MODULES 0xffffffffc0000000ull

struct fake_member {
	const char *type, *member; /* with no member, offset is the type's size */
	long offset, size;
};

struct fake_symbol {
	const char *name;
	uint64_t addr;
	char type;
};

/* Names are not copied. The helpers abort if memory runs out. */
struct fake_dump {
	struct ptd_dump dump;
	uint8_t *memory;
	bool *excluded; /* by page frame */
	uint64_t size, used;
	uint64_t *top_table;
	PTD_VEC(struct fake_symbol) symbols;
	PTD_VEC(struct fake_member) members;
	char vmcoreinfo[2048];
};

struct fake_dump *fake_dump_new(uint64_t size);
void fake_dump_free(struct fake_dump **fake);

/* Zeroed memory. Each piece starts a page, so that it can be lost alone, and is aligned to its size. */
void *fake_alloc(struct fake_dump *fake, uint64_t size);
uint64_t fake_phys(const struct fake_dump *fake, const void *pointer);
/* Its address in the direct map; 0 for NULL. */
uint64_t fake_virt(const struct fake_dump *fake, const void *pointer);
/* Leaves the page that holds @pointer out of the dump. */
void fake_exclude(struct fake_dump *fake, const void *pointer);
/* Maps @page as executable at @addr. */
void fake_map_code(struct fake_dump *fake, uint64_t addr, const void *page);

void fake_symbol(struct fake_dump *fake, const char *name, uint64_t addr, char type);
/* Allocates a variable and gives it a symbol. */
void *fake_variable(struct fake_dump *fake, const char *name, uint64_t size);
void fake_members(struct fake_dump *fake, const struct fake_member *members, size_t count);
/* Renames a type's member, or with a NULL @member the type. A NULL @name removes it. */
void fake_rename(struct fake_dump *fake, const char *type, const char *member, const char *name);
void fake_vmcoreinfo(struct fake_dump *fake, const char *fmt, ...) PTD_PRINTF(2, 3);

/* A struct list_head. */
struct fake_list {
	uint64_t next, prev;
};

void fake_list_init(const struct fake_dump *fake, struct fake_list *head);
void fake_list_add(struct fake_dump *fake, struct fake_list *head, struct fake_list *node);

/* The next number of a seeded sequence. */
uint64_t fake_random(uint64_t *state);

#endif
