// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: turns the user's names for code into address ranges.
 *
 * A range is FUNCTION, MODULE:FUNCTION, MODULE:* or 0xSTART-0xEND.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/string.h>

#include "pt_log.h"

static bool is_one_text(unsigned long first, unsigned long last)
{
	struct module *mod;
	bool same;

	if (core_kernel_text(first) && core_kernel_text(last))
		return true;

	preempt_disable();
	mod = __module_text_address(first);
	same = mod && mod == __module_text_address(last);
	preempt_enable();

	return same;
}

static int resolve_addresses(struct pt_log_range *range)
{
	char buf[sizeof(range->spec)], *rest = buf;
	unsigned long start, end;

	strscpy(buf, range->spec, sizeof(buf));
	if (kstrtoul(strsep(&rest, "-"), 16, &start) || !rest || kstrtoul(rest, 16, &end))
		return pt_log_refuse(-EINVAL, "%s is not of the form 0xSTART-0xEND", range->spec);
	if (start >= end)
		return pt_log_refuse(-EINVAL, "%s does not start before it ends", range->spec);
	if (!is_one_text(start, end - 1))
		return pt_log_refuse(-EINVAL, "%s is not in the kernel's or one module's text",
				     range->spec);

	range->start = start;
	range->size = end - start;

	return 0;
}

static int count_function(void *count, unsigned long addr)
{
	*(unsigned int *)count += core_kernel_text(addr);

	return 0;
}

static int resolve_function(struct pt_log_range *range)
{
	unsigned long addr = kallsyms_lookup_name(range->spec);
	unsigned long size, offset;
	unsigned int count = 0;

	if (!addr || !kallsyms_lookup_size_offset(addr, &size, &offset) || !size)
		return pt_log_refuse(-ENOENT, "there is no function %s", range->spec);
	if (!is_one_text(addr, addr))
		return pt_log_refuse(-EINVAL, "%s is not in kernel text", range->spec);

	kallsyms_on_each_match_symbol(count_function, range->spec, &count);
	if (count > 1)
		return pt_log_refuse(-EINVAL, "%u functions are named %s; give addresses instead",
				     count, range->spec);

	range->start = addr;
	range->size = size;

	return 0;
}

#ifdef CONFIG_MODULES
static int resolve_in_module(struct pt_log_range *range, bool may_wait)
{
	const char *colon = strchr(range->spec, ':');
	bool whole = !strcmp(colon, ":*");
	size_t len = colon - range->spec;
	char name[MODULE_NAME_LEN];
	struct module *mod;

	if (!len || len >= sizeof(name) || !colon[1])
		return pt_log_refuse(-EINVAL, "%s is neither MODULE:FUNCTION nor MODULE:*",
				     range->spec);

	/* The kernel knows foo-bar.ko as foo_bar. */
	strreplace(range->spec, '-', '_');
	strscpy(name, range->spec, len + 1);

	preempt_disable();
	mod = find_module(name);
	if (mod && whole)
		pt_log_module_text(mod, false, &range->start, &range->size);
	preempt_enable();

	if (!mod)
		return may_wait ? 0 : pt_log_refuse(-ENOENT, "module %s is not loaded", name);

	return whole ? 0 : resolve_function(range);
}

/* Update the ranges that name @mod. Returns whether there were any. */
bool pt_log_ranges_follow(struct pt_log_ranges *ranges, struct module *mod, bool loaded)
{
	struct pt_log_range *range;
	bool found = false;

	for (range = ranges->range; range < ranges->range + ranges->nr; range++) {
		size_t len = str_has_prefix(range->spec, mod->name);

		if (!len || range->spec[len] != ':')
			continue;

		found = true;
		range->start = 0;
		range->size = 0;
		if (loaded && resolve_in_module(range, false))
			pr_warn("a range stays empty: %s\n", pt_log_error);
	}

	return found;
}
#else
static int resolve_in_module(struct pt_log_range *range, bool may_wait)
{
	return pt_log_refuse(-ENOENT, "this kernel has no modules");
}
#endif /* CONFIG_MODULES */

/**
 * pt_log_ranges_parse() - parse and validate a list of ranges
 * @ranges:		the result, which is garbage after a failure
 * @list:		separated by commas; may be empty; is modified
 * @wait_for_modules:	accept a module that is not loaded yet
 *
 * Return: 0, or an error with its reason in pt_log_error.
 */
int pt_log_ranges_parse(struct pt_log_ranges *ranges, char *list, bool wait_for_modules)
{
	struct pt_log_range *range;
	char *spec;
	int err;

	memset(ranges, 0, sizeof(*ranges));

	while ((spec = strsep(&list, ", "))) {
		if (!*spec)
			continue;
		if (ranges->nr == PT_LOG_MAX_RANGES)
			return pt_log_refuse(-ENOSPC, "too many ranges; this CPU has %u",
					     intel_pt_log_record.nr_addr_ranges);

		range = &ranges->range[ranges->nr++];
		if (strlen(spec) >= sizeof(range->spec))
			return pt_log_refuse(-ENAMETOOLONG, "a range is longer than %zu characters",
					     sizeof(range->spec) - 1);
		memcpy(range->spec, spec, strlen(spec));

		if (str_has_prefix(spec, "0x"))
			err = resolve_addresses(range);
		else if (strchr(spec, ':'))
			err = resolve_in_module(range, wait_for_modules);
		else
			err = resolve_function(range);
		if (err)
			return err;
	}

	return 0;
}
