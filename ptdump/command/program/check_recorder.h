/* SPDX-License-Identifier: GPL-2.0 */
/* --check: what is recording, and on which CPUs. */
#ifndef PTD_COMMAND_PROGRAM_CHECK_RECORDER_H
#define PTD_COMMAND_PROGRAM_CHECK_RECORDER_H

#include "command/program/checklist.h"

void ptd_check_recorder(struct ptd_checklist *checklist, const char *root);

#endif
