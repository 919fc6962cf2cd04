/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a page whose place is known, whichever way makedumpfile or QEMU compressed it. */
#ifndef PTD_DUMP_FILE_PAGE_H
#define PTD_DUMP_FILE_PAGE_H

#include "dump/format/layout.h"

/* False unless the bytes there make exactly one page. */
bool ptd_page_read(const struct ptd_input *input, const struct ptd_page_place *place,
		   uint8_t page[PTD_PAGE_SIZE]);
/* The two halves of that. The first is false for a page that is not compressed. */
bool ptd_page_read_packed(const struct ptd_input *input, const struct ptd_page_place *place,
			  struct ptd_packed_page *page);
ptd_expand_fn ptd_page_expand;

#endif
