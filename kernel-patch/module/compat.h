/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel PT logger as a module: today's names, on kernels that lack them. Kbuild
 * finds the HAVE_ macros in the kernel's headers.
 */
#ifndef __INTEL_PT_LOG_COMPAT_H__
#define __INTEL_PT_LOG_COMPAT_H__

#include <linux/cpumask.h>
#include <linux/kernel.h>
#ifdef HAVE_PANIC_H
#include <linux/panic.h>
#endif

#ifdef HAVE_IBT_H
#include <asm/ibt.h>
#else
#define ENDBR_INSN_SIZE	0
#endif

#ifndef HAVE_MSRQ
#define rdmsrq		rdmsrl
#define rdmsrq_safe	rdmsrl_safe
#define wrmsrq_safe	wrmsrl_safe
#endif

#ifndef HAVE_WEIGHT_AND
static inline unsigned int cpumask_weight_and(const struct cpumask *a, const struct cpumask *b)
{
	unsigned int cpu, weight = 0;

	for_each_cpu_and(cpu, a, b)
		weight++;

	return weight;
}
#endif

#endif /* __INTEL_PT_LOG_COMPAT_H__ */
