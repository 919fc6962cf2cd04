/* SPDX-License-Identifier: GPL-2.0 */
/* Temporary files that vanish with the process, however it ends. */
#ifndef PTD_BASE_TEMP_H
#define PTD_BASE_TEMP_H

#include "base/status.h"

/* What an error message calls such a file. */
#define PTD_TEMP_NAME "a temporary file (set TMPDIR to a folder with room)"

/* Creates an unlinked file under $TMPDIR, or else /var/tmp or /tmp. The caller closes @fd. */
enum ptd_status ptd_temp_file(int *fd, struct ptd_error *err);

/* False, with errno set, if @len more bytes in @fd would leave less free than $PTDUMP_RESERVE_KB. */
bool ptd_keeps_reserve(int fd, size_t len);

/* Writes all @len bytes at @offset. False, with errno set, on failure. */
bool ptd_write_at(int fd, const void *bytes, size_t len, uint64_t offset);

#endif
