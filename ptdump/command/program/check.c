// SPDX-License-Identifier: GPL-2.0
/* --check: will this machine's next crash have a trace? It only reads, and needs no privilege. */
#include "command/program/check.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "command/program/machine.h"

#define PMU "/sys/bus/event_source/devices/intel_pt"
#define LOGGER "/sys/kernel/intel_pt_log"
#define START_PERF "run: systemctl enable --now ptdump-record"
/* makedumpfile's dump level bit for user pages, the rule that mistakes slab pages. */
#define EXCLUDE_USER_PAGES 8

enum verdict {
	YES,
	NOTE, /* there will be a trace, with a drawback */
	NO,
};

struct check {
	struct ptd_out *out;
	const char *root;
	long kernel;
	bool has_logger, uses_logger, failed;
};

static void PTD_PRINTF(5, 6) report(struct check *check, enum verdict verdict, const char *topic,
				    const char *remedy, const char *fmt, ...)
{
	static const char *const words[] = { [YES] = "yes", [NOTE] = "note", [NO] = "no" };
	char text[512], safe[sizeof(text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ptd_escape(safe, sizeof(safe), text, sizeof(text));
	ptd_out_printf(check->out, "%-5s %-13s %s\n", words[verdict], topic, safe);
	if (remedy)
		ptd_out_printf(check->out, "%19s remedy: %s\n", "", remedy);
	check->failed |= verdict == NO;
}

static long long capability(const struct check *check, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU "/caps/%s", name);
	return ptd_machine_number(check->root, path, 16);
}

static void report_features(struct check *check)
{
	static const struct {
		const char *file, *words;
	} features[] = {
		{ "topa_multiple_entries", "multi-entry ToPA" },
		{ "single_range_output", "single-range output" },
		{ "mtc", "MTC timing" },
		{ "psb_cyc", "cycle timing" },
		{ "cr3_filtering", "CR3 filter" },
		{ "ptwrite", "PTWRITE" },
		{ "power_event_trace", "power events" },
	};
	char list[256] = "";
	size_t used = 0;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(features); i++)
		if (capability(check, features[i].file) > 0)
			used += snprintf(list + used, sizeof(list) - used, "%s, ",
					 features[i].words);
	report(check, YES, "Intel PT", NULL, "%s%lld address ranges", list,
	       PTD_MAX(capability(check, "num_address_ranges"), 0));
}

static bool cpu_has(const struct check *check, const char *flag)
{
	return ptd_machine_has_word(check->root, "/proc/cpuinfo", "flags", flag);
}

static bool check_cpu(struct check *check)
{
	if (ptd_machine_number(check->root, PMU "/type", 10) >= 0) {
		report_features(check);
		return true;
	}
	if (cpu_has(check, "intel_pt"))
		report(check, NO, "Intel PT",
		       "use a kernel with CONFIG_PERF_EVENTS and CONFIG_CPU_SUP_INTEL, and reboot through the firmware, not kexec",
		       "the CPU has it, but the kernel's driver did not start");
	else if (cpu_has(check, "hypervisor"))
		report(check, NO, "Intel PT",
		       "on a KVM host with PT, load kvm_intel with pt_mode=1 and give the guest -cpu host",
		       "the hypervisor does not offer it to this guest");
	else
		report(check, NO, "Intel PT",
		       "use an Intel CPU from Broadwell or Goldmont on, and see that the firmware does not disable it",
		       "this CPU does not have it");
	return false;
}

/* Whether the logger is in use, well or badly. */
static bool check_logger(struct check *check)
{
	char state[32], detail[256];

	check->has_logger = ptd_machine_read(check->root, LOGGER "/state", state, sizeof(state));
	if (!check->has_logger || !strcmp(state, "off"))
		return false;
	if (!strcmp(state, "running")) {
		ptd_machine_read(check->root, LOGGER "/cpus", detail, sizeof(detail));
		report(check, YES, "recorder", NULL, "the kernel's logger is tracing CPUs %s",
		       detail);
	} else {
		ptd_machine_read(check->root, LOGGER "/reason", detail, sizeof(detail));
		report(check, NO, "recorder",
		       "take a dump if you want that trace; then restart it: echo 0 >" LOGGER
		       "/enable; echo 1 >" LOGGER "/enable",
		       "the kernel's logger is %s (%s), so it records nothing new", state, detail);
	}
	return true;
}

static void check_perf(struct check *check)
{
	const char *remedy = check->has_logger ? "run: echo 1 >" LOGGER
						 "/enable, and boot with intel_pt_log=on" :
						 START_PERF;
	struct ptd_perf_process perf;

	if (!ptd_machine_perf(check->root, &perf))
		report(check, NO, "recorder", remedy, "nothing is recording");
	else if (!perf.snapshot)
		report(check, NOTE, "recorder", "stop it, and " START_PERF,
		       "perf (PID %ld) records without -S, so its trace stops whenever its buffer fills",
		       perf.pid);
	else if (!perf.all_cpus)
		report(check, NOTE, "recorder", "stop it, and " START_PERF,
		       "perf (PID %ld) records without -a, so it may miss some CPUs or tasks",
		       perf.pid);
	else
		report(check, YES, "recorder", NULL, "perf (PID %ld) is tracing all CPUs",
		       perf.pid);
}

static void check_kdump(struct check *check)
{
	long long loaded = ptd_machine_number(check->root, "/sys/kernel/kexec_crash_loaded", 10);

	if (loaded > 0)
		report(check, YES, "kdump", NULL, "a capture kernel is loaded");
	else if (loaded < 0)
		report(check, NO, "kdump", "use a kernel with CONFIG_CRASH_DUMP and kexec",
		       "this kernel cannot load a capture kernel");
	else if (ptd_machine_number(check->root, "/sys/kernel/kexec_crash_size", 10) <= 0)
		report(check, NO, "kdump", "install kdump, and boot with crashkernel=256M",
		       "no memory is reserved for a capture kernel");
	else
		report(check, NO, "kdump",
		       "run: kdump-config load (Debian), or systemctl start kdump (RHEL, SUSE)",
		       "no capture kernel is loaded");
	if (!check->uses_logger &&
	    !ptd_machine_number(check->root, "/proc/sys/kernel/panic_on_oops", 10))
		report(check, NOTE, "panic on oops", "run: sysctl kernel.panic_on_oops=1",
		       "an oops will leave no dump, and its trace will be overwritten");
}

/* Each of these kernels changed struct page so that an older makedumpfile drops live slab pages. */
static const struct {
	long kernel, makedumpfile;
	const char *wanted;
} slab_fixes[] = {
	{ PTD_VERSION_CODE(7, 1, 0), PTD_VERSION_CODE(1, 7, 10), "a release after 1.7.9" },
	{ PTD_VERSION_CODE(6, 12, 0), PTD_VERSION_CODE(1, 7, 7), "1.7.7 or later" },
	{ PTD_VERSION_CODE(6, 10, 0), PTD_VERSION_CODE(1, 7, 6), "1.7.6 or later" },
	{ PTD_VERSION_CODE(6, 2, 0), PTD_VERSION_CODE(1, 7, 3), "1.7.3 or later" },
};

static void check_makedumpfile(struct check *check)
{
	long version = ptd_machine_makedumpfile(check->root);
	long level = ptd_machine_dump_level(check->root);
	char name[64], remedy[128];

	/* It only recommends the package, and then saves an empty file under the usual name. */
	if (!version &&
	    ptd_machine_read(check->root, "/etc/default/kdump-tools", name, sizeof(name)))
		report(check, NO, "makedumpfile", "run: apt install makedumpfile",
		       "kdump-tools needs it to save a dump, and it is not installed");
	if (!version)
		return;
	snprintf(name, sizeof(name), "%ld.%ld.%ld with -d %ld", version / 1000000,
		 version / 1000 % 1000, version % 1000, level);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(slab_fixes) && (level & EXCLUDE_USER_PAGES); i++) {
		if (check->kernel < slab_fixes[i].kernel || version >= slab_fixes[i].makedumpfile)
			continue;
		snprintf(remedy, sizeof(remedy), "install %s, or set kdump's dump level to %ld",
			 slab_fixes[i].wanted, level & ~EXCLUDE_USER_PAGES);
		/* The logger keeps its record out of the slab; perf's structures are all in it. */
		report(check, check->uses_logger ? NOTE : NO, "makedumpfile", remedy,
		       "%s drops some live slab pages of this kernel, %s", name,
		       check->uses_logger ? "so some names may be lost" :
					    "and perf's may be among them");
		return;
	}
	report(check, YES, "makedumpfile", NULL, "%s keeps what ptdump needs", name);
}

static void check_symbols(struct check *check)
{
	const char *remedy = "keep this kernel's vmlinux, for --vmlinux or crash";
	char start[8];

	if (check->kernel < PTD_VERSION_CODE(6, 0, 0))
		report(check, NOTE, "symbols", remedy,
		       "before Linux 6.0, a dump may not say where its symbols are");
	else if (!ptd_machine_read(check->root, "/sys/kernel/btf/vmlinux", start, sizeof(start)))
		report(check, NOTE, "symbols", remedy,
		       "the kernel has no BTF to describe its structures");
	else
		report(check, YES, "symbols", NULL, "the dump will hold its own symbols and types");
}

bool ptd_check_machine(struct ptd_out *out, const char *root)
{
	struct check check = { .out = out, .root = root };
	char release[128];

	ptd_machine_read(root, "/proc/sys/kernel/osrelease", release, sizeof(release));
	check.kernel = ptd_parse_version(release);
	if (check_cpu(&check)) {
		check.uses_logger = check_logger(&check);
		if (!check.uses_logger)
			check_perf(&check);
	}
	check_kdump(&check);
	check_makedumpfile(&check);
	check_symbols(&check);
	ptd_out_puts(out, check.failed ? "\nDo not count on a trace from the next crash.\n" :
					 "\nThe next crash will have a trace.\n");
	return !check.failed;
}
