/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a page whose place is known, whichever way makedumpfile or QEMU compressed it. */
#ifndef PTD_DUMP_FILE_PAGE_H
#define PTD_DUMP_FILE_PAGE_H

#include "dump/dump.h"

/* False unless the bytes there make exactly one page. */
ptd_fetch_fn ptd_page_fetch;

#endif
