// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: boot parameters and start-up.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#ifndef HAVE_VMCORE_INFO_H
#include <linux/crash_core.h>
#endif
#include <linux/init.h>
#include <linux/printk.h>
#include <linux/string.h>
#ifdef HAVE_VMCORE_INFO_H
#include <linux/vmcore_info.h>
#endif

#include "pt_log.h"

void intel_pt_log_save_vmcoreinfo(void)
{
	VMCOREINFO_SYMBOL(intel_pt_log_record);
}

/* Nothing can be validated this early. The command line stays in memory. */
static int __init pt_log_setup_enable(char *value)
{
	return pt_log_preset("enable", value);
}
__setup("intel_pt_log=", pt_log_setup_enable);

static int __init pt_log_setup(char *arg)
{
	char *name = strsep(&arg, "=");

	/* As in any parameter's name, a dash stands for an underscore. */
	strreplace(name, '-', '_');
	if (!arg || !pt_log_preset(name, arg))
		pr_warn("ignoring intel_pt_log.%s: no such setting, or no value\n", name);

	return 1;
}
__setup("intel_pt_log.", pt_log_setup);

/* Where the logger cannot run, its files are still there, and say why. */
static int __init pt_log_init(void)
{
	pt_log_rings_init();
	pt_log_settings_init();

	return pt_log_sysfs_init();
}

/* Right after the PT driver. */
arch_initcall_sync(pt_log_init);
