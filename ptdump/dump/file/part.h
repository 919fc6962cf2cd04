/* SPDX-License-Identifier: GPL-2.0 */
/* Pages from one dump file, which may be one part of a split dump. */
#ifndef PTD_DUMP_FILE_PART_H
#define PTD_DUMP_FILE_PART_H

#include <libkdumpfile/kdumpfile.h>

#include "dump/format/layout.h"

struct ptd_part {
	struct ptd_input input;
	struct ptd_layout layout;
	kdump_ctx_t *library; /* NULL for ELF, whose pages lie in the file as they are */
	int stage_fd; /* see part.c; -1 when the library reads the file itself */
	uint8_t *staged; /* a bit for each chunk of the stage that is filled */
	int stage_errno; /* why the stage could not be written, or 0 */
};

/* Fills @part, which the caller releases even after a failure. Never writes to the file. */
enum ptd_status ptd_part_open(struct ptd_part *part, const char *path, const struct ptd_host *host,
			      struct ptd_error *err);
void ptd_part_fini(struct ptd_part *part);

/* False when the file does not hold that page, whole. */
bool ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t page[PTD_PAGE_SIZE]);

#endif
