/* SPDX-License-Identifier: GPL-2.0 */
/* Uses a CPU's last registers to win back trace that is in doubt at an inferred head. */
#ifndef PTD_EXTRACT_RING_HEAD_CHECK_H
#define PTD_EXTRACT_RING_HEAD_CHECK_H

#include "capture/capture.h"

/* Shrinks the last hole of such rings. Call it once, on a new capture, before any decoding. */
enum ptd_status ptd_check_heads(struct ptd_capture *capture, const struct ptd_host *host,
				struct ptd_error *err);

#endif
