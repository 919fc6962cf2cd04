/* SPDX-License-Identifier: GPL-2.0 */
/* The format of capture.bin, which docs/outdir.md describes. */
#ifndef PTD_SAVED_STORE_H
#define PTD_SAVED_STORE_H

#include "base/out.h"
#include "capture/capture.h"

/* Whether @page's bytes go into code.bin. */
static inline bool ptd_store_keeps(const struct ptd_code *code, const struct ptd_code_page *page,
				   const atomic_bool *walked)
{
	return page->bytes && (!walked || walked[page - code->pages.items]);
}

/* Writes capture.bin. Failures stick to @out. */
void ptd_store_write(const struct ptd_capture *capture, const atomic_bool *walked,
		     struct ptd_out *out);

/*
 * Fills a zeroed @capture from the bytes of capture.bin, which may be hostile. The rings get no
 * data. Code pages point into @code, the bytes of code.bin; those that it lacks are
 * altered. The checksums point into @bytes.
 */
enum ptd_status ptd_store_read(struct ptd_capture *capture, const uint8_t *bytes, size_t len,
			       const uint8_t *code, uint64_t code_len, struct ptd_error *err);

#endif
