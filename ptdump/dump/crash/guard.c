// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps crash's longjmps and signal handlers away from the core.
 *
 * On a fatal error, a closed pager or Ctrl-C, crash jumps to its prompt from wherever it is, even
 * from inside malloc(). That would leak all that we hold, and leave our threads running.
 */
#include "dump/crash/guard.h"

#include <pthread.h>

#include <defs.h>

static atomic_bool interrupted;

static void note_interrupt(int signal)
{
	(void)signal;
	atomic_store(&interrupted, true);
}

const atomic_bool *ptd_crash_catch_interrupt(struct sigaction *saved)
{
	const struct sigaction action = { .sa_handler = note_interrupt };

	atomic_store(&interrupted, false);
	sigaction(SIGINT, &action, saved);
	return &interrupted;
}

void ptd_crash_release_interrupt(const struct sigaction *saved)
{
	sigaction(SIGINT, saved, NULL);
}

/* What a call may change, or we change for it. */
struct crash_state {
	sigset_t blocked;
	struct sigaction on_interrupt, on_fault;
	jmp_buf prompt;
	FILE *output;
	ulong redirect, dump_flags;
	unsigned long long flags;
};

static void enter(struct crash_state *saved)
{
	sigset_t interrupt;

	/* Each call to gdb installs crash's handler again, so Ctrl-C has to wait until we return. */
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	pthread_sigmask(SIG_BLOCK, &interrupt, &saved->blocked);
	sigaction(SIGINT, NULL, &saved->on_interrupt);
	sigaction(SIGSEGV, NULL, &saved->on_fault);

	memcpy(saved->prompt, pc->main_loop_env, sizeof(jmp_buf));
	saved->flags = pc->flags;
	saved->output = fp;
	fp = pc->nullfp;
	/* Else gdb would refuse to answer once the pager has gone, and OUTDIR would be wrong. */
	saved->redirect = pc->redirect;
	pc->redirect &= ~(REDIRECT_TO_PIPE | REDIRECT_TO_STDPIPE);
	/* An excluded page must fail, whatever `set zero_excluded` says. */
	saved->dump_flags = *diskdump_flags;
	*diskdump_flags &= ~ZERO_EXCLUDED;
}

static void leave(const struct crash_state *saved)
{
	*diskdump_flags |= saved->dump_flags & ZERO_EXCLUDED;
	pc->redirect = saved->redirect;
	fp = saved->output;
	pc->flags = (pc->flags & ~IN_GDB) | (saved->flags & IN_GDB);
	memcpy(pc->main_loop_env, saved->prompt, sizeof(jmp_buf));

	sigaction(SIGSEGV, &saved->on_fault, NULL);
	sigaction(SIGINT, &saved->on_interrupt, NULL);
	pthread_sigmask(SIG_SETMASK, &saved->blocked, NULL);
}

static bool call_or_land(bool (*fn)(void *arg), void *arg)
{
	if (setjmp(pc->main_loop_env))
		return false;
	return fn(arg);
}

bool ptd_crash_call(bool (*fn)(void *arg), void *arg)
{
	struct crash_state saved;
	bool result;

	enter(&saved);
	result = call_or_land(fn, arg);
	leave(&saved);
	return result;
}
