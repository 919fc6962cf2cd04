// SPDX-License-Identifier: GPL-2.0
/* A ptd_dump over a few pages of physical memory. */
#include "toy_dump.h"

#include <stdio.h>

#include "dump/vmcoreinfo.h"

static bool toy_read_phys(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len)
{
	const struct toy_dump *toy = (struct toy_dump *)dump;

	if (pa > sizeof(toy->bytes) || len > sizeof(toy->bytes) - pa)
		return false;
	for (uint64_t pfn = pa / PTD_PAGE_SIZE; pfn * PTD_PAGE_SIZE < pa + len; pfn++)
		if (toy->missing[pfn])
			return false;
	memcpy(dst, toy->bytes + pa, len);
	return true;
}

static bool toy_read_virt(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	return toy_read_phys(dump, va - ((struct toy_dump *)dump)->base, dst, len);
}

static bool toy_find_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	return ptd_symtab_address(&((struct toy_dump *)dump)->symtab, name, addr);
}

static bool toy_find_info(struct ptd_dump *dump, const char *key, char *value, size_t size)
{
	const char *info = ((struct toy_dump *)dump)->info;

	return ptd_vmcoreinfo_find(info, strlen(info), key, value, size);
}

int toy_setup(void **state)
{
	struct toy_dump *toy = calloc(1, sizeof(*toy));

	if (!toy)
		return -1;
	toy->dump = (struct ptd_dump){ .read_virt = toy_read_virt,
				       .read_phys = toy_read_phys,
				       .symbol = toy_find_symbol,
				       .vmcoreinfo = toy_find_info,
				       .max_pfn = TOY_PAGES };
	toy->base = 0xffffffff81000000;
	*state = toy;
	return 0;
}

int toy_teardown(void **state)
{
	ptd_symtab_fini(&((struct toy_dump *)*state)->symtab);
	free(*state);
	return 0;
}

void toy_info(struct toy_dump *toy, const char *fmt, ...)
{
	char *end = strchr(toy->info, '\0');
	va_list args;

	va_start(args, fmt);
	end += vsprintf(end, fmt, args);
	va_end(args);
	memcpy(end, "\n", 2);
}

void toy_symbol(struct toy_dump *toy, const char *name, uint64_t addr)
{
	struct ptd_error err;

	assert_int_equal(ptd_symtab_add(&toy->symtab, addr, 'D', name, strlen(name), &err), PTD_OK);
}
