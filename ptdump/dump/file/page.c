// SPDX-License-Identifier: GPL-2.0
/* Reads a page whose place is known, whichever way makedumpfile or QEMU compressed it. */
#include "dump/file/page.h"

#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "dump/format/input.h"

/* The flags of a page's descriptor. */
#define PLAIN 0
#define ZLIB 0x1
#define LZO 0x2
#define SNAPPY 0x4
#define ZSTD 0x20

/* Returns how many bytes it made, or anything but a page's size on failure. */
static size_t expand(uint32_t flags, const uint8_t *bytes, size_t size, uint8_t *page)
{
	size_t len = PTD_PAGE_SIZE;

	switch (flags) {
	case ZLIB:
		return uncompress(page, &len, bytes, size) == Z_OK ? len : 0;
	case LZO:
		return lzo1x_decompress_safe(bytes, size, page, &len, NULL) == LZO_E_OK ? len : 0;
	case SNAPPY:
		return snappy_uncompress((const char *)bytes, size, (char *)page, &len) ==
				       SNAPPY_OK ?
			       len :
			       0;
	case ZSTD:
		return ZSTD_decompress(page, len, bytes, size);
	default:
		return 0;
	}
}

bool ptd_page_fetch(const struct ptd_stored_page *stored, uint8_t *page)
{
	uint8_t packed[PTD_PAGE_SIZE];

	if (stored->method == PLAIN)
		return stored->size == PTD_PAGE_SIZE &&
		       ptd_input_read(stored->input, stored->offset, page, PTD_PAGE_SIZE);
	return ptd_input_read(stored->input, stored->offset, packed, stored->size) &&
	       expand(stored->method, packed, stored->size, page) == PTD_PAGE_SIZE;
}
