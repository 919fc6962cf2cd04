/* SPDX-License-Identifier: GPL-2.0 */
/* The back end on crash. */
#ifndef PTD_DUMP_CRASH_CRASH_H
#define PTD_DUMP_CRASH_CRASH_H

#include "dump/debug/debuginfo.h"

/* The caller releases @dump even after a failure. @debuginfo lasts as long as @dump. */
enum ptd_status ptd_dump_crash_open(struct ptd_dump **dump, struct ptd_debuginfo **debuginfo,
				    const struct ptd_host *host, struct ptd_error *err);
/* Whether it would be the same if opened again. A live system never is. */
bool ptd_dump_crash_is_current(struct ptd_dump *dump);
/* Says what every answer from it must be read with. */
void ptd_dump_crash_warn(struct ptd_dump *dump, const struct ptd_host *host);
/* For PTD_AUTO(). *@dump may be NULL. */
void ptd_dump_crash_free(struct ptd_dump **dump);

#endif
