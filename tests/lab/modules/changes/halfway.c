// SPDX-License-Identifier: GPL-2.0
/*
 * Runs through a static key's site, and then panics while the kernel flips that key. Writing N to
 * /proc/halfway panics as the kernel syncs the CPUs for the Nth time.
 */
#include <linux/jump_label.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/proc_fs.h>

static DEFINE_STATIC_KEY_FALSE(halfway_key);
static unsigned int syncs_left;
static unsigned long sync_function;
module_param(sync_function, ulong, 0);
MODULE_PARM_DESC(sync_function, "The address of do_sync_core()");

static noinline void halfway_site(void)
{
	if (static_branch_unlikely(&halfway_key))
		pr_info("halfway: the key is on\n");
}

static int halfway_count(struct kprobe *probe, struct pt_regs *regs)
{
	if (syncs_left && regs_get_kernel_argument(regs, 1) == sync_function && !--syncs_left)
		panic("halfway through a patch");
	return 0;
}

static struct kprobe halfway_probe = { .symbol_name = "on_each_cpu_cond_mask",
				       .pre_handler = halfway_count };

static ssize_t halfway_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	int i;

	for (i = 0; i < 100; i++)
		halfway_site();
	if (kstrtouint_from_user(text, size, 10, &syncs_left))
		return -EINVAL;
	static_branch_enable(&halfway_key);
	return size;
}

static const struct proc_ops halfway_ops = { .proc_write = halfway_write };

static int __init halfway_init(void)
{
	return proc_create("halfway", 0200, NULL, &halfway_ops) ? register_kprobe(&halfway_probe) :
								  -ENOMEM;
}
module_init(halfway_init);

MODULE_DESCRIPTION("A crash in the middle of a change to code");
MODULE_LICENSE("GPL");
