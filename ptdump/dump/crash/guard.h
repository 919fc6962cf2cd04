/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps crash's longjmps and signal handlers away from the core. */
#ifndef PTD_DUMP_CRASH_GUARD_H
#define PTD_DUMP_CRASH_GUARD_H

#include <signal.h>

#include "base/host.h"

/* Makes Ctrl-C set the flag returned, until ptd_crash_release_interrupt(). */
const atomic_bool *ptd_crash_catch_interrupt(struct sigaction *saved);
void ptd_crash_release_interrupt(const struct sigaction *saved);

/*
 * Runs @fn, which may call into crash, with crash's output discarded. Gives what @fn returns, or
 * false if crash tried to jump to its prompt.
 */
bool ptd_crash_call(bool (*fn)(void *arg), void *arg);

#endif
