/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the files that ptdump writes in OUTDIR. */
#ifndef PTD_BASE_OUTDIR_NAMES_H
#define PTD_BASE_OUTDIR_NAMES_H

#include <stdbool.h>

#define PTD_MANIFEST_FILE "manifest.json"
#define PTD_CAPTURE_FILE "capture.bin"
#define PTD_CODE_FILE "code.bin"
#define PTD_SUMMARY_FILE "summary.txt"
#define PTD_TIMELINE_FILE "timeline.json"
#define PTD_PERF_FOLDER "perf.data"
#define PTD_KCORE_FOLDER PTD_PERF_FOLDER "/kcore_dir"

/* New files gather in this folder. A manifest there says that all are whole, and are moving up. */
#define PTD_STAGE_FOLDER ".ptdump-unfinished"
/* In that folder, while OUTDIR has no manifest: a manifest of what ptdump had put in OUTDIR. */
#define PTD_EARLIER_FILE "earlier.json"

/* The files that -x writes, up to a NULL. */
extern const char *const ptd_export_files[];

/* Whether a result can have a file at @path, besides its manifest. Such a path stays inside. */
bool ptd_is_result_file(const char *path);
/* Whether that is one of the files which the others are made from, and which -r saves. */
bool ptd_is_raw_file(const char *path);

#endif
