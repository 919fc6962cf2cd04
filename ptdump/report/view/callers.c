// SPDX-License-Identifier: GPL-2.0
/* The callers view: every entry to a function, with its time, task, position and call stack. */
#include <inttypes.h>

#include "query/list/stack_groups.h"
#include "report/json/stacks.h"
#include "report/text/backtrace.h"
#include "report/list/list_view.h"
#include "report/view/views.h"

#define MAX_ROWS 64
#define LISTED_TASKS 6

static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	const struct ptd_move *move = entry->arrival.move;
	struct ptd_out *out = output->out;

	ptd_out_stamp(output, entry);
	ptd_out_blamed_place(out, capture, entry->arrival.faults ? move->from : move->to);
	ptd_out_puts(out, " on ");
	ptd_out_ring(out, output->ring);
	ptd_out_puts(out, ", task ");
	ptd_out_task(out, &entry->arrival.trace->task);
	if (move->kind == PTD_MOVE_JUMP) {
		ptd_out_puts(out, ", by a jump from ");
		ptd_out_blamed_place(out, capture, move->from);
	}
	ptd_out_puts(out, entry->arrival.faults ? ", where it faults\n" : "\n");
	ptd_backtrace_write(out, output->question, entry->arrival.trace, MAX_ROWS);
}

/* That there is no entry is a claim about the gaps too. In JSON it is made by saying nothing. */
static void write_absence(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_ring *ring)
{
	uint32_t gaps = ptd_question_shown_gaps(question, ring);

	if (!question->query->json)
		ptd_out_puts(out, ptd_ring_failed(ring) ?
					  "-- its ring cannot be read\n" :
					  "-- no entry to it is in this part of the trace\n");
	for (size_t gap = PTD_GAP_FILTER; gap < PTD_GAP_KINDS; gap++) {
		if (!(gaps >> gap & 1) || ptd_gaps[gap].is_remark)
			continue;
		if (question->query->json)
			ptd_warn(question->engine->host, "dump.%s: an entry may lie in a gap: %s",
				 ring->name, ptd_gaps[gap].text);
		else
			ptd_out_printf(out, "-- one may lie in a gap: %s\n", ptd_gaps[gap].text);
	}
}

static void end_ring(struct ptd_out *out, const struct ptd_lister *lister)
{
	if (!lister->count)
		write_absence(out, lister->question, lister->scope->ring);
}

static void write_group(struct ptd_out *out, const struct ptd_question *question,
			const struct ptd_stack_group *group)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	ptd_out_printf(out, "%" PRIu64 " time%s, last at %s %s, task%s ", group->count,
		       group->count > 1 ? "s" : "",
		       ptd_time_text(time, question->capture, group->when.since),
		       ptd_pos_text(pos, group->ring, group->pos),
		       group->tasks.count > 1 ? "s" : "");
	for (size_t i = 0; i < PTD_MIN(group->tasks.count, LISTED_TASKS); i++) {
		ptd_out_puts(out, i ? ", " : "");
		ptd_out_task(out, &group->tasks.items[i].task);
	}
	if (group->tasks.count > LISTED_TASKS)
		ptd_out_printf(out, " and %zu more", group->tasks.count - LISTED_TASKS);
	ptd_out_puts(out, "\n");
	ptd_backtrace_write(out, question, &group->trace, MAX_ROWS);
}

static void write_group_json(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_stack_group *group)
{
	json_t *tasks = json_array();

	ptd_vec_for_each(one, &group->tasks)
		ptd_json_append(&tasks, json_pack("{so sI}", "task", ptd_json_task(&one->task),
						  "count", (json_int_t)one->count));
	ptd_json_write_entry(
		out, "group",
		ptd_json_join(json_pack("{sI so so so so}", "count", (json_int_t)group->count,
					"tasks", tasks, "cpu", ptd_json_cpu(group->ring), "time",
					ptd_json_time(question->capture, group->when.since),
					"position", ptd_json_position(group->ring, group->pos)),
			      ptd_json_backtrace(question, &group->trace, UINT64_MAX)));
}

static enum ptd_status show_groups(const struct ptd_question *question, struct ptd_out *out,
				   struct ptd_error *err)
{
	PTD_AUTO(ptd_stack_groups_fini) struct ptd_stack_groups groups = { 0 };

	PTD_TRY(ptd_stack_groups_read(&groups, question, err));
	for (size_t i = 0; i < PTD_MIN(groups.all.count, question->query->count ?: SIZE_MAX); i++)
		(question->query->json ? write_group_json : write_group)(out, question,
									 groups.all.items[i]);
	for (size_t i = 0; !groups.all.count && i < question->scopes.count; i++) {
		ptd_out_heading(out, question, &question->scopes.items[i]);
		write_absence(out, question, question->scopes.items[i].ring);
	}
	return PTD_OK;
}

enum ptd_status ptd_view_callers(const struct ptd_question *question, struct ptd_out *out,
				 struct ptd_error *err)
{
	static const struct ptd_list_view view = {
		.source = &ptd_arrival_entries,
		.write = write_entry,
		.default_count = PTD_COUNT_ALL,
		.end_ring = end_ring,
	};

	if (question->query->group)
		return show_groups(question, out, err);
	return ptd_list_view_show(&view, question, out, err);
}
