/* SPDX-License-Identifier: GPL-2.0 */
/* A compiler may fold functions with the same body into one. No trace can tell them apart. */
#ifndef PTD_REPORT_TEXT_SAME_CODE_H
#define PTD_REPORT_TEXT_SAME_CODE_H

#include "base/out.h"
#include "capture/symbols.h"

/* The next twin of @sym after @last, which is @sym at first; or PTD_NO_SYMBOL. */
uint32_t ptd_next_twin(const struct ptd_symbols *symbols, uint32_t sym, uint32_t last);
bool ptd_shares_code(const struct ptd_symbols *symbols, uint32_t sym);
/* " (same code as b, c)", or nothing if @sym has no twins. */
void ptd_out_same_code(struct ptd_out *out, const struct ptd_symbols *symbols, uint32_t sym);

#endif
