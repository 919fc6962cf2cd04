// SPDX-License-Identifier: GPL-2.0
/* Cuts a ring into runs. */
#include "query/runs.h"

#include "decode/flow/locate.h"

struct run_reader {
	struct ptd_runs *runs;
	uint64_t start_index; /* of the last run */
	bool has_moved, out_of_memory;
};

void ptd_runs_fini(struct ptd_runs *runs)
{
	ptd_vec_fini(&runs->all);
}

/* The index has an idle task of its own, and may be dropped before the runs are. */
static const struct ptd_task *lasting_task(struct ptd_runs *runs, const struct ptd_cpu *cpu)
{
	const struct ptd_task *task = ptd_cpu_task(cpu);

	if (!cpu->lookahead || task != &cpu->lookahead->idle)
		return task;
	runs->idle = *task;
	return &runs->idle;
}

static bool is_same_task(const struct ptd_task *a, const struct ptd_task *b)
{
	return a == b || (a && b && a->pid == b->pid && !strcmp(a->comm, b->comm));
}

static void end_run(struct run_reader *reader, struct ptd_pos pos, struct ptd_when when,
		    uint64_t index)
{
	struct ptd_run *last = ptd_vec_last(&reader->runs->all);

	last->range.end = pos;
	last->end = when;
	last->insns = index - PTD_MIN(index, reader->start_index);
	reader->start_index = index;
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct run_reader *reader = ctx;
	struct ptd_run *last = ptd_vec_last(&reader->runs->all);
	struct ptd_run run = { lasting_task(reader->runs, cpu), PTD_GAP_KINDS,
			       move->kind == PTD_MOVE_SWITCH, .range.start = move->pos,
			       .start = move->when };

	if (!reader->has_moved && !cpu->stack.id)
		last->task = run.task;
	reader->has_moved = true;
	if (cpu->is_away && cpu->away_for > PTD_GAP_GUEST && cpu->away_for != PTD_GAP_EITHER) {
		run.task = NULL;
		run.gap = cpu->away_for;
	}
	if (!run.is_switched_in && run.gap == last->gap && is_same_task(run.task, last->task))
		return;
	end_run(reader, move->pos, move->when, move->index);
	reader->out_of_memory |= !ptd_vec_push(&reader->runs->all, run);
}

enum ptd_status ptd_runs_read(struct ptd_runs *runs, const struct ptd_question *question,
			      const struct ptd_scope *scope, struct ptd_error *err)
{
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = ptd_scope_replay(question, scope, PTD_OUTER_FRAMES);
	const struct ptd_cpu *cpu = ptd_replay_cpu(&replay);
	uint64_t since = ptd_ring_times(question->capture, scope->ring).since;
	struct run_reader reader = { .runs = runs };

	if (!ptd_vec_push(&runs->all,
			  (struct ptd_run){ .gap = PTD_GAP_KINDS,
					    .range.start.psb = ptd_next_psb(scope->ring, 0),
					    .start = { since, since } }))
		return ptd_fail_memory(err);
	replay.first = 0;
	replay.listener = (struct ptd_listener){ .on_move = on_move,
						 .ctx = &reader,
						 .wanted = PTD_ALL_MOVES & ~PTD_MOVES(UNWIND) };
	PTD_TRY(ptd_replay_run(&replay, err));
	if (!reader.has_moved)
		runs->all.items[0].task = lasting_task(runs, cpu);
	end_run(&reader, PTD_POS_MAX, cpu->when, cpu->index);
	runs->all.count -= !reader.has_moved && !cpu->index;
	return reader.out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}
