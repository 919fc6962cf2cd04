// SPDX-License-Identifier: GPL-2.0
/* Code that tempts a decoder into a false answer. Write an action's name to /proc/decoys. */
#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/smp.h>
#include <linux/static_call.h>
#include <linux/uaccess.h>

#define traceable __attribute__((noipa))

static atomic_t counter;

/* flip: both arms of the key, and both targets of the call, leave the same packets. */

static traceable void decoy_add(void)
{
	atomic_add(3, &counter);
}

static traceable void decoy_subtract(void)
{
	atomic_sub(5, &counter);
}

static DEFINE_STATIC_KEY_FALSE(decoy_key);
DEFINE_STATIC_CALL(decoy_call, decoy_add);

static traceable void decoy_sites(void *unused)
{
	if (static_branch_unlikely(&decoy_key))
		atomic_add(7, &counter);
	static_call(decoy_call)();
	atomic_inc(&counter);
}

static traceable void decoy_flip(void)
{
	on_each_cpu(decoy_sites, NULL, true);
	static_branch_enable(&decoy_key);
	on_each_cpu(decoy_sites, NULL, true);
	static_call_update(decoy_call, decoy_subtract);
	on_each_cpu(decoy_sites, NULL, true);
}

/* wild: a return address becomes one that is not canonical, so the RET itself faults. */

static traceable void decoy_fill(unsigned long *words, size_t count)
{
	while (count--)
		WRITE_ONCE(*words++, 0x4141414141414141UL);
}

static traceable __attribute__((no_stack_protector)) void decoy_parse(size_t count)
{
	unsigned long words[2];

	decoy_fill(words, count);
}

/* The compiler gives these three one body, and only the second is on the way to the crash. */
#define TWIN(name)                              \
	static noinline void name(size_t count) \
	{                                       \
		decoy_parse(count);             \
		atomic_inc(&counter);           \
	}

TWIN(decoy_red)
TWIN(decoy_green)
TWIN(decoy_blue)

static ssize_t decoys_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char action[8] = "";

	if (copy_from_user(action, text, min(size, sizeof(action) - 1)))
		return -EFAULT;
	if (sysfs_streq(action, "flip"))
		decoy_flip();
	else if (sysfs_streq(action, "wild"))
		decoy_green(8 * size);
	else if (sysfs_streq(action, "red"))
		decoy_red(size / 2);
	else
		decoy_blue(size / 4);
	return size;
}

static const struct proc_ops decoys_ops = { .proc_write = decoys_write };

static int __init decoys_init(void)
{
	return proc_create("decoys", 0200, NULL, &decoys_ops) ? 0 : -ENOMEM;
}
module_init(decoys_init);

MODULE_DESCRIPTION("Code that tempts a decoder into a false answer");
MODULE_LICENSE("GPL");
