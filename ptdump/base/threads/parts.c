// SPDX-License-Identifier: GPL-2.0
/* Each thread takes the next part that is left. */
#include "base/threads/parts.h"

#include <stdatomic.h>

struct part_queue {
	struct ptd_parts *parts;
	atomic_size_t next;
	pthread_mutex_t lock; /* for the rest, and parts->done */
	enum ptd_status status;
	struct ptd_error *err;
};

static void take_parts(void *ctx, unsigned int thread)
{
	struct part_queue *queue = ctx;
	struct ptd_parts *parts = queue->parts;
	enum ptd_status status = PTD_OK;
	struct ptd_error err;
	size_t part = 0;

	while (status == PTD_OK && (part = queue->next++) < parts->count)
		status = parts->run(parts->ctx, part, thread, &err);
	if (status == PTD_OK)
		return;
	queue->next = parts->count;
	pthread_mutex_lock(&queue->lock);
	if (part < parts->done) {
		parts->done = part;
		queue->status = status;
		*queue->err = err;
	}
	pthread_mutex_unlock(&queue->lock);
}

enum ptd_status ptd_parts_run(struct ptd_parts *parts, struct ptd_crew *crew, struct ptd_error *err)
{
	struct part_queue queue = { parts, .lock = PTHREAD_MUTEX_INITIALIZER, .err = err };

	parts->done = parts->count;
	ptd_crew_run(crew, PTD_MIN(parts->threads, parts->count), take_parts, &queue);
	return queue.status;
}
