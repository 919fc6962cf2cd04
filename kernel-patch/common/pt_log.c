// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: the rings.
 *
 * Each traced CPU has a buffer, and one perf event. perf's rules for exclusive
 * events keep other users of PT away.
 */

#define pr_fmt(fmt) "intel_pt_log: " fmt

#include <linux/cpu.h>
#include <linux/crash_dump.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/syscore_ops.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include <asm/intel_pt.h>
#include <asm/special_insns.h>
#include <asm/tsc.h>

#include "pt_log.h"

/* Guards the settings and the rings' lifetimes. Nests in the CPU hotplug lock. */
DEFINE_MUTEX(pt_log_mutex);
struct pt_log_config pt_log_config;
char pt_log_error[256];

/* The CPU hotplug state, or 0 until everything is set up. */
static int pt_log_cpuhp;

void pt_log_lock(void)
{
	cpus_read_lock();
	mutex_lock(&pt_log_mutex);
}

void pt_log_unlock(void)
{
	mutex_unlock(&pt_log_mutex);
	cpus_read_unlock();
}

/* Leave the reason for @err in pt_log_error, for the caller to report. */
int pt_log_refuse(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(pt_log_error, sizeof(pt_log_error), fmt, args);
	va_end(args);

	return err;
}

static int pt_log_check_machine(void)
{
	if (is_kdump_kernel())
		return pt_log_refuse(-EPERM, "this is a kdump capture kernel");
	if (!boot_cpu_has(X86_FEATURE_INTEL_PT))
		return pt_log_refuse(-ENODEV, "this CPU has no Intel PT");
	if (!pt_hw_pmu())
		return pt_log_refuse(-ENODEV, "PT was already on at boot, or lacks ToPA output");

	return 0;
}

int pt_log_check_usable(void)
{
	if (pt_log_cpuhp)
		return 0;

	return pt_log_check_machine() ?: pt_log_refuse(-ENODEV, "the logger failed to initialize");
}

static void pt_log_ring_destroy(int cpu)
{
	struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);
	struct pt_log_cpu *rec = ring->rec;

	if (!ring->event)
		return;

	/* Stop the CPU, then withdraw its record, and only then free memory. */
	pt_log_output_stop(ring, cpu);
	WRITE_ONCE(rec->state, PT_LOG_OFF);

	irq_work_sync(&ring->stop_work);
	pt_log_keep_exit(ring);
	pt_log_side_cpu_exit(rec);
	vfree(rec->pages);
	memset(rec, 0, sizeof(*rec));

	if (ring->buf)
		pt_log_output_free(ring);
	ring->buf = NULL;
	perf_event_release_kernel(xchg(&ring->event, NULL));
}

static int pt_log_ring_alloc(struct pt_log_ring *ring, int cpu)
{
	struct pt_log_cpu *rec = ring->rec;
	int node = cpu_to_node(cpu);

	rec->pages = vzalloc_node(array_size(pt_log_config.pages, sizeof(*rec->pages)), node);
	if (!rec->pages)
		return -ENOMEM;
	rec->nr_pages = pt_log_config.pages;

	return pt_log_keep_init(ring, &pt_log_config, node) ?: pt_log_output_alloc(ring, cpu) ?:
	       pt_log_side_cpu_init(rec, node);
}

/* The ranges are linear addresses, and the CPU goes on matching them inside a guest. */
static void pt_log_tell_stop(struct irq_work *work)
{
	pr_warn("CPU %d has reached a stop range, and traces no more%s\n", smp_processor_id(),
		__read_cr4() & X86_CR4_VMXE ? ". A guest's code at that address does so too" : "");
}

static int pt_log_ring_create(int cpu)
{
	struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);
	struct perf_event_attr attr = {
		.type		= pt_hw_pmu()->type,
		.size		= sizeof(attr),
		.config		= pt_log_config.ctl & ~RTIT_CTL_USR,
		.exclude_user	= !(pt_log_config.ctl & RTIT_CTL_USR),
		.pinned		= 1,
		.disabled	= 1,
	};
	struct perf_event *event;
	int err;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (event == ERR_PTR(-EBUSY))
		return pt_log_refuse(-EBUSY, "perf is using PT, or LBR or BTS, which exclude it");
	if (IS_ERR(event))
		return pt_log_refuse(PTR_ERR(event), "no PT event on CPU %d: %pe", cpu, event);

	ring->rec = &intel_pt_log_record.cpus[cpu];
	ring->may_stop = pt_log_config.stop.nr;
	ring->detached = false;
	init_irq_work(&ring->stop_work, pt_log_tell_stop);
	WRITE_ONCE(ring->event, event);

	err = pt_log_ring_alloc(ring, cpu) ?: pt_log_output_set_ranges(ring, cpu) ?:
	      pt_log_output_start(ring, cpu);
	if (err) {
		pt_log_ring_destroy(cpu);
		return pt_log_refuse(err, "cannot set up a ring of %u pages on CPU %d: %pe",
				     pt_log_config.pages, cpu, ERR_PTR(err));
	}

	if (pt_hw_blocked_by_vmx(cpu))
		pr_warn_ratelimited("CPU %d is not tracing: " PT_LOG_VMX_ADVICE "\n", cpu);

	return 0;
}

/* Give an online CPU a working ring, if it should have one and does not. */
static void pt_log_ring_renew(int cpu)
{
	struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);

	if (pt_log_state() != PT_LOG_RUNNING || !cpumask_test_cpu(cpu, &pt_log_config.cpus))
		return;
	if (ring->event && !ring->detached)
		return;

	pt_log_ring_destroy(cpu);
	if (pt_log_ring_create(cpu))
		pr_warn("CPU %d is not traced: %s\n", cpu, pt_log_error);
}

static void pt_log_destroy_all(void)
{
	int cpu;

	WRITE_ONCE(intel_pt_log_record.state, PT_LOG_OFF);
	for_each_possible_cpu(cpu)
		pt_log_ring_destroy(cpu);
	pt_log_side_exit();
	pt_log_drop_hold();
}

int pt_log_enable(void)
{
	struct pt_log_record *record = &intel_pt_log_record;
	int cpu, err;

	if (pt_log_state() != PT_LOG_OFF)
		return 0;

	err = pt_log_check_usable();
	if (err)
		return err;

	/* Kept while the logger is off, so that a freeze can walk it without a lock. */
	if (!record->cpus)
		record->cpus = vzalloc(array_size(nr_cpu_ids, sizeof(*record->cpus)));
	if (!record->cpus || pt_log_side_init()) {
		pt_log_side_exit();
		return pt_log_refuse(-ENOMEM, "no memory for the side data");
	}
	record->nr_cpus = nr_cpu_ids;
	record->tsc_khz = tsc_khz;
	record->warn_tsc = 0;
	record->warn_ip = 0;
	pt_log_drop_hold();
	pt_log_end_reports(NULL, ~0UL);
	/* A freeze that sees the logger running must see the array too. */
	smp_store_release(&record->state, PT_LOG_RUNNING);

	for_each_cpu_and(cpu, &pt_log_config.cpus, cpu_online_mask) {
		err = pt_log_ring_create(cpu);
		if (err) {
			pt_log_destroy_all();
			return err;
		}
	}

	if (pt_log_config.keep && pt_log_keep_obstacle(&pt_log_config))
		pr_info("keep has no effect: %s\n", pt_log_keep_obstacle(&pt_log_config));

	return 0;
}

int pt_log_disable(void)
{
	u32 was = cmpxchg(&intel_pt_log_record.state, PT_LOG_RUNNING, PT_LOG_OFF);

	if (was == PT_LOG_FROZEN)
		return pt_log_refuse(-EBUSY, "this would discard a frozen trace; release it first");
	if (was == PT_LOG_RUNNING)
		pt_log_destroy_all();

	return 0;
}

/* Switch to @config, which has been validated, or else keep the old one. */
int pt_log_reconfigure(const struct pt_log_config *config)
{
	static struct pt_log_config old;
	bool on = pt_log_state() != PT_LOG_OFF;
	int err;

	if (!memcmp(config, &pt_log_config, sizeof(*config)))
		return 0;

	/* PT events are exclusive, so the old must go before the new can come. */
	err = pt_log_disable();
	if (err)
		return err;

	memcpy(&old, &pt_log_config, sizeof(old));
	memcpy(&pt_log_config, config, sizeof(*config));
	err = on ? pt_log_enable() : 0;
	if (err) {
		memcpy(&pt_log_config, &old, sizeof(old));
		if (pt_log_enable())
			pr_err("off: the old settings cannot be restored\n");
	}

	return err;
}

/* End the freeze now, unless something still needs it. */
void pt_log_resume(void)
{
	int cpu;

	if (!pt_log_thaw())
		return;

	/* CPUs that came online during the freeze kept their old rings. */
	for_each_online_cpu(cpu)
		pt_log_ring_renew(cpu);
}

int pt_log_release(void)
{
	if (pt_log_state() != PT_LOG_FROZEN)
		return pt_log_refuse(-EINVAL, "the logger is not frozen");
	if (READ_ONCE(pt_log_final))
		return pt_log_refuse(-EBUSY, "the kernel is crashing");

	pt_log_drop_hold();
	/* A report that died half way never ends. */
	pt_log_end_reports(NULL, ~0UL);
	pt_log_resume();

	return 0;
}

static void pt_log_resume_workfn(struct work_struct *work)
{
	pt_log_lock();
	pt_log_resume();
	pt_log_unlock();
}
static DECLARE_WORK(pt_log_resume_work, pt_log_resume_workfn);

static void pt_log_resume_irq_workfn(struct irq_work *work)
{
	queue_work(system_highpri_wq, &pt_log_resume_work);
}
static DEFINE_IRQ_WORK(pt_log_resume_irq_work, pt_log_resume_irq_workfn);

/*
 * Callable from any context. A kernel that can no longer run a work item has
 * not really survived, and keeps its freeze.
 */
void pt_log_resume_soon(void)
{
	irq_work_queue(&pt_log_resume_irq_work);
}

static int pt_log_cpu_online(unsigned int cpu)
{
	mutex_lock(&pt_log_mutex);
	pt_log_ring_renew(cpu);
	mutex_unlock(&pt_log_mutex);

	return 0;
}

/* perf is about to drop the event. The ring stays, for a later dump. */
static int pt_log_cpu_offline(unsigned int cpu)
{
	struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);

	mutex_lock(&pt_log_mutex);
	if (ring->event && !ring->detached)
		pt_log_output_stop(ring, cpu);
	ring->detached = true;
	mutex_unlock(&pt_log_mutex);

	return 0;
}

/* The boot CPU is not unplugged for suspend, but loses its MSRs all the same. */
#ifdef HAVE_STRUCT_SYSCORE
static int pt_log_syscore_suspend(void *data)
#else
static int pt_log_syscore_suspend(void)
#endif
{
	pt_log_output_suspend(this_cpu_ptr(&pt_log_rings));

	return 0;
}

#ifdef HAVE_STRUCT_SYSCORE
static void pt_log_syscore_resume(void *data)
#else
static void pt_log_syscore_resume(void)
#endif
{
	pt_log_output_resume(this_cpu_ptr(&pt_log_rings));
}

#ifdef HAVE_STRUCT_SYSCORE
static const struct syscore_ops pt_log_syscore_ops = {
#else
static struct syscore_ops pt_log_syscore_ops = {
#endif
	.suspend	= pt_log_syscore_suspend,
	.resume		= pt_log_syscore_resume,
};

#ifdef HAVE_STRUCT_SYSCORE
static struct syscore pt_log_syscore = {
	.ops	= &pt_log_syscore_ops,
};

#endif
#ifdef CONFIG_MODULES
/* Move the ranges that name @mod, keeping what the rings already hold. */
static void pt_log_follow_module(struct module *mod, bool loaded)
{
	bool moved;
	int cpu;

	moved = pt_log_ranges_follow(&pt_log_config.filter, mod, loaded);
	moved |= pt_log_ranges_follow(&pt_log_config.stop, mod, loaded);
	if (!moved)
		return;

	for_each_online_cpu(cpu) {
		struct pt_log_ring *ring = per_cpu_ptr(&pt_log_rings, cpu);

		if (ring->event && pt_log_output_set_ranges(ring, cpu))
			pr_warn("CPU %d keeps its old ranges for %s\n", cpu, mod->name);
	}
}

static int pt_log_module_notify(struct notifier_block *nb, unsigned long state, void *mod)
{
	pt_log_module(mod, state);

	/* Without ranges, stay out of the way of a logger that is stuck. */
	if (state != MODULE_STATE_LIVE &&
	    (READ_ONCE(pt_log_config.filter.nr) || READ_ONCE(pt_log_config.stop.nr))) {
		pt_log_lock();
		pt_log_follow_module(mod, state == MODULE_STATE_COMING);
		pt_log_unlock();
	}

	return NOTIFY_OK;
}

static struct notifier_block pt_log_module_nb = {
	.notifier_call	= pt_log_module_notify,
};
#endif /* CONFIG_MODULES */

/* Needs no lock. A failure leaves nothing behind, and its reason in pt_log_error. */
int __init pt_log_rings_init(void)
{
	struct pt_log_record *record = &intel_pt_log_record;
	int state, err;

	record->family = boot_cpu_data.x86;
	record->model = boot_cpu_data.x86_model;
	record->stepping = boot_cpu_data.x86_stepping;

	err = pt_log_check_machine();
	if (err)
		return err;

	pt_hw_describe_clocks(record);
	record->nr_addr_ranges = min_t(u32, PT_LOG_MAX_RANGES,
				       intel_pt_validate_hw_cap(PT_CAP_num_address_ranges));

	/* Dynamic states come up after perf's, and go down before it. */
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/x86/intel/pt_log:online",
					  pt_log_cpu_online, pt_log_cpu_offline);
	if (state < 0)
		return pt_log_refuse(state, "no CPU hotplug state is free");

	err = pt_log_freeze_init();
	if (err) {
		cpuhp_remove_state_nocalls(state);
		return pt_log_refuse(err, "cannot add an NMI handler");
	}

#ifdef CONFIG_MODULES
	register_module_notifier(&pt_log_module_nb);
#endif
#ifdef HAVE_STRUCT_SYSCORE
	register_syscore(&pt_log_syscore);
#else
	register_syscore_ops(&pt_log_syscore_ops);
#endif
	pt_log_cpuhp = state;

	return 0;
}
#ifdef PT_LOG_MODULE

/* Turn the logger off, frozen or not. Takes pt_log_lock(). */
void pt_log_rings_stop(void)
{
	pt_log_lock();
	pt_log_destroy_all();
	pt_log_unlock();
}

/* Undo pt_log_rings_init(). The logger is off, and nothing calls it any more. */
void pt_log_rings_exit(void)
{
#ifdef HAVE_STRUCT_SYSCORE
	unregister_syscore(&pt_log_syscore);
#else
	unregister_syscore_ops(&pt_log_syscore_ops);
#endif
	unregister_module_notifier(&pt_log_module_nb);
	pt_log_freeze_exit();
	cpuhp_remove_state_nocalls(pt_log_cpuhp);

	irq_work_sync(&pt_log_resume_irq_work);
	cancel_work_sync(&pt_log_resume_work);
	vfree(intel_pt_log_record.cpus);
}
#endif
