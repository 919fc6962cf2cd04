/* SPDX-License-Identifier: GPL-2.0 */
/* Saves a capture in OUTDIR, and loads one from there or from a file of PT bytes. */
#ifndef PTD_SAVED_SAVED_H
#define PTD_SAVED_SAVED_H

#include "capture/capture.h"

/* Both fill a zeroed @capture, which the caller releases even after a failure. */
enum ptd_status ptd_saved_load(struct ptd_capture *capture, const char *path,
			       const struct ptd_capture_request *request,
			       const struct ptd_host *host, struct ptd_error *err);
enum ptd_status ptd_saved_load_raw(struct ptd_capture *capture, const char *path,
				   struct ptd_error *err);

/*
 * Writes all that ptd_saved_load() needs, but for the dump.N files and manifest.json. It keeps the
 * code pages that are set in @walked, or with NULL all of them.
 */
enum ptd_status ptd_saved_write(const struct ptd_capture *capture, struct ptd_outdir *outdir,
				const atomic_bool *walked, struct ptd_error *err);

#endif
