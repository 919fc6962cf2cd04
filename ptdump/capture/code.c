// SPDX-License-Identifier: GPL-2.0
/* Looks up the bytes of the kernel's code. */
#include "capture/code.h"

#include <string.h>

#include "dump/dump.h"

static struct ptd_code_page *find_page(const struct ptd_code *code, uint64_t addr)
{
	size_t low = 0, high = code->pages.count;

	addr -= addr % PTD_PAGE_SIZE;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct ptd_code_page *page = &code->pages.items[middle];

		if (page->addr == addr)
			return page;
		if (page->addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

size_t ptd_code_read(const struct ptd_code *code, uint64_t addr, uint8_t *dst, size_t len)
{
	size_t done = 0;

	while (done < len) {
		struct ptd_code_page *page = find_page(code, addr + done);
		size_t offset = (addr + done) % PTD_PAGE_SIZE;
		size_t part = PTD_MIN(len - done, PTD_PAGE_SIZE - offset);

		if (!page || !page->bytes)
			break;
		memcpy(dst + done, page->bytes + offset, part);
		done += part;
	}
	return done;
}

void ptd_code_mark(const struct ptd_code *code, atomic_bool *walked, uint64_t addr, size_t len)
{
	uint64_t pages = (addr % PTD_PAGE_SIZE + len - 1) / PTD_PAGE_SIZE + 1;

	for (uint64_t i = 0; i < pages; i++) {
		const struct ptd_code_page *page = find_page(code, addr + i * PTD_PAGE_SIZE);

		if (page)
			atomic_store_explicit(&walked[page - code->pages.items], true,
					      memory_order_relaxed);
	}
}

enum ptd_code_lack ptd_code_why_lacking(const struct ptd_code *code, uint64_t addr)
{
	const struct ptd_code_page *page = find_page(code, addr);

	return page && !page->bytes ? page->lack : PTD_CODE_UNMAPPED;
}

bool ptd_code_is_return(const struct ptd_code *code, uint64_t addr)
{
	uint8_t bytes[2] = { 0 };

	ptd_code_read(code, addr, bytes, sizeof(bytes));
	/* It may have a REP or BND prefix, and may pop arguments too. */
	return (bytes[(bytes[0] | 1) == 0xf3] | 1) == 0xc3;
}
