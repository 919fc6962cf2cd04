// SPDX-License-Identifier: GPL-2.0
/* Rebuilds local_clock(), which stamps the kernel log, as a function of the TSC. */
#include "extract/kernel/steps.h"

#define NS_PER_MS 1000000ull

/* struct pvclock_vcpu_time_info, which is the hypervisor's ABI. */
struct pvclock {
	uint32_t version, pad;
	uint64_t tsc, ns;
	uint32_t mult;
	int8_t shift;
};

/* Clocks are worked out from TSC 0, and moved near the crash at the end. */
static struct ptd_timebase through(uint64_t tsc, uint64_t ns, uint32_t mult, uint32_t shift)
{
	return (struct ptd_timebase){
		.ns = (int64_t)(ns - (uint64_t)((unsigned __int128)tsc * mult >> shift)),
		.mult = mult,
		.shift = shift,
	};
}

struct ptd_timebase ptd_timebase_from_rate(uint32_t tsc_khz, uint64_t tsc, uint64_t ns)
{
	uint32_t shift = 40;

	if (!tsc_khz)
		return (struct ptd_timebase){ 0 };
	while ((NS_PER_MS << shift) / tsc_khz > UINT32_MAX)
		shift--;
	return through(tsc, ns, (NS_PER_MS << shift) / tsc_khz, shift);
}

/* The kernel writes the same values to every CPU, and to both halves of each one's latch. */
static bool read_native_clock(struct ptd_kernel *kernel, struct ptd_timebase *clock)
{
	uint64_t data = ptd_kernel_per_cpu(kernel, ptd_kernel_symbol(kernel, "cyc2ns"), 0);
	uint64_t mult = ptd_kernel_peek(kernel, data, PTD_F_CYC2NS_MUL);
	uint64_t shift = ptd_kernel_peek(kernel, data, PTD_F_CYC2NS_SHIFT);
	uint64_t offset;

	if (!mult || shift >= 64 || !ptd_kernel_get(kernel, data, PTD_F_CYC2NS_OFFSET, &offset))
		return false;
	*clock = through(0, offset, mult, shift);
	return true;
}

static bool read_kvm_clock(struct ptd_kernel *kernel, uint64_t offset, struct ptd_timebase *clock)
{
	struct pvclock info;

	/* An odd version means that the hypervisor was writing. */
	if (!ptd_kernel_read(kernel, ptd_kernel_symbol(kernel, "hv_clock_boot"), &info,
			     sizeof(info)) ||
	    info.version % 2 || !info.mult || info.shift < -31 || info.shift > 31)
		return false;
	*clock = through(info.tsc, info.ns - offset, info.mult, 32 - info.shift);
	return true;
}

/* A static key begins with its count. A kernel that lacks the key always takes that path. */
static bool key_is_on(struct ptd_kernel *kernel, const char *name)
{
	uint64_t key = ptd_kernel_symbol(kernel, name), count;

	return !key || (ptd_kernel_number(kernel, key, 4, &count) && count);
}

/* Gives the TSC's rate whenever it can, and sets is_dmesg only if this is sched_clock(). */
static bool read_sched_clock(struct ptd_kernel *kernel, struct ptd_timebase *clock)
{
	uint64_t offset, function;
	bool native;

	ptd_kernel_variable(kernel, "kvm_sched_clock_offset", 8, &offset);
	if (offset && read_kvm_clock(kernel, offset, clock)) {
		clock->is_dmesg = true;
		return true;
	}
	if (!read_native_clock(kernel, clock))
		return false;
	/* Xen, Hyper-V and VMware put their own clocks behind this static call. */
	if (ptd_kernel_variable(kernel, "__SCK__pv_sched_clock", 8, &function))
		native = function == ptd_kernel_symbol(kernel, "native_sched_clock");
	else
		native = !kernel->capture->machine.is_guest;
	clock->is_dmesg = native && key_is_on(kernel, "__use_tsc");
	return true;
}

/*
 * An unstable sched_clock() is tied to the timekeeper again at each tick. The latest tick gives an
 * offset that is exact for its CPU from then on, and an estimate otherwise.
 */
static uint64_t offset_at_last_tick(struct ptd_kernel *kernel)
{
	uint64_t variable = ptd_kernel_symbol(kernel, "sched_clock_data");
	uint64_t latest = 0, offset = 0, gtod_offset;

	ptd_kernel_variable(kernel, "__gtod_offset", 8, &gtod_offset);
	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++) {
		uint64_t data = ptd_kernel_per_cpu(kernel, variable, cpu);
		uint64_t gtod = ptd_kernel_peek(kernel, data, PTD_F_CLOCK_TICK_GTOD);

		if (gtod > latest) {
			latest = gtod;
			offset = gtod + gtod_offset -
				 ptd_kernel_peek(kernel, data, PTD_F_CLOCK_TICK_RAW);
		}
	}
	return offset;
}

/* Roughly. The log may have been silent for months, and the jiffies' clock needs kallsyms. */
static uint64_t tsc_at_crash(struct ptd_kernel *kernel)
{
	const struct ptd_capture *capture = kernel->capture;
	const struct ptd_timebase *clock = &capture->timebase;
	uint64_t ns;

	if (capture->freeze.tsc || !clock->mult)
		return capture->freeze.tsc;
	ptd_kernel_variable(kernel, "last_jiffies_update", 8, &ns);
	if (capture->log.count)
		ns = PTD_MAX(ns, ptd_vec_last(&capture->log)->ns);
	ns -= clock->ns;
	return (int64_t)ns < 0 ? 0 : ((unsigned __int128)ns << clock->shift) / clock->mult;
}

/* A TSC packet has only 56 bits, and takes the rest from the timebase. */
static void move_origin(struct ptd_timebase *clock, uint64_t tsc)
{
	/* With its low bits clear, the move rounds nothing off. */
	clock->tsc = tsc >> clock->shift << clock->shift;
	clock->ns = (int64_t)((uint64_t)clock->ns + (tsc >> clock->shift) * clock->mult);
}

static bool is_lost(struct ptd_kernel *kernel, uint64_t addr)
{
	uint64_t byte;

	return addr &&
	       (!ptd_kernel_number(kernel, addr, 1, &byte) || ptd_kernel_is_wiped(kernel, addr));
}

/* Some sound kernels have no better clock to give, so only a page that is gone counts as damage. */
static void warn_of_lost_clock(struct ptd_kernel *kernel)
{
	static const char *const names[] = { "__per_cpu_offset", "__use_tsc",
					     "__sched_clock_stable", "__sched_clock_offset",
					     "__SCK__pv_sched_clock" };
	const struct ptd_capture *capture = kernel->capture;
	bool lost = is_lost(kernel,
			    ptd_kernel_per_cpu(kernel, ptd_kernel_symbol(kernel, "cyc2ns"), 0));

	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++)
		lost |= is_lost(kernel, ptd_kernel_symbol(kernel, names[i]));
	if (lost && !capture->timebase.is_dmesg)
		ptd_kernel_damage(kernel, PTD_LOST_CLOCK, 0, NULL);
	if (!capture->machine.tsc_art_den &&
	    is_lost(kernel, ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, "pt_pmu"),
					      PTD_F_PT_PMU_ART_DEN)))
		ptd_kernel_damage(kernel, PTD_LOST_CRYSTAL, 0, NULL);
}

void ptd_extract_timebase(struct ptd_kernel *kernel)
{
	struct ptd_capture *capture = kernel->capture;
	struct ptd_timebase clock;
	uint64_t offset = 0;

	if (!read_sched_clock(kernel, &clock)) {
		clock = ptd_timebase_from_rate(capture->machine.tsc_khz, 0, 0);
	} else if (!key_is_on(kernel, "__sched_clock_stable")) {
		offset = offset_at_last_tick(kernel);
		clock.is_dmesg = false;
	} else if (ptd_kernel_symbol(kernel, "__sched_clock_offset")) {
		clock.is_dmesg &= ptd_kernel_variable(kernel, "__sched_clock_offset", 8, &offset) &&
				  !is_lost(kernel,
					   ptd_kernel_symbol(kernel, "__sched_clock_offset"));
	}
	clock.ns = (int64_t)((uint64_t)clock.ns + offset);
	if (clock.is_dmesg || !capture->timebase.mult)
		capture->timebase = clock;
	move_origin(&capture->timebase, tsc_at_crash(kernel));
	warn_of_lost_clock(kernel);
}
