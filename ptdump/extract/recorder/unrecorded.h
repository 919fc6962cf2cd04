/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the part of each ring that ran before a patch of which there is no record. */
#ifndef PTD_EXTRACT_RECORDER_UNRECORDED_H
#define PTD_EXTRACT_RECORDER_UNRECORDED_H

#include "capture/capture.h"

/* Sets each ring's unrecorded_end. If none has one, drops the patch sites, as nothing needs them. */
enum ptd_status ptd_find_unrecorded_ends(struct ptd_capture *capture, const struct ptd_host *host,
					 struct ptd_error *err);

#endif
