// SPDX-License-Identifier: GPL-2.0
/* Finds when the task given to -p ran. */
#include "query/question.h"

#include <inttypes.h>
#include <stdio.h>

#define LISTED_TASKS 12

struct task_search {
	int32_t pid;
	struct ptd_scope *scope;
	bool is_running, has_moved, out_of_memory;
	bool is_known; /* the task that is running */
	uint64_t counted, insns, unknown_insns; /* in this ring; in all; and with no known task */
	/* For the error message. */
	struct ptd_task others[LISTED_TASKS];
	size_t other_count;
};

bool ptd_scope_has_task_at(const struct ptd_scope *scope, struct ptd_pos pos)
{
	size_t low = 0, high = scope->ranges.count;

	while (low < high) {
		size_t mid = (low + high) / 2;

		if (ptd_pos_before(pos, scope->ranges.items[mid].end))
			high = mid;
		else
			low = mid + 1;
	}
	return low < scope->ranges.count && !ptd_pos_before(pos, scope->ranges.items[low].start);
}

static void remember(struct task_search *search, const struct ptd_task *task)
{
	for (size_t i = 0; i < search->other_count; i++)
		if (search->others[i].pid == task->pid)
			return;
	if (search->other_count < LISTED_TASKS)
		search->others[search->other_count++] = *task;
}

static void note_task(struct task_search *search, const struct ptd_task *task, struct ptd_pos pos)
{
	bool is_running = task && task->pid == search->pid;

	if (task)
		remember(search, task);
	if (is_running && !search->is_running)
		search->out_of_memory |= !ptd_vec_push(&search->scope->ranges,
						       (struct ptd_range){ pos, PTD_POS_MAX });
	else if (!is_running && search->is_running && !search->out_of_memory)
		ptd_vec_last(&search->scope->ranges)->end = pos;
	search->is_running = is_running;
}

static void count_up_to(struct task_search *search, uint64_t index)
{
	search->insns += index - search->counted;
	search->unknown_insns += search->is_known ? 0 : index - search->counted;
	search->counted = index;
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct task_search *search = ctx;
	const struct ptd_task *task = ptd_cpu_task(cpu);
	bool from_start = !search->has_moved && !cpu->stack.id;

	search->is_known |= from_start && task;
	count_up_to(search, move->index);
	search->is_known = task;
	search->has_moved = true;
	note_task(search, task, from_start ? (struct ptd_pos){ 0 } : move->pos);
}

static enum ptd_status search_ring(struct ptd_question *question, struct task_search *search,
				   struct ptd_error *err)
{
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = ptd_scope_replay(question, search->scope, PTD_OUTER_FRAMES);

	replay.first = 0;
	replay.listener = (struct ptd_listener){ .on_move = on_move,
						 .ctx = search,
						 .wanted = PTD_ALL_MOVES & ~PTD_MOVES(UNWIND) };
	PTD_TRY(ptd_replay_run(&replay, err));
	count_up_to(search, PTD_MAX(ptd_replay_cpu(&replay)->index, search->counted));
	return search->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

enum ptd_status ptd_question_find_task(struct ptd_question *question, struct ptd_error *err)
{
	struct task_search search = { .pid = question->query->pid };
	char unknown[80] = "";
	bool found = false;

	ptd_vec_for_each(scope, &question->scopes) {
		search.scope = scope;
		search.is_running = search.has_moved = search.is_known = false;
		search.counted = 0;
		scope->by_task = true;
		PTD_TRY(search_ring(question, &search, err));
		found |= scope->ranges.count;
	}
	if (search.unknown_insns)
		snprintf(unknown, sizeof(unknown),
			 "%" PRIu64 "%% of the instructions have no known task",
			 (100 * search.unknown_insns - 1) / search.insns + 1);
	if (found && *unknown)
		ptd_warn(question->engine->host, "%s, so task %d may have run more than is shown",
			 unknown, search.pid);
	if (found)
		return PTD_OK;
	ptd_error_set(err, "task %d is not known to have run in this view%s%s%s", search.pid,
		      *unknown ? ", but " : "", unknown,
		      search.other_count ? "; known tasks include" : "");
	for (size_t i = 0; i < search.other_count; i++)
		ptd_error_set(err, "%s%s %d (%s)", err->message, i ? "," : "", search.others[i].pid,
			      search.others[i].comm);
	return PTD_NOT_FOUND;
}
