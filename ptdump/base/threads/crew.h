/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that stay, to run one function after another. Making a thread for each would take longer. */
#ifndef PTD_BASE_THREADS_CREW_H
#define PTD_BASE_THREADS_CREW_H

#include <pthread.h>

/* It grows to as many threads as are wanted at once. Any thread may use it, its own too. */
struct ptd_crew {
	pthread_mutex_t lock;
	struct ptd_hand *idle;
};

#define PTD_CREW_INIT ((struct ptd_crew){ .lock = PTHREAD_MUTEX_INITIALIZER })

typedef void ptd_crew_fn(void *ctx, unsigned int thread);

/*
 * Calls @fn on @count threads at once, or on as many as can be had, and waits for all. Thread 0 is
 * the caller's, and always runs.
 */
void ptd_crew_run(struct ptd_crew *crew, unsigned int count, ptd_crew_fn *fn, void *ctx);
void ptd_crew_fini(struct ptd_crew *crew);

/* How many threads to use when asked for @threads, which may be 0 for one per core. */
unsigned int ptd_thread_count(unsigned int threads);

#endif
