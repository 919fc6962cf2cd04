// SPDX-License-Identifier: GPL-2.0
/* Two modules come of this. They have the same branches at the same places, and other work between. */
#include <linux/module.h>
#include <linux/proc_fs.h>

#ifndef WORK
#define WORK "nop; nop; nop; nop"
#endif

static noinline void tenant_work(void)
{
	asm volatile(WORK);
}

static ssize_t tenant_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	unsigned int i;

	for (i = 0; i < size; i++)
		tenant_work();
	pr_info("%s: working at %px\n", KBUILD_MODNAME, tenant_work);
	return size;
}

static const struct proc_ops tenant_ops = { .proc_write = tenant_write };

static int __init tenant_init(void)
{
	return proc_create("tenant", 0200, NULL, &tenant_ops) ? 0 : -ENOMEM;
}
module_init(tenant_init);

static void __exit tenant_exit(void)
{
	remove_proc_entry("tenant", NULL);
}
module_exit(tenant_exit);

MODULE_DESCRIPTION("Code that takes the addresses of other code");
MODULE_LICENSE("GPL");
