// SPDX-License-Identifier: GPL-2.0
/* Reads what the kernel knew of itself and its CPUs. */
#include <inttypes.h>
#include <string.h>

#include "extract/kernel/steps.h"

#define UTS_FIELD_BYTES 65
#define UTS_HOST UTS_FIELD_BYTES
#define UTS_RELEASE (2 * UTS_FIELD_BYTES)
/* The year 10000. */
#define MAX_DATE 253402300800

/* kdump notes the time. Without that, it is the clock's last tick. */
static uint64_t read_date(struct ptd_kernel *kernel)
{
	uint64_t keeper = ptd_kernel_symbol(kernel, "shadow_timekeeper"), date;
	char text[32];

	if (kernel->dump->vmcoreinfo(kernel->dump, "CRASHTIME", text, sizeof(text))) {
		date = strtoull(text, NULL, 10);
	} else {
		if (!keeper)
			keeper = ptd_kernel_member(kernel,
						   ptd_kernel_symbol(kernel, "timekeeper_data") ?:
							   ptd_kernel_symbol(kernel, "tk_core"),
						   PTD_F_TK_TIMEKEEPER);
		date = ptd_kernel_peek(kernel, keeper, PTD_F_TIMEKEEPER_SECONDS);
	}
	return date < MAX_DATE ? date : 0;
}

static void read_identity(struct ptd_kernel *kernel, struct ptd_machine *machine)
{
	uint64_t names = ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, "init_uts_ns"),
					   PTD_F_UTS_NAME);
	struct ptd_dump *dump = kernel->dump;
	char text[UTS_FIELD_BYTES];

	if (dump->vmcoreinfo(dump, "OSRELEASE", text, sizeof(text)) ||
	    ptd_kernel_string(kernel, names + UTS_RELEASE, text, sizeof(text)))
		ptd_escape(machine->release, sizeof(machine->release), text, sizeof(text));
	if (ptd_kernel_string(kernel, names + UTS_HOST, text, sizeof(text)))
		ptd_escape(machine->host, sizeof(machine->host), text, sizeof(text));
	machine->date = read_date(kernel);
	ptd_build_id_of_kernel(dump, machine->build_id);
	if (dump->vmcoreinfo(dump, "KERNELOFFSET", text, sizeof(text)))
		machine->kaslr_offset = strtoull(text, NULL, 16);
}

static void read_processor(struct ptd_kernel *kernel, struct ptd_machine *machine)
{
	uint64_t cpu = ptd_kernel_symbol(kernel, "boot_cpu_data");
	uint64_t pmu = ptd_kernel_symbol(kernel, "pt_pmu");
	uint64_t khz;

	machine->family = ptd_kernel_peek(kernel, cpu, PTD_F_CPU_FAMILY);
	machine->model = ptd_kernel_peek(kernel, cpu, PTD_F_CPU_MODEL);
	machine->stepping = ptd_kernel_peek(kernel, cpu, PTD_F_CPU_STEPPING);
	machine->tsc_art_num = ptd_kernel_peek(kernel, pmu, PTD_F_PT_PMU_ART_NUM);
	machine->tsc_art_den = ptd_kernel_peek(kernel, pmu, PTD_F_PT_PMU_ART_DEN);
	machine->max_nonturbo_ratio = ptd_kernel_peek(kernel, pmu, PTD_F_PT_PMU_NONTURBO);
	ptd_kernel_variable(kernel, "tsc_khz", 4, &khz);
	machine->tsc_khz = khz;
	ptd_kernel_feature(kernel, PTD_FEATURE_HYPERVISOR, &machine->is_guest);
}

/* The entries of CPUs that cannot exist all keep the one value that they were built with. */
static unsigned int count_per_cpu_areas(struct ptd_kernel *kernel)
{
	unsigned int count = 0;
	uint64_t pair[2];

	while (count < PTD_MAX_CPUS &&
	       ptd_kernel_read(kernel, kernel->per_cpu_offsets + 8ull * count, pair,
			       sizeof(pair)) &&
	       ptd_is_kernel_address(pair[0]) && pair[0] != pair[1])
		count++;
	return count;
}

static enum ptd_status count_cpus(struct ptd_kernel *kernel, struct ptd_machine *machine,
				  struct ptd_error *err)
{
	uint64_t count;

	if (!kernel->per_cpu_offsets) {
		machine->nr_cpus = ptd_is_kernel_address(ptd_kernel_symbol(kernel, "pt_ctx"));
		return PTD_OK;
	}
	ptd_kernel_variable(kernel, "nr_cpu_ids", 4, &count);
	if (count && count <= PTD_MAX_CPUS) {
		machine->nr_cpus = count;
		return PTD_OK;
	}
	machine->nr_cpus = count_per_cpu_areas(kernel);
	if (machine->nr_cpus == PTD_MAX_CPUS)
		return ptd_fail(err, PTD_LIMIT, "the dump has more CPUs than the limit of %u",
				PTD_MAX_CPUS);
	ptd_error_set(err, "it reads %" PRIu64 ", and the limit is %u", count, PTD_MAX_CPUS);
	/* A kernel that was built for a fixed number of CPUs has no such variable. */
	if (ptd_kernel_symbol(kernel, "nr_cpu_ids"))
		ptd_kernel_damage(kernel, PTD_LOST_CPU_COUNT, machine->nr_cpus, err->message);
	return PTD_OK;
}

/* crash_kexec() claims panic_cpu too, so an oops that never reached panic() is covered. */
static int find_panic_cpu(struct ptd_kernel *kernel, unsigned int nr_cpus)
{
	static const char *const names[] = { "panic_cpu", "crashing_cpu" };
	uint64_t cpu;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++) {
		uint64_t addr = ptd_kernel_symbol(kernel, names[i]);

		if (ptd_kernel_number(kernel, addr, 4, &cpu) && cpu < nr_cpus &&
		    !ptd_kernel_is_wiped(kernel, addr))
			return (int)cpu;
	}
	return -1;
}

/* kdump's own dumps leave out the memory that the capture kernel runs in. */
static bool holds_capture_kernel(struct ptd_kernel *kernel)
{
	static const char crashed[] = "\nCRASHTIME=";
	uint8_t note[PTD_PAGE_SIZE], byte;
	uint64_t addr, start;

	return ptd_kernel_variable(kernel, "crashk_res", 8, &start) && start &&
	       kernel->dump->read_phys(kernel->dump, start, &byte, 1) &&
	       ptd_kernel_variable(kernel, "vmcoreinfo_note", 8, &addr) &&
	       ptd_kernel_read(kernel, addr, note, sizeof(note)) &&
	       memmem(note, sizeof(note), crashed, strlen(crashed));
}

enum ptd_status ptd_extract_machine(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_machine *machine = &kernel->capture->machine;

	kernel->per_cpu_offsets = ptd_kernel_symbol(kernel, "__per_cpu_offset");
	kernel->online_mask = ptd_kernel_symbol(kernel, "__cpu_online_mask") ?:
				      ptd_kernel_symbol(kernel, "cpu_online_bits");
	read_identity(kernel, machine);
	read_processor(kernel, machine);
	PTD_TRY(count_cpus(kernel, machine, err));
	machine->panic_cpu = find_panic_cpu(kernel, machine->nr_cpus);
	if (kernel->dump->has_no_registers)
		ptd_findings_add(&kernel->capture->losses, PTD_NO_REGISTERS, 0, NULL);
	if (holds_capture_kernel(kernel))
		ptd_findings_add(&kernel->capture->remarks, PTD_TWO_KERNELS, 0, NULL);
	return PTD_OK;
}

static bool read_bit(struct ptd_kernel *kernel, uint64_t bitmap, unsigned int bit, bool *set)
{
	uint64_t byte;
	bool known = ptd_kernel_number(kernel, bitmap + bit / 8, 1, &byte);

	*set = byte >> bit % 8 & 1;
	return known;
}

bool ptd_kernel_feature(struct ptd_kernel *kernel, unsigned int feature, bool *present)
{
	uint64_t cpu = ptd_kernel_symbol(kernel, "boot_cpu_data");

	return read_bit(kernel, ptd_kernel_member(kernel, cpu, PTD_F_CPU_CAPABILITY), feature,
			present);
}

bool ptd_kernel_is_offline(struct ptd_kernel *kernel, unsigned int cpu)
{
	bool online;

	return read_bit(kernel, kernel->online_mask, cpu, &online) && !online &&
	       !ptd_kernel_is_wiped(kernel, kernel->online_mask);
}

bool ptd_kernel_was_running(struct ptd_kernel *kernel, unsigned int cpu)
{
	/* A panic takes the other CPUs offline. */
	return ptd_cpuset_has(&kernel->settled, (int)cpu) || !ptd_kernel_is_offline(kernel, cpu);
}

bool ptd_kernel_has_only(struct ptd_kernel *kernel, const struct ptd_cpuset *cpus)
{
	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++)
		if (!ptd_cpuset_has(cpus, (int)cpu) && ptd_kernel_was_running(kernel, cpu))
			return false;
	return true;
}
