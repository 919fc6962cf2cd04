/* SPDX-License-Identifier: GPL-2.0 */
/* --check: will this machine's next crash have a trace? */
#ifndef PTD_COMMAND_PROGRAM_CHECK_H
#define PTD_COMMAND_PROGRAM_CHECK_H

#include "base/out.h"

/* Writes the findings, each "no" with its remedy. @root is "", or in tests a stand-in for /. */
bool ptd_check_machine(struct ptd_out *out, const char *root, bool as_json);

#endif
