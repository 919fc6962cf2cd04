// SPDX-License-Identifier: GPL-2.0
/* A module that only comes, runs a little on every CPU, and goes. */
#include <linux/module.h>
#include <linux/smp.h>

static atomic_t visits;

static noinline void logger_guest_work(void *unused)
{
	for (int i = 0; i < 20; i++)
		if (atomic_inc_return(&visits) % 3 == 0)
			atomic_inc(&visits);
}

static int __init logger_guest_init(void)
{
	on_each_cpu(logger_guest_work, NULL, true);
	return 0;
}

static void __exit logger_guest_exit(void)
{
	on_each_cpu(logger_guest_work, NULL, true);
}

module_init(logger_guest_init);
module_exit(logger_guest_exit);
MODULE_DESCRIPTION("Code that is gone by the time of the crash");
MODULE_LICENSE("GPL");
