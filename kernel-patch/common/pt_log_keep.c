// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: saving a part of a ring before it is overwritten.
 *
 * A CPU that spins fills its ring with the loop in a few milliseconds, seconds
 * before a watchdog notices. No timer can step in, since interrupts may be off.
 * So the ring is cut into regions, and the CPU raises a PMI as it fills each. If
 * it has not switched tasks, idled or returned to user mode from one PMI to the
 * next, it is stalled.
 *
 * Most stalls are honest work, and soon end. So nothing is copied until the
 * trace around the stall's start is about to be overwritten, and the ring itself
 * is never touched: tracing goes on, and a crash still finds the whole of it.
 *
 * The other CPUs save the same moment in the same way, each at its own PMIs. An
 * idle one pays nothing, since its ring lasts. So it goes for the first WARN().
 *
 * This runs in NMI, takes no lock, and writes no MSR.
 */

#include <linux/context_tracking_state.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include <asm/intel_pt.h>
#include <asm/io.h>
#include <asm/msr-index.h>
#include <asm/tsc.h>

#include "pt_log.h"

#define PT_LOG_MIN_REGIONS	8
/* In pages. Smaller regions mean too many PMIs, and larger ones too long a copy. */
#define PT_LOG_MIN_REGION	4U
#define PT_LOG_MAX_REGION	64U

/* How many regions are saved, and how many of those come before the moment's own. */
static const struct {
	unsigned int regions, before;
} pt_log_windows[PT_LOG_KEPT_KINDS] = {
	[PT_LOG_KEPT_STALL]	= { 6, 2 },
	[PT_LOG_KEPT_BYSTANDER]	= { 4, 2 },
	[PT_LOG_KEPT_WARN]	= { 6, 4 },
};

/* How things stood at the PMI that found a region filled. */
struct pt_log_filled {
	u64	tsc;
	u64	switches;
};

/**
 * struct pt_log_keeper - what one CPU knows of its ring and its own progress
 * @kept:	the record points here
 * @progress_tsc: the latest PMI that found progress
 * @task:	was running at the latest PMI. It is only compared, never used
 * @task_switches: how often @task had been switched out by then
 * @idle_count:	changes whenever the CPU leaves idle
 * @at:		the region that was being written then
 * @nr_regions:	a power of two
 * @filled:	for each region
 */
struct pt_log_keeper {
	struct pt_log_kept		kept[PT_LOG_KEPT_KINDS];
	u64				progress_tsc;
	const struct task_struct	*task;
	unsigned long			task_switches;
	int				idle_count;
	unsigned int			at;
	unsigned int			nr_regions;
	struct pt_log_filled		filled[];
};

/* The CPU whose stall the others save, or -1. The first to stall has it for as long as it does. */
static int pt_log_stalled_cpu = -1;

/* Where that CPU stood at its latest PMI. It may not have another for a long time. */
static DEFINE_PER_CPU(u64, pt_log_stall_switches);
static DEFINE_PER_CPU(int, pt_log_stall_idle_count);

/* RCU's count. Interrupts that keep the idle task's CPU busy leave it alone. */
static int pt_log_idle_count(int cpu)
{
#ifdef CONFIG_CONTEXT_TRACKING_IDLE
	return atomic_read(&per_cpu(context_tracking, cpu).state);
#else
	/* Without that count, an idle task is never taken to be stalled. */
	static DEFINE_PER_CPU(int, count);

	if (cpu == raw_smp_processor_id() && is_idle_task(current))
		this_cpu_inc(count);

	return READ_ONCE(per_cpu(count, cpu));
#endif
}

static bool pt_log_made_progress(const struct pt_log_keeper *keeper)
{
	return current != keeper->task ||
	       current->nvcsw + current->nivcsw != keeper->task_switches ||
	       pt_log_idle_count(raw_smp_processor_id()) != keeper->idle_count ||
	       !((current->flags & PF_KTHREAD) || test_thread_flag(TIF_NOTIFY_RESUME));
}

static void pt_log_watch_progress(struct pt_log_keeper *keeper)
{
	keeper->task = current;
	keeper->task_switches = current->nvcsw + current->nivcsw;
	keeper->idle_count = pt_log_idle_count(raw_smp_processor_id());

	/* The way to user mode, or into a guest, clears this. */
	if (!(current->flags & PF_KTHREAD))
		set_thread_flag(TIF_NOTIFY_RESUME);
}

/* When @cpu stalled, or 0 if it is known to have gone on since. */
static u64 pt_log_stall_of(int cpu)
{
	const struct pt_log_cpu *rec;

	if (cpu < 0)
		return 0;

	rec = &intel_pt_log_record.cpus[cpu];
	if (READ_ONCE(rec->switches.count) != READ_ONCE(per_cpu(pt_log_stall_switches, cpu)) ||
	    pt_log_idle_count(cpu) != READ_ONCE(per_cpu(pt_log_stall_idle_count, cpu)))
		return 0;

	return READ_ONCE(rec->stall_tsc);
}

static void pt_log_check_stall(struct pt_log_ring *ring, u64 now)
{
	int cpu = raw_smp_processor_id(), first = READ_ONCE(pt_log_stalled_cpu);
	struct pt_log_keeper *keeper = ring->keeper;
	bool progress = pt_log_made_progress(keeper);

	pt_log_watch_progress(keeper);
	WRITE_ONCE(ring->rec->stall_tsc, progress ? 0 : keeper->progress_tsc);

	if (progress) {
		keeper->progress_tsc = now;
		if (first == cpu)
			cmpxchg(&pt_log_stalled_cpu, cpu, -1);
		return;
	}

	this_cpu_write(pt_log_stall_switches, ring->rec->switches.count);
	this_cpu_write(pt_log_stall_idle_count, keeper->idle_count);
	if (!pt_log_stall_of(first))
		cmpxchg(&pt_log_stalled_cpu, first, cpu);
}

/* The region that is @n after the one being written. 1 is the next to be overwritten. */
static unsigned int pt_log_region(const struct pt_log_keeper *keeper, unsigned int n)
{
	return (keeper->at + n) & (keeper->nr_regions - 1);
}

/* Copy the entries from @first up to @end, or the last of them that fit. */
static void pt_log_save_switches(struct pt_log_side *to, const struct pt_log_side *from,
				 u64 first, u64 end)
{
	const struct pt_log_switch_entry *entries = from->entries;
	struct pt_log_switch_entry *copies = to->entries;
	u64 i;

	end = min(end, from->count);
	for (i = end - min_t(u64, end - first, to->nr_entries); i < end; i++)
		copies[i % to->nr_entries] = entries[i & (from->nr_entries - 1)];
	to->count = end;
}

static noinline void pt_log_save(struct pt_log_ring *ring, enum pt_log_kept_kind kind, u64 tsc)
{
	const struct pt_log_cpu *rec = ring->rec;
	struct pt_log_keeper *keeper = ring->keeper;
	struct pt_log_kept *kept = &keeper->kept[kind];
	const struct pt_log_filled *last =
		&keeper->filled[pt_log_region(keeper, pt_log_windows[kind].regions)];
	u64 page = pt_log_region(keeper, 1) * ring->region, done;

	WRITE_ONCE(kept->tsc, 0);
	/* A dump can be taken between any two stores. */
	smp_wmb();

	for (done = 0; done < kept->size; done += PAGE_SIZE, page++)
		copy_page(kept->data + done, phys_to_virt(rec->pages[page & (rec->nr_pages - 1)]));

	/* One more at each end: who ran at first, and an entry that the PMI may have split. */
	if (kept->switches.entries)
		pt_log_save_switches(&kept->switches, &rec->switches,
				     (keeper->filled[keeper->at].switches ?: 1) - 1,
				     last->switches + 1);
	kept->end_tsc = last->tsc;

	/* As above. */
	smp_store_release(&kept->tsc, tsc);
}

/* Save the trace around @tsc, if the next region to go is part of it. */
static void pt_log_save_if_due(struct pt_log_ring *ring, enum pt_log_kept_kind kind, u64 tsc)
{
	const struct pt_log_keeper *keeper = ring->keeper;
	const struct pt_log_kept *kept = &keeper->kept[kind];

	if (tsc > ring->rec->start_tsc && tsc != kept->tsc && kept->data &&
	    tsc <= keeper->filled[pt_log_region(keeper, 1 + pt_log_windows[kind].before)].tsc)
		pt_log_save(ring, kind, tsc);
}

/*
 * An NMI has come, perhaps because a region is full. That is perf's to claim. The
 * work is not done in its handler, or perf would take the copies for slow samples,
 * and lower everyone's rate.
 */
void pt_log_keep_poll(struct pt_log_ring *ring)
{
	struct pt_log_keeper *keeper = ring->keeper;
	unsigned int region;
	u64 head, now;
	int first;

	if (!READ_ONCE(ring->ctl) || !keeper || READ_ONCE(ring->rec->state) != PT_LOG_RUNNING ||
	    !pt_hw_head(ring->buf, &head))
		return;

	region = (head >> PAGE_SHIFT) / ring->region;
	if (region == keeper->at)
		return;

	/* PMIs that come during another NMI are merged into one. */
	now = rdtsc();
	for (; keeper->at != region; keeper->at = pt_log_region(keeper, 1)) {
		keeper->filled[keeper->at].tsc = now;
		keeper->filled[keeper->at].switches = ring->rec->switches.count;
	}

	pt_log_check_stall(ring, now);
	if (ring->rec->stall_tsc)
		pt_log_save_if_due(ring, PT_LOG_KEPT_STALL, ring->rec->stall_tsc);

	first = READ_ONCE(pt_log_stalled_cpu);
	if (first >= 0 && first != raw_smp_processor_id())
		pt_log_save_if_due(ring, PT_LOG_KEPT_BYSTANDER, pt_log_stall_of(first));

	if (READ_ONCE(intel_pt_log_record.warn_tsc))
		pt_log_save_if_due(ring, PT_LOG_KEPT_WARN, intel_pt_log_record.warn_tsc);
}

/* This CPU's trace has stopped. A stall that has ended since the last PMI is of no interest. */
void pt_log_keep_stopped(struct pt_log_ring *ring)
{
	if (ring->keeper && pt_log_made_progress(ring->keeper))
		WRITE_ONCE(ring->rec->stall_tsc, 0);
}

/* A WARN() at @ip is about to be reported. */
void pt_log_keep_warn(unsigned long ip)
{
	struct pt_log_record *record = &intel_pt_log_record;

	if (pt_log_state() != PT_LOG_RUNNING || cmpxchg64(&record->warn_ip, 0, ip))
		return;

	record->warn_cpu = raw_smp_processor_id();
	/* The time vouches for the rest. */
	smp_store_release(&record->warn_tsc, rdtsc_ordered());
}

/* Why nothing can be kept on this CPU; with @config, also why not with those settings. Or NULL. */
const char *pt_log_keep_obstacle(const struct pt_log_config *config)
{
	if (!intel_pt_validate_hw_cap(PT_CAP_topa_multiple_entries))
		return "this CPU cannot cut a ring into regions";
	if (!boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		return "this CPU has no PMU to raise the interrupt";
	if (config && config->pages < PT_LOG_MIN_REGIONS * PT_LOG_MIN_REGION)
		return "a ring needs 32 pages or more";
	if (config && !(config->ctl & RTIT_CTL_TSC_EN))
		return "the parts of a trace cannot be ordered without tsc";

	return NULL;
}

static int pt_log_kept_alloc(struct pt_log_kept *kept, enum pt_log_kept_kind kind,
			     unsigned int region, int node)
{
	unsigned int nr_pages = pt_log_windows[kind].regions * region;
	struct pt_log_side *switches = &kept->switches;

	kept->size = nr_pages * PAGE_SIZE;
	kept->data = vzalloc_node(kept->size, node);
	if (!kept->data)
		return -ENOMEM;

	/* A stalled CPU does not switch tasks, so the entries that it has stay. */
	if (kind == PT_LOG_KEPT_STALL)
		return 0;

	switches->entry_size = sizeof(struct pt_log_switch_entry);
	switches->nr_entries = nr_pages * PT_LOG_SWITCHES_PER_PAGE;
	switches->entries = vzalloc_node(switches->entry_size * switches->nr_entries, node);

	return switches->entries ? 0 : -ENOMEM;
}

/* Comes before the ring has its buffer. Call pt_log_keep_exit() even if this fails. */
int pt_log_keep_init(struct pt_log_ring *ring, const struct pt_log_config *config, int node)
{
	struct pt_log_keeper *keeper;
	unsigned int kind;

	if (!config->keep || pt_log_keep_obstacle(config))
		return 0;

	ring->region = min(config->pages / PT_LOG_MIN_REGIONS, PT_LOG_MAX_REGION);
	keeper = vzalloc_node(struct_size(keeper, filled, config->pages / ring->region), node);
	if (!keeper)
		return -ENOMEM;
	keeper->nr_regions = config->pages / ring->region;
	ring->keeper = keeper;

	for_each_set_bit(kind, &config->keep, PT_LOG_KEPT_KINDS) {
		if (pt_log_kept_alloc(&keeper->kept[kind], kind, ring->region, node))
			return -ENOMEM;
	}

	ring->rec->kept = keeper->kept;
	ring->rec->nr_kept = PT_LOG_KEPT_KINDS;
	ring->rec->kept_size = sizeof(struct pt_log_kept);

	return 0;
}

/* The ring's CPU has stopped. */
void pt_log_keep_exit(struct pt_log_ring *ring)
{
	struct pt_log_keeper *keeper = ring->keeper;
	unsigned int kind;

	ring->keeper = NULL;
	ring->region = 0;
	for (kind = 0; keeper && kind < PT_LOG_KEPT_KINDS; kind++) {
		vfree(keeper->kept[kind].data);
		vfree(keeper->kept[kind].switches.entries);
	}
	vfree(keeper);
}
