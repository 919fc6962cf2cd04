/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's modules, as gdb's shared libraries. gdb wants an address for each of a file's sections,
 * in the file's order, so we must find the file before gdb does.
 */
#ifndef PTD_SESSION_GDB_LIBRARIES_H
#define PTD_SESSION_GDB_LIBRARIES_H

#include "base/out.h"
#include "capture/capture.h"

/* Where to look for modules, besides the working directory and the system's folders. */
struct ptd_module_places {
	const char *source, *vmlinux; /* as the command line has them. The second may be NULL */
};

/* Starts zeroed. */
struct ptd_libraries {
	struct ptd_out list; /* in gdb's XML */
	PTD_VEC(const char *) found; /* the modules that have files */
	bool has_vmlinux; /* gdb has */
	struct ptd_out own; /* the bytes of our own */
};

/* Warns of files that do not fit, and of modules that have none. */
enum ptd_status ptd_libraries_find(struct ptd_libraries *libraries,
				   const struct ptd_capture *capture,
				   struct ptd_module_places places, const struct ptd_host *host,
				   struct ptd_error *err);
/* Writes `own` anew. It names all the code that gdb has no file for. */
void ptd_libraries_make_own(struct ptd_libraries *libraries, const struct ptd_capture *capture);
void ptd_libraries_fini(struct ptd_libraries *libraries);

#endif
