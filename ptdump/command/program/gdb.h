/* SPDX-License-Identifier: GPL-2.0 */
/* --gdb: serves SOURCE to a gdb at the other end of two descriptors. */
#ifndef PTD_COMMAND_PROGRAM_GDB_H
#define PTD_COMMAND_PROGRAM_GDB_H

#include "command/options.h"

enum ptd_status ptd_serve_gdb(struct ptd_options *options, int in_fd, int out_fd,
			      const struct ptd_host *host, struct ptd_error *err);

#endif
