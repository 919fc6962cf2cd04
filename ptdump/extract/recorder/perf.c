// SPDX-License-Identifier: GPL-2.0
/*
 * Finds perf's PT buffers, and tells live ones from stale. Nothing ever clears a CPU's handle, so
 * it may name a buffer that is long gone. The PMU's count of events says how many there should be.
 */
#include "extract/recorder/perf.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "extract/kernel/steps.h"
#include "extract/recorder/find.h"

#define ANY_CPU (-1)
#define MAX_TASK_CONTEXTS 4

struct slot {
	struct ptd_perf_ring ring;
	const char *why; /* the buffer is not live */
	bool in_use; /* an event has this buffer, so it should be live */
	bool has_event; /* with or without a buffer */
	uint64_t
		active; /* the event that was on the CPU, which may be a child of the one with the buffer */
};

struct finder {
	struct ptd_kernel *kernel;
	uint64_t pt_ctx, pmu, free_aux;
	/* Events that exist: negative for those of whole CPUs, positive for those of tasks. */
	int32_t events;
	bool events_known;
	uint32_t steps; /* over all the nested lists */
	struct slot *cpus;
	PTD_VEC(struct slot) others; /* rings that are no one CPU's */
};

static void finder_fini(struct finder *finder)
{
	free(finder->cpus);
	ptd_vec_fini(&finder->others);
}

bool ptd_perf_stopped_by_vmx(struct ptd_kernel *kernel, unsigned int cpu)
{
	uint64_t pt = ptd_kernel_per_cpu(kernel, ptd_kernel_symbol(kernel, "pt_ctx"), cpu);

	return ptd_kernel_peek(kernel, pt, PTD_F_PT_VMX_ON);
}

bool ptd_perf_is_readable(struct ptd_kernel *kernel)
{
	uint64_t pmu = ptd_kernel_symbol(kernel, "pt_pmu"), events;

	return ptd_kernel_get(kernel, pmu, PTD_F_PMU_EXCLUSIVE_CNT, &events) &&
	       !ptd_kernel_is_wiped(kernel,
				    ptd_kernel_member(kernel, pmu, PTD_F_PMU_EXCLUSIVE_CNT));
}

bool ptd_perf_expects_more(struct ptd_kernel *kernel)
{
	uint64_t pmu = ptd_kernel_symbol(kernel, "pt_pmu");
	int32_t events = (int32_t)ptd_kernel_peek(kernel, pmu, PTD_F_PMU_EXCLUSIVE_CNT);

	return -(int64_t)events > kernel->rings_seen + kernel->rings_lost;
}

static enum ptd_status check_layout(struct finder *finder, struct ptd_error *err)
{
	static const enum ptd_field needed[] = {
		PTD_F_PT_HANDLE,       PTD_F_HANDLE_EVENT,    PTD_F_HANDLE_RB,
		PTD_F_RB_AUX_PAGES,    PTD_F_RB_AUX_NR_PAGES, PTD_F_RB_REFCOUNT,
		PTD_F_RB_AUX_REFCOUNT,
	};
	const struct ptd_dump *dump = finder->kernel->dump;
	char name[128];

	if (dump->no_symbols || dump->no_types)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s", dump->no_symbols ?: dump->no_types);
	if (!finder->pt_ctx)
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"the kernel has no symbol pt_ctx: it lacks the Intel PT driver, or its kallsyms lacks data symbols (then use crash with its vmlinux)");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(needed); i++) {
		if (ptd_kernel_has(finder->kernel, needed[i]))
			continue;
		ptd_field_name(needed[i], name, sizeof(name));
		return ptd_fail(err, PTD_UNSUPPORTED, "the kernel's types have no struct %s", name);
	}
	return PTD_OK;
}

static bool is_pt_event(const struct finder *finder, uint64_t event)
{
	uint64_t pmu = ptd_kernel_peek(finder->kernel, event, PTD_F_EVENT_PMU);

	return pmu && pmu == finder->pmu;
}

static int32_t cpu_of(const struct finder *finder, uint64_t event)
{
	return (int32_t)ptd_kernel_peek(finder->kernel, event, PTD_F_EVENT_CPU);
}

struct event_search {
	const struct finder *finder;
	uint64_t event;
};

static enum ptd_status note_pt_event(struct ptd_kernel *kernel, uint64_t event, void *ctx,
				     struct ptd_error *err)
{
	struct event_search *search = ctx;

	(void)kernel;
	(void)err;
	if (!search->event && is_pt_event(search->finder, event))
		search->event = event;
	return PTD_OK;
}

/* The buffer's list also has the events whose output was redirected to it. */
static enum ptd_status find_event(const struct finder *finder, struct ptd_perf_ring *ring,
				  struct ptd_error *err)
{
	struct ptd_kernel *kernel = finder->kernel;
	struct event_search search = { .finder = finder };
	enum ptd_status status = PTD_OK;

	if (is_pt_event(finder, ring->event))
		return PTD_OK;
	if (ring->state == PTD_RB_LIVE && ptd_kernel_has(kernel, PTD_F_EVENT_RB_ENTRY))
		status = ptd_kernel_walk(kernel,
					 ptd_kernel_member(kernel, ring->rb, PTD_F_RB_EVENT_LIST),
					 ptd_kernel_layout(kernel, PTD_F_EVENT_RB_ENTRY).offset,
					 note_pt_event, &search, err);
	ring->event = search.event;
	return ptd_is_damage(status) ? PTD_OK : status;
}

/* One task's ring is left in the handle of each CPU that it ran on. Only an open one is current. */
static enum ptd_status add_other(struct finder *finder, struct slot slot, struct ptd_error *err)
{
	struct ptd_kernel *kernel = finder->kernel;

	if (!ptd_kernel_peek(kernel, ptd_kernel_member(kernel, slot.ring.pt, PTD_F_PT_HANDLE),
			     PTD_F_HANDLE_EVENT))
		slot.ring.pt = 0;
	ptd_vec_for_each(known, &finder->others) {
		if (known->ring.rb != slot.ring.rb)
			continue;
		known->ring.pt = known->ring.pt ?: slot.ring.pt;
		known->ring.event = known->ring.event ?: slot.ring.event;
		return PTD_OK;
	}
	if (finder->others.count >= PTD_MAX_RINGS)
		return ptd_fail(err, PTD_LIMIT, "there are more rings than the limit of %u",
				PTD_MAX_RINGS);
	return ptd_vec_push(&finder->others, slot) ? PTD_OK : ptd_fail_memory(err);
}

static enum ptd_status read_handle(struct finder *finder, unsigned int cpu, struct ptd_error *err)
{
	struct ptd_kernel *kernel = finder->kernel;
	struct slot *slot = &finder->cpus[cpu];
	struct ptd_perf_ring *ring = &slot->ring;
	uint64_t pt = ptd_kernel_per_cpu(kernel, finder->pt_ctx, cpu);
	uint64_t handle = ptd_kernel_member(kernel, pt, PTD_F_PT_HANDLE);

	PTD_TRY(ptd_check_cancel(kernel->host, err));
	ring->state = PTD_RB_INVALID;
	if (!ptd_kernel_get(kernel, handle, PTD_F_HANDLE_RB, &ring->rb)) {
		slot->why = "is not in the dump";
		return PTD_OK;
	}
	if (!ring->rb && !ptd_kernel_peek(kernel, pt, PTD_F_PT_OUTPUT_BASE))
		return PTD_OK;
	ring->pt = pt;
	ring->event = ptd_kernel_peek(kernel, handle, PTD_F_HANDLE_EVENT);
	ring->state = ptd_perf_check_rb(kernel, ring->rb, finder->free_aux, &slot->why);
	PTD_TRY(find_event(finder, ring, err));
	slot->in_use = slot->has_event = ring->state == PTD_RB_LIVE || ring->event;
	return PTD_OK;
}

static bool is_in_another_handle(const struct finder *finder, unsigned int cpu)
{
	for (unsigned int other = 0; other < finder->kernel->capture->machine.nr_cpus; other++) {
		if (other != cpu && finder->cpus[other].ring.rb == finder->cpus[cpu].ring.rb)
			return true;
	}
	return false;
}

/* Takes from @cpu a live ring that is not its own. */
static enum ptd_status check_owner(struct finder *finder, unsigned int cpu, struct ptd_error *err)
{
	struct slot *slot = &finder->cpus[cpu];
	int32_t owner = (int32_t)cpu;

	if (slot->ring.state != PTD_RB_LIVE)
		return PTD_OK;
	if (slot->ring.event)
		owner = cpu_of(finder, slot->ring.event);
	else if (is_in_another_handle(finder, cpu))
		owner = ANY_CPU;
	if (owner == ANY_CPU) {
		PTD_TRY(add_other(finder, *slot, err));
		*slot = (struct slot){ .ring = { .rb = slot->ring.rb, .state = PTD_RB_INVALID } };
	} else if (owner != (int32_t)cpu &&
		   (uint32_t)owner < finder->kernel->capture->machine.nr_cpus &&
		   finder->cpus[owner].ring.rb == slot->ring.rb) {
		*slot = (struct slot){ .ring = { .pt = slot->ring.pt, .state = PTD_RB_INVALID },
				       .why = "has been freed, and is now another CPU's" };
	}
	return PTD_OK;
}

static enum ptd_status step(struct finder *finder, struct ptd_error *err)
{
	if (++finder->steps > PTD_MAX_LIST_LENGTH)
		return ptd_fail(err, PTD_LIMIT,
				"there are more tasks and events than the limit of %u",
				PTD_MAX_LIST_LENGTH);
	return PTD_OK;
}

static enum ptd_status visit_event(struct ptd_kernel *kernel, uint64_t event, void *ctx,
				   struct ptd_error *err)
{
	struct finder *finder = ctx;
	struct slot found = { .ring.event = event, .in_use = true, .has_event = true }, *slot;
	uint32_t cpu;

	PTD_TRY(step(finder, err));
	if (!is_pt_event(finder, event))
		return PTD_OK;
	cpu = cpu_of(finder, event);
	slot = cpu < kernel->capture->machine.nr_cpus ? &finder->cpus[cpu] : NULL;
	if (slot) {
		slot->has_event = true;
		if (ptd_kernel_peek(kernel, event, PTD_F_EVENT_STATE) == PTD_EVENT_ACTIVE)
			slot->active = event;
		found.active = slot->active;
	}
	/* An inherited event has no buffer, and writes to its parent's. */
	found.ring.rb = ptd_kernel_peek(kernel, event, PTD_F_EVENT_RB);
	if (!found.ring.rb)
		return PTD_OK;
	found.ring.state = ptd_perf_check_rb(kernel, found.ring.rb, finder->free_aux, &found.why);
	if (!slot || (slot->ring.state == PTD_RB_LIVE && slot->ring.rb != found.ring.rb))
		return add_other(finder, found, err);
	/* A CPU-wide event shuts all others out, so the CPU's saved registers are its own. */
	if (slot->ring.rb == found.ring.rb || finder->events < 0)
		found.ring.pt = slot->ring.pt;
	*slot = found;
	return PTD_OK;
}

/* One broken list need not hide the others. */
static enum ptd_status walk(struct finder *finder, uint64_t head, enum ptd_field link,
			    ptd_item_fn fn, struct ptd_error *err)
{
	struct ptd_kernel *kernel = finder->kernel;
	enum ptd_status status;

	if (!head || !ptd_kernel_has(kernel, link))
		return PTD_OK;
	status = ptd_kernel_walk(kernel, head, ptd_kernel_layout(kernel, link).offset, fn, finder,
				 err);
	if (status == PTD_LIMIT)
		return status;
	return ptd_kernel_survive(kernel, status, PTD_LOST_PERF_RINGS, err);
}

/* The events that trace a task, and those that it opened. */
static enum ptd_status visit_task(struct ptd_kernel *kernel, uint64_t task, void *finder,
				  struct ptd_error *err)
{
	uint64_t contexts = ptd_kernel_member(kernel, task, PTD_F_TASK_PERF_CONTEXTS), context;
	long count = ptd_kernel_layout(kernel, PTD_F_TASK_PERF_CONTEXTS).size / 8;

	PTD_TRY(step(finder, err));
	for (long i = 0; i < PTD_MIN(count, MAX_TASK_CONTEXTS); i++) {
		ptd_kernel_number(kernel, contexts + 8 * i, 8, &context);
		PTD_TRY(walk(finder, ptd_kernel_member(kernel, context, PTD_F_CONTEXT_EVENT_LIST),
			     PTD_F_EVENT_ENTRY, visit_event, err));
	}
	return walk(finder, ptd_kernel_member(kernel, task, PTD_F_TASK_OWNED_EVENTS),
		    PTD_F_EVENT_OWNER_ENTRY, visit_event, err);
}

static enum ptd_status visit_process(struct ptd_kernel *kernel, uint64_t task, void *finder,
				     struct ptd_error *err)
{
	uint64_t signal = ptd_kernel_peek(kernel, task, PTD_F_TASK_SIGNAL);

	return walk(finder, ptd_kernel_member(kernel, signal, PTD_F_SIGNAL_THREAD_HEAD),
		    PTD_F_TASK_THREAD_NODE, visit_task, err);
}

/* How many CPU-wide events there should be that nothing has led to. */
static int64_t unaccounted(const struct finder *finder)
{
	const struct ptd_kernel *kernel = finder->kernel;
	int64_t count = -(int64_t)finder->events;

	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++)
		count -= finder->cpus[cpu].has_event || ptd_cpuset_has(&kernel->settled, cpu);
	return PTD_MAX(count, 0);
}

static bool any_in_use(const struct finder *finder)
{
	for (unsigned int cpu = 0; cpu < finder->kernel->capture->machine.nr_cpus; cpu++) {
		if (finder->cpus[cpu].has_event)
			return true;
	}
	return finder->others.count;
}

static enum ptd_status collect_cpu(struct finder *finder, unsigned int cpu, bool may_be_lost,
				   struct ptd_error *err)
{
	PTD_AUTO(ptd_buffer_fini) struct ptd_buffer buffer;
	struct slot *slot = &finder->cpus[cpu];
	bool suspect = may_be_lost && !slot->has_event && slot->ring.state != PTD_RB_FREED;

	ptd_buffer_init(&buffer, finder->kernel, (int)cpu);
	slot->ring.event = slot->active ?: slot->ring.event;
	if (slot->in_use || (suspect && slot->ring.pt)) {
		PTD_TRY(ptd_perf_read_buffer(finder->kernel, &slot->ring, &buffer, err));
	} else if (slot->ring.pt) {
		ptd_finding_set(&buffer.ring.failure, PTD_FAILED_ENDED, 0, slot->why);
	} else {
		ptd_finding_set(&buffer.ring.failure, PTD_FAILED_PT_CTX, 0, slot->why);
		buffer.ring.damaged = true;
	}
	return ptd_buffer_collect(&buffer, finder->kernel, err);
}

static void name_after_task(struct ptd_buffer *buffer, const struct ptd_capture *capture)
{
	struct ptd_ring *ring = &buffer->ring;
	size_t same = 0;

	ptd_vec_for_each(other, &capture->rings)
		same += other->cpu < 0 && other->task.pid == ring->task.pid;
	ptd_ring_identify(ring, (struct ptd_ring_id){ PTD_RING_OF_TASK, ring->task.pid, same });
}

static enum ptd_status collect_other(struct ptd_kernel *kernel, const struct slot *slot,
				     struct ptd_error *err)
{
	PTD_AUTO(ptd_buffer_fini) struct ptd_buffer buffer;
	uint64_t hw = ptd_kernel_member(kernel, slot->ring.event, PTD_F_EVENT_HW);

	ptd_buffer_init(&buffer, kernel, -1);
	buffer.ring.task = ptd_extract_task(kernel, ptd_kernel_peek(kernel, hw, PTD_F_HW_TARGET));
	if (buffer.ring.task.pid >= 0)
		name_after_task(&buffer, kernel->capture);
	else
		ptd_buffer_number(&buffer, kernel);
	PTD_TRY(ptd_perf_read_buffer(kernel, &slot->ring, &buffer, err));
	return ptd_buffer_collect(&buffer, kernel, err);
}

static enum ptd_status collect(struct finder *finder, struct ptd_error *err)
{
	struct ptd_kernel *kernel = finder->kernel;
	unsigned int nr_cpus = kernel->capture->machine.nr_cpus;
	bool may_be_lost = unaccounted(finder) || (finder->events > 0 && !any_in_use(finder));

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		ptd_progress(kernel->host, "copying rings", cpu, nr_cpus);
		if (finder->cpus[cpu].why && !ptd_cpuset_has(&kernel->settled, cpu))
			PTD_TRY(collect_cpu(finder, cpu, may_be_lost, err));
	}
	ptd_vec_for_each(slot, &finder->others)
		PTD_TRY(collect_other(kernel, slot, err));
	if (unaccounted(finder)) {
		ptd_kernel_damage(kernel, PTD_LOST_PERF_CPUS, unaccounted(finder), NULL);
		kernel->rings_lost++;
	}
	return PTD_OK;
}

enum ptd_status ptd_find_perf_rings(struct ptd_kernel *kernel, struct ptd_error *err)
{
	unsigned int nr_cpus = kernel->capture->machine.nr_cpus;
	PTD_AUTO(finder_fini)
	struct finder finder = {
		.kernel = kernel,
		.pt_ctx = ptd_kernel_symbol(kernel, "pt_ctx"),
		.pmu = ptd_kernel_symbol(kernel, "pt_pmu"),
		.free_aux = ptd_kernel_symbol(kernel, "pt_buffer_free_aux"),
		.cpus = calloc(nr_cpus + 1, sizeof(*finder.cpus)),
	};
	uint64_t events, tasks;

	if (!finder.cpus)
		return ptd_fail_memory(err);
	PTD_TRY(check_layout(&finder, err));
	finder.events_known = ptd_kernel_get(kernel, finder.pmu, PTD_F_PMU_EXCLUSIVE_CNT, &events);
	finder.events = (int32_t)events;
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		PTD_TRY(read_handle(&finder, cpu, err));
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		PTD_TRY(check_owner(&finder, cpu, err));
	if (!finder.events_known || finder.events > 0 || unaccounted(&finder)) {
		tasks = ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, "init_task"),
					  PTD_F_TASK_TASKS);
		PTD_TRY(ptd_kernel_survive(
			kernel, walk(&finder, tasks, PTD_F_TASK_TASKS, visit_process, err),
			PTD_LOST_PERF_RINGS, err));
	}
	return collect(&finder, err);
}
