/* SPDX-License-Identifier: GPL-2.0 */
/* The back end on crash. It lasts for one command, so nothing is held at the prompt. */
#ifndef PTD_DUMP_CRASH_CRASH_H
#define PTD_DUMP_CRASH_CRASH_H

#include "dump/dump.h"

/* The caller releases @dump even after a failure. @lines lasts as long as @dump. */
enum ptd_status ptd_dump_crash_open(struct ptd_dump **dump, struct ptd_source_lines **lines,
				    const struct ptd_host *host, struct ptd_error *err);
/* For PTD_AUTO(). *@dump may be NULL. */
void ptd_dump_crash_free(struct ptd_dump **dump);

#endif
