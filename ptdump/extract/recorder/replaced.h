/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the modules that may have taken the place of others, which perf does not record. */
#ifndef PTD_EXTRACT_RECORDER_REPLACED_H
#define PTD_EXTRACT_RECORDER_REPLACED_H

#include "extract/kernel/kernel.h"

/* Adds a code event with no name for each. Needs the rings, the symbols and perf's records. */
enum ptd_status ptd_find_replaced_modules(struct ptd_kernel *kernel, struct ptd_error *err);

#endif
