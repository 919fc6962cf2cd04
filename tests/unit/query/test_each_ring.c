// SPDX-License-Identifier: GPL-2.0
/* Rings that go to threads give the text, warnings and error that they give one after another. */
#include "scene.h"

#include <pthread.h>
#include <unistd.h>

#include "base/threads/turns.h"
#include "query/each_ring.h"

#define JOBS 24
#define NONE SIZE_MAX

struct trial {
	size_t long_job, first_failing;
	pthread_t caller;
	struct ptd_out text, warnings;
};

static void trial_fini(struct trial *trial)
{
	ptd_out_fini(&trial->text);
	ptd_out_fini(&trial->warnings);
}

static void note_warning(void *ctx, const char *message)
{
	struct trial *trial = ctx;

	assert_true(pthread_equal(pthread_self(), trial->caller));
	ptd_out_puts(&trial->warnings, message);
}

static void write_job(struct ptd_out *out, const struct trial *trial, size_t number)
{
	size_t lines = number == trial->long_job ? 3 * PTD_MAX_HELD_TEXT / 4096 : 1;

	for (size_t line = 0; line < lines; line++)
		ptd_out_printf(out, "%2000zu %2000zu\n", number, line);
}

/* Later jobs often end first. */
static enum ptd_status run_job(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct trial *trial = job->ctx;

	usleep(job->number % 4 ? 0 : 2000);
	write_job(job->out, trial, job->number);
	ptd_warn(job->question->engine->host, "%zu;", job->number);
	if (job->number >= trial->first_failing)
		return ptd_fail(err, PTD_NOT_FOUND, "%zu", job->number);
	return PTD_OK;
}

static void check(unsigned int threads, size_t long_job, size_t first_failing)
{
	PTD_AUTO(trial_fini)
	struct trial want = { 0 }, got = { long_job, first_failing, .caller = pthread_self() };
	const struct ptd_host host = { .warn = note_warning, .ctx = &got };
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 };
	struct ptd_question question = { .capture = &scene, .engine = &engine };
	struct ptd_ring_work work = { JOBS, run_job, &got, .out = &got.text };
	struct ptd_error err;

	assert_int_equal(ptd_engine_init(&engine, &scene, threads, &host, &err), PTD_OK);
	assert_int_equal(ptd_for_each_ring(&question, &work, &err),
			 first_failing == NONE ? PTD_OK : PTD_NOT_FOUND);
	if (first_failing != NONE)
		assert_int_equal(strtoul(err.message, NULL, 10), first_failing);
	for (size_t number = 0; number < JOBS && number <= first_failing; number++) {
		write_job(&want.text, &got, number);
		ptd_out_printf(&want.warnings, "%zu;", number);
	}
	assert_true(!strcmp(ptd_out_take(&got.text), ptd_out_take(&want.text)));
	expect(ptd_out_take(&got.warnings), ptd_out_take(&want.warnings));
}

static void check_all_threads(size_t long_job, size_t first_failing)
{
	static const unsigned int counts[] = { 1, 2, 5, 3 * JOBS };

	for (size_t i = 0; i < PTD_ARRAY_SIZE(counts); i++)
		check(counts[i], long_job, first_failing);
}

SCENE(text_and_warnings_come_in_order)
{
	check_all_threads(NONE, NONE);
}

SCENE(more_text_than_may_be_held_waits_for_its_turn)
{
	check_all_threads(5, NONE);
}

SCENE(nothing_follows_the_first_failure)
{
	check_all_threads(NONE, 0);
	check_all_threads(9, 8);
	check_all_threads(NONE, 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(text_and_warnings_come_in_order),
		scene_test(more_text_than_may_be_held_waits_for_its_turn),
		scene_test(nothing_follows_the_first_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
