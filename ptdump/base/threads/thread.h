/* SPDX-License-Identifier: GPL-2.0 */
/* Starts threads. */
#ifndef PTD_BASE_THREADS_THREAD_H
#define PTD_BASE_THREADS_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Signals are left to the caller's thread, since crash's handlers must run there. Sets errno. */
static inline bool ptd_thread_start(pthread_t *id, void *(*run)(void *), void *arg)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(id, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	errno = error;
	return !error;
}

#endif
