/* SPDX-License-Identifier: GPL-2.0 */
/* Copies a capture out of a dump. */
#ifndef PTD_EXTRACT_EXTRACT_H
#define PTD_EXTRACT_EXTRACT_H

#include "capture/capture.h"

/*
 * Fills a zeroed @capture, which the caller releases even after a failure. Damage is worked around
 * where it can be: it leaves a finding, and sets a `damaged` flag. PTD_NO_TRACE says why the dump
 * has no ring at all, and how to get one next time. That no wanted CPU has a ring is no error here.
 */
enum ptd_status ptd_extract(struct ptd_capture *capture, struct ptd_dump *dump,
			    const struct ptd_capture_request *request, const struct ptd_host *host,
			    struct ptd_error *err);

/* Then holds the trace against the code, to settle how much of each ring can be trusted. */
enum ptd_status ptd_extract_check(struct ptd_capture *capture, const struct ptd_host *host,
				  struct ptd_error *err);

#endif
