/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's executable pages as they were at the crash, kept in a file or left in the dump. */
#ifndef PTD_CAPTURE_CODE_H
#define PTD_CAPTURE_CODE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/vec.h"
#include "dump/dump.h"

/* Why there are no bytes at an address. */
enum ptd_code_lack {
	PTD_CODE_UNMAPPED, /* it was not code at the crash */
	PTD_CODE_LOST, /* it was, but the dump lacks the page or has it as zeros */
	PTD_CODE_LEFT_OUT, /* of a saved folder, since no trace had gone there */
	PTD_CODE_ALTERED, /* in a saved folder, since it was saved */
};

struct ptd_code_page {
	uint64_t addr;
	const uint8_t *bytes; /* or NULL */
	enum ptd_code_lack lack; /* counts only without bytes */
	uint32_t lazy; /* its number among the lazy pages, from 1; or 0 */
};

/* Most code never ran, so a page is fetched from the dump only when it is read. */
struct ptd_lazy_page {
	struct ptd_stored_page stored;
	atomic_bool was_tried;
	uint8_t *bytes; /* after that; NULL if it is lost */
};

/* It needs the dump to stay open. */
struct ptd_lazy_code {
	PTD_VEC(struct ptd_lazy_page) pages;
	ptd_fetch_fn *fetch;
	pthread_mutex_t lock;
	atomic_bool out_of_memory;
};

struct ptd_code {
	PTD_VEC(struct ptd_code_page) pages; /* by address */
	const uint8_t *sums; /* of code.bin: see sums.h. Otherwise NULL */
	struct ptd_lazy_code *lazy; /* NULL in a capture that may be saved */
};

/* Whether a page has seemed lost only for want of memory. No answer may be given after that. */
static inline bool ptd_code_is_out_of_memory(const struct ptd_code *code)
{
	return code->lazy && code->lazy->out_of_memory;
}

void ptd_code_fini(struct ptd_code *code);

/*
 * Copies up to @len bytes from @addr, stopping at the first that is not there, and returns how
 * many. Safe on any thread.
 */
size_t ptd_code_read(const struct ptd_code *code, uint64_t addr, uint8_t *dst, size_t len);

/* Sets the entries of @walked, one for each page, that hold any of those bytes. @len is not 0. */
void ptd_code_mark(const struct ptd_code *code, atomic_bool *walked, uint64_t addr, size_t len);
/* Whether the instruction at @addr is a near RET. */
bool ptd_code_is_return(const struct ptd_code *code, uint64_t addr);

/* For an address that cannot be read. */
enum ptd_code_lack ptd_code_why_lacking(const struct ptd_code *code, uint64_t addr);

#endif
