// SPDX-License-Identifier: GPL-2.0
/* Reads a page whose place is known, whichever way makedumpfile or QEMU compressed it. */
#include "dump/file/page.h"

#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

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

bool ptd_page_expand(uint32_t method, const uint8_t *bytes, size_t size, uint8_t *page)
{
	return expand(method, bytes, size, page) == PTD_PAGE_SIZE;
}

bool ptd_page_read_packed(const struct ptd_input *input, const struct ptd_page_place *place,
			  struct ptd_packed_page *page)
{
	page->size = place->data.size;
	page->method = place->flags;
	return place->flags != PLAIN &&
	       ptd_input_read(input, place->data.offset, page->bytes, page->size);
}

bool ptd_page_read(const struct ptd_input *input, const struct ptd_page_place *place,
		   uint8_t page[PTD_PAGE_SIZE])
{
	struct ptd_packed_page packed;

	if (place->flags == PLAIN)
		return place->data.size == PTD_PAGE_SIZE &&
		       ptd_input_read(input, place->data.offset, page, PTD_PAGE_SIZE);
	return ptd_page_read_packed(input, place, &packed) &&
	       ptd_page_expand(packed.method, packed.bytes, packed.size, page);
}
