/* SPDX-License-Identifier: GPL-2.0 */
/* Knows the kernel functions that do not simply call and return. */
#ifndef PTD_DECODE_FLOW_KNOWN_FUNCTIONS_H
#define PTD_DECODE_FLOW_KNOWN_FUNCTIONS_H

#include "decode/flow/flow.h"

/* @pattern is a name, or a prefix and '*'. A name also matches the compiler's name.suffix clones. */
bool ptd_name_matches(const char *name, const char *pattern);
/* @patterns ends with NULL. */
bool ptd_name_matches_any(const char *name, const char *const *patterns);

enum ptd_function_kind ptd_function_kind_of(const struct ptd_symbols *symbols, uint32_t sym);
/* Of the function with PTD_FN_PATCHER, or 0. */
uint64_t ptd_patcher_address(const struct ptd_symbols *symbols);

#endif
