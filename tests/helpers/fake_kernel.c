// SPDX-License-Identifier: GPL-2.0
/* Lays out a kernel's PT structures in a fake dump, as perf or the logger would leave them. */
#include "fake_kernel.h"

#include <inttypes.h>
#include <string.h>

#include "extract/kernel/steps.h"

#define FREE_AUX 0xffffffff81234560ull
#define SIDEBAND_SLOTS 8
/* Where struct topa starts in its page, and how many regions fit before it. */
#define NEW_TRAILER 4056
#define OLD_TRAILER 4048
#define REGIONS_PER_TABLE 505

#define MEMBER(type, fake, member) \
#type, #member, offsetof(struct fake, member), sizeof(((struct fake *)0)->member)

static const struct fake_member members[] = {
	{ MEMBER(pt, fake_pt, handle) },
	{ MEMBER(pt, fake_pt, filters) },
	{ MEMBER(pt, fake_pt, handle_nmi) },
	{ MEMBER(pt, fake_pt, vmx_on) },
	{ MEMBER(pt, fake_pt, output_base) },
	{ MEMBER(pt, fake_pt, output_mask) },
	{ "pt_filter", NULL, sizeof(struct fake_filter), 0 },
	{ MEMBER(pt_filter, fake_filter, msr_a) },
	{ MEMBER(pt_filter, fake_filter, msr_b) },
	{ MEMBER(perf_output_handle, fake_handle, event) },
	{ MEMBER(perf_output_handle, fake_handle, rb) },
	{ MEMBER(perf_output_handle, fake_handle, head) },
	{ MEMBER(perf_buffer, fake_rb, refcount) },
	{ MEMBER(perf_buffer, fake_rb, event_list) },
	{ MEMBER(perf_buffer, fake_rb, aux_head) },
	{ MEMBER(perf_buffer, fake_rb, aux_nr_pages) },
	{ MEMBER(perf_buffer, fake_rb, aux_overwrite) },
	{ MEMBER(perf_buffer, fake_rb, aux_refcount) },
	{ MEMBER(perf_buffer, fake_rb, free_aux) },
	{ MEMBER(perf_buffer, fake_rb, aux_pages) },
	{ MEMBER(perf_buffer, fake_rb, aux_priv) },
	{ MEMBER(pt_buffer, fake_pt_buffer, tables) },
	{ MEMBER(pt_buffer, fake_pt_buffer, cur) },
	{ MEMBER(pt_buffer, fake_pt_buffer, cur_idx) },
	{ MEMBER(pt_buffer, fake_pt_buffer, output_off) },
	{ MEMBER(pt_buffer, fake_pt_buffer, nr_pages) },
	{ MEMBER(pt_buffer, fake_pt_buffer, head) },
	{ MEMBER(pt_buffer, fake_pt_buffer, single) },
	{ MEMBER(pt_buffer, fake_pt_buffer, data_pages) },
	{ MEMBER(hw_perf_event, fake_hw, config) },
	{ MEMBER(hw_perf_event, fake_hw, aux_config) },
	{ MEMBER(hw_perf_event, fake_hw, target) },
	{ MEMBER(hw_perf_event, fake_hw, addr_filters) },
	{ MEMBER(hw_perf_event, fake_hw, state) },
	{ MEMBER(perf_event, fake_event, event_entry) },
	{ MEMBER(perf_event, fake_event, rb_entry) },
	{ MEMBER(perf_event, fake_event, owner_entry) },
	{ MEMBER(perf_event, fake_event, pmu) },
	{ MEMBER(perf_event, fake_event, rb) },
	{ MEMBER(perf_event, fake_event, state) },
	{ MEMBER(perf_event, fake_event, cpu) },
	{ MEMBER(perf_event, fake_event, pending_disable) },
	{ MEMBER(perf_event, fake_event, hw) },
	{ MEMBER(task_struct, fake_task, pid) },
	{ MEMBER(task_struct, fake_task, comm) },
	{ MEMBER(task_struct, fake_task, tasks) },
	{ MEMBER(task_struct, fake_task, thread_node) },
	{ MEMBER(task_struct, fake_task, perf_event_list) },
	{ MEMBER(task_struct, fake_task, signal) },
	{ MEMBER(task_struct, fake_task, perf_event_ctxp) },
	{ MEMBER(signal_struct, fake_task, thread_head) },
	{ MEMBER(perf_event_context, fake_task, event_list) },
	{ MEMBER(cpuinfo_x86, fake_cpuinfo, x86) },
	{ MEMBER(cpuinfo_x86, fake_cpuinfo, x86_model) },
	{ MEMBER(cpuinfo_x86, fake_cpuinfo, x86_stepping) },
	{ MEMBER(cpuinfo_x86, fake_cpuinfo, x86_capability) },
	{ MEMBER(pmu, fake_pmu, exclusive_cnt) },
};

struct fake_task *fake_add_task(struct fake_kernel *kernel, int32_t pid, const char *comm)
{
	struct fake_dump *fake = kernel->fake;
	struct fake_task *task = fake_alloc(fake, sizeof(*task));

	task->pid = pid;
	memcpy(task->comm, comm, strnlen(comm, sizeof(task->comm)));
	task->signal = task->perf_event_ctxp[1] = fake_virt(fake, task);
	fake_list_init(fake, &task->tasks);
	fake_list_init(fake, &task->perf_event_list);
	fake_list_init(fake, &task->thread_head);
	fake_list_init(fake, &task->event_list);
	fake_list_add(fake, &task->thread_head, &task->thread_node);
	if (kernel->init_task)
		fake_list_add(fake, &kernel->init_task->tasks, &task->tasks);
	return task;
}

static void add_text(struct fake_kernel *kernel)
{
	struct fake_dump *fake = kernel->fake;
	uint64_t start;

	kernel->text = memset(fake_alloc(fake, 2 * PTD_PAGE_SIZE), 0x90, 2 * PTD_PAGE_SIZE);
	start = FAKE_IMAGE + fake_phys(fake, kernel->text);
	fake_map_code(fake, start, kernel->text);
	fake_map_code(fake, start + PTD_PAGE_SIZE, kernel->text + PTD_PAGE_SIZE);
	fake_symbol(fake, "first", start, 'T');
	fake_symbol(fake, "_stext", start, 'T');
	fake_symbol(fake, "second", start + PTD_PAGE_SIZE, 't');
	fake_symbol(fake, "_etext", start + PTD_PAGE_SIZE + 100, 'T');
}

static void add_cpus(struct fake_kernel *kernel)
{
	struct fake_dump *fake = kernel->fake;
	uint64_t *offsets = fake_variable(fake, "__per_cpu_offset", 8ull * (kernel->nr_cpus + 2));

	kernel->cpus = calloc(kernel->nr_cpus, sizeof(struct fake_per_cpu *));
	kernel->nr_cpu_ids = fake_variable(fake, "nr_cpu_ids", 4);
	*kernel->nr_cpu_ids = kernel->nr_cpus;
	kernel->online = fake_variable(fake, "__cpu_online_mask", PTD_PAGE_SIZE);
	memset(kernel->online, 0xff, PTD_PAGE_SIZE);
	kernel->panic_cpu = fake_variable(fake, "panic_cpu", 8);
	kernel->panic_cpu[1] = 1; /* a neighbour, without which the page would look wiped */
	fake_symbol(fake, "pt_ctx", offsetof(struct fake_per_cpu, pt_ctx), 'A');
	fake_symbol(fake, "current_task", offsetof(struct fake_per_cpu, current_task), 'A');
	offsets[kernel->nr_cpus] = offsets[kernel->nr_cpus + 1] = FAKE_IMAGE;
	for (unsigned int cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		kernel->cpus[cpu] = fake_alloc(fake, sizeof(struct fake_per_cpu));
		kernel->cpus[cpu]->current_task = fake_virt(fake, kernel->init_task);
		offsets[cpu] = fake_virt(fake, kernel->cpus[cpu]);
	}
}

void fake_kernel_init(struct fake_kernel *kernel, unsigned int nr_cpus, uint64_t memory)
{
	struct fake_dump *fake = fake_dump_new(memory);

	*kernel = (struct fake_kernel){ .fake = fake, .nr_cpus = nr_cpus };
	fake_members(fake, members, PTD_ARRAY_SIZE(members));
	fake_vmcoreinfo(fake, "OSRELEASE=6.1.0-fake");
	kernel->init_task = fake_add_task(kernel, 0, "swapper/0");
	fake_symbol(fake, "init_task", fake_virt(fake, kernel->init_task), 'D');
	kernel->perf = fake_add_task(kernel, 77, "perf");
	kernel->cpuinfo = fake_variable(fake, "boot_cpu_data", sizeof(*kernel->cpuinfo));
	kernel->cpuinfo->x86 = 6;
	kernel->cpuinfo->x86_capability[PTD_FEATURE_INTEL_PT / 32] = 1u
								     << PTD_FEATURE_INTEL_PT % 32;
	kernel->pmu = fake_variable(fake, "pt_pmu", sizeof(*kernel->pmu));
	kernel->pmu->other = 1; /* a page of zeros would be a wiped one */
	fake_symbol(fake, "pt_buffer_free_aux", FREE_AUX, 't');
	add_text(kernel);
	add_cpus(kernel);
}

void fake_kernel_fini(struct fake_kernel *kernel)
{
	free(kernel->cpus);
	kernel->cpus = NULL;
	fake_dump_free(&kernel->fake);
}

static struct fake_list *trailer(const struct fake_ring_spec *spec, uint64_t *table)
{
	return (void *)((char *)table + (spec->topa == FAKE_OLD_TOPA ? OLD_TRAILER : NEW_TRAILER));
}

/* Saves the position as the driver does, if @head lies in the region from page @first to @end. */
static void place_head(struct fake_dump *fake, const struct fake_ring_spec *spec,
		       struct fake_ring *ring, uint64_t index, uint64_t first, uint64_t end)
{
	uint64_t head = ring->head ?: spec->at_region_end ? spec->pages * PTD_PAGE_SIZE : 0;
	uint64_t page = (head - spec->at_region_end) / PTD_PAGE_SIZE;
	uint64_t *table = ring->tables[ring->nr_tables - 1];

	if (page < first || page >= end)
		return;
	ring->buf->cur = fake_virt(fake, spec->topa == FAKE_OLD_TOPA ? (void *)table :
								       trailer(spec, table));
	ring->buf->cur_idx = index;
	ring->buf->output_off = head - first * PTD_PAGE_SIZE;
	ring->output_base = fake_phys(fake, table);
	ring->output_mask = ring->buf->output_off << 32 | index << 7 | 0x7f;
}

static void add_tables(struct fake_dump *fake, const struct fake_ring_spec *spec,
		       struct fake_ring *ring)
{
	bool one_entry = spec->topa == FAKE_ONE_ENTRY_TOPA;
	uint64_t per_table = one_entry ? 1 : spec->per_table ?: REGIONS_PER_TABLE;
	uint64_t seed = spec->seed, index = per_table, *table = NULL;

	for (uint64_t page = 0, count; page < spec->pages; page += count, index++) {
		uint64_t order = fake_random(&seed) % (spec->max_order + 1);
		uint8_t *region;

		while (page + (1u << order) > spec->pages)
			order--;
		count = 1u << order;
		if (index == per_table) {
			uint64_t *next = fake_alloc(fake, PTD_PAGE_SIZE);

			if (table && !one_entry)
				table[index] = fake_phys(fake, next) | 1;
			table = ring->tables[ring->nr_tables++] = next;
			fake_list_add(fake, &ring->buf->tables, trailer(spec, table));
			index = 0;
		}
		region = fake_alloc(fake, count * PTD_PAGE_SIZE);
		/* A spare page keeps the ring from being contiguous. */
		fake_alloc(fake, 1);
		table[index] = fake_phys(fake, region) | order << 6;
		table[index + 1] = fake_phys(fake, one_entry ? table : ring->tables[0]) | 1;
		for (uint64_t i = 0; i < count; i++)
			ring->pages[page + i] = region + i * PTD_PAGE_SIZE;
		place_head(fake, spec, ring, index, page, page + count);
	}
}

static void add_single_range(struct fake_dump *fake, const struct fake_ring_spec *spec,
			     struct fake_ring *ring)
{
	uint64_t size = spec->pages * PTD_PAGE_SIZE;
	uint8_t *range = fake_alloc(fake, size);

	for (unsigned int i = 0; i < spec->pages; i++)
		ring->pages[i] = range + i * PTD_PAGE_SIZE;
	ring->buf->single = true;
	ring->buf->output_off = ring->head;
	ring->output_base = fake_phys(fake, range);
	ring->output_mask = ring->head << 32 | (size - 1);
}

static void add_event(struct fake_kernel *kernel, const struct fake_ring_spec *spec,
		      struct fake_ring *ring)
{
	struct fake_dump *fake = kernel->fake;
	struct fake_event *event = fake_alloc(fake, sizeof(*event));
	struct fake_event *redirected = fake_alloc(fake, sizeof(*redirected));

	*event = (struct fake_event){
		.pmu = fake_virt(fake, kernel->pmu),
		.rb = fake_virt(fake, ring->rb),
		.state = 1,
		.cpu = spec->cpu,
		.hw = { .aux_config = FAKE_CTL,
			.target = fake_virt(fake, spec->task),
			.state = !spec->running },
	};
	*redirected = (struct fake_event){ .pmu = FAKE_IMAGE, .hw.aux_config = 1 };
	fake_list_init(fake, &ring->rb->event_list);
	fake_list_add(fake, &ring->rb->event_list, &redirected->rb_entry);
	fake_list_add(fake, &ring->rb->event_list, &event->rb_entry);
	if (spec->task)
		fake_list_add(fake, &spec->task->event_list, &event->event_entry);
	else if (!kernel->record)
		fake_list_add(fake, &kernel->perf->perf_event_list, &event->owner_entry);
	kernel->pmu->exclusive_cnt += spec->task ? 1 : -1;
	ring->event = event;
}

void fake_leave_in_handle(struct fake_kernel *kernel, unsigned int cpu,
			  const struct fake_ring *ring, bool running)
{
	struct fake_pt *pt = &kernel->cpus[cpu]->pt_ctx;

	pt->handle = (struct fake_handle){
		.event = running ? fake_virt(kernel->fake, ring->event) : 0,
		.rb = fake_virt(kernel->fake, ring->rb),
		.head = ring->rb->aux_overwrite ? ring->head : 0,
	};
	pt->handle_nmi = running;
	pt->output_base = ring->output_base;
	pt->output_mask = ring->output_mask;
}

void fake_add_ring(struct fake_kernel *kernel, const struct fake_ring_spec *spec,
		   struct fake_ring *ring)
{
	struct fake_dump *fake = kernel->fake;
	uint64_t size = spec->pages * PTD_PAGE_SIZE, saved = spec->running ? 0 : spec->written;

	ring->nr_tables = 0;
	ring->head = saved % size;
	ring->rb = fake_alloc(fake, sizeof(*ring->rb));
	ring->buf = fake_alloc(fake, sizeof(*ring->buf));
	ring->array = fake_alloc(fake, 8ull * spec->pages);
	*ring->buf = (struct fake_pt_buffer){ .nr_pages = spec->pages,
					      .head = spec->stream ? ring->head : 0,
					      .data_pages = fake_virt(fake, ring->array) };
	fake_list_init(fake, &ring->buf->tables);
	(spec->topa == FAKE_SINGLE_RANGE ? add_single_range : add_tables)(fake, spec, ring);
	for (unsigned int i = 0; i < spec->pages; i++)
		ring->array[i] = fake_virt(fake, ring->pages[i]);
	for (uint64_t at = 0; at < spec->written; at += PTD_PAGE_SIZE)
		memcpy(ring->pages[at % size / PTD_PAGE_SIZE], spec->trace + at,
		       PTD_MIN(PTD_PAGE_SIZE, spec->written - at));
	*ring->rb = (struct fake_rb){
		.refcount = 1,
		.aux_head = spec->stream ? saved : ring->head,
		.aux_nr_pages = (int32_t)spec->pages,
		.aux_overwrite = !spec->stream,
		.aux_refcount = 1,
		.free_aux = FREE_AUX,
		.aux_pages = fake_virt(fake, ring->array),
		.aux_priv = fake_virt(fake, ring->buf),
	};
	add_event(kernel, spec, ring);
	if (spec->cpu >= 0)
		fake_leave_in_handle(kernel, spec->cpu, ring, spec->running);
}

void fake_free_ring(struct fake_kernel *kernel, const struct fake_ring *ring)
{
	*ring->rb = (struct fake_rb){ .aux_pages = ring->rb->aux_pages };
	kernel->pmu->exclusive_cnt += ring->event->hw.target ? -1 : 1;
	ring->event->pmu = 0;
}

void fake_add_logger(struct fake_kernel *kernel)
{
	struct fake_dump *fake = kernel->fake;

	kernel->record = fake_alloc(fake, sizeof(*kernel->record));
	kernel->record_cpus = fake_alloc(fake, kernel->nr_cpus * sizeof(*kernel->record_cpus));
	*kernel->record = (struct ptd_record){
		.magic = PTD_RECORD_MAGIC,
		.version = PTD_RECORD_VERSION,
		.size = sizeof(*kernel->record),
		.cpus = fake_virt(fake, kernel->record_cpus),
		.nr_cpus = kernel->nr_cpus,
		.cpu_size = sizeof(*kernel->record_cpus),
		.state = PTD_RECORD_FROZEN,
		.reason = PTD_FREEZE_OOPS,
		.reason_text = "oops",
		.freeze_tsc = 30000000000,
		.freeze_ns = 9000000000,
		.family = 6,
		.model = 94,
		.tsc_khz = 2000000,
	};
	fake_vmcoreinfo(fake, "SYMBOL(" PTD_RECORD_SYMBOL ")=%" PRIx64,
			fake_virt(fake, kernel->record));
}

void fake_add_logger_ring(struct fake_kernel *kernel, const struct fake_ring_spec *spec,
			  struct fake_ring *ring)
{
	uint64_t *pages = fake_alloc(kernel->fake, 8ull * spec->pages);

	fake_add_ring(kernel, spec, ring);
	for (unsigned int i = 0; i < spec->pages; i++)
		pages[i] = fake_phys(kernel->fake, ring->pages[i]);
	kernel->record_cpus[spec->cpu] = (struct ptd_record_cpu){
		.state = spec->running ? PTD_RECORD_NO_ANSWER : PTD_RECORD_FROZEN,
		.ctl = FAKE_CTL,
		.output_base = ring->output_base,
		.output_mask_ptrs = ring->output_mask,
		.pages = fake_virt(kernel->fake, pages),
		.nr_pages = spec->pages,
		.head = ring->head,
		.stop_tsc = kernel->record->freeze_tsc,
	};
	fake_leave_in_handle(kernel, spec->cpu, ring, true);
}

void *fake_add_sideband_entry(struct fake_kernel *kernel, struct ptd_record_sideband *sideband,
			      uint32_t size, uint64_t tsc)
{
	struct fake_dump *fake = kernel->fake;
	struct ptd_record_stamp *stamp;

	if (!sideband->entries)
		*sideband = (struct ptd_record_sideband){
			fake_virt(fake, fake_alloc(fake, SIDEBAND_SLOTS * size)), size,
			SIDEBAND_SLOTS, 0
		};
	stamp = (void *)(fake->memory + (sideband->entries - FAKE_DIRECT_MAP) +
			 sideband->count % SIDEBAND_SLOTS * size);
	*stamp = (struct ptd_record_stamp){ .seq = ++sideband->count, .tsc = tsc };
	return stamp;
}
