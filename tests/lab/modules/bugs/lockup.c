// SPDX-License-Identifier: GPL-2.0
/* Bugs that wait for ever for hardware that never answers. */
#include <linux/irqflags.h>
#include <linux/preempt.h>
#include <linux/printk.h>
#include <linux/processor.h>

#include "bugs.h"

#define DEVICE_POLLS 20

static bool answered;

/*
 * soft-lockup: device_wait_ready() polls with preemption off. It halts until the next interrupt
 * after each burst of polls; seconds of pure spinning would overwrite the way in.
 */

static traceable bool device_is_ready(void)
{
	return READ_ONCE(answered);
}

static traceable void device_wait_ready(void)
{
	unsigned int polls = 0;

	while (!device_is_ready())
		if (++polls % DEVICE_POLLS == 0)
			asm volatile("hlt");
}

traceable void device_reset(void)
{
	preempt_disable();
	device_wait_ready();
	preempt_enable();
}

/* hard-lockup: firmware_wait_reply() spins with interrupts off. Only an NMI can end that. */

static traceable void firmware_wait_reply(void)
{
	while (!READ_ONCE(answered))
		cpu_relax();
}

traceable void firmware_handshake(void)
{
	local_irq_disable();
	/* TCG has no PMU to drive the NMI watchdog, so ask the host to play its part. */
	pr_emerg("lab-monitor: nmi\n");
	firmware_wait_reply();
	local_irq_enable();
}
