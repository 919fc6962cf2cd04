/* SPDX-License-Identifier: GPL-2.0 */
/* Maps files to read them. */
#ifndef PTD_BASE_MAPPING_H
#define PTD_BASE_MAPPING_H

#include "base/status.h"

struct ptd_mapping {
	const uint8_t *bytes;
	uint64_t length;
};

/* Maps the first @length bytes of @fd, read-only, with at least one more readable byte after. */
enum ptd_status ptd_mapping_init(struct ptd_mapping *mapping, int fd, uint64_t length,
				 struct ptd_error *err);
void ptd_mapping_fini(struct ptd_mapping *mapping);

#endif
