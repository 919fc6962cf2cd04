// SPDX-License-Identifier: GPL-2.0
/* Reads the logger's sideband rings: task switches, text patches, and code that came and went. */
#include <string.h>

#include "extract/recorder/record.h"

#define MAX_ENTRY_BYTES 4096

union entry {
	struct ptd_record_stamp stamp;
	struct ptd_record_switch task_switch;
	struct ptd_record_sync sync;
	struct ptd_record_patch patch;
	struct ptd_record_code code;
};

struct kind {
	const char *name;
	size_t size;
	/* Appends to the list in @owner. False when memory is short. */
	bool (*add)(void *owner, const union entry *entry);
	bool (*is_sound)(const union entry *entry);
};

struct walk {
	struct ptd_kernel *kernel;
	const struct ptd_record_sideband *sideband;
	const struct kind *kind;
	uint64_t until; /* entries of a later TSC are not in the trace */
};

static struct ptd_task make_task(int32_t pid, const char *comm)
{
	struct ptd_task task = { .pid = PTD_MAX(pid, -1) };

	ptd_escape(task.comm, sizeof(task.comm), comm, 16);
	return task;
}

static bool add_switch(void *owner, const union entry *entry)
{
	const struct ptd_record_switch *from = &entry->task_switch;
	struct ptd_cpu_sideband *sideband = owner;

	return ptd_vec_push(&sideband->switches,
			    (struct ptd_switch){ from->stamp.tsc,
						 make_task(from->prev_pid, from->prev_comm),
						 make_task(from->next_pid, from->next_comm) });
}

static bool add_sync(void *owner, const union entry *entry)
{
	struct ptd_cpu_sideband *sideband = owner;

	return ptd_vec_push(&sideband->syncs,
			    (struct ptd_sync){ entry->stamp.tsc, entry->sync.patches });
}

static bool add_patch(void *owner, const union entry *entry)
{
	const struct ptd_record_patch *from = &entry->patch;
	struct ptd_patch patch = { .tsc = from->stamp.tsc, .addr = from->addr, .len = from->len };
	struct ptd_sideband *sideband = owner;

	memcpy(patch.old_bytes, from->old_bytes, patch.len);
	memcpy(patch.new_bytes, from->new_bytes, patch.len);
	return ptd_vec_push(&sideband->patches, patch);
}

static bool add_code(void *owner, const union entry *entry)
{
	const struct ptd_record_code *from = &entry->code;
	struct ptd_code_event event = { from->stamp.tsc, from->addr, from->size, from->gone, "" };
	struct ptd_sideband *sideband = owner;

	ptd_escape(event.name, sizeof(event.name), from->name, sizeof(from->name));
	return ptd_vec_push(&sideband->code_events, event);
}

static bool patch_is_sound(const union entry *entry)
{
	return entry->patch.len && entry->patch.len <= PTD_PATCH_BYTES &&
	       entry->patch.addr + entry->patch.len > entry->patch.addr;
}

static bool code_is_sound(const union entry *entry)
{
	return entry->code.addr + entry->code.size >= entry->code.addr;
}

static const struct kind switches = { "task switches", sizeof(struct ptd_record_switch), add_switch,
				      NULL };
static const struct kind syncs = { "core syncs", sizeof(struct ptd_record_sync), add_sync, NULL };
static const struct kind patches = { "text patches", sizeof(struct ptd_record_patch), add_patch,
				     patch_is_sound };
static const struct kind code = { "loaded code", sizeof(struct ptd_record_code), add_code,
				  code_is_sound };

static bool read_entry(const struct walk *walk, uint64_t index, union entry *entry)
{
	const struct ptd_record_sideband *sideband = walk->sideband;

	return ptd_kernel_read(walk->kernel,
			       sideband->entries +
				       index % sideband->nr_entries * sideband->entry_size,
			       entry, walk->kind->size) &&
	       entry->stamp.seq == index + 1 &&
	       (!walk->kind->is_sound || walk->kind->is_sound(entry));
}

/*
 * Finds the newest unbroken run. The crash can tear one entry: the newest, or the oldest, whose
 * slot it was taking. Returns whether nothing more than that is amiss.
 */
static bool find_run(const struct walk *walk, uint64_t *first, uint64_t *end)
{
	uint64_t count = walk->sideband->count,
		 oldest = count - PTD_MIN(count, walk->sideband->nr_entries);
	union entry entry;

	*end = count - (count && !read_entry(walk, count - 1, &entry));
	for (*first = *end; *first > oldest && read_entry(walk, *first - 1, &entry); --*first) {
		if (entry.stamp.tsc > walk->until && *first == *end)
			--*end;
	}
	return *first <= oldest + (count >= walk->sideband->nr_entries);
}

/* A running kernel goes on recording changes to code, even while its trace is paused. */
static bool is_being_written(const struct walk *walk)
{
	return walk->kernel->dump->pause && (walk->kind == &patches || walk->kind == &code);
}

static enum ptd_status read_sideband(const struct walk *walk, void *owner, uint64_t *lost,
				     uint64_t *budget, struct ptd_error *err)
{
	const struct ptd_record_sideband *sideband = walk->sideband;
	uint64_t wanted = PTD_MIN(sideband->count, sideband->nr_entries), end;
	union entry entry;

	PTD_TRY(ptd_check_cancel(walk->kernel->host, err));
	if (!sideband->count)
		return PTD_OK;
	*lost = sideband->count;
	if (wanted > *budget) {
		ptd_kernel_damage(walk->kernel, PTD_LOST_LONG_SIDEBAND, PTD_MAX_SIDEBAND_ENTRIES,
				  walk->kind->name);
		return PTD_OK;
	}
	*budget -= wanted;
	end = *lost;
	if (!sideband->nr_entries || sideband->entry_size < walk->kind->size ||
	    sideband->entry_size > MAX_ENTRY_BYTES ||
	    (!find_run(walk, lost, &end) && !is_being_written(walk)))
		ptd_kernel_damage(walk->kernel, PTD_LOST_SIDEBAND, 0, walk->kind->name);
	for (uint64_t i = *lost; i < end && read_entry(walk, i, &entry); i++) {
		if (!walk->kind->add(owner, &entry))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

static bool add_lapse(struct ptd_cpu_sideband *sideband, uint64_t tsc)
{
	struct ptd_task none = { .pid = PTD_LAPSE_PID };

	return ptd_vec_push(
		&sideband->switches,
		(struct ptd_switch){ PTD_MAX(tsc, ptd_vec_last(&sideband->switches)->tsc), none,
				     none });
}

/*
 * Puts before a CPU's switches the older ones that were kept with its trace. A copy holds only the
 * entries of its own time, so a short run there is no damage.
 */
static enum ptd_status prepend_kept(struct ptd_kernel *kernel,
				    const struct ptd_record_kept_list *list,
				    struct ptd_cpu_sideband *sideband, uint64_t *budget,
				    struct ptd_error *err)
{
	struct ptd_cpu_sideband all = { 0 };
	uint64_t next = 0, whole_until = 0, first, end;
	bool has_room = true;
	union entry entry;

	ptd_vec_for_each(kept, list) {
		struct walk walk = { kernel, &kept->switches, &switches, UINT64_MAX };

		if (!kept->switches.nr_entries || kept->switches.nr_entries >= *budget ||
		    kept->switches.entry_size < switches.size)
			continue;
		find_run(&walk, &first, &end);
		first = PTD_MAX(first, next);
		if (first >= PTD_MIN(end, sideband->switches_lost))
			continue;
		*budget -= end - first + 1;
		if (!all.switches.count)
			all.switches_lost = first;
		else if (first > next)
			has_room &= add_lapse(&all, whole_until);
		for (next = first; next < PTD_MIN(end, sideband->switches_lost) &&
				   read_entry(&walk, next, &entry);
		     next++)
			has_room &= add_switch(&all, &entry);
		whole_until = next == kept->switches.count ? kept->end_tsc : 0;
	}
	if (!all.switches.count)
		return has_room ? PTD_OK : ptd_fail_memory(err);
	if (next < sideband->switches_lost)
		has_room &= add_lapse(&all, whole_until);
	ptd_vec_for_each(task_switch, &sideband->switches)
		has_room &= ptd_vec_push(&all.switches, *task_switch);
	ptd_vec_fini(&sideband->switches);
	sideband->switches = all.switches;
	sideband->switches_lost = all.switches_lost;
	return has_room ? PTD_OK : ptd_fail_memory(err);
}

enum ptd_status ptd_read_shared_sideband(struct ptd_kernel *kernel, const struct ptd_record *record,
					 uint64_t *budget, struct ptd_error *err)
{
	struct ptd_sideband *sideband = &kernel->capture->sideband;

	sideband->switch_fn = record->switch_fn;
	sideband->sync_fn = record->sync_fn;
	PTD_TRY(read_sideband(&(struct walk){ kernel, &record->patches, &patches, UINT64_MAX },
			      sideband, &sideband->patches_lost, budget, err));
	return read_sideband(&(struct walk){ kernel, &record->code, &code, UINT64_MAX }, sideband,
			     &sideband->code_events_lost, budget, err);
}

enum ptd_status ptd_read_cpu_sideband(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
				      const struct ptd_record_kept_list *kept, unsigned int cpu,
				      uint64_t *budget, struct ptd_error *err)
{
	bool stopped = entry->state == PTD_RECORD_FROZEN || entry->state == PTD_RECORD_STOPPED;
	uint64_t until = stopped && entry->stop_tsc ? entry->stop_tsc : UINT64_MAX;
	struct ptd_cpu_sideband *sideband = &kernel->capture->sideband.cpus.items[cpu];

	sideband->traced = true;
	PTD_TRY(read_sideband(&(struct walk){ kernel, &entry->switches, &switches, until },
			      sideband, &sideband->switches_lost, budget, err));
	PTD_TRY(prepend_kept(kernel, kept, sideband, budget, err));
	return read_sideband(&(struct walk){ kernel, &entry->syncs, &syncs, until }, sideband,
			     &sideband->syncs_lost, budget, err);
}
