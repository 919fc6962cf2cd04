/* SPDX-License-Identifier: GPL-2.0 */
/* --list: one line for each of many dumps. */
#ifndef PTD_COMMAND_PROGRAM_LIST_H
#define PTD_COMMAND_PROGRAM_LIST_H

#include "command/options.h"

/* A SOURCE that cannot be read is warned of, and makes this fail once all the others are listed. */
enum ptd_status ptd_list_sources(const struct ptd_options *options, struct ptd_out *out,
				 struct ptd_error *err);

#endif
