// SPDX-License-Identifier: GPL-2.0
/* Arrivals come from several threads, so nothing here depends on their order. */
#include "query/list/stack_groups.h"

#include <pthread.h>
#include <search.h>

#include "query/each_ring.h"

struct grouping {
	struct ptd_stack_groups *groups;
	pthread_mutex_t lock;
	void *by_stack;
	bool out_of_memory;
};

void ptd_stack_groups_fini(struct ptd_stack_groups *groups)
{
	ptd_vec_for_each(group, &groups->all) {
		ptd_vec_fini(&(*group)->tasks);
		ptd_backtrace_fini(&(*group)->trace);
		free(*group);
	}
	ptd_vec_fini(&groups->all);
}

static void keep_node(void *node)
{
	(void)node;
}

static void grouping_fini(struct grouping *grouping)
{
	tdestroy(grouping->by_stack, keep_node);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_stack(const void *left, const void *right)
{
	__auto_type a = &((const struct ptd_stack_group *)left)->trace.entries;
	__auto_type b = &((const struct ptd_stack_group *)right)->trace.entries;
	int order = compare_numbers(a->count, b->count);

	for (size_t i = 0; !order && i < a->count; i++)
		order = compare_numbers(a->items[i].at.ip, b->items[i].at.ip);
	return order;
}

static int by_arrival(const struct ptd_stack_group *a, const struct ptd_stack_group *b)
{
	return compare_numbers(a->when.since, b->when.since)		       ?:
		       compare_numbers((uintptr_t)a->ring, (uintptr_t)b->ring) ?:
		       ptd_pos_before(b->pos, a->pos) - ptd_pos_before(a->pos, b->pos);
}

static struct ptd_stack_group *get_group(struct grouping *grouping,
					 const struct ptd_stack_group *arrival)
{
	struct ptd_stack_group **known = tfind(arrival, &grouping->by_stack, by_stack), *group;

	if (known)
		return *known;
	if (!ptd_vec_reserve(&grouping->groups->all, 1) || !(group = calloc(1, sizeof(*group))))
		return NULL;
	grouping->groups->all.items[grouping->groups->all.count++] = group;
	ptd_vec_for_each(entry, &arrival->trace.entries)
		if (!ptd_vec_push(&group->trace.entries, *entry))
			return NULL;
	return tsearch(group, &grouping->by_stack, by_stack) ? group : NULL;
}

static int compare_tasks(const struct ptd_task *a, const struct ptd_task *b)
{
	return compare_numbers(a->pid, b->pid)	?:
		       strcmp(a->comm, b->comm) ?:
						  a->is_name_unsure - b->is_name_unsure;
}

static bool add_arrival(struct grouping *grouping, const struct ptd_stack_group *arrival)
{
	struct ptd_stack_group *group = get_group(grouping, arrival);
	struct ptd_backtrace last = arrival->trace;

	if (!group)
		return false;
	if (!group->count++ || by_arrival(arrival, group) > 0) {
		group->ring = arrival->ring;
		group->pos = arrival->pos;
		group->when = arrival->when;
		memcpy(group->trace.entries.items, last.entries.items,
		       last.entries.count * sizeof(*last.entries.items));
		last.entries = group->trace.entries;
		group->trace = last;
	}
	ptd_vec_for_each(known, &group->tasks) {
		if (!compare_tasks(&known->task, &last.task)) {
			known->count++;
			return true;
		}
	}
	return ptd_vec_push(&group->tasks, (struct ptd_task_count){ last.task, 1 });
}

static void take_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_stack_group arrival = { .ring = output->ring,
						 .pos = entry->pos,
						 .when = entry->when,
						 .trace = *entry->arrival.trace };
	struct grouping *grouping = output->ctx;

	pthread_mutex_lock(&grouping->lock);
	grouping->out_of_memory = grouping->out_of_memory || !add_arrival(grouping, &arrival);
	pthread_mutex_unlock(&grouping->lock);
}

static int by_task_count(const void *left, const void *right)
{
	const struct ptd_task_count *a = left, *b = right;

	return compare_numbers(b->count, a->count) ?: compare_tasks(&a->task, &b->task);
}

static int by_group_count(const void *left, const void *right)
{
	const struct ptd_stack_group *const *a = left, *const *b = right;

	return compare_numbers((*b)->count, (*a)->count) ?: by_arrival(*b, *a) ?: by_stack(*a, *b);
}

static enum ptd_status group_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	PTD_AUTO(ptd_listing_fini)
	struct ptd_listing listing = { &ptd_arrival_entries, .write = take_entry,
				       .count = PTD_COUNT_ALL, .scratch_size = 1, .ctx = job->ctx };
	PTD_AUTO(ptd_lister_fini)
	struct ptd_lister lister = { &listing, job->question, .scope = ptd_job_scope(job) };
	struct ptd_out unused = { 0 };

	PTD_TRY(ptd_lister_start(&lister, err));
	return lister.is_done ? PTD_OK : ptd_lister_write(&lister, UINT64_MAX, &unused, err);
}

enum ptd_status ptd_stack_groups_read(struct ptd_stack_groups *groups,
				      const struct ptd_question *question, struct ptd_error *err)
{
	PTD_AUTO(grouping_fini)
	struct grouping grouping = { groups, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct ptd_ring_work work = { question->scopes.count, group_ring, .ctx = &grouping };

	PTD_TRY(ptd_for_each_ring(question, &work, err));
	if (grouping.out_of_memory)
		return ptd_fail_memory(err);
	ptd_vec_for_each(group, &groups->all)
		qsort((*group)->tasks.items, (*group)->tasks.count, sizeof(struct ptd_task_count),
		      by_task_count);
	if (groups->all.count)
		qsort(groups->all.items, groups->all.count, sizeof(void *), by_group_count);
	return PTD_OK;
}
