// SPDX-License-Identifier: GPL-2.0
/* A thread that stays, to run one function after another. */
#include "base/threads/helper.h"

#include "base/threads/thread.h"

/* A signal may cut the wait short. */
static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *serve(void *arg)
{
	struct ptd_helper *helper = arg;

	for (wait_for(&helper->begun); helper->run; wait_for(&helper->begun)) {
		helper->run(helper->arg);
		sem_post(&helper->ended);
	}
	return NULL;
}

bool ptd_helper_run(struct ptd_helper *helper, void (*run)(void *arg), void *arg)
{
	if (!helper->has_thread) {
		sem_init(&helper->begun, 0, 0);
		sem_init(&helper->ended, 0, 0);
		helper->has_thread = ptd_thread_start(&helper->id, serve, helper);
	}
	helper->run = run;
	helper->arg = arg;
	return helper->has_thread && !sem_post(&helper->begun);
}

void ptd_helper_wait(struct ptd_helper *helper)
{
	wait_for(&helper->ended);
}

void ptd_helper_fini(struct ptd_helper *helper)
{
	if (helper->has_thread && ptd_helper_run(helper, NULL, NULL))
		pthread_join(helper->id, NULL);
}
