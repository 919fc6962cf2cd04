// SPDX-License-Identifier: GPL-2.0
/* Maps files to read them. */
#include "base/mapping.h"

#include <sys/mman.h>

enum ptd_status ptd_mapping_init(struct ptd_mapping *mapping, int fd, uint64_t length,
				 struct ptd_error *err)
{
	/* libipt reads one byte past a trace. Past a file's last page that would be a SIGBUS. */
	void *area = mmap(NULL, length + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return ptd_fail_errno(err, "cannot map a file");
	*mapping = (struct ptd_mapping){ area, length };
	if (length && mmap(area, length, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED) {
		ptd_error_set_errno(err, "cannot map a file");
		ptd_mapping_fini(mapping);
		return PTD_SYSTEM;
	}
	return PTD_OK;
}

void ptd_mapping_fini(struct ptd_mapping *mapping)
{
	if (mapping->bytes)
		munmap((void *)mapping->bytes, mapping->length + 1);
	mapping->bytes = NULL;
}
