/* SPDX-License-Identifier: GPL-2.0 */
/* Tells what SOURCE is from its content. */
#ifndef PTD_COMMAND_PROGRAM_RECOGNISE_H
#define PTD_COMMAND_PROGRAM_RECOGNISE_H

#include <limits.h>

#include "command/options.h"

enum ptd_source_kind {
	PTD_SOURCE_DUMP,
	PTD_SOURCE_RUNNING,
	PTD_SOURCE_FOLDER,
	PTD_SOURCE_RAW,
};

struct ptd_recognised {
	enum ptd_source_kind kind;
	char path[PATH_MAX]; /* SOURCE, or what is to be read in it if it is a crash's folder */
};

/* Raw PT has no signature. With -v packets, a file need not even hold a PSB to be taken for it. */
enum ptd_status ptd_recognise(const struct ptd_options *options, struct ptd_recognised *source,
			      struct ptd_error *err);

#endif
