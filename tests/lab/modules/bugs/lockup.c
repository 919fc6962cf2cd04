// SPDX-License-Identifier: GPL-2.0
/* Bugs that never let go of their CPU. */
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
	/* Ask the host to play the NMI watchdog's part, long before the real one would. */
	pr_emerg("lab-monitor: nmi\n");
	firmware_wait_reply();
	local_irq_enable();
}

/*
 * soft-spin and hard-spin: route_insert() links a route to itself, and route_find() then follows
 * the list for ever, with preemption or interrupts off. It neither halts nor pauses.
 */

struct route {
	struct route *next;
	int key;
};

static struct route default_route, *routes;

static traceable void route_insert(struct route *route)
{
	route->next = routes;
	routes = route;
}

static traceable struct route *route_find(int key)
{
	struct route *route = routes;

	while (route && route->key != key)
		route = READ_ONCE(route->next);
	return route;
}

static traceable void route_refresh(void)
{
	route_insert(&default_route);
	route_insert(&default_route);
	WRITE_ONCE(answered, route_find(1));
}

traceable void route_update(void)
{
	preempt_disable();
	route_refresh();
	preempt_enable();
}

traceable void route_update_atomic(void)
{
	local_irq_disable();
	route_refresh();
	local_irq_enable();
}
