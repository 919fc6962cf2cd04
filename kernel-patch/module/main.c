// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: parameters, loading and unloading.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sysfs.h>

#include "module.h"

/* Not under /sys/module, where they would go stale. /sys/kernel/intel_pt_log has them. */
#define PT_LOG_PARAM(name, text)				\
	static char *pt_log_param_##name;			\
	module_param_named(name, pt_log_param_##name, charp, 0);	\
	MODULE_PARM_DESC(name, text)

PT_LOG_PARAM(enable, "Trace (default: 0)");
PT_LOG_PARAM(cpus, "The CPUs to trace, such as 0,4-7 (default: all)");
PT_LOG_PARAM(pages, "Each CPU's ring, a power of two (default: 512, within 1/256 of memory)");
PT_LOG_PARAM(user, "Trace user mode too (default: 0)");
PT_LOG_PARAM(tsc, "Write timestamps (default: 1)");
PT_LOG_PARAM(noretcomp, "Record the target of every return (default: 0)");
PT_LOG_PARAM(mtc_period, "A timing packet every 2^N crystal ticks, or off (default: 9)");
PT_LOG_PARAM(cyc_thresh, "Cycle counts at most every 2^(N-1) cycles, or off (default: off)");
PT_LOG_PARAM(psb_period, "A sync point every 2^(N+11) bytes (default: 0)");
PT_LOG_PARAM(filter, "Trace only in FUNCTION, MODULE:FUNCTION, MODULE:* or 0xSTART-0xEND");
PT_LOG_PARAM(stop, "A CPU stops tracing on entering one of these ranges");
PT_LOG_PARAM(freeze_on, "Also freeze on any of warn, rcu_stall, hung_task, kasan");
PT_LOG_PARAM(hold, "Keep a freeze that the kernel survives (default: 0)");

static int __init pt_log_apply_params(void)
{
	const struct kernel_param *params = THIS_MODULE->kp;
	unsigned int i;

	for (i = 0; i < THIS_MODULE->num_kp; i++)
		pt_log_preset(params[i].name, *(char **)params[i].arg);

	return pt_log_settings_init();
}

static ssize_t hooks_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	char names[512];

	pt_log_hooks_list(names, sizeof(names), true);

	return sysfs_emit(buf, "%s\n", skip_spaces(names));
}

static struct kobj_attribute pt_log_hooks_attr = __ATTR_RO(hooks);

static int __init pt_log_publish(void)
{
	char names[512];
	int err = pt_log_sysfs_init();

	if (err)
		return pt_log_refuse(err, "cannot make /sys/kernel/intel_pt_log");

	err = sysfs_create_file(pt_log_dir, &pt_log_hooks_attr.attr);
	if (err) {
		pt_log_sysfs_exit();
		return pt_log_refuse(err, "cannot make /sys/kernel/intel_pt_log/hooks");
	}

	pt_log_hooks_list(names, sizeof(names), true);
	pr_info("hooked:%s\n", names);
	if (pt_log_hooks_list(names, sizeof(names), false))
		pr_info("not in this kernel, and not needed:%s\n", names);

	return 0;
}

static int __init pt_log_init(void)
{
	int err = pt_log_find_unexported();

	if (err)
		goto out;

	pt_log_output_init();
	err = pt_log_rings_init();
	if (err)
		goto out_output;
	err = pt_log_hooks_init();
	if (err)
		goto out_rings;
	err = pt_log_apply_params() ?: pt_log_publish();
	if (!err)
		return 0;

	pt_log_rings_stop();
	pt_log_hooks_exit();
out_rings:
	pt_log_rings_exit();
out_output:
	pt_log_output_exit();
out:
	pr_err("not loaded: %s\n", pt_log_error);

	return err;
}
module_init(pt_log_init);

/* Tracing stops while the hooks are still there, so no crash can find it on and unattended. */
static void __exit pt_log_exit(void)
{
	pt_log_sysfs_exit();
	pt_log_rings_stop();
	pt_log_hooks_exit();
	pt_log_rings_exit();
	pt_log_output_exit();
}
module_exit(pt_log_exit);

MODULE_DESCRIPTION("Intel Processor Trace logger for crash dumps");
MODULE_LICENSE("GPL");
