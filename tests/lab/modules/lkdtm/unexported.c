// SPDX-License-Identifier: GPL-2.0
/* A kernel exports this only if it builds LKDTM itself. UNSET_SMEP alone calls it. */
#include <linux/printk.h>

#include <asm/special_insns.h>

void native_write_cr4(unsigned long value)
{
	pr_err("lkdtm: UNSET_SMEP is not available in the lab\n");
}
