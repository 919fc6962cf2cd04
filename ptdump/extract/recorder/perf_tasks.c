// SPDX-License-Identifier: GPL-2.0
/*
 * perf writes one record just before a task switch and one just after, each with PIDs but no name.
 * A name comes from the record of the last rename, or from the dump if none followed. Either is sure
 * only while every CPU's records are at hand, since a task may rename itself on any CPU.
 */
#include "extract/recorder/perf_tasks.h"

#include <stdio.h>
#include <string.h>

#define KTHREADD_PID 2
#define MAX_ANCESTORS 8

void ptd_perf_tasks_fini(struct ptd_perf_tasks *tasks)
{
	ptd_vec_fini(&tasks->namings);
}

void ptd_perf_tasks_begin(struct ptd_perf_tasks *tasks, bool has_all)
{
	tasks->last_tsc = 0;
	tasks->is_in_lapse = true;
	tasks->lacks_start = !has_all;
}

/* At the limit, the older half goes. */
static bool add_change(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes,
		       struct ptd_task_change change)
{
	if (changes->all.count == PTD_MAX_TASK_CHANGES) {
		struct ptd_task_change *first = changes->all.items;

		changes->all.count /= 2;
		memmove(first, first + changes->all.count, changes->all.count * sizeof(*first));
		first->kind = PTD_CHANGE_LAPSE;
		first->since = 0;
		tasks->whole_since = PTD_MAX(tasks->whole_since, first->by);
	}
	return ptd_vec_push(&changes->all, change);
}

/* Whether @record was written by the task that the list says was running. */
static bool fits(const struct ptd_task_change *last, const struct ptd_task_record *record)
{
	bool is_switching = last->by == PTD_TSC_NEVER;

	if (record->kind == PTD_TASK_RECORD_OUT && is_switching)
		return record->subject == last->pid;
	if (record->kind != PTD_TASK_RECORD_OUT && record->kind != PTD_TASK_RECORD_IN)
		return record->kind != PTD_TASK_RECORD_LOST;
	return record->current == last->pid || record->current < 0 || last->pid < 0;
}

static bool end_lapse(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes, uint64_t tsc,
		      int32_t pid)
{
	if (changes->all.count && ptd_vec_last(&changes->all)->by == PTD_TSC_NEVER)
		ptd_vec_last(&changes->all)->by = tasks->last_tsc;
	if (tsc != PTD_TSC_NEVER && (changes->all.count || tasks->lacks_start))
		tasks->whole_since = PTD_MAX(tasks->whole_since, tsc);
	tasks->is_in_lapse = false;
	return add_change(tasks, changes,
			  (struct ptd_task_change){ tasks->last_tsc, tsc, PTD_MAX(pid, -1),
						    .kind = PTD_CHANGE_LAPSE });
}

bool ptd_perf_tasks_take(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes,
			 const struct ptd_task_record *record)
{
	uint64_t tsc = PTD_MAX(record->tsc, tasks->last_tsc);
	struct ptd_task_change *last;

	tasks->lacks_start |= record->kind == PTD_TASK_RECORD_LOST;
	if ((tasks->is_in_lapse || !fits(ptd_vec_last(&changes->all), record)) &&
	    !end_lapse(tasks, changes, tsc, record->current))
		return false;
	tasks->last_tsc = tsc;
	last = ptd_vec_last(&changes->all);
	if (record->kind >= PTD_TASK_RECORD_NAME) {
		if (tasks->namings.count == PTD_MAX_SIDEBAND_ENTRIES / 8)
			tasks->lacks_names = true;
		else if (!ptd_vec_push(&tasks->namings, *record))
			return false;
	}
	if (last->by == PTD_TSC_NEVER) {
		last->by = record->kind == PTD_TASK_RECORD_IN ? tsc : last->by;
		return true;
	}
	if (record->kind == PTD_TASK_RECORD_OUT)
		return add_change(tasks, changes,
				  (struct ptd_task_change){ tsc, PTD_TSC_NEVER,
							    PTD_MAX(record->subject, -1),
							    .kind = PTD_CHANGE_SWITCH });
	if (record->kind == PTD_TASK_RECORD_NAME && record->subject == last->pid)
		return add_change(
			tasks, changes,
			(struct ptd_task_change){ tsc, tsc, last->pid, .kind = PTD_CHANGE_RENAME });
	return true;
}

bool ptd_perf_tasks_end(struct ptd_perf_tasks *tasks, struct ptd_task_changes *changes,
			bool reaches_dump)
{
	tasks->lacks_end |= !reaches_dump || (!changes->all.count && tasks->lacks_start);
	return reaches_dump || !changes->all.count || end_lapse(tasks, changes, PTD_TSC_NEVER, -1);
}

static bool is_whole_since(const struct ptd_perf_tasks *tasks, uint64_t tsc)
{
	return tsc >= tasks->whole_since && !tasks->lacks_end;
}

static int by_subject(const void *left, const void *right)
{
	const struct ptd_task_record *a = left, *b = right;

	if (a->subject != b->subject)
		return a->subject < b->subject ? -1 : 1;
	return (a->tsc > b->tsc) - (a->tsc < b->tsc);
}

/* Sets the last record of @pid that is not after @tsc, or NULL. True if a later one follows. */
static bool find_naming(const struct ptd_perf_tasks *tasks, int32_t pid, uint64_t tsc,
			const struct ptd_task_record **last)
{
	const struct ptd_task_record *all = tasks->namings.items,
				     key = { .tsc = tsc, .subject = pid };
	size_t low = ptd_bisect(i, tasks->namings.count, by_subject(&all[i], &key) <= 0);

	*last = low && all[low - 1].subject == pid ? &all[low - 1] : NULL;
	return low < tasks->namings.count && all[low].subject == pid;
}

static int compare_to_live(const void *pid, const void *live)
{
	int32_t a = *(const int32_t *)pid, b = ((const struct ptd_live_task *)live)->task.pid;

	return (a > b) - (a < b);
}

/* A new task has its parent's name, but for a kernel thread, which may get one with no record. */
static struct ptd_task task_at(const struct ptd_perf_tasks *tasks,
			       const struct ptd_capture *capture, int32_t pid, uint64_t tsc)
{
	struct ptd_task task = { .pid = pid };
	const struct ptd_live_task *live = NULL;
	const struct ptd_task_record *last;

	for (int ancestors = 0; pid > 0 && ancestors < MAX_ANCESTORS; ancestors++) {
		if (!find_naming(tasks, pid, tsc, &last) && capture->live_tasks.count)
			live = bsearch(&pid, capture->live_tasks.items, capture->live_tasks.count,
				       sizeof(*live), compare_to_live);
		if (last && last->kind == PTD_TASK_RECORD_NAME) {
			ptd_escape(task.comm, sizeof(task.comm), last->comm, sizeof(last->comm));
			tsc = last->tsc;
		} else if (live) {
			memcpy(task.comm, live->task.comm, sizeof(task.comm));
		}
		if (*task.comm || !last || last->current == KTHREADD_PID)
			break;
		pid = last->current;
		tsc = last->tsc;
	}
	task.is_name_unsure = *task.comm && (tasks->lacks_names || !is_whole_since(tasks, tsc)) &&
			      !(live && live->is_kernel_thread);
	return task;
}

/* One task's turn on a CPU, or the part of it that has one name. */
struct turn {
	int32_t pid;
	uint32_t cpu;
	struct ptd_task_change *change;
};

static int by_task_and_time(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->pid && a->change->by != b->change->by)
		return a->change->by < b->change->by ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	return (a->change > b->change) - (a->change < b->change);
}

static bool name_turn(const struct ptd_perf_tasks *tasks, struct ptd_capture *capture,
		      const struct turn *turn)
{
	__auto_type known = &capture->sideband.tasks;
	struct ptd_task task = task_at(tasks, capture, turn->pid, turn->change->by);
	const struct ptd_task *last = known->items && known->count ? ptd_vec_last(known) : NULL;

	if (!turn->pid)
		snprintf(task.comm, sizeof(task.comm), "swapper/%u", turn->cpu);
	if ((!last || last->pid != task.pid || last->is_name_unsure != task.is_name_unsure ||
	     strcmp(last->comm, task.comm)) &&
	    !ptd_vec_push(known, task))
		return false;
	turn->change->task = known->count - 1;
	return true;
}

/* An idle task never leaves its CPU, so for it only that CPU's records need be whole. */
static void find_sleep(const struct ptd_perf_tasks *tasks, const struct ptd_capture *capture,
		       const struct turn *before, const struct turn *turn)
{
	const struct ptd_task_change *first = capture->sideband.changes.items[turn->cpu].all.items;
	const struct ptd_task_change *away = before->change + 1;

	if (turn->pid < 0 || before->pid != turn->pid || before->cpu != turn->cpu ||
	    turn->change->kind != PTD_CHANGE_SWITCH || away >= turn->change ||
	    away->kind != PTD_CHANGE_SWITCH || (turn->pid && !is_whole_since(tasks, away->since)))
		return;
	for (const struct ptd_task_change *since = away; !turn->pid && since < turn->change;
	     since++)
		if (since->kind == PTD_CHANGE_LAPSE)
			return;
	turn->change->slept_at = away - first;
}

enum ptd_status ptd_perf_tasks_settle(struct ptd_perf_tasks *tasks, struct ptd_capture *capture,
				      struct ptd_error *err)
{
	__auto_type cpus = &capture->sideband.changes;
	PTD_AUTO(ptd_free_ptr) struct turn *turns = NULL;
	size_t count = 0;

	ptd_vec_for_each(cpu, cpus)
		count += cpu->all.count;
	turns = calloc(count + 1, sizeof(*turns));
	if (!turns)
		return ptd_fail_memory(err);
	count = 0;
	ptd_vec_for_each(cpu, cpus)
		ptd_vec_for_each(change, &cpu->all)
			turns[count++] = (struct turn){ change->pid, cpu - cpus->items, change };
	qsort(turns, count, sizeof(*turns), by_task_and_time);
	if (tasks->namings.count)
		qsort(tasks->namings.items, tasks->namings.count, sizeof(*tasks->namings.items),
		      by_subject);
	for (size_t i = 0; i < count; i++) {
		if (!name_turn(tasks, capture, &turns[i]))
			return ptd_fail_memory(err);
		if (i)
			find_sleep(tasks, capture, &turns[i - 1], &turns[i]);
	}
	return PTD_OK;
}
