// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: /sys/kernel/intel_pt_log, and the state that it shows.
 */

#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include <asm/msr-index.h>

#include "pt_log.h"

static const char * const pt_log_states[] = {
	[PT_LOG_OFF]		= "off",
	[PT_LOG_RUNNING]	= "running",
	[PT_LOG_FROZEN]		= "frozen",
	[PT_LOG_STOPPED]	= "stopped",
	[PT_LOG_NO_ANSWER]	= "no-answer",
};

struct kobject *pt_log_dir;
static DEFINE_PER_CPU(struct kobject *, pt_log_cpu_dirs);

static const char *pt_log_whole_state(void)
{
	enum pt_log_state state = pt_log_state();
	int cpu;

	for_each_cpu_and(cpu, &pt_log_config.cpus, cpu_online_mask) {
		if (state == PT_LOG_RUNNING && pt_hw_blocked_by_vmx(cpu))
			return "vmx";
	}

	if (state == PT_LOG_FROZEN && (READ_ONCE(intel_pt_log_record.flags) & PT_LOG_HELD))
		return "held";

	return pt_log_states[state];
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	ssize_t len;

	mutex_lock(&pt_log_mutex);
	len = sysfs_emit(buf, "%s\n", pt_log_whole_state());
	mutex_unlock(&pt_log_mutex);

	return len;
}

static struct kobj_attribute pt_log_state_attr = __ATTR_RO(state);

static const char *pt_log_cpu_state(int cpu)
{
	struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);

	if (!ring->event)
		return pt_log_states[PT_LOG_OFF];
	if (READ_ONCE(ring->rec->status) & RTIT_STATUS_STOPPED)
		return "tracestop";
	if (pt_log_state() == PT_LOG_RUNNING && pt_hw_blocked_by_vmx(cpu))
		return "vmx";

	return pt_log_states[READ_ONCE(ring->rec->state)];
}

static ssize_t cpu_state_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int cpu;
	ssize_t len;

	if (kstrtouint(kobject_name(kobj) + strlen("cpu"), 10, &cpu))
		return -EIO;

	mutex_lock(&pt_log_mutex);
	len = sysfs_emit(buf, "%s\n", pt_log_cpu_state(cpu));
	mutex_unlock(&pt_log_mutex);

	return len;
}

static struct kobj_attribute pt_log_cpu_state_attr = __ATTR(state, 0444, cpu_state_show, NULL);

static int __init pt_log_add_files(void)
{
	struct kobject *dir;
	char name[16];
	int cpu, err;

	err = pt_log_settings_add_files(pt_log_dir) ?:
	      sysfs_create_file(pt_log_dir, &pt_log_state_attr.attr);
	if (err)
		return err;

	for_each_possible_cpu(cpu) {
		snprintf(name, sizeof(name), "cpu%d", cpu);
		dir = kobject_create_and_add(name, pt_log_dir);
		per_cpu(pt_log_cpu_dirs, cpu) = dir;
		err = dir ? sysfs_create_file(dir, &pt_log_cpu_state_attr.attr) : -ENOMEM;
		if (err)
			return err;
	}

	return 0;
}

/* Waits for readers and writers, so must not be called with pt_log_lock(). */
void pt_log_sysfs_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		kobject_del(per_cpu(pt_log_cpu_dirs, cpu));
		kobject_put(per_cpu(pt_log_cpu_dirs, cpu));
	}
	kobject_del(pt_log_dir);
	kobject_put(pt_log_dir);
}

int __init pt_log_sysfs_init(void)
{
	int err;

	pt_log_dir = kobject_create_and_add("intel_pt_log", kernel_kobj);
	if (!pt_log_dir)
		return -ENOMEM;

	err = pt_log_add_files();
	if (err)
		pt_log_sysfs_exit();

	return err;
}
