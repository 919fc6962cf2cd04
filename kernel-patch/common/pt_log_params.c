// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: the parameters.
 *
 * They are parsed before anything is known of the CPU, so each is kept as text,
 * and later written to its setting. They have no files under /sys/module, which
 * would go stale.
 */

#include <linux/init.h>
#include <linux/module.h>
#include <linux/moduleparam.h>

#include "pt_log.h"

#ifndef PT_LOG_MODULE
#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "intel_pt_log."

#endif
static struct {
	char *enable, *cpus, *pages, *user, *tsc, *noretcomp, *mtc_period, *cyc_thresh;
	char *psb_period, *filter, *stop, *keep, *freeze_on, *hold;
} pt_log_params;

#define PT_LOG_PARAM(name, text)				\
	module_param_named(name, pt_log_params.name, charp, 0);	\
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
PT_LOG_PARAM(keep, "Save the trace around any of stall, warn; or none (default: stall)");
PT_LOG_PARAM(freeze_on, "Also freeze on any of warn, rcu_stall, hung_task, kasan");
PT_LOG_PARAM(hold, "Keep a freeze that the kernel survives (default: 0)");

#ifndef PT_LOG_MODULE
static int __init pt_log_setup_enable(char *value)
{
	pt_log_params.enable = value;

	return 1;
}
__setup("intel_pt_log=", pt_log_setup_enable);

/* Sees only what is none of the above. */
static int __init pt_log_setup_unknown(char *arg)
{
	pr_warn("intel_pt_log: ignoring intel_pt_log.%s: no such setting\n", arg);

	return 1;
}
__setup("intel_pt_log.", pt_log_setup_unknown);

#endif
#define PT_LOG_PRESET(name) pt_log_preset(#name, pt_log_params.name)

int __init pt_log_apply_params(void)
{
	PT_LOG_PRESET(enable);
	PT_LOG_PRESET(cpus);
	PT_LOG_PRESET(pages);
	PT_LOG_PRESET(user);
	PT_LOG_PRESET(tsc);
	PT_LOG_PRESET(noretcomp);
	PT_LOG_PRESET(mtc_period);
	PT_LOG_PRESET(cyc_thresh);
	PT_LOG_PRESET(psb_period);
	PT_LOG_PRESET(filter);
	PT_LOG_PRESET(stop);
	PT_LOG_PRESET(keep);
	PT_LOG_PRESET(freeze_on);
	PT_LOG_PRESET(hold);

	return pt_log_settings_init();
}
