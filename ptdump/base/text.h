/* SPDX-License-Identifier: GPL-2.0 */
/* Makes bytes from a dump safe to show. */
#ifndef PTD_BASE_TEXT_H
#define PTD_BASE_TEXT_H

#include "base/status.h"

/* Room for @len bytes once escaped, with the terminator. */
#define PTD_ESCAPED_SIZE(len) (4 * (len) + 1)

/*
 * Copies @src, up to a NUL or @len bytes, as printable ASCII: any other byte becomes \xNN. Escaping
 * twice changes nothing. The copy is cut to fit @size, and terminated. Returns its length.
 */
size_t ptd_escape(char *dst, size_t size, const char *src, size_t len);

#endif
