// SPDX-License-Identifier: GPL-2.0
/* A module of real bugs. Writing a bug's name to /proc/bugs crashes the machine with it. */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "bugs.h"

static const struct {
	const char *name;
	void (*start)(void);
} bugs[] = {
	{ "null", config_reload },	    { "smash", packet_receive },
	{ "use-after-free", session_use },  { "stack-overflow", tree_dump },
	{ "race", queue_consume },	    { "deadlock", account_transfer },
	{ "soft-lockup", device_reset },    { "hard-lockup", firmware_handshake },
	{ "bug-on", buffer_finish },	    { "irq-panic", sensor_start },
	{ "soft-spin", route_update },	    { "hard-spin", route_update_atomic },
	{ "abba", account_close },	    { "spoiled-pointer", port_bring_up },
	{ "wrong-free", ticket_serve },	    { "wrong-length", message_receive },
	{ "double-put", handle_close_all },
};

void start_on_other_cpu(int (*fn)(void *), void *data, const char *name)
{
	unsigned int cpu = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());
	struct task_struct *thread = kthread_create(fn, data, "%s", name);

	if (cpu >= nr_cpu_ids || IS_ERR(thread))
		panic("bugs: cannot start %s on a second CPU", name);
	kthread_bind(thread, cpu);
	wake_up_process(thread);
}

static struct hrtimer timer;
static void (*timer_action)(void);

static traceable enum hrtimer_restart bugs_timer_fired(struct hrtimer *unused)
{
	timer_action();
	return HRTIMER_NORESTART;
}

void call_from_interrupt(void (*fn)(void), unsigned int ms)
{
	timer_action = fn;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(&timer, bugs_timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer.function = bugs_timer_fired;
#endif
	hrtimer_start(&timer, ms_to_ktime(ms), HRTIMER_MODE_REL_PINNED_HARD);
}

static ssize_t bugs_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char name[32] = "";
	size_t i;

	if (copy_from_user(name, text, min(size, sizeof(name) - 1)))
		return -EFAULT;
	for (i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (sysfs_streq(name, bugs[i].name)) {
			bugs[i].start();
			return size;
		}
	}
	return -EINVAL;
}

static const struct proc_ops bugs_ops = { .proc_write = bugs_write };

static int __init bugs_init(void)
{
	return proc_create("bugs", 0200, NULL, &bugs_ops) ? 0 : -ENOMEM;
}
module_init(bugs_init);

MODULE_DESCRIPTION("Bugs that crash the kernel on request");
MODULE_LICENSE("GPL");
