// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the lab about every task switch, new name and wake-up, on the second serial port. The
 * emulator knows instructions, but not tasks. docs/lab.md has the form of the lines.
 */
#include <linux/io.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

#define SECOND_SERIAL_PORT 0x2f8

static DEFINE_RAW_SPINLOCK(port_lock);

static void tell(u64 tsc, const char *kind, const struct task_struct *task, const char *name)
{
	unsigned long flags;
	char line[128];
	int size = scnprintf(line, sizeof(line), "witness %llu %d %s %d %d %*phN\n", tsc,
			     raw_smp_processor_id(), kind, current->pid, task->pid,
			     (int)strnlen(name, TASK_COMM_LEN - 1), name);

	raw_spin_lock_irqsave(&port_lock, flags);
	outsb(SECOND_SERIAL_PORT, line, size);
	raw_spin_unlock_irqrestore(&port_lock, flags);
}

static void witness_switch(void *unused, bool preempt, struct task_struct *prev,
			   struct task_struct *next, unsigned int state)
{
	tell(rdtsc(), "switch", next, next->comm);
}

static void witness_rename(void *unused, struct task_struct *task, const char *name)
{
	tell(rdtsc(), "rename", task, name);
}

static void witness_wake(void *unused, struct task_struct *task)
{
	tell(rdtsc(), in_task() ? "wake" : "irq-wake", task, task->comm);
}

static void attach(struct tracepoint *point, void *error)
{
	void *probe = NULL;

	if (!strcmp(point->name, "sched_switch"))
		probe = witness_switch;
	if (!strcmp(point->name, "task_rename"))
		probe = witness_rename;
	if (!strcmp(point->name, "sched_waking") || !strcmp(point->name, "sched_wakeup_new"))
		probe = witness_wake;
	if (probe && !*(int *)error)
		*(int *)error = tracepoint_probe_register(point, probe, NULL);
}

static int __init witness_init(void)
{
	int error = 0;

	for_each_kernel_tracepoint(attach, &error);
	if (error)
		panic("witness: cannot attach: %d", error);
	return 0;
}
module_init(witness_init);

MODULE_DESCRIPTION("The truth about tasks");
MODULE_LICENSE("GPL");
