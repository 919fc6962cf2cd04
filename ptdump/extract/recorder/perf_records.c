// SPDX-License-Identifier: GPL-2.0
/*
 * Reads changes to code, and task switches, from perf's data rings.
 *
 * Beside each trace ring perf has a small ring of records, which keeps those that it has read until
 * they are overwritten. A TEXT_POKE record has a patch's old bytes, and goes to the ring of the CPU
 * that patched. So the record of patches is whole only from the time that every CPU's ring reaches
 * back to. The layouts are ABI: see perf_event_open(2).
 */
#include "extract/recorder/perf_records.h"

#include <string.h>

#include "extract/kernel/steps.h"

#define MAX_DATA_BYTES (16u << 20)
#define WORD 8

#define ATTR_COMM (1ull << 9)
#define ATTR_SAMPLE_ID_ALL (1ull << 18)
#define ATTR_USE_CLOCKID (1ull << 25)
#define ATTR_CONTEXT_SWITCH (1ull << 26)
#define ATTR_WRITE_BACKWARD (1ull << 27)
#define ATTR_TEXT_POKE (1ull << 33)
#define SAMPLE_TID (1ull << 1)
#define SAMPLE_TIME (1ull << 2)
#define KSYMBOL_UNREGISTER 1
#define MISC_SWITCH_OUT (1u << 13)
#define EVENT_ACTIVE 1

enum record_type {
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_FORK = 7,
	RECORD_AUX = 11,
	RECORD_ITRACE_START = 12,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_TEXT_POKE = 20,
	RECORD_TYPES = 64,
};

struct attr {
	uint64_t unused[3], sample_type, read_format, flags;
};

struct record {
	uint32_t type;
	uint16_t misc, size;
	union {
		struct {
			uint64_t addr;
			uint16_t old_len, new_len;
			uint8_t bytes[];
		} poke;
		struct {
			uint64_t addr;
			uint32_t len;
			uint16_t type, flags;
			char name[];
		} symbol;
		struct {
			int32_t pid, tid;
			char comm[];
		} task;
		struct {
			int32_t pid, ppid, tid, ptid;
		} fork;
	};
};

struct data_reader {
	struct ptd_kernel *kernel;
	struct ptd_perf_tasks *tasks;
	struct ptd_cpuset patches_read, switches_read;
	uint64_t last_owner;
	/* Of the ring that is being read. */
	uint64_t asked; /* the flags of those of its events that follow a whole CPU */
	bool is_stopped; /* the one that asks for switches is no longer active */
	bool takes_patches;
	struct ptd_task_changes *changes; /* NULL if those are not wanted */
};

/* The size of what comes before a record's TID and time, or 0 if it is of no use to us. */
static size_t body_size(const struct record *record)
{
	static const uint8_t fixed[RECORD_TYPES] = {
		[RECORD_LOST] = 24,    [RECORD_COMM] = 16,
		[RECORD_EXIT] = 32,    [RECORD_FORK] = 32,
		[RECORD_AUX] = 32,     [RECORD_ITRACE_START] = 16,
		[RECORD_SWITCH] = 8,   [RECORD_SWITCH_CPU_WIDE] = 16,
		[RECORD_KSYMBOL] = 24, [RECORD_TEXT_POKE] = offsetof(struct record, poke.bytes),
	};
	size_t size = fixed[record->type];

	if (size >= record->size)
		return 0;
	if (record->type == RECORD_TEXT_POKE)
		size += record->poke.old_len + record->poke.new_len;
	else if (record->type == RECORD_COMM || record->type == RECORD_KSYMBOL)
		size += strnlen((const char *)record + size, record->size - size) + 1;
	return (size + WORD - 1) / WORD * WORD;
}

static uint64_t time_of(const struct ptd_capture *capture, const struct record *record)
{
	size_t body = body_size(record);

	if (!body || body + 2 * WORD > record->size)
		return PTD_TSC_UNKNOWN;
	return ptd_ns_to_tsc(capture, ((const int64_t *)record)[body / WORD + 1]);
}

/* Code that is new has no old bytes, and code that is freed no new ones. */
static bool add_patches(struct ptd_sideband *sideband, const struct record *record, uint64_t tsc)
{
	const uint8_t *old = record->poke.bytes;
	size_t len = record->poke.old_len;
	const uint8_t *new = record->poke.new_len == len ? old + len : old;

	for (size_t at = 0; at < len && record->poke.addr + len > record->poke.addr;
	     at += PTD_PATCH_BYTES) {
		struct ptd_patch patch = { .tsc = tsc,
					   .addr = record->poke.addr + at,
					   .len = PTD_MIN(len - at, PTD_PATCH_BYTES) };

		memcpy(patch.old_bytes, old + at, patch.len);
		memcpy(patch.new_bytes, new + at, patch.len);
		if (!ptd_vec_push(&sideband->patches, patch))
			return false;
	}
	return true;
}

static bool add_code_event(struct ptd_sideband *sideband, const struct record *record, uint64_t tsc)
{
	struct ptd_code_event event = { .tsc = tsc,
					.addr = record->symbol.addr,
					.size = record->symbol.len,
					.gone = record->symbol.flags & KSYMBOL_UNREGISTER };

	ptd_escape(event.name, sizeof(event.name), record->symbol.name, PTD_MODULE_NAME_BYTES);
	return ptd_vec_push(&sideband->code_events, event);
}

/* @record has a time, and so the PIDs before that. */
static bool add_task_record(struct data_reader *reader, const struct record *record, uint64_t tsc)
{
	size_t body = body_size(record);
	struct ptd_task_record said = { .tsc = tsc,
					.current = ((const int32_t *)record)[body / 4 + 1],
					.subject = record->task.tid };

	if (record->type == RECORD_LOST) {
		said.kind = PTD_TASK_RECORD_LOST;
	} else if (record->type == RECORD_SWITCH_CPU_WIDE) {
		said.kind = record->misc & MISC_SWITCH_OUT ? PTD_TASK_RECORD_OUT :
							     PTD_TASK_RECORD_IN;
	} else if (record->type == RECORD_COMM) {
		said.kind = PTD_TASK_RECORD_NAME;
		memcpy(said.comm, record->task.comm,
		       PTD_MIN(sizeof(said.comm), body - offsetof(struct record, task.comm)));
	} else if (record->type == RECORD_FORK) {
		said.kind = PTD_TASK_RECORD_FORK;
		said.subject = record->fork.tid;
	}
	return ptd_perf_tasks_take(reader->tasks, reader->changes, &said);
}

/*
 * The oldest record that is left begins nobody knows where. It is the first place from which the
 * records' sizes lead exactly to the end. Returns @len if there is none, or no memory.
 */
static size_t find_oldest(const uint8_t *bytes, size_t len)
{
	PTD_AUTO(ptd_free_ptr) bool *leads_to_end = calloc(len / WORD + 1, sizeof(bool));
	size_t oldest = len;

	for (size_t at = len; leads_to_end && at >= WORD;) {
		const struct record *record = (const void *)(bytes + (at -= WORD));
		size_t next = at + record->size;

		leads_to_end[at / WORD] = record->type && record->type < RECORD_TYPES &&
					  record->size && record->size % WORD == 0 && next <= len &&
					  (next == len || leads_to_end[next / WORD]);
		oldest = leads_to_end[at / WORD] ? at : oldest;
	}
	return oldest;
}

/* Sets @since to the time from which no record has been lost. */
static enum ptd_status take_records(struct data_reader *reader, const uint8_t *bytes, size_t len,
				    bool is_all, uint64_t *since, struct ptd_error *err)
{
	struct ptd_capture *capture = reader->kernel->capture;
	struct ptd_sideband *sideband = &capture->sideband;
	size_t at = find_oldest(bytes, len);

	*since = is_all && !at ? PTD_TSC_UNKNOWN : PTD_TSC_NEVER;
	ptd_perf_tasks_begin(reader->tasks, is_all && !at);
	for (const struct record *record; at < len; at += record->size) {
		uint64_t tsc = time_of(capture, record = (const void *)(bytes + at));

		if (sideband->patches.count + sideband->code_events.count >
		    PTD_MAX_SIDEBAND_ENTRIES / 2)
			return PTD_LIMIT;
		if (record->type == RECORD_LOST || (record->type == RECORD_TEXT_POKE && !tsc))
			*since = PTD_TSC_NEVER;
		if (tsc == PTD_TSC_UNKNOWN)
			continue;
		*since = PTD_MIN(*since, tsc);
		if (reader->changes && !add_task_record(reader, record, tsc))
			return ptd_fail_memory(err);
		if (!reader->takes_patches)
			continue;
		if ((record->type == RECORD_TEXT_POKE && !add_patches(sideband, record, tsc)) ||
		    (record->type == RECORD_KSYMBOL && !add_code_event(sideband, record, tsc)))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

static enum ptd_status read_data_ring(struct data_reader *reader, uint64_t rb, uint64_t *since,
				      struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;
	/* The ring was full, and perf had yet to be told. */
	bool is_losing = ptd_kernel_peek(kernel, rb, PTD_F_RB_LOST);
	uint64_t pages = ptd_kernel_member(kernel, rb, PTD_F_RB_DATA_PAGES);
	uint64_t size = ptd_kernel_peek(kernel, rb, PTD_F_RB_NR_PAGES) * PTD_PAGE_SIZE;
	PTD_AUTO(ptd_free_ptr) uint8_t *bytes = NULL;
	uint64_t head, len, page;
	enum ptd_status status;

	if (!size || !ptd_kernel_get(kernel, rb, PTD_F_RB_HEAD, &head) || head % WORD)
		return PTD_MISSING;
	len = PTD_MIN(PTD_MIN(head, size), MAX_DATA_BYTES);
	bytes = calloc(len + sizeof(struct record), 1);
	if (!bytes)
		return ptd_fail_memory(err);
	for (uint64_t done = 0, part; done < len; done += part) {
		uint64_t at = (head - len + done) % size;

		part = PTD_MIN(len - done, PTD_PAGE_SIZE - at % PTD_PAGE_SIZE);
		ptd_kernel_number(kernel, pages + at / PTD_PAGE_SIZE * WORD, WORD, &page);
		/* No chain of records leads across zeros. */
		if (!ptd_kernel_read(kernel, page + at % PTD_PAGE_SIZE, bytes + done, part))
			memset(bytes + done, 0, part);
	}
	status = take_records(reader, bytes, len, len == head, since, err);
	if (is_losing)
		*since = PTD_TSC_NEVER;
	if (reader->changes && !ptd_perf_tasks_end(reader->tasks, reader->changes,
						   !status && !is_losing && !reader->is_stopped))
		return ptd_fail_memory(err);
	return status;
}

static bool read_attr(struct ptd_kernel *kernel, uint64_t event, struct attr *attr)
{
	return ptd_kernel_read(kernel, ptd_kernel_member(kernel, event, PTD_F_EVENT_ATTR), attr,
			       sizeof(*attr));
}

static bool follows_a_cpu(struct ptd_kernel *kernel, uint64_t event)
{
	return !ptd_kernel_peek(kernel, ptd_kernel_member(kernel, event, PTD_F_EVENT_HW),
				PTD_F_HW_TARGET);
}

/*
 * No record says which event wrote it, so all that share a ring must put the time in one place.
 * PIDs are those of perf's own namespace.
 */
static enum ptd_status note_event(struct ptd_kernel *kernel, uint64_t event, void *ctx,
				  struct ptd_error *err)
{
	struct data_reader *reader = ctx;
	struct attr attr;

	(void)err;
	if (!read_attr(kernel, event, &attr) || (~attr.sample_type & (SAMPLE_TID | SAMPLE_TIME)) ||
	    (attr.flags & (ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID | ATTR_WRITE_BACKWARD)) !=
		    ATTR_SAMPLE_ID_ALL)
		return PTD_UNSUPPORTED;
	if (!follows_a_cpu(kernel, event))
		return PTD_OK;
	if (ptd_kernel_peek(kernel, event, PTD_F_EVENT_NS) !=
	    ptd_kernel_symbol(kernel, "init_pid_ns"))
		attr.flags &= ~ATTR_CONTEXT_SWITCH;
	reader->asked |= attr.flags;
	reader->is_stopped |= (attr.flags & ATTR_CONTEXT_SWITCH) &&
			      ptd_kernel_peek(kernel, event, PTD_F_EVENT_STATE) != EVENT_ACTIVE;
	return PTD_OK;
}

static enum ptd_status walk(struct data_reader *reader, uint64_t base, enum ptd_field head,
			    enum ptd_field link, ptd_item_fn fn, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;

	return ptd_kernel_walk(kernel, ptd_kernel_member(kernel, base, head),
			       ptd_kernel_layout(kernel, link).offset, fn, reader, err);
}

/* The flags that ask for what has yet to be read of @cpu. */
static uint64_t still_wanted(const struct data_reader *reader, int cpu)
{
	return (ptd_cpuset_has(&reader->patches_read, cpu) ? 0 : ATTR_TEXT_POKE) |
	       (ptd_cpuset_has(&reader->switches_read, cpu) ? 0 : ATTR_CONTEXT_SWITCH);
}

static enum ptd_status read_cpu(struct data_reader *reader, int cpu, uint64_t rb,
				struct ptd_error *err)
{
	struct ptd_sideband *sideband = &reader->kernel->capture->sideband;
	uint64_t wanted = reader->asked & still_wanted(reader, cpu), since;

	reader->takes_patches = wanted & ATTR_TEXT_POKE;
	reader->changes = NULL;
	if (wanted & ATTR_CONTEXT_SWITCH) {
		while (sideband->changes.count <= (size_t)cpu)
			if (!ptd_vec_push(&sideband->changes, (struct ptd_task_changes){ 0 }))
				return ptd_fail_memory(err);
		reader->changes = &sideband->changes.items[cpu];
		reader->changes->all.count = 0;
		reader->tasks->lacks_names |= !(reader->asked & ATTR_COMM);
	}
	PTD_TRY(read_data_ring(reader, rb, &since, err));
	if (reader->changes)
		ptd_cpuset_add(&reader->switches_read, cpu);
	if (reader->takes_patches) {
		ptd_cpuset_add(&reader->patches_read, cpu);
		sideband->unrecorded_until = PTD_MAX(sideband->unrecorded_until, since);
	}
	return PTD_OK;
}

static enum ptd_status visit_event(struct ptd_kernel *kernel, uint64_t event, void *ctx,
				   struct ptd_error *err)
{
	uint64_t cpu = ptd_kernel_peek(kernel, event, PTD_F_EVENT_CPU);
	uint64_t rb = ptd_kernel_peek(kernel, event, PTD_F_EVENT_RB);
	struct data_reader *reader = ctx;
	struct attr attr;

	if (!read_attr(kernel, event, &attr) || cpu >= kernel->capture->machine.nr_cpus ||
	    !(attr.flags & still_wanted(reader, (int)cpu)) || !follows_a_cpu(kernel, event))
		return PTD_OK;
	reader->asked = reader->is_stopped = 0;
	PTD_TRY(walk(reader, rb, PTD_F_RB_EVENT_LIST, PTD_F_EVENT_RB_ENTRY, note_event, err));
	return read_cpu(reader, (int)cpu, rb, err);
}

/* With -a the event that asks for patches shares the trace's buffer. Otherwise perf has its own. */
static enum ptd_status read_all(struct data_reader *reader, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;
	enum ptd_status status;

	ptd_vec_for_each(ring, &kernel->perf_rings) {
		status = walk(reader, ring->rb, PTD_F_RB_EVENT_LIST, PTD_F_EVENT_RB_ENTRY,
			      visit_event, err);
		if (!ptd_is_damage(status))
			PTD_TRY(status);
	}
	ptd_vec_for_each(ring, &kernel->perf_rings) {
		uint64_t owner = ptd_kernel_peek(kernel, ring->event, PTD_F_EVENT_OWNER);

		if (!owner || owner == reader->last_owner ||
		    ptd_kernel_has_only(kernel, &reader->patches_read))
			continue;
		reader->last_owner = owner;
		status = walk(reader, owner, PTD_F_TASK_OWNED_EVENTS, PTD_F_EVENT_OWNER_ENTRY,
			      visit_event, err);
		if (!ptd_is_damage(status))
			PTD_TRY(status);
	}
	return PTD_OK;
}

/* Patches and code events both begin with their TSC. */
static int by_time(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

enum ptd_status ptd_extract_perf_records(struct ptd_kernel *kernel, struct ptd_perf_tasks *tasks,
					 struct ptd_error *err)
{
	struct ptd_sideband *sideband = &kernel->capture->sideband;
	struct data_reader reader = { .kernel = kernel, .tasks = tasks };

	if (sideband->cpus.count)
		return PTD_OK;
	/* perf's clock is dmesg's. */
	if (kernel->capture->timebase.is_dmesg && kernel->capture->timebase.mult)
		PTD_TRY(read_all(&reader, err));
	tasks->lacks_end |= !ptd_kernel_has_only(kernel, &reader.switches_read);
	if (!ptd_kernel_has_only(kernel, &reader.patches_read))
		sideband->unrecorded_until = PTD_TSC_NEVER;
	if (sideband->patches.count)
		qsort(sideband->patches.items, sideband->patches.count, sizeof(struct ptd_patch),
		      by_time);
	if (sideband->code_events.count)
		qsort(sideband->code_events.items, sideband->code_events.count,
		      sizeof(struct ptd_code_event), by_time);
	return PTD_OK;
}
