// SPDX-License-Identifier: GPL-2.0
/* Finds when the task given to -p ran. */
#include "query/question.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "query/each_ring.h"
#include "query/nearest.h"
#include "query/runs.h"

#define LISTED_TASKS 12
/* The kernel cuts a task's name to this. */
#define NAME_BYTES 15

struct task_search {
	const struct ptd_task_choice *choice;
	uint64_t insns, unknown_insns;
	/* For the error message: the nearest first. */
	struct known_task {
		struct ptd_task task;
		uint64_t distance;
	} others[LISTED_TASKS];
	size_t other_count;
};

bool ptd_scope_has_task_at(const struct ptd_scope *scope, struct ptd_pos pos)
{
	size_t low = ptd_bisect(i, scope->ranges.count,
				!ptd_pos_before(pos, scope->ranges.items[i].end));

	return low < scope->ranges.count && !ptd_pos_before(pos, scope->ranges.items[low].start);
}

bool ptd_question_has_task(const struct ptd_question *question, const struct ptd_task *task)
{
	const struct ptd_task_choice *choice = &question->task;

	if (choice->kind == PTD_TASK_BY_PID)
		return (uint64_t)task->pid == choice->number;
	return *task->comm && (!strcmp(choice->name, task->comm) ||
			       !fnmatch(choice->name, task->comm, FNM_NOESCAPE) ||
			       (strlen(task->comm) == NAME_BYTES &&
				!strncmp(choice->name, task->comm, NAME_BYTES)));
}

static uint64_t difference(uint64_t a, uint64_t b)
{
	return PTD_MAX(a, b) - PTD_MIN(a, b);
}

static void remember(struct task_search *search, const struct ptd_task *task)
{
	struct ptd_nearest name = { .wanted = search->choice->name };
	struct known_task new = { *task, difference(task->pid, search->choice->number) };
	size_t at = search->other_count;

	for (size_t i = 0; i < search->other_count; i++)
		if (search->others[i].task.pid == task->pid &&
		    !strcmp(search->others[i].task.comm, task->comm))
			return;
	if (search->choice->kind == PTD_TASK_BY_NAME) {
		ptd_nearest_add(&name, task->comm);
		new.distance = *task->comm ? name.best[0].distance : UINT64_MAX;
	}
	search->other_count += at < LISTED_TASKS;
	for (; at && search->others[at - 1].distance > new.distance; at--)
		if (at < LISTED_TASKS)
			search->others[at] = search->others[at - 1];
	if (at < LISTED_TASKS)
		search->others[at] = new;
}

static enum ptd_status search_ring(const struct ptd_ring_job *job, struct ptd_error *err)
{
	const struct ptd_question *question = job->question;
	struct ptd_scope *scope = &question->scopes.items[job->number];
	struct task_search *search = (struct task_search *)job->ctx + job->number;
	PTD_AUTO(ptd_runs_fini) struct ptd_runs runs = { 0 };

	search->choice = &question->task;
	scope->by_task = true;
	PTD_TRY(ptd_runs_read(&runs, question, scope, err));
	ptd_vec_for_each(run, &runs.all) {
		bool is_known = run->task &&
				(*run->task->comm || search->choice->kind == PTD_TASK_BY_PID);

		search->insns += run->insns;
		search->unknown_insns += is_known ? 0 : run->insns;
		if (!run->task)
			continue;
		remember(search, run->task);
		if (ptd_question_has_task(question, run->task) &&
		    !ptd_vec_push(&scope->ranges, run->range))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

/* All idle tasks have PID 0, and so go by their names. */
static enum ptd_status resolve_address(const struct ptd_capture *capture,
				       struct ptd_task_choice *choice, struct ptd_error *err)
{
	const struct ptd_live_task *nearest = NULL;

	ptd_vec_for_each(live, &capture->live_tasks)
		if (!nearest || difference(live->addr, choice->number) <
					difference(nearest->addr, choice->number))
			nearest = live;
	if (!nearest)
		return ptd_fail(err, PTD_NOT_FOUND,
				"the addresses of tasks are not known here; give a PID or a name");
	if (nearest->addr != choice->number)
		return ptd_fail(err, PTD_NOT_FOUND,
				"no task that is known to have run is at %016" PRIx64
				"; the nearest is %d (%s), at %016" PRIx64,
				choice->number, nearest->task.pid, nearest->task.comm,
				nearest->addr);
	choice->kind = nearest->task.pid ? PTD_TASK_BY_PID : PTD_TASK_BY_NAME;
	choice->number = nearest->task.pid;
	snprintf(choice->name, sizeof(choice->name), "%s", nearest->task.comm);
	return PTD_OK;
}

static enum ptd_status tell(const struct ptd_question *question, const struct task_search *search,
			    bool is_found, struct ptd_error *err)
{
	char unknown[80] = "", task[sizeof(search->choice->name) + 2];

	if (search->choice->kind == PTD_TASK_BY_PID)
		snprintf(task, sizeof(task), "%" PRIu64, search->choice->number);
	else
		snprintf(task, sizeof(task), "'%s'", search->choice->name);
	if (search->unknown_insns)
		snprintf(unknown, sizeof(unknown),
			 "%" PRIu64 "%% of the instructions have no known task%s",
			 (100 * search->unknown_insns - 1) / search->insns + 1,
			 search->choice->kind == PTD_TASK_BY_NAME ? " name" : "");
	if (is_found && *unknown)
		ptd_warn(question->engine->host, "%s, so task %s may have run more than is shown",
			 unknown, task);
	if (is_found)
		return PTD_OK;
	ptd_error_set(err, "task %s is not known to have run in this view%s%s%s", task,
		      *unknown ? ", but " : "", unknown,
		      search->other_count ? "; known tasks include, nearest first," : "");
	for (size_t i = 0; i < search->other_count; i++) {
		const struct ptd_task *other = &search->others[i].task;

		ptd_error_set(err, "%s%s %d (%s)", err->message, i ? "," : "", other->pid,
			      *other->comm ? other->comm : "?");
	}
	return PTD_NOT_FOUND;
}

enum ptd_status ptd_question_find_task(struct ptd_question *question, struct ptd_error *err)
{
	struct task_search search = { .choice = &question->task };
	PTD_AUTO(ptd_free_ptr)
	struct task_search *rings = calloc(question->scopes.count + 1, sizeof(*rings));
	struct ptd_ring_work work = { question->scopes.count, search_ring, .ctx = rings };
	bool is_found = false;

	if (!rings)
		return ptd_fail_memory(err);
	question->task = question->query->task;
	if (question->task.kind == PTD_TASK_BY_ADDRESS)
		PTD_TRY(resolve_address(question->capture, &question->task, err));
	PTD_TRY(ptd_for_each_ring(question, &work, err));
	for (size_t i = 0; i < question->scopes.count; i++) {
		search.insns += rings[i].insns;
		search.unknown_insns += rings[i].unknown_insns;
		for (size_t other = 0; other < rings[i].other_count; other++)
			remember(&search, &rings[i].others[other].task);
		is_found |= question->scopes.items[i].ranges.count;
	}
	return tell(question, &search, is_found, err);
}
