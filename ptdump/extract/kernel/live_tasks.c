// SPDX-License-Identifier: GPL-2.0
/* Reads tasks. A server may have a million, so those of the trace are looked up by their PIDs. */
#include "extract/kernel/steps.h"

#define TASK_COMM_BYTES 16
#define PID_LIMIT (1u << 22)
#define PF_KTHREAD 0x00200000
#define WORD 8
/* The low bits of a pointer to an XArray's node. */
#define XA_INTERNAL 2
#define XA_MAX_LEVELS 8

struct ptd_task ptd_extract_task(struct ptd_kernel *kernel, uint64_t task)
{
	struct ptd_task found = { .pid = -1 };
	char comm[TASK_COMM_BYTES];
	uint64_t pid;

	/* A task with neither number nor name is a wiped page, and not the idle task. */
	if (ptd_kernel_get(kernel, task, PTD_F_TASK_PID, &pid) && pid <= INT32_MAX &&
	    ptd_kernel_read(kernel, ptd_kernel_member(kernel, task, PTD_F_TASK_COMM), comm,
			    sizeof(comm)) &&
	    (pid || comm[0])) {
		found.pid = (int32_t)pid;
		ptd_escape(found.comm, sizeof(found.comm), comm, sizeof(comm));
	}
	return found;
}

struct ptd_task ptd_extract_current_task(struct ptd_kernel *kernel, unsigned int cpu)
{
	uint64_t slot = ptd_kernel_symbol(kernel, "current_task");
	uint64_t task;

	if (!slot)
		slot = ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, "pcpu_hot"),
					 PTD_F_HOT_CURRENT_TASK);
	ptd_kernel_number(kernel, ptd_kernel_per_cpu(kernel, slot, cpu), 8, &task);
	return ptd_extract_task(kernel, task);
}

/* The address of the task_struct, or 0. */
static uint64_t find_by_pid(struct ptd_kernel *kernel, uint64_t entry, uint32_t pid)
{
	uint64_t slots = ptd_kernel_layout(kernel, PTD_F_XA_NODE_SLOTS).size / WORD, link;

	for (int level = 0; slots && level < XA_MAX_LEVELS && entry % 4 == XA_INTERNAL; level++) {
		uint64_t node = entry - XA_INTERNAL;
		uint64_t shift = ptd_kernel_peek(kernel, node, PTD_F_XA_NODE_SHIFT) % 32;

		ptd_kernel_number(kernel,
				  ptd_kernel_member(kernel, node, PTD_F_XA_NODE_SLOTS) +
					  (pid >> shift) % slots * WORD,
				  WORD, &entry);
	}
	ptd_kernel_number(kernel, ptd_kernel_member(kernel, entry, PTD_F_PID_TASKS), WORD, &link);
	return link ? link - ptd_kernel_layout(kernel, PTD_F_TASK_PID_LINKS).offset : 0;
}

static bool add_task(struct ptd_kernel *kernel, uint64_t addr, int32_t pid)
{
	struct ptd_live_task live = { addr, ptd_extract_task(kernel, addr),
				      ptd_kernel_peek(kernel, addr, PTD_F_TASK_FLAGS) &
					      PF_KTHREAD };

	return live.task.pid != pid || ptd_vec_push(&kernel->capture->live_tasks, live);
}

static void mark(uint8_t *ran, int32_t pid)
{
	if ((uint32_t)pid < PID_LIMIT)
		ran[pid / 8] |= 1u << pid % 8;
}

static void mark_all(uint8_t *ran, const struct ptd_capture *capture)
{
	ptd_vec_for_each(ring, &capture->rings)
		mark(ran, ring->task.pid);
	ptd_vec_for_each(cpu, &capture->sideband.cpus) {
		ptd_vec_for_each(entry, &cpu->switches) {
			mark(ran, entry->prev.pid);
			mark(ran, entry->next.pid);
		}
	}
	ptd_vec_for_each(cpu, &capture->sideband.changes)
		ptd_vec_for_each(change, &cpu->all)
			mark(ran, change->pid);
}

/* Each CPU has an idle task, and none of those is in the table of PIDs. */
static bool add_idle_tasks(struct ptd_kernel *kernel)
{
	uint64_t slot = ptd_kernel_symbol(kernel, "idle_threads"), idle;

	for (unsigned int cpu = 0; slot && cpu < kernel->capture->machine.nr_cpus; cpu++)
		if (ptd_kernel_number(kernel, ptd_kernel_per_cpu(kernel, slot, cpu), WORD, &idle) &&
		    !add_task(kernel, idle, 0))
			return false;
	return true;
}

enum ptd_status ptd_extract_live_tasks(struct ptd_kernel *kernel, struct ptd_error *err)
{
	uint64_t idr = ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, "init_pid_ns"),
					 PTD_F_PID_NS_IDR);
	uint64_t root = ptd_kernel_peek(kernel, ptd_kernel_member(kernel, idr, PTD_F_IDR_ROOT),
					PTD_F_XARRAY_HEAD);
	PTD_AUTO(ptd_free_ptr) uint8_t *ran = root ? calloc(PID_LIMIT / 8, 1) : NULL;
	unsigned int left = PTD_MAX_LIVE_TASKS;

	if (!root)
		return PTD_OK;
	if (!ran || !add_idle_tasks(kernel))
		return ptd_fail_memory(err);
	mark_all(ran, kernel->capture);
	ran[0] &= ~1u;
	for (uint32_t byte = 0; byte < PID_LIMIT / 8; byte++) {
		for (; ran[byte] && left; ran[byte] &= ran[byte] - 1, left--) {
			uint32_t pid = 8 * byte + __builtin_ctz(ran[byte]);

			PTD_TRY(ptd_check_cancel(kernel->host, err));
			if (!add_task(kernel, find_by_pid(kernel, root, pid), (int32_t)pid))
				return ptd_fail_memory(err);
		}
	}
	return PTD_OK;
}
