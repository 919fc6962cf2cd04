// SPDX-License-Identifier: GPL-2.0
/* Reads the in-kernel logger's record, which needs neither symbols nor types. */
#include <inttypes.h>
#include <string.h>

#include "capture/files.h"
#include "extract/kernel/steps.h"
#include "extract/recorder/find.h"
#include "extract/recorder/record.h"
#include "extract/ring/topa.h"

#define MAX_CPU_ENTRY_BYTES 65536
#define MAX_TRIES 100

/* What reading each CPU's entry draws on. */
struct log_reading {
	const struct ptd_record *record;
	struct ptd_record_stalls stalls;
	uint64_t budget;
};

static void reading_fini(struct log_reading *reading)
{
	ptd_vec_fini(&reading->stalls.times);
}

static enum ptd_status read_record(struct ptd_kernel *kernel, uint64_t addr,
				   struct ptd_record *record, struct ptd_error *err)
{
	*record = (struct ptd_record){ 0 };
	if (!ptd_kernel_read(kernel, addr, record, PTD_RECORD_MIN_SIZE) ||
	    (record->size >= sizeof(*record) &&
	     !ptd_kernel_read(kernel, addr, record, sizeof(*record))))
		return ptd_fail(err, PTD_MISSING, "it is not in the dump");
	if (memcmp(record->magic, PTD_RECORD_MAGIC, sizeof(record->magic)))
		return ptd_fail(err, PTD_CORRUPT, "it has been overwritten");
	if (record->version != PTD_RECORD_VERSION)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"it is of version %u, and this ptdump reads only version %u",
				record->version, PTD_RECORD_VERSION);
	if (record->state == PTD_RECORD_OFF)
		return PTD_OK;
	if (record->nr_cpus > PTD_MAX_CPUS)
		return ptd_fail(err, PTD_LIMIT, "its %u CPUs are more than the limit of %u",
				record->nr_cpus, PTD_MAX_CPUS);
	if (record->state > PTD_RECORD_FROZEN || record->size < PTD_RECORD_MIN_SIZE ||
	    record->cpu_size < PTD_RECORD_MIN_CPU_SIZE || record->cpu_size > MAX_CPU_ENTRY_BYTES ||
	    record->cpu_size % 8 || !record->nr_cpus || !ptd_is_kernel_address(record->cpus))
		return ptd_fail(err, PTD_CORRUPT, "its header is damaged");
	return PTD_OK;
}

static void take_machine(struct ptd_machine *machine, const struct ptd_record *record)
{
	machine->nr_cpus = machine->nr_cpus ?: record->nr_cpus;
	machine->family = record->family;
	machine->model = record->model;
	machine->stepping = record->stepping;
	machine->tsc_khz = machine->tsc_khz ?: record->tsc_khz;
	machine->tsc_art_num = record->tsc_art_num;
	machine->tsc_art_den = record->tsc_art_den;
	machine->max_nonturbo_ratio = record->max_nonturbo_ratio;
}

/* After a resume the record still names the last freeze, but the rings have moved on. */
static void take_freeze(struct ptd_capture *capture, const struct ptd_record *record)
{
	struct ptd_freeze *freeze = &capture->freeze;
	struct ptd_machine *machine = &capture->machine;

	if (record->state != PTD_RECORD_FROZEN)
		return;
	freeze->reason = record->reason;
	ptd_escape(freeze->reason_text, sizeof(freeze->reason_text), record->reason_text,
		   sizeof(record->reason_text));
	freeze->cpu = (uint32_t)record->freeze_cpu < machine->nr_cpus ? record->freeze_cpu : -1;
	freeze->held = record->flags & PTD_RECORD_HELD;
	freeze->tsc = record->freeze_tsc;
	freeze->ip = record->freeze_ip;
	/* The rings end at the freeze, whichever CPU may have panicked later. */
	if (freeze->cpu >= 0 && !ptd_freeze_is_passing(freeze) &&
	    (machine->panic_cpu < 0 || freeze->reason != PTD_FREEZE_CRASH_SHUTDOWN))
		machine->panic_cpu = freeze->cpu;
	capture->timebase = ptd_timebase_from_rate(machine->tsc_khz, freeze->tsc,
						   record->freeze_ns);
	capture->timebase.is_dmesg = capture->timebase.mult && freeze->tsc;
}

static void take_first_warn(struct ptd_capture *capture, const struct ptd_record *record)
{
	if (record->warn_tsc && (uint32_t)record->warn_cpu < capture->machine.nr_cpus)
		capture->first_warn = (struct ptd_first_warn){ record->warn_tsc, record->warn_ip,
							       record->warn_cpu };
}

static void take_registers(struct ptd_ring *ring, const struct ptd_record_cpu *entry, bool stopped)
{
	ring->recorder = PTD_RECORDER_LOGGER;
	ring->ctl = entry->ctl;
	ring->has_ctl = entry->ctl;
	ring->stall_tsc = entry->stall_tsc;
	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++) {
		if (PTD_CTL_ADDR_CFG(entry->ctl, i)) {
			ring->ranges[i].first = entry->addr_a[i];
			ring->ranges[i].last = entry->addr_b[i];
		}
	}
	if (!stopped)
		return;
	ring->has_status = ring->has_output = true;
	ring->status = entry->status;
	ring->output_base = entry->output_base;
	ring->output_mask_ptrs = entry->output_mask_ptrs;
	ring->stop_tsc = entry->stop_tsc;
	ring->ended_early = entry->state == PTD_RECORD_STOPPED ||
			    entry->status & (PTD_STATUS_ERROR | PTD_STATUS_STOPPED);
}

static enum ptd_status read_pages(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
				  struct ptd_topa *topa, struct ptd_buffer *buffer,
				  struct ptd_error *err)
{
	uint64_t count = entry->nr_pages;
	enum ptd_status status = PTD_OK;

	if (buffer->ring.has_output)
		status = ptd_topa_from_registers(topa, kernel, entry->output_base,
						 entry->output_mask_ptrs, err);
	if (status != PTD_OK && !ptd_is_damage(status))
		return status;
	if (count <= PTD_MAX_RING_PAGES && !(count & (count - 1)) &&
	    (!topa->pages.list.count || count == topa->pages.list.count))
		PTD_TRY(ptd_pages_read(&buffer->pages, kernel, entry->pages, count, true, err));
	if (buffer->pages.list.count) {
		buffer->ring.found_by.kind = PTD_FOUND_IN_RECORD;
	} else {
		buffer->ring.found_by.kind = PTD_SALVAGED_FROM_REGISTERS;
		ptd_buffer_note(buffer, PTD_NOTE_LOGGER_ARRAY_LOST, 0);
		ptd_buffer_note(buffer, PTD_NOTE_SALVAGED, 0);
		buffer->ring.damaged = true;
	}
	return ptd_topa_merge(topa, buffer, err);
}

static void find_head(const struct ptd_record_cpu *entry, const struct ptd_topa *topa,
		      struct ptd_buffer *buffer)
{
	uint64_t size = buffer->pages.list.count * PTD_PAGE_SIZE, position;

	if (!buffer->ring.has_output) {
		buffer->ring.why_inferred.kind = entry->state == PTD_RECORD_NO_ANSWER ?
							 PTD_NO_HEAD_NO_ANSWER :
							 PTD_NO_HEAD_NEVER_STOPPED;
	} else if (entry->head > size ||
		   (ptd_topa_register_position(topa, entry->output_base, entry->output_mask_ptrs,
					       &position) &&
		    position % size != entry->head % size)) {
		buffer->ring.why_inferred.kind = PTD_NO_HEAD_DISAGREEMENT;
	} else {
		buffer->ring.head_by.kind = PTD_HEAD_OF_LOGGER;
		buffer->has_head = true;
		buffer->head = entry->head;
	}
}

/* When the kernel ran on after the freeze, the CPU's current task is not the one in its trace. */
static void take_task(const struct ptd_kernel *kernel, struct ptd_ring *ring)
{
	const struct ptd_capture *capture = kernel->capture;
	const struct ptd_cpu_sideband *sideband = &capture->sideband.cpus.items[ring->cpu];

	if (sideband->switches.count &&
	    (ring->task.pid < 0 || capture->freeze.held || kernel->dump->pause)) {
		const struct ptd_task *last = &ptd_vec_last(&sideband->switches)->next;

		/* After an exec, the current name is the better one. */
		if (last->pid != ring->task.pid && last->pid != PTD_LAPSE_PID)
			ring->task = *last;
	}
}

static enum ptd_status read_cpu(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
				unsigned int cpu, struct log_reading *reading,
				struct ptd_error *err)
{
	struct ptd_capture *capture = kernel->capture;
	struct ptd_record_kept_list kept;
	PTD_AUTO(ptd_topa_fini) struct ptd_topa topa = { 0 };
	PTD_AUTO(ptd_buffer_fini) struct ptd_buffer buffer;

	ptd_buffer_init(&buffer, kernel, (int)cpu);
	take_registers(&buffer.ring, entry,
		       entry->state == PTD_RECORD_FROZEN || entry->state == PTD_RECORD_STOPPED);
	PTD_TRY(read_pages(kernel, entry, &topa, &buffer, err));
	if (!buffer.pages.list.count && entry->nr_pages > PTD_MAX_RING_PAGES)
		return ptd_fail(err, PTD_LIMIT, "its ring is larger than the limit of %llu GiB",
				PTD_MAX_RING_BYTES >> 30);
	if (!buffer.pages.list.count)
		return ptd_fail(err, PTD_MISSING, "its page array is lost");
	find_head(entry, &topa, &buffer);
	if (entry->state == PTD_RECORD_STOPPED)
		ptd_buffer_note(
			&buffer,
			buffer.ring.offline ? PTD_ENDED_BY_LOGGER_OFFLINE : PTD_ENDED_BY_LOGGER, 0);
	PTD_TRY(ptd_read_kept(kernel, entry, &reading->stalls, &kept, &buffer, err));
	/* Even if the ring is not wanted: the decoder asks what every CPU ran. */
	PTD_TRY(ptd_read_cpu_sideband(kernel, entry, &kept, cpu, &reading->budget, err));
	take_task(kernel, &buffer.ring);
	if (!capture->timebase.mult)
		capture->timebase = ptd_timebase_from_rate(capture->machine.tsc_khz,
							   entry->start_tsc, entry->start_ns);
	return ptd_buffer_collect(&buffer, kernel, err);
}

static bool read_entry(struct ptd_kernel *kernel, const struct ptd_record *record, unsigned int cpu,
		       struct ptd_record_cpu *entry)
{
	*entry = (struct ptd_record_cpu){ 0 };
	return cpu < record->nr_cpus &&
	       ptd_kernel_read(kernel, record->cpus + (uint64_t)cpu * record->cpu_size, entry,
			       record->cpu_size < sizeof(*entry) ? PTD_RECORD_MIN_CPU_SIZE :
								   sizeof(*entry));
}

/* Each CPU may have kept the moment at which any other stalled. */
static enum ptd_status find_stalls(struct ptd_kernel *kernel, struct log_reading *reading,
				   struct ptd_error *err)
{
	struct ptd_record_cpu entry;

	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++) {
		if (read_entry(kernel, reading->record, cpu, &entry) && entry.stall_tsc &&
		    !ptd_vec_push(&reading->stalls.times, entry.stall_tsc))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

static enum ptd_status try_cpu(struct ptd_kernel *kernel, struct log_reading *reading,
			       unsigned int cpu, struct ptd_error *err)
{
	struct ptd_record_cpu entry;

	if (!read_entry(kernel, reading->record, cpu, &entry))
		return ptd_fail(err, PTD_MISSING, "it is not in the dump");
	if (entry.state > PTD_RECORD_NO_ANSWER || (entry.state == PTD_RECORD_OFF && entry.pages))
		return ptd_fail(err, PTD_CORRUPT, "it has been overwritten");
	if (entry.start_tsc) {
		kernel->logger.witness_cpu = cpu;
		kernel->logger.witness_start = entry.start_tsc;
	}
	return entry.state == PTD_RECORD_OFF ? PTD_OK : read_cpu(kernel, &entry, cpu, reading, err);
}

static enum ptd_status read_cpus(struct ptd_kernel *kernel, struct log_reading *reading,
				 enum ptd_logger *logger, struct ptd_error *err)
{
	PTD_AUTO(ptd_spill_fini) struct ptd_spill spill = { .fd = -1 };
	struct ptd_capture *capture = kernel->capture;
	unsigned int nr_cpus = capture->machine.nr_cpus;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		enum ptd_status status;

		ptd_progress(kernel->host, "copying rings", cpu, nr_cpus);
		if (!ptd_vec_push(&capture->sideband.cpus, (struct ptd_cpu_sideband){ 0 }))
			return ptd_fail_memory(err);
		status = try_cpu(kernel, reading, cpu, err);
		if (ptd_is_damage(status)) {
			ptd_kernel_damage(kernel, PTD_LOST_RECORD_ENTRY, cpu, err->message);
			*logger = PTD_LOGGER_DAMAGED;
		} else {
			PTD_TRY(status);
		}
		PTD_TRY(ptd_spill_switches(&spill, &capture->sideband.cpus.items[cpu],
					   kernel->request->outdir, err));
	}
	return ptd_spill_map(&spill, capture, err);
}

static enum ptd_status read_logger(struct ptd_kernel *kernel, enum ptd_logger *logger,
				   struct ptd_error *err)
{
	struct ptd_record record;
	PTD_AUTO(reading_fini)
	struct log_reading reading = { &record, .budget = PTD_MAX_SIDEBAND_ENTRIES };
	enum ptd_status status = read_record(kernel, kernel->logger.record, &record, err);

	if (status != PTD_OK)
		return ptd_kernel_survive(kernel, status, PTD_LOST_RECORD, err);
	*logger = record.state == PTD_RECORD_OFF ? PTD_LOGGER_OFF : PTD_LOGGER_READ;
	if (record.state == PTD_RECORD_OFF)
		return PTD_OK;
	take_machine(&kernel->capture->machine, &record);
	take_freeze(kernel->capture, &record);
	take_first_warn(kernel->capture, &record);
	if (!kernel->dump->pause)
		PTD_TRY(ptd_read_shared_sideband(kernel, &record, &reading.budget, err));
	PTD_TRY(find_stalls(kernel, &reading, err));
	PTD_TRY(read_cpus(kernel, &reading, logger, err));
	/* A wiped entry reads as a CPU that was never traced. perf's count of events knows better. */
	if (*logger == PTD_LOGGER_READ && ptd_perf_expects_more(kernel)) {
		ptd_kernel_damage(kernel, PTD_LOST_RECORD_CPUS, 0, NULL);
		*logger = PTD_LOGGER_DAMAGED;
	}
	kernel->logger.budget = reading.budget;
	return PTD_OK;
}

static enum ptd_status take_snapshot(struct ptd_kernel *kernel, enum ptd_logger *logger,
				     struct ptd_error *err)
{
	struct ptd_dump *dump = kernel->dump;
	enum ptd_status status, resumed;
	struct ptd_error ignored;

	PTD_TRY(dump->pause(dump, err));
	status = read_logger(kernel, logger, err);
	resumed = dump->resume(dump, status == PTD_OK ? err : &ignored);
	return status ?: resumed;
}

enum ptd_status ptd_find_logger_rings(struct ptd_kernel *kernel, enum ptd_logger *logger,
				      struct ptd_error *err)
{
	uint64_t addr = ptd_kernel_symbol(kernel, PTD_RECORD_SYMBOL);
	enum ptd_status status = addr ? PTD_OK : ptd_find_module_record(kernel, &addr, err);

	*logger = addr || status != PTD_OK ? PTD_LOGGER_DAMAGED : PTD_LOGGER_ABSENT;
	if (status != PTD_OK || !addr)
		return ptd_kernel_survive(kernel, status, PTD_LOST_RECORD, err);
	kernel->logger.record = addr;
	return (kernel->dump->pause ? take_snapshot : read_logger)(kernel, logger, err);
}

static enum ptd_status read_record_afresh(struct ptd_kernel *kernel, struct ptd_record *record,
					  struct ptd_error *err)
{
	kernel->dump->refresh(kernel->dump);
	return read_record(kernel, kernel->logger.record, record, err);
}

/* A new entry takes an old one's slot, so only a reading during which none came can be trusted. */
static enum ptd_status read_changes_at_rest(struct ptd_kernel *kernel, struct ptd_record *record,
					    struct ptd_error *err)
{
	struct ptd_sideband *sideband = &kernel->capture->sideband;

	PTD_TRY(read_record_afresh(kernel, record, err));
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		uint64_t budget = kernel->logger.budget;
		struct ptd_record before = *record;

		sideband->patches.count = sideband->code_events.count = 0;
		PTD_TRY(ptd_read_shared_sideband(kernel, &before, &budget, err));
		PTD_TRY(read_record_afresh(kernel, record, err));
		if (record->patches.count == before.patches.count &&
		    record->code.count == before.code.count)
			return PTD_OK;
	}
	return ptd_fail(err, PTD_SYSTEM, "the kernel keeps changing its code; run this again");
}

enum ptd_status ptd_read_changes_so_far(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_record_cpu witness;
	struct ptd_record record;

	PTD_TRY(read_changes_at_rest(kernel, &record, err));
	if (kernel->logger.witness_start &&
	    (!read_entry(kernel, &record, kernel->logger.witness_cpu, &witness) ||
	     witness.start_tsc != kernel->logger.witness_start))
		return ptd_fail(err, PTD_SYSTEM,
				"the logger was restarted during the copy; run this again");
	return PTD_OK;
}
