// SPDX-License-Identifier: GPL-2.0
/* The names of the files that ptdump writes in OUTDIR. */
#include "base/outdir_names.h"

#include <string.h>

#include "base/ring_id.h"

const char *const ptd_export_files[] = {
	PTD_TIMELINE_FILE,	     PTD_PERF_FOLDER "/data",
	PTD_KCORE_FOLDER "/kcore",   PTD_KCORE_FOLDER "/kallsyms",
	PTD_KCORE_FOLDER "/modules", NULL,
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

bool ptd_is_raw_file(const char *path)
{
	const char *ring = after(path, "dump.");

	return ring ? ptd_is_ring_name(ring) :
		      !strcmp(path, PTD_CAPTURE_FILE) || !strcmp(path, PTD_CODE_FILE);
}

bool ptd_is_result_file(const char *path)
{
	const char *ring = after(path, "decode.") ?: after(path, "calls.");

	for (const char *const *export = ptd_export_files; *export; export ++) {
		if (!strcmp(path, *export))
			return true;
	}
	return ring ? ptd_is_ring_name(ring) :
		      !strcmp(path, PTD_SUMMARY_FILE) || ptd_is_raw_file(path);
}
