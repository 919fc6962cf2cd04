/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the names that are most like one that was mistyped. */
#ifndef PTD_QUERY_NEAREST_H
#define PTD_QUERY_NEAREST_H

#include "base/status.h"

/* Set `wanted` in a zeroed one. The names must outlast it. */
struct ptd_nearest {
	const char *wanted;
	struct ptd_near_name {
		const char *name;
		unsigned int distance;
	} best[3];
};

void ptd_nearest_add(struct ptd_nearest *nearest, const char *name);
/* Appends "; the nearest are a, b, c", if there are any. */
void ptd_nearest_tell(const struct ptd_nearest *nearest, struct ptd_error *err);

#endif
