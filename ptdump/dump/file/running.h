/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel: leave to read its memory, and its logger's switch for a snapshot. */
#ifndef PTD_DUMP_FILE_RUNNING_H
#define PTD_DUMP_FILE_RUNNING_H

#include "base/host.h"

#define PTD_LOGGER_FOLDER "/sys/kernel/intel_pt_log"

struct ptd_running {
	int snapshot; /* the logger's file, or -1 if it has none and so must be holding its trace */
	const struct ptd_host *host;
};

/* Whether @path is /proc/kcore, by whatever name. That takes no leave to read it. */
bool ptd_is_running_kernel(const char *path);

/* Says what stands in the way of a snapshot. The caller releases @running even after a failure. */
enum ptd_status ptd_running_open(struct ptd_running *running, const char *path,
				 const struct ptd_host *host, struct ptd_error *err);
void ptd_running_fini(struct ptd_running *running);

/* The kernel resumes by itself if we die or are stopped in between. */
enum ptd_status ptd_running_pause(const struct ptd_running *running, struct ptd_error *err);
enum ptd_status ptd_running_resume(const struct ptd_running *running, struct ptd_error *err);

#endif
