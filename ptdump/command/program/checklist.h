/* SPDX-License-Identifier: GPL-2.0 */
/* What --check has found, and its two forms: lines of text, and one line of JSON. */
#ifndef PTD_COMMAND_PROGRAM_CHECKLIST_H
#define PTD_COMMAND_PROGRAM_CHECKLIST_H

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

struct ptd_check_item {
	enum ptd_verdict verdict;
	const char *topic;
	char text[1024], remedy[256]; /* printable ASCII; the remedy may be empty */
};

struct ptd_checklist {
	PTD_VEC(struct ptd_check_item) all;
	enum ptd_running_recorder recorder;
	char traced_cpus[512]; /* as "0,4-7"; empty if none is known to be */
	bool failed, out_of_memory;
};

/* @topic must outlive @checklist. @remedy may be NULL. */
void ptd_checklist_add(struct ptd_checklist *checklist, enum ptd_verdict verdict, const char *topic,
		       const char *remedy, const char *fmt, ...) PTD_PRINTF(5, 6);
void ptd_checklist_write(struct ptd_out *out, const struct ptd_checklist *checklist, bool as_json);
void ptd_checklist_fini(struct ptd_checklist *checklist);

#endif
