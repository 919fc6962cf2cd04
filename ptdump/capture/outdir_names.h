/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the files that ptdump writes in OUTDIR from those that it must leave alone. */
#ifndef PTD_CAPTURE_OUTDIR_NAMES_H
#define PTD_CAPTURE_OUTDIR_NAMES_H

#include <stdbool.h>

#define PTD_MANIFEST_FILE "manifest.json"
#define PTD_CAPTURE_FILE "capture.bin"
#define PTD_CODE_FILE "code.bin"

/* Whether @name can be the N of dump.N. Such a name is safe in a path. */
bool ptd_is_ring_name(const char *name);

/* Whether a result can have a file or a folder of this name. */
bool ptd_is_result_name(const char *name);
/* Whether that is a folder, all of whose content belongs to the result. */
bool ptd_is_result_tree(const char *name);
/* Whether @name is a result's, and what has that name in @folder, if anything, may be replaced. */
bool ptd_is_result_entry(int folder, const char *name);

#endif
