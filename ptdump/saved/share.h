/* SPDX-License-Identifier: GPL-2.0 */
/* --share: takes out of a capture all that a stranger should not see. docs/outdir.md lists it. */
#ifndef PTD_SAVED_SHARE_H
#define PTD_SAVED_SHARE_H

#include "capture/capture.h"

/* It also writes each dump.N to @outdir, and makes those files the rings' bytes. */
enum ptd_status ptd_share_capture(struct ptd_capture *capture, struct ptd_outdir *outdir,
				  const struct ptd_host *host, struct ptd_error *err);

#endif
