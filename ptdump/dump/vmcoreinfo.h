/* SPDX-License-Identifier: GPL-2.0 */
/* Values from VMCOREINFO, the KEY=VALUE lines that a kernel leaves for whoever reads its dump. */
#ifndef PTD_DUMP_VMCOREINFO_H
#define PTD_DUMP_VMCOREINFO_H

#include "dump/dump.h"

/* Looks @key up in @len bytes of @text. False too if the value does not fit @size. */
bool ptd_vmcoreinfo_find(const char *text, size_t len, const char *key, char *value, size_t size);

/* SYMBOL(@name). */
bool ptd_vmcoreinfo_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr);
/* A key with a bare hex value, such as KERNELOFFSET. */
bool ptd_vmcoreinfo_hex(struct ptd_dump *dump, const char *key, uint64_t *value);
/* A key such as "NUMBER(phys_base)" or "SIZE(page)". A negative value wraps around. */
bool ptd_vmcoreinfo_number(struct ptd_dump *dump, const char *key, uint64_t *value);

#endif
