// SPDX-License-Identifier: GPL-2.0
/* Makes bytes from a dump safe to show. */
#include "base/text.h"

#include <stdio.h>

size_t ptd_escape(char *dst, size_t size, const char *src, size_t len)
{
	size_t used = 0, plain_end = PTD_MIN(len, size - 1);

	/* Nearly all text is plain throughout. */
	for (; used < plain_end && src[used] >= ' ' && src[used] <= '~'; used++)
		dst[used] = src[used];
	for (size_t i = used; i < len && src[i]; i++) {
		unsigned char byte = src[i];
		bool plain = byte >= ' ' && byte <= '~';

		if (used + (plain ? 1 : 4) >= size)
			break;
		if (plain)
			dst[used++] = (char)byte;
		else
			used += snprintf(dst + used, 5, "\\x%02x", byte);
	}
	dst[used] = '\0';
	return used;
}
