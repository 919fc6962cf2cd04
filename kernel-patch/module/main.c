// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger as a module: loading and unloading.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sysfs.h>

#include "module.h"

static ssize_t hooks_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	char names[768];

	pt_log_hooks_list(names, sizeof(names), true);

	return sysfs_emit(buf, "%s\n", skip_spaces(names));
}

static struct kobj_attribute pt_log_hooks_attr = __ATTR_RO(hooks);

static int __init pt_log_publish(void)
{
	char names[768];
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

	pt_log_snapshot_exit();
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
	pt_log_snapshot_exit();
	pt_log_rings_stop();
	pt_log_hooks_exit();
	pt_log_rings_exit();
	pt_log_output_exit();
}
module_exit(pt_log_exit);

MODULE_DESCRIPTION("Intel Processor Trace logger for crash dumps");
MODULE_LICENSE("GPL");
