/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's executable pages as they were at the crash, kept in a file. */
#ifndef PTD_CAPTURE_CODE_H
#define PTD_CAPTURE_CODE_H

#include <stdatomic.h>

#include "base/vec.h"

struct ptd_code_page {
	uint64_t addr;
	/* NULL for a page that the kernel had mapped as code, but the dump lacks or has as zeros. */
	const uint8_t *bytes;
	atomic_bool walked;
	bool left_out; /* no bytes either: the dump had them, but the saved folder does not */
};

struct ptd_code {
	PTD_VEC(struct ptd_code_page) pages; /* by address */
};

/*
 * Copies up to @len bytes from @addr, stopping at the first that is not there, and returns how
 * many. Marks their pages as walked, so that they are saved. Safe on any thread.
 */
size_t ptd_code_read(const struct ptd_code *code, uint64_t addr, uint8_t *dst, size_t len);

/* Whether @addr was code that the dump has lost, as opposed to not being code at the crash. */
bool ptd_code_is_lost(const struct ptd_code *code, uint64_t addr);

/* Whether @addr was code that a saved folder left out, since no trace had gone there. */
bool ptd_code_is_left_out(const struct ptd_code *code, uint64_t addr);

#endif
