// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: the settings.
 *
 * One table serves /sys/kernel/intel_pt_log/NAME and the parameter of that name,
 * so that both accept the same values for the same reasons.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/bitfield.h>
#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include <asm/intel_pt.h>
#include <asm/msr-index.h>

#include "pt_log.h"

/* Some 15 ms of a busy CPU. By default all rings together keep to 1/256 of memory. */
#define PT_LOG_DEFAULT_PAGES	512
#define PT_LOG_DEFAULT_SHARE	256
#define PT_LOG_MAX_PAGES	(SZ_1G / PAGE_SIZE)
/* 21 us with a 24 MHz crystal. Shorter periods crowd out the branches. */
#define PT_LOG_DEFAULT_MTC	9
#define PT_LOG_KEEP_STALLS	(BIT(PT_LOG_KEPT_STALL) | BIT(PT_LOG_KEPT_BYSTANDER))
#define PSB_PERIOD_BYTES(n)	(SZ_2K << (n))

/**
 * struct pt_log_file - a sysfs file, and a parameter if it is a setting
 * @attr:	the file
 * @show:	formats the value
 * @set:	validates and applies a value, or says why not
 * @edit:	instead of @set, for values that are part of the configuration
 * @flag:	the RTIT_CTL bit that this setting switches
 * @field:	the RTIT_CTL bits that hold its value
 * @cap:	the capability that lists the values which @field can take
 * @preset:	the parameter's value, if it was given
 */
struct pt_log_file {
	struct kobj_attribute attr;
	ssize_t (*show)(const struct pt_log_file *file, char *buf);
	int (*set)(char *value);
	int (*edit)(const struct pt_log_file *file, struct pt_log_config *config, char *value);
	u64 flag;
	u64 field;
	enum pt_capabilities cap;
	char *preset;
};

/* One of the words that a setting takes a list of. */
struct pt_log_word {
	const char	*name;
	unsigned long	bits;
};

static const struct pt_log_word pt_log_freeze_words[] = {
	{ "warn",	BIT(PT_LOG_WARN) },
	{ "rcu_stall",	BIT(PT_LOG_RCU_STALL) },
	{ "hung_task",	BIT(PT_LOG_HUNG_TASK) },
	{ "kasan",	BIT(PT_LOG_KASAN) },
	{ }
};

static const struct pt_log_word pt_log_keep_words[] = {
	{ "stall",	PT_LOG_KEEP_STALLS },
	{ "warn",	BIT(PT_LOG_KEPT_WARN) },
	{ "none",	0 },
	{ }
};

/* The parameters are being applied, perhaps before the modules that they name are loaded. */
static bool pt_log_booting = true;

/* Stricter than kstrtobool(), which takes "10" and "nonsense" for answers. */
static int parse_bool(const char *value, bool *result)
{
	static const char * const words[] = { "0", "1", "off", "on", "n", "y", "N", "Y" };
	int i = match_string(words, ARRAY_SIZE(words), value);

	*result = i > 0 && (i & 1);

	return i < 0 ? pt_log_refuse(-EINVAL, "expected on, off, 1 or 0") : 0;
}

static ssize_t enable_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%d\n", pt_log_state() != PT_LOG_OFF);
}

static int enable_set(char *value)
{
	bool on;

	return parse_bool(value, &on) ?: on ? pt_log_enable() : pt_log_disable();
}

static ssize_t cpus_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&pt_log_config.cpus));
}

static int cpus_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
#ifdef PT_LOG_MODULE
	/* Older kernels' parser lacks this word. */
	if (!strcmp(value, "all")) {
		cpumask_copy(&config->cpus, cpu_possible_mask);
		return 0;
	}

#endif
	if (bitmap_parselist(value, cpumask_bits(&config->cpus), nr_cpu_ids) ||
	    cpumask_empty(&config->cpus) || !cpumask_subset(&config->cpus, cpu_possible_mask))
		return pt_log_refuse(-EINVAL, "expected a list of CPUs among %*pbl",
				     cpumask_pr_args(cpu_possible_mask));

	return 0;
}

static ssize_t pages_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%u\n", pt_log_config.pages);
}

static int pages_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	if (kstrtouint(value, 0, &config->pages) || !is_power_of_2(config->pages) ||
	    config->pages > PT_LOG_MAX_PAGES)
		return pt_log_refuse(-EINVAL, "expected a power of two from 1 to %lu",
				     PT_LOG_MAX_PAGES);

	return 0;
}

static ssize_t flag_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%d\n", !!(pt_log_config.ctl & file->flag));
}

static int flag_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	bool on;
	int err = parse_bool(value, &on);

	config->ctl = on ? config->ctl | file->flag : config->ctl & ~file->flag;

	return err;
}

/* A bitmap of the values that this CPU accepts for the setting that @cap is about. */
static unsigned long supported_periods(enum pt_capabilities cap)
{
	enum pt_capabilities feature = cap == PT_CAP_mtc_periods ? PT_CAP_mtc : PT_CAP_psb_cyc;
	unsigned long values = 0;

	if (intel_pt_validate_hw_cap(feature))
		values = intel_pt_validate_hw_cap(cap);

	/* A CPU that cannot set the PSB period still has the field at 0. */
	return cap == PT_CAP_psb_periods ? values | BIT(0) : values;
}

static ssize_t period_show(const struct pt_log_file *file, char *buf)
{
	if (file->flag && !(pt_log_config.ctl & file->flag))
		return sysfs_emit(buf, "off\n");

	return sysfs_emit(buf, "%llu\n", (pt_log_config.ctl & file->field) >> __ffs64(file->field));
}

static int period_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	unsigned long supported = supported_periods(file->cap);
	unsigned int n;

	config->ctl &= ~(file->flag | file->field);
	if (file->flag && !strcmp(value, "off"))
		return 0;

	if (!supported)
		return pt_log_refuse(-EOPNOTSUPP, "this CPU does not have these packets");
	if (kstrtouint(value, 10, &n) || n >= BITS_PER_LONG || !(supported & BIT(n)))
		return pt_log_refuse(-EINVAL, "this CPU supports %*pbl%s", BITS_PER_LONG,
				     &supported, file->flag ? " or off" : "");

	config->ctl |= file->flag | (u64)n << __ffs64(file->field);

	return 0;
}

static ssize_t supported_show(const struct pt_log_file *file, char *buf)
{
	unsigned long supported = pt_hw_pmu() ? supported_periods(file->cap) : 0;

	return sysfs_emit(buf, "%*pbl\n", BITS_PER_LONG, &supported);
}

static ssize_t address_ranges_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%u\n", intel_pt_log_record.nr_addr_ranges);
}

static ssize_t ranges_show(const struct pt_log_ranges *ranges, char *buf)
{
	unsigned int i;
	int len = 0;

	for (i = 0; i < ranges->nr; i++)
		len += sysfs_emit_at(buf, len, "%s%s", i ? "," : "", ranges->range[i].spec);

	return len + sysfs_emit_at(buf, len, "\n");
}

static ssize_t filter_show(const struct pt_log_file *file, char *buf)
{
	return ranges_show(&pt_log_config.filter, buf);
}

static int filter_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	return pt_log_ranges_parse(&config->filter, value, pt_log_booting);
}

static ssize_t stop_show(const struct pt_log_file *file, char *buf)
{
	return ranges_show(&pt_log_config.stop, buf);
}

static int stop_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	return pt_log_ranges_parse(&config->stop, value, pt_log_booting);
}

static ssize_t words_show(const struct pt_log_word *word, unsigned long bits, char *buf)
{
	int len = 0;

	for (; word->name; word++) {
		if (bits & word->bits)
			len += sysfs_emit_at(buf, len, "%s%s", len ? "," : "", word->name);
	}

	return len + sysfs_emit_at(buf, len, "\n");
}

static bool parse_words(const struct pt_log_word *words, char *list, unsigned long *bits)
{
	const struct pt_log_word *word;
	char *name;

	*bits = 0;
	while ((name = strsep(&list, ", "))) {
		for (word = words; word->name && strcmp(word->name, name); word++)
			;
		if (*name && !word->name)
			return false;
		*bits |= word->bits;
	}

	return true;
}

static ssize_t keep_show(const struct pt_log_file *file, char *buf)
{
	return words_show(pt_log_keep_words, pt_log_config.keep, buf);
}

static int keep_edit(const struct pt_log_file *file, struct pt_log_config *config, char *value)
{
	const char *obstacle = pt_log_keep_obstacle(NULL);

	if (!parse_words(pt_log_keep_words, value, &config->keep))
		return pt_log_refuse(-EINVAL, "expected any of stall, warn; or none");

	return config->keep && obstacle ? pt_log_refuse(-EOPNOTSUPP, "%s", obstacle) : 0;
}

static ssize_t freeze_on_show(const struct pt_log_file *file, char *buf)
{
	return words_show(pt_log_freeze_words, pt_log_freeze_on, buf);
}

static int freeze_on_set(char *value)
{
	unsigned long reasons;

	if (!parse_words(pt_log_freeze_words, value, &reasons))
		return pt_log_refuse(-EINVAL, "expected any of warn, rcu_stall, hung_task, kasan");
	WRITE_ONCE(pt_log_freeze_on, reasons);

	return 0;
}

static ssize_t hold_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%d\n", pt_log_hold);
}

static int hold_set(char *value)
{
	bool on;
	int err = parse_bool(value, &on);

	if (!err)
		WRITE_ONCE(pt_log_hold, on);

	return err;
}

static int freeze_set(char *value)
{
	if (strcmp(value, "1"))
		return pt_log_refuse(-EINVAL, "expected 1");
	if (pt_log_state() == PT_LOG_OFF)
		return pt_log_refuse(-EINVAL, "the logger is off");

	intel_pt_log_freeze();

	return 0;
}

static int release_set(char *value)
{
	return strcmp(value, "1") ? pt_log_refuse(-EINVAL, "expected 1") : pt_log_release();
}

static int snapshot_set(char *value)
{
	bool on;

	return parse_bool(value, &on) ?: on ? pt_log_snapshot_begin() : pt_log_snapshot_end();
}

static ssize_t reason_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%s\n", intel_pt_log_record.reason_text);
}

static ssize_t error_show(const struct pt_log_file *file, char *buf)
{
	return sysfs_emit(buf, "%s\n", pt_log_error);
}

#define PT_LOG_FILE(_name, _mode, ...) \
	{ .attr.attr = { .name = #_name, .mode = _mode }, __VA_ARGS__ }

#define PT_LOG_FLAG(_name, _flag) \
	PT_LOG_FILE(_name, 0644, .show = flag_show, .edit = flag_edit, .flag = _flag)

#define PT_LOG_PERIOD(_name, _flag, _field, _cap)				\
	PT_LOG_FILE(_name, 0644, .show = period_show, .edit = period_edit,	\
		    .flag = _flag, .field = _field, .cap = _cap)

/*
 * Parameters are applied in this order, so "enable" follows the other
 * settings. Files that can show kernel addresses are for root only.
 */
static struct pt_log_file pt_log_files[] = {
	PT_LOG_FILE(cpus, 0644, .show = cpus_show, .edit = cpus_edit),
	PT_LOG_FILE(pages, 0644, .show = pages_show, .edit = pages_edit),
	PT_LOG_FLAG(user, RTIT_CTL_USR),
	PT_LOG_FLAG(tsc, RTIT_CTL_TSC_EN),
	PT_LOG_FLAG(noretcomp, RTIT_CTL_DISRETC),
	PT_LOG_PERIOD(mtc_period, RTIT_CTL_MTC_EN, RTIT_CTL_MTC_RANGE, PT_CAP_mtc_periods),
	PT_LOG_PERIOD(cyc_thresh, RTIT_CTL_CYCLEACC, RTIT_CTL_CYC_THRESH, PT_CAP_cycle_thresholds),
	PT_LOG_PERIOD(psb_period, 0, RTIT_CTL_PSB_FREQ, PT_CAP_psb_periods),
	PT_LOG_FILE(filter, 0600, .show = filter_show, .edit = filter_edit),
	PT_LOG_FILE(stop, 0600, .show = stop_show, .edit = stop_edit),
	PT_LOG_FILE(keep, 0644, .show = keep_show, .edit = keep_edit),
	PT_LOG_FILE(freeze_on, 0644, .show = freeze_on_show, .set = freeze_on_set),
	PT_LOG_FILE(hold, 0644, .show = hold_show, .set = hold_set),
	PT_LOG_FILE(enable, 0644, .show = enable_show, .set = enable_set),

	PT_LOG_FILE(freeze, 0200, .set = freeze_set),
	PT_LOG_FILE(release, 0200, .set = release_set),
	PT_LOG_FILE(snapshot, 0200, .set = snapshot_set),

	PT_LOG_FILE(reason, 0444, .show = reason_show),
	PT_LOG_FILE(error, 0400, .show = error_show),
	PT_LOG_FILE(nr_address_ranges, 0444, .show = address_ranges_show),
	PT_LOG_FILE(mtc_periods, 0444, .show = supported_show, .cap = PT_CAP_mtc_periods),
	PT_LOG_FILE(cyc_thresholds, 0444, .show = supported_show, .cap = PT_CAP_cycle_thresholds),
	PT_LOG_FILE(psb_periods, 0444, .show = supported_show, .cap = PT_CAP_psb_periods),
};

#define for_each_pt_log_file(file) \
	for (file = pt_log_files; file < pt_log_files + ARRAY_SIZE(pt_log_files); file++)

/* The rules that involve more than one setting. */
static int pt_log_check_config(const struct pt_log_config *config)
{
	u64 psb_bytes = PSB_PERIOD_BYTES(FIELD_GET(RTIT_CTL_PSB_FREQ, config->ctl));
	unsigned int nr_ranges = config->filter.nr + config->stop.nr;
	unsigned int nr_cpus = cpumask_weight_and(&config->cpus, cpu_present_mask);

	if (nr_ranges > intel_pt_log_record.nr_addr_ranges)
		return pt_log_refuse(-ENOSPC, "filter and stop need %u ranges; this CPU has %u",
				     nr_ranges, intel_pt_log_record.nr_addr_ranges);

	/* Decoding starts at a PSB, so a ring without one is worthless. */
	if (2 * psb_bytes > (u64)config->pages * PAGE_SIZE)
		return pt_log_refuse(-EINVAL, "a PSB period of %llu bytes needs %llu pages or more",
				     psb_bytes, 2 * psb_bytes / PAGE_SIZE);

	if ((u64)config->pages * nr_cpus > totalram_pages() / 4)
		return pt_log_refuse(-ENOMEM, "%u rings of %u pages exceed a quarter of memory",
				     nr_cpus, config->pages);

	return 0;
}

static int pt_log_edit(const struct pt_log_file *file, char *value)
{
	static struct pt_log_config config;

	memcpy(&config, &pt_log_config, sizeof(config));

	return pt_log_check_usable() ?:
	       file->edit(file, &config, value) ?:
	       pt_log_check_config(&config) ?:
	       pt_log_reconfigure(&config);
}

static int pt_log_apply(const struct pt_log_file *file, char *value)
{
	int err;

	pt_log_lock();
	err = file->edit ? pt_log_edit(file, value) : file->set(value);
	if (err)
		pr_warn("%s refused: %s\n", file->attr.attr.name, pt_log_error);
	pt_log_unlock();

	return err;
}

static int pt_log_write(const struct pt_log_file *file, const char *text)
{
#ifndef PT_LOG_MODULE
	static DEFINE_MUTEX(write_mutex);
#endif
	char *copy = kstrdup(text, GFP_KERNEL);
	int err;

	if (!copy)
		return -ENOMEM;

#ifdef PT_LOG_MODULE
	err = pt_log_apply(file, strim(copy));
#else
	/* A tracepoint cannot be switched on or off under the CPU hotplug lock. */
	mutex_lock(&write_mutex);
	err = file->set == enable_set ? pt_log_follow_tasks(true) : 0;
	if (!err)
		err = pt_log_apply(file, strim(copy));
	if (pt_log_state() == PT_LOG_OFF)
		pt_log_follow_tasks(false);
	mutex_unlock(&write_mutex);
#endif

	kfree(copy);

	return err;
}

static ssize_t pt_log_file_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct pt_log_file *file = container_of(attr, struct pt_log_file, attr);
	ssize_t len;

	if (!file->show)
		return -EIO;

	mutex_lock(&pt_log_mutex);
	len = file->show(file, buf);
	mutex_unlock(&pt_log_mutex);

	return len;
}

static ssize_t pt_log_file_store(struct kobject *kobj, struct kobj_attribute *attr,
				 const char *buf, size_t len)
{
	struct pt_log_file *file = container_of(attr, struct pt_log_file, attr);

	if (!file->edit && !file->set)
		return -EIO;

	return pt_log_write(file, buf) ?: len;
}

int __init pt_log_settings_add_files(struct kobject *dir)
{
	struct pt_log_file *file;
	int err;

	for_each_pt_log_file(file) {
		file->attr.show = pt_log_file_show;
		file->attr.store = pt_log_file_store;
		err = sysfs_create_file(dir, &file->attr.attr);
		if (err)
			return err;
	}

	return 0;
}

/* Keep @value, which may be NULL, for pt_log_settings_init(). */
void __init pt_log_preset(const char *name, char *value)
{
	struct pt_log_file *file;

	for_each_pt_log_file(file) {
		if (!strcmp(name, file->attr.attr.name))
			file->preset = value;
	}
}

static void __init pt_log_set_defaults(void)
{
	unsigned long mtc = supported_periods(PT_CAP_mtc_periods) & GENMASK(PT_LOG_DEFAULT_MTC, 0);
	unsigned long share = totalram_pages() / PT_LOG_DEFAULT_SHARE / num_present_cpus();

	cpumask_copy(&pt_log_config.cpus, cpu_possible_mask);
	pt_log_config.pages = rounddown_pow_of_two(clamp_val(share, 1, PT_LOG_DEFAULT_PAGES));
	pt_log_config.keep = PT_LOG_KEEP_STALLS;

	pt_log_config.ctl = RTIT_CTL_TSC_EN;
	if (mtc)
		pt_log_config.ctl |= RTIT_CTL_MTC_EN | FIELD_PREP(RTIT_CTL_MTC_RANGE, __fls(mtc));
}

static int __init pt_log_apply_presets(void)
{
	struct pt_log_file *file;
	int err;

	for_each_pt_log_file(file) {
		if (!file->preset)
			continue;

		/* Say it once, not for each parameter. */
		err = pt_log_check_usable();
		if (err) {
			pr_info("off: %s\n", pt_log_error);
			return err;
		}

#ifdef PT_LOG_MODULE
		err = pt_log_write(file, file->preset);
		if (err)
			return err;
#else
		/* The boot goes on, so a bad value leaves the default in place. */
		pt_log_write(file, file->preset);
#endif
	}

	return 0;
}

/* Set the defaults, and then what the parameters ask for. */
int __init pt_log_settings_init(void)
{
	int err;

	pt_log_set_defaults();
	err = pt_log_apply_presets();
	pt_log_booting = false;

	if (pt_log_state() != PT_LOG_OFF)
		pr_info("tracing CPUs %*pbl, %u pages each\n",
			cpumask_pr_args(&pt_log_config.cpus), pt_log_config.pages);

	return err;
}
