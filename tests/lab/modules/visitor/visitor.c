// SPDX-License-Identifier: GPL-2.0
/* A module that runs some code and can then be unloaded, taking that code with it. */
#include <linux/module.h>
#include <linux/proc_fs.h>

static unsigned int checksum;

static noinline void visitor_mix(unsigned int value)
{
	checksum = checksum * 31 + value;
}

static ssize_t visitor_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	unsigned int i;

	for (i = 0; i < 10 * size; i++)
		visitor_mix(i);
	return size;
}

static const struct proc_ops visitor_ops = { .proc_write = visitor_write };

static int __init visitor_init(void)
{
	return proc_create("visitor", 0200, NULL, &visitor_ops) ? 0 : -ENOMEM;
}
module_init(visitor_init);

static void __exit visitor_exit(void)
{
	remove_proc_entry("visitor", NULL);
	pr_info("visitor: leaving with checksum %x\n", checksum);
}
module_exit(visitor_exit);

MODULE_DESCRIPTION("Code to be unloaded while it is still in a trace");
MODULE_LICENSE("GPL");
