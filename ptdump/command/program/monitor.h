/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that gdb passes on after `monitor`. */
#ifndef PTD_COMMAND_PROGRAM_MONITOR_H
#define PTD_COMMAND_PROGRAM_MONITOR_H

#include "session/gdb/server.h"

ptd_monitor_fn ptd_monitor;

#endif
