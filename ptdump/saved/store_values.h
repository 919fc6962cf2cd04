/* SPDX-License-Identifier: GPL-2.0 */
/* The section of capture.bin that holds data: registers, and the summary's few words of memory. */
#ifndef PTD_SAVED_STORE_VALUES_H
#define PTD_SAVED_STORE_VALUES_H

#include "capture/capture.h"
#include "saved/wire.h"

void ptd_store_values(struct ptd_wire *wire, struct ptd_capture *capture);

#endif
