// SPDX-License-Identifier: GPL-2.0
/* --check: what is recording, and on which CPUs. The answers are the kernel's. */
#include "command/program/check_recorder.h"

#include <stdio.h>
#include <string.h>

#include "command/program/this_machine.h"

#define MODULE "/sys/module/intel_pt_log/initstate"
#define START_UNIT "run: systemctl enable --now ptdump-record"
#define GET_MODULE \
	"install ptdump-dkms and this kernel's headers. If you have, journalctl -b -g intel_pt_log says why the module did not load"

/* The online CPUs, by whether they are traced. */
struct coverage {
	struct ptd_cpuset traced, untraced;
	unsigned int traced_count, untraced_count;
	bool follows_tasks; /* and so no CPU is traced throughout */
};

static void add_cpu(struct coverage *coverage, int cpu, bool is_traced)
{
	ptd_cpuset_add(is_traced ? &coverage->traced : &coverage->untraced, cpu);
	++*(is_traced ? &coverage->traced_count : &coverage->untraced_count);
}

/* "0,4-7", cut short with "..." if need be. */
static const char *list_cpus(char *text, size_t size, const struct ptd_cpuset *cpus)
{
	struct ptd_out list = { 0 };

	ptd_out_cpuset(&list, cpus);
	snprintf(text, size, "%.*s", (int)list.text.count, list.text.items ?: "");
	if (list.text.count >= size)
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
	ptd_out_fini(&list);
	return text;
}

static void report_coverage(struct ptd_checklist *checklist, const char *recorder,
			    const struct coverage *coverage, const char *why, const char *remedy)
{
	const char *traced = list_cpus(checklist->traced_cpus, sizeof(checklist->traced_cpus),
				       &coverage->traced);
	char untraced[sizeof(checklist->traced_cpus)];

	if (!coverage->traced_count)
		ptd_checklist_add(checklist, PTD_NO, "recorder", remedy, "%s is tracing no CPU%s",
				  recorder, why);
	else if (coverage->untraced_count)
		ptd_checklist_add(checklist, PTD_NOTE, "recorder", remedy,
				  "%s is tracing CPUs %s, but not %s%s", recorder, traced,
				  list_cpus(untraced, sizeof(untraced), &coverage->untraced), why);
	else
		ptd_checklist_add(checklist, PTD_YES, "recorder", NULL, "%s is tracing CPUs %s",
				  recorder, traced);
}

static void check_logger_cpus(struct ptd_checklist *checklist, const char *root, const char *name)
{
	struct coverage coverage = { 0 };
	struct ptd_cpuset online;
	bool has_vmx = false;

	ptd_machine_online_cpus(root, &online);
	for (int cpu = 0; cpu < PTD_MAX_CPUS; cpu++) {
		char path[64], state[32];

		if (!ptd_cpuset_has(&online, cpu))
			continue;
		snprintf(path, sizeof(path), PTD_LOGGER "/cpu%d/state", cpu);
		ptd_machine_read(root, path, state, sizeof(state));
		add_cpu(&coverage, cpu, !strcmp(state, "running"));
		has_vmx |= !strcmp(state, "vmx");
	}
	report_coverage(
		checklist, name, &coverage,
		has_vmx ? ": this CPU cannot trace while KVM has VMX on" : "",
		has_vmx ?
			"boot with kvm.enable_virt_at_load=0, so that VMX is on only while guests run; or stop them, and run: modprobe -r kvm_intel" :
			"see cpus, stop and cpuN/state in " PTD_LOGGER);
}

static void check_logger(struct ptd_checklist *checklist, const char *root, const char *state)
{
	char detail[256];
	bool is_module = ptd_machine_read(root, MODULE, detail, sizeof(detail));
	const char *name = is_module ? "the logger's module" : "the kernel's logger";

	checklist->recorder = is_module ? PTD_RUNS_MODULE : PTD_RUNS_SERIES;
	if (!strcmp(state, "running") || !strcmp(state, "vmx")) {
		check_logger_cpus(checklist, root, name);
		return;
	}
	ptd_machine_read(root, PTD_LOGGER "/reason", detail, sizeof(detail));
	ptd_checklist_add(checklist, PTD_NO, "recorder",
			  "take a dump if you want that trace; then run: echo 1 >" PTD_LOGGER
			  "/release",
			  "%s is %s (%s), so it records nothing new", name, state, detail);
}

/* Returns false if the kernel will not say. */
static bool find_perf_cpus(const char *root, struct coverage *coverage)
{
	struct ptd_cpuset online;
	bool is_cpu_wide, is_taken;

	ptd_machine_online_cpus(root, &online);
	/* Events that follow tasks shut out every CPU-wide one, and the reverse. */
	if (!ptd_machine_pt_is_taken(root, PTD_THIS_TASK, &is_cpu_wide))
		return false;
	coverage->follows_tasks = !is_cpu_wide;
	for (int cpu = 0; is_cpu_wide && cpu < PTD_MAX_CPUS; cpu++) {
		if (!ptd_cpuset_has(&online, cpu))
			continue;
		if (!ptd_machine_pt_is_taken(root, cpu, &is_taken))
			return false;
		add_cpu(coverage, cpu, is_taken);
	}
	return true;
}

static void check_perf(struct ptd_checklist *checklist, const char *root,
		       const struct ptd_perf_process *perf)
{
	struct coverage coverage = { 0 };
	char name[64];

	checklist->recorder = PTD_RUNS_PERF;
	snprintf(name, sizeof(name), "perf (PID %ld)", perf->pid);
	if (perf->rings == PTD_RINGS_NONE)
		ptd_checklist_add(checklist, PTD_NO, "recorder",
				  "if it is not just starting, stop it, and " START_UNIT,
				  "%s has no trace buffer", name);
	else if (perf->rings == PTD_RINGS_STREAM)
		ptd_checklist_add(
			checklist, PTD_NOTE, "recorder", "stop it, and " START_UNIT,
			"%s records without -S, so its trace stops whenever its buffer fills",
			name);
	else if (perf->rings == PTD_RINGS_UNKNOWN || !find_perf_cpus(root, &coverage))
		ptd_checklist_add(
			checklist, PTD_NOTE, "recorder", "run this check as root",
			"%s was started to record, but the kernel will not tell this user whether it does",
			name);
	else if (coverage.follows_tasks)
		ptd_checklist_add(checklist, PTD_NOTE, "recorder", "stop it, and " START_UNIT,
				  "%s records without -a, so it traces only some tasks", name);
	else
		report_coverage(checklist, name, &coverage, "",
				"run: systemctl restart ptdump-record");
}

void ptd_check_recorder(struct ptd_checklist *checklist, const char *root)
{
	struct ptd_perf_process perf;
	char state[32];
	bool has_logger = ptd_machine_read(root, PTD_LOGGER "/state", state, sizeof(state));

	if (has_logger && strcmp(state, "off")) {
		check_logger(checklist, root, state);
	} else if (ptd_machine_perf(root, &perf)) {
		check_perf(checklist, root, &perf);
		ptd_checklist_add(
			checklist, PTD_NOTE, "last resort",
			has_logger ? "stop perf, and " START_UNIT : GET_MODULE,
			"perf traces on through the crash's report, which can overwrite the cause, and leaves some tasks and changes to code unknown");
	} else {
		ptd_checklist_add(checklist, PTD_NO, "recorder",
				  has_logger ? START_UNIT :
					       "install ptdump-dkms; or for perf, " START_UNIT,
				  "nothing is recording");
	}
}
