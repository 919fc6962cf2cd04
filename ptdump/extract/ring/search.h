/* SPDX-License-Identifier: GPL-2.0 */
/* The last resort: searches all of memory for rings. */
#ifndef PTD_EXTRACT_RING_SEARCH_H
#define PTD_EXTRACT_RING_SEARCH_H

#include "extract/kernel/kernel.h"

enum ptd_status ptd_search_for_rings(struct ptd_kernel *kernel, struct ptd_error *err);

#endif
