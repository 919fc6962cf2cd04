// SPDX-License-Identifier: GPL-2.0
/* Each thread takes the next part that is left. */
#include "base/threads/parts.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/threads/thread.h"

struct part_taker {
	const struct ptd_parts *parts;
	atomic_size_t *next;
	unsigned int number;
	pthread_t id;
	size_t part;
	enum ptd_status status;
	struct ptd_error err;
};

static void *take_parts(void *arg)
{
	struct part_taker *taker = arg;
	const struct ptd_parts *parts = taker->parts;

	while (taker->status == PTD_OK && (taker->part = (*taker->next)++) < parts->count)
		taker->status = parts->run(parts->ctx, taker->part, taker->number, &taker->err);
	*taker->next = parts->count;
	return NULL;
}

enum ptd_status ptd_parts_run(struct ptd_parts *parts, struct ptd_error *err)
{
	unsigned int count = PTD_MAX(PTD_MIN(parts->threads, parts->count), 1), started = 0;
	PTD_AUTO(ptd_free_ptr) struct part_taker *takers = calloc(count, sizeof(*takers));
	const struct part_taker *first = takers;
	atomic_size_t next = 0;

	parts->done = 0;
	if (!takers)
		return ptd_fail_memory(err);
	for (; started < count; started++) {
		takers[started] = (struct part_taker){ parts, &next, .number = started };
		if (started && !ptd_thread_start(&takers[started].id, take_parts, &takers[started]))
			break;
	}
	take_parts(takers);
	for (unsigned int i = 1; i < started; i++) {
		pthread_join(takers[i].id, NULL);
		if (takers[i].part < first->part)
			first = &takers[i];
	}
	parts->done = PTD_MIN(first->part, parts->count);
	if (first->status != PTD_OK)
		*err = first->err;
	return first->status;
}

unsigned int ptd_thread_count(unsigned int threads)
{
	cpu_set_t cores;

	if (threads)
		return threads;
	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
}
