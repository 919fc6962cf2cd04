// SPDX-License-Identifier: GPL-2.0
/* Looks up the bytes of the kernel's code. */
#include "capture/code.h"
#include "capture/files.h"

#include <errno.h>
#include <string.h>

void ptd_code_fini(struct ptd_code *code)
{
	ptd_vec_fini(&code->pages);
	if (code->lazy) {
		ptd_vec_for_each(page, &code->lazy->pages)
			free(page->bytes);
		ptd_vec_fini(&code->lazy->pages);
	}
	free(code->lazy);
}

static void fetch(struct ptd_lazy_code *lazy, struct ptd_lazy_page *page)
{
	uint8_t *bytes = malloc(PTD_PAGE_SIZE);

	errno = 0;
	if (!bytes || !lazy->fetch(&page->stored, bytes))
		lazy->out_of_memory |= !bytes || errno == ENOMEM;
	else if (!ptd_is_zero(bytes, PTD_PAGE_SIZE))
		PTD_SWAP(page->bytes, bytes);
	free(bytes);
	page->was_tried = true;
}

static const uint8_t *bytes_of(const struct ptd_code *code, const struct ptd_code_page *page)
{
	struct ptd_lazy_page *lazy_page;

	if (!page->lazy)
		return page->bytes;
	lazy_page = &code->lazy->pages.items[page->lazy - 1];
	if (!lazy_page->was_tried) {
		pthread_mutex_lock(&code->lazy->lock);
		if (!lazy_page->was_tried)
			fetch(code->lazy, lazy_page);
		pthread_mutex_unlock(&code->lazy->lock);
	}
	return lazy_page->bytes;
}

static struct ptd_code_page *find_page(const struct ptd_code *code, uint64_t addr)
{
	size_t low = 0, high = code->pages.count;

	addr -= addr % PTD_PAGE_SIZE;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct ptd_code_page *page = &code->pages.items[middle];
		/* Pages come in long runs, so it is likely to be just so far off. */
		size_t guess = middle + (int64_t)(addr - page->addr) / (int64_t)PTD_PAGE_SIZE;

		if (guess < code->pages.count && code->pages.items[guess].addr == addr)
			return &code->pages.items[guess];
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
		const uint8_t *bytes = page ? bytes_of(code, page) : NULL;

		if (!bytes)
			break;
		memcpy(dst + done, bytes + offset, part);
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

	return page && !bytes_of(code, page) ? page->lack : PTD_CODE_UNMAPPED;
}

bool ptd_code_is_return(const struct ptd_code *code, uint64_t addr)
{
	uint8_t bytes[2] = { 0 };

	ptd_code_read(code, addr, bytes, sizeof(bytes));
	/* It may have a REP or BND prefix, and may pop arguments too. */
	return (bytes[(bytes[0] | 1) == 0xf3] | 1) == 0xc3;
}
