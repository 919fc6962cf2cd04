// SPDX-License-Identifier: GPL-2.0
/* A crew runs its calls at once, and has no more threads than were ever wanted together. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/threads/crew.h"
#include "scene.h"

#define OUTER 3
#define INNER 2
#define ROUNDS 20

struct trial {
	struct ptd_crew crew;
	pthread_barrier_t all_there;
	atomic_uint calls[INNER], threads_seen;
};

static void inner(void *ctx, unsigned int thread)
{
	static _Thread_local bool is_seen;
	struct trial *trial = ctx;

	trial->threads_seen += !is_seen;
	is_seen = true;
	pthread_barrier_wait(&trial->all_there);
	trial->calls[thread]++;
}

static void outer(void *ctx, unsigned int thread)
{
	struct trial *trial = ctx;

	(void)thread;
	ptd_crew_run(&trial->crew, INNER, inner, trial);
}

static void nested_runs_share_the_same_threads(void **state)
{
	struct trial trial = { .crew = PTD_CREW_INIT };

	(void)state;
	/* If the calls did not all run at once, the barrier would hold them for ever. */
	alarm(60);
	pthread_barrier_init(&trial.all_there, NULL, OUTER * INNER);
	for (unsigned int round = 1; round <= ROUNDS; round++) {
		ptd_crew_run(&trial.crew, OUTER, outer, &trial);
		for (unsigned int thread = 0; thread < INNER; thread++)
			assert_int_equal(trial.calls[thread], round * OUTER);
	}
	assert_int_equal(trial.threads_seen, OUTER * INNER);
	ptd_crew_fini(&trial.crew);
	pthread_barrier_destroy(&trial.all_there);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_runs_share_the_same_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
