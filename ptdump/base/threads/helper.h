/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that stays, to run one function after another. Making a thread for each would take longer. */
#ifndef PTD_BASE_THREADS_HELPER_H
#define PTD_BASE_THREADS_HELPER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* A zeroed one is ready for use. It must not be moved. */
struct ptd_helper {
	bool has_thread;
	pthread_t id;
	sem_t begun, ended;
	void (*run)(void *arg); /* NULL ends the thread */
	void *arg;
};

/* False if there is no thread to be had. Otherwise ptd_helper_wait() must follow. */
bool ptd_helper_run(struct ptd_helper *helper, void (*run)(void *arg), void *arg);
void ptd_helper_wait(struct ptd_helper *helper);
void ptd_helper_fini(struct ptd_helper *helper);

#endif
