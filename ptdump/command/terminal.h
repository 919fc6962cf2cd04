/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings and a progress line on standard error, as both front ends show them. */
#ifndef PTD_COMMAND_TERMINAL_H
#define PTD_COMMAND_TERMINAL_H

#include "base/host.h"

struct ptd_terminal {
	struct ptd_host host;
	const char *program;
	uint64_t next_update_ns;
	bool showing; /* a progress line is on the screen */
};

/* With @progress, and standard error a terminal, a step that is slow shows how far it is. */
void ptd_terminal_init(struct ptd_terminal *terminal, const char *program, bool progress,
		       const atomic_bool *cancel);
/* Clears the progress line. */
void ptd_terminal_fini(struct ptd_terminal *terminal);

/* Writes "PROGRAM: @kind@message", with anything in it that could drive a terminal escaped. */
void ptd_terminal_say(struct ptd_terminal *terminal, const char *kind, const char *message);

#endif
