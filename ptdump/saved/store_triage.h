/* SPDX-License-Identifier: GPL-2.0 */
/* The section of capture.bin that no flow depends on: host, date, tasks and variables. */
#ifndef PTD_SAVED_STORE_TRIAGE_H
#define PTD_SAVED_STORE_TRIAGE_H

#include "capture/capture.h"
#include "saved/wire.h"

/* It follows the machine and the log. The names of variables point into the wire's bytes. */
void ptd_store_triage(struct ptd_wire *wire, struct ptd_capture *capture);

#endif
