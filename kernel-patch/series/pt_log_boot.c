// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: start-up.
 */

#ifndef HAVE_VMCORE_INFO_H
#include <linux/crash_core.h>
#endif
#include <linux/init.h>
#ifdef HAVE_VMCORE_INFO_H
#include <linux/vmcore_info.h>
#endif

#include "pt_log.h"

void intel_pt_log_save_vmcoreinfo(void)
{
	VMCOREINFO_SYMBOL(intel_pt_log_record);
}

/* Where the logger cannot run, its files are still there, and say why. */
static int __init pt_log_init(void)
{
	pt_log_rings_init();
	pt_log_apply_params();

	return pt_log_sysfs_init();
}

/* Right after the PT driver. */
arch_initcall_sync(pt_log_init);
