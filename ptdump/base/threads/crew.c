// SPDX-License-Identifier: GPL-2.0
/* Threads that stay, to run one function after another. */
#include "base/threads/crew.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/threads/thread.h"

/* One of the threads. */
struct ptd_hand {
	struct ptd_hand *next; /* of those that are idle, or that work for the same caller */
	pthread_t id;
	sem_t begun, ended;
	ptd_crew_fn *fn; /* NULL ends the thread */
	void *ctx;
	unsigned int thread;
};

/* A signal may cut the wait short. */
static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *serve(void *arg)
{
	struct ptd_hand *hand = arg;

	for (wait_for(&hand->begun); hand->fn; wait_for(&hand->begun)) {
		hand->fn(hand->ctx, hand->thread);
		sem_post(&hand->ended);
	}
	return NULL;
}

static struct ptd_hand *new_hand(void)
{
	struct ptd_hand *hand = calloc(1, sizeof(*hand));

	if (hand && !sem_init(&hand->begun, 0, 0) && !sem_init(&hand->ended, 0, 0) &&
	    ptd_thread_start(&hand->id, serve, hand))
		return hand;
	free(hand);
	return NULL;
}

/* NULL if there is no thread to be had. */
static struct ptd_hand *take_hand(struct ptd_crew *crew)
{
	struct ptd_hand *hand;

	pthread_mutex_lock(&crew->lock);
	hand = crew->idle;
	if (hand)
		crew->idle = hand->next;
	pthread_mutex_unlock(&crew->lock);
	return hand ?: new_hand();
}

static void give_back(struct ptd_crew *crew, struct ptd_hand *hand)
{
	pthread_mutex_lock(&crew->lock);
	hand->next = crew->idle;
	crew->idle = hand;
	pthread_mutex_unlock(&crew->lock);
}

void ptd_crew_run(struct ptd_crew *crew, unsigned int count, ptd_crew_fn *fn, void *ctx)
{
	struct ptd_hand *busy = NULL, *hand;

	for (unsigned int thread = 1; thread < count && (hand = take_hand(crew)); thread++) {
		hand->fn = fn;
		hand->ctx = ctx;
		hand->thread = thread;
		hand->next = busy;
		busy = hand;
		sem_post(&hand->begun);
	}
	fn(ctx, 0);
	while ((hand = busy)) {
		busy = hand->next;
		wait_for(&hand->ended);
		give_back(crew, hand);
	}
}

void ptd_crew_fini(struct ptd_crew *crew)
{
	struct ptd_hand *hand;

	while ((hand = crew->idle)) {
		crew->idle = hand->next;
		hand->fn = NULL;
		sem_post(&hand->begun);
		pthread_join(hand->id, NULL);
		free(hand);
	}
}

unsigned int ptd_thread_count(unsigned int threads)
{
	cpu_set_t cores;

	if (threads)
		return threads;
	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
}
