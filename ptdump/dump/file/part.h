/* SPDX-License-Identifier: GPL-2.0 */
/* Pages from one dump file, which may be one part of a split dump. */
#ifndef PTD_DUMP_FILE_PART_H
#define PTD_DUMP_FILE_PART_H

#include "dump/file/foreign.h"

struct ptd_part {
	struct ptd_input input;
	struct ptd_layout layout;
	struct ptd_foreign *foreign; /* NULL unless the format is PTD_FORMAT_OTHER */
};

/* Fills @part, which the caller releases even after a failure. Never writes to the file. */
enum ptd_status ptd_part_open(struct ptd_part *part, const char *path, const struct ptd_host *host,
			      struct ptd_error *err);
void ptd_part_fini(struct ptd_part *part);

/* False when the file does not hold that page, whole. */
bool ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t page[PTD_PAGE_SIZE]);
/* Finds it without reading it. Always false in a format that only libkdumpfile reads. */
bool ptd_part_locate(const struct ptd_part *part, uint64_t pfn, struct ptd_stored_page *stored);

#endif
