/* SPDX-License-Identifier: GPL-2.0 */
/* What --check has found, and its two forms: lines of text, and one line of JSON. */
#ifndef PTD_COMMAND_PROGRAM_VERDICTS_H
#define PTD_COMMAND_PROGRAM_VERDICTS_H

#include "base/out.h"

enum ptd_verdict {
	PTD_YES,
	PTD_NOTE, /* there will be a trace, with a drawback */
	PTD_NO,
};

/* What holds the PT units, well or badly. */
enum ptd_running_recorder {
	PTD_RUNS_NOTHING,
	PTD_RUNS_SERIES,
	PTD_RUNS_MODULE,
	PTD_RUNS_PERF,
};

struct ptd_finding {
	enum ptd_verdict verdict;
	const char *topic;
	char text[1024], remedy[256]; /* printable ASCII; the remedy may be empty */
};

struct ptd_findings {
	PTD_VEC(struct ptd_finding) all;
	enum ptd_running_recorder recorder;
	char traced_cpus[512]; /* as "0,4-7"; empty if none is known to be */
	bool failed, out_of_memory;
};

/* @topic must outlive @findings. @remedy may be NULL. */
void ptd_findings_add(struct ptd_findings *findings, enum ptd_verdict verdict, const char *topic,
		      const char *remedy, const char *fmt, ...) PTD_PRINTF(5, 6);
void ptd_findings_write(struct ptd_out *out, const struct ptd_findings *findings, bool as_json);
void ptd_findings_fini(struct ptd_findings *findings);

#endif
