// SPDX-License-Identifier: GPL-2.0
/* The section of capture.bin that no flow depends on: host, date, tasks and variables. */
#include "saved/store_triage.h"

static void store_log_layout(struct ptd_wire *wire, struct ptd_capture *capture)
{
	ptd_vec_for_each(line, &capture->log) {
		ptd_wire_field(wire, line->order);
		ptd_wire_field(wire, line->goes_on);
		ptd_wire_string(wire, &line->with_tabs, false);
	}
}

static void store_report(struct ptd_wire *wire, struct ptd_crash_report *report)
{
	ptd_wire_field(wire, report->kind);
	ptd_wire_field(wire, report->ns);
	ptd_wire_field(wire, report->ip);
	ptd_wire_field(wire, report->frames.count);
	if (!ptd_wire_require(wire,
			      report->kind < PTD_CRASH_KINDS &&
				      report->frames.count <= PTD_MAX_LOGGED_FRAMES,
			      "the report of the crash is impossible"))
		return;
	ptd_vec_for_each(frame, &report->frames) {
		ptd_wire_field(wire, frame->ip);
		ptd_wire_field(wire, frame->was_interrupted);
	}
}

static void store_named_task(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_task *task = item;

	(void)unused;
	ptd_wire_field(wire, task->pid);
	ptd_wire_chars(wire, task->comm, sizeof(task->comm));
	ptd_wire_field(wire, task->is_name_unsure);
}

static void store_live_task(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_live_task *live = item;

	ptd_wire_field(wire, live->addr);
	store_named_task(wire, &live->task, unused);
}

static void store_change(struct ptd_wire *wire, void *item, void *ctx)
{
	const struct ptd_sideband *sideband = ctx;
	struct ptd_task_change *change = item;
	uint64_t lasted;

	ptd_wire_field(wire, change->kind);
	ptd_wire_field(wire, change->since);
	lasted = ptd_wire_number(wire, change->by - change->since);
	ptd_wire_field(wire, change->task);
	ptd_wire_field(wire, change->slept_at);
	if (!wire->out && ptd_wire_require(wire,
					   change->kind <= PTD_CHANGE_RENAME &&
						   change->task < sideband->tasks.count,
					   "a change of task is impossible")) {
		change->by = change->since + lasted;
		change->pid = sideband->tasks.items[change->task].pid;
	}
}

static void store_changes(struct ptd_wire *wire, void *item, void *sideband)
{
	ptd_wire_list(wire, &((struct ptd_task_changes *)item)->all, PTD_MAX_TASK_CHANGES,
		      store_change, sideband);
}

/* As they are in memory. Returns where they lie in the file, when reading. */
static void *store_array(struct ptd_wire *wire, void *items, size_t *count, size_t size)
{
	uint64_t stored = ptd_wire_number(wire, *count);

	if (wire->out) {
		if (stored)
			ptd_out_write(wire->out, items, stored * size);
		return items;
	}
	items = (void *)ptd_wire_take(wire, PTD_MIN(stored, UINT32_MAX) * size);
	*count = items ? PTD_MIN(stored, UINT32_MAX) : 0;
	return items;
}

void ptd_store_triage(struct ptd_wire *wire, struct ptd_capture *capture)
{
	struct ptd_sideband *sideband = &capture->sideband;
	struct ptd_data_names *names = &capture->data_names;

	ptd_wire_chars(wire, capture->machine.host, sizeof(capture->machine.host));
	ptd_wire_field(wire, capture->machine.date);
	ptd_wire_field(wire, capture->machine.running_cpus);
	store_log_layout(wire, capture);
	ptd_wire_field(wire, capture->is_shared);
	store_report(wire, &capture->shared_report);
	ptd_wire_list(wire, &capture->live_tasks, PTD_MAX_LIVE_TASKS + PTD_MAX_CPUS,
		      store_live_task, NULL);
	ptd_wire_list(wire, &sideband->tasks, PTD_MAX_SIDEBAND_ENTRIES, store_named_task, NULL);
	ptd_wire_list(wire, &sideband->changes, capture->machine.nr_cpus, store_changes, sideband);
	names->table.items = store_array(wire, names->table.items, &names->table.count,
					 sizeof(*names->table.items));
	names->text.items = store_array(wire, names->text.items, &names->text.count, 1);
}
