/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel PT logger: what its parts share with each other and with the driver.
 */
#ifndef __INTEL_PT_LOG_H__
#define __INTEL_PT_LOG_H__

#include <linux/cpumask.h>
#ifndef PT_LOG_MODULE
#include <linux/intel_pt_log.h>
#endif
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

#ifdef PT_LOG_MODULE
#include "compat.h"
#include "intel_pt_log.h"
#include "unexported.h"
#endif
#include "pt_log_record.h"

/* A switch, and the work between two, make at least some 512 bytes of trace. */
#define PT_LOG_SWITCHES_PER_PAGE 8

#define PT_LOG_VMX_ADVICE \
	"it cannot while KVM has VMX on. With kvm.enable_virt_at_load=0 that is only while guests run"

struct kobject;
struct module;
struct perf_event;
struct pmu;
struct pt_log_keeper;
struct task_struct;

/**
 * struct pt_log_range - an address filter or TraceStop range
 * @spec:	as the user wrote it
 * @start:	first address
 * @size:	in bytes; 0 while the module that @spec names is not loaded
 */
struct pt_log_range {
	char		spec[128];
	unsigned long	start;
	unsigned long	size;
};

struct pt_log_ranges {
	unsigned int		nr;
	struct pt_log_range	range[PT_LOG_MAX_RANGES];
};

/**
 * struct pt_log_config - the settings that shape the trace
 * @cpus:	CPUs to trace
 * @pages:	size of each CPU's ring
 * @ctl:	packet options, as RTIT_CTL bits
 * @keep:	which parts of a ring to save from being overwritten, a bit for each kind
 * @filter:	if any, trace only inside these
 * @stop:	stop for good on entering one of these
 */
struct pt_log_config {
	struct cpumask		cpus;
	unsigned int		pages;
	u64			ctl;
	unsigned long		keep;
	struct pt_log_ranges	filter;
	struct pt_log_ranges	stop;
};

/**
 * struct pt_log_ring - one CPU's trace
 * @event:	owns the PT unit
 * @buf:	the buffer, as the pt_log_output_ functions see it
 * @rec:	this CPU's part of the record
 * @keeper:	what saves parts of the ring, or NULL
 * @region:	with @keeper, the CPU must raise a PMI whenever it has filled this many pages
 * @stop_work:	logs a TraceStop
 * @ctl:	RTIT_CTL to trace with while the other registers are set up for
 *		@buf, else 0. Written only by this CPU
 * @may_stop:	there are TraceStop ranges
 * @detached:	the CPU has been offline, so perf will not run @event again
 * @nmi_sent:	a freeze has sent this CPU an NMI that it has yet to claim
 */
struct pt_log_ring {
	struct perf_event	*event;
	void			*buf;
	struct pt_log_cpu	*rec;
	struct pt_log_keeper	*keeper;
	unsigned int		region;
	struct irq_work		stop_work;
	u64			ctl;
	bool			may_stop;
	bool			detached;
	bool			nmi_sent;
};

#ifdef CONFIG_INTEL_PT_LOG

/* The logger's only way to the RTIT MSRs */
const struct pmu *pt_hw_pmu(void);
void pt_hw_describe_clocks(struct pt_log_record *record);
bool pt_hw_blocked_by_vmx(int cpu);
u64 pt_hw_stop(void);
void pt_hw_start(u64 ctl);
bool pt_hw_hit_tracestop(void);
bool pt_hw_head(void *buf, u64 *head);
bool pt_hw_save(void *buf, struct pt_log_cpu *rec);
#ifndef PT_LOG_MODULE
void *pt_hw_page(void *buf, unsigned int index);
void pt_hw_interrupt_every(void *buf, unsigned int nr_pages);
#endif

/*
 * A ring's buffer, and pointing its CPU at it. The ring has its event and its
 * record, with room for the pages' addresses. The last two run on the boot CPU
 * with interrupts off, and the others need pt_log_lock().
 */
int pt_log_output_alloc(struct pt_log_ring *ring, int cpu);
void pt_log_output_free(struct pt_log_ring *ring);
int pt_log_output_start(struct pt_log_ring *ring, int cpu);
void pt_log_output_stop(struct pt_log_ring *ring, int cpu);
int pt_log_output_set_ranges(struct pt_log_ring *ring, int cpu);
void pt_log_output_suspend(struct pt_log_ring *ring);
void pt_log_output_resume(struct pt_log_ring *ring);

/* pt_log_freeze.c */
extern struct pt_log_record intel_pt_log_record;
DECLARE_PER_CPU(struct pt_log_ring, pt_log_rings);

bool pt_log_event_start(struct perf_event *event, u64 ctl);
void pt_log_event_stop(struct perf_event *event);
void pt_log_event_vmx(struct perf_event *event);
void intel_pt_log_cpu_stop(struct pt_log_ring *ring, enum pt_log_reason reason);
void intel_pt_log_stop_all(enum pt_log_reason reason, unsigned long ip);
bool intel_pt_log_pause(void);
void pt_log_unpause(void);
void pt_log_hold_freeze(void);
void pt_log_drop_hold(void);
void pt_log_restart_cpus(void);
void pt_log_refreeze(void);
int pt_log_freeze_init(void);
#ifdef PT_LOG_MODULE
void pt_log_freeze_exit(void);
#endif

static inline bool pt_log_has_event(struct perf_event *event)
{
	return event && event == this_cpu_read(pt_log_rings.event);
}

static inline enum pt_log_state pt_log_state(void)
{
	return READ_ONCE(intel_pt_log_record.state);
}

/* pt_log_keep.c */
const char *pt_log_keep_obstacle(const struct pt_log_config *config);
int pt_log_keep_init(struct pt_log_ring *ring, const struct pt_log_config *config, int node);
void pt_log_keep_exit(struct pt_log_ring *ring);
void pt_log_keep_poll(struct pt_log_ring *ring);
void pt_log_keep_stopped(struct pt_log_ring *ring);
void pt_log_keep_warn(unsigned long ip);

/* pt_log_report.c */
extern unsigned long pt_log_freeze_on;
extern bool pt_log_hold;
extern bool pt_log_final;

void intel_pt_log_report_begin(enum pt_log_reason reason, unsigned long ip);
void intel_pt_log_may_panic(enum pt_log_reason reason, unsigned long ip);
void intel_pt_log_report_end(enum pt_log_reason reason);
void intel_pt_log_fatal(enum pt_log_reason reason, unsigned long ip);
bool pt_log_thaw(void);
bool pt_log_open_report(enum pt_log_reason reason);
bool pt_log_is_reporting(const struct task_struct *task);
bool pt_log_end_reports(const struct task_struct *task, unsigned long reasons);

/* pt_log_side.c */
int pt_log_side_init(void);
void pt_log_side_exit(void);
int pt_log_side_cpu_init(struct pt_log_cpu *rec, int node);
void pt_log_side_cpu_exit(struct pt_log_cpu *rec);
void pt_log_note_task(struct pt_log_cpu *rec);
void intel_pt_log_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state);
void intel_pt_log_rename(void *data, struct task_struct *task, const char *comm);
void intel_pt_log_text_poke(const void *addr, const void *old, size_t old_len,
			    const void *new, size_t new_len);
void intel_pt_log_code(enum pt_log_code_kind kind, unsigned long addr,
		       unsigned long size, bool gone, const char *name);
void pt_log_module(struct module *mod, unsigned long state);
void pt_log_module_text(struct module *mod, bool init, unsigned long *start,
			unsigned long *size);

/* pt_log.c. Unless they say otherwise, these need pt_log_lock(). */
extern struct mutex pt_log_mutex;
extern struct pt_log_config pt_log_config;
extern char pt_log_error[];

void pt_log_lock(void);
void pt_log_unlock(void);
__printf(2, 3) int pt_log_refuse(int err, const char *fmt, ...);
int pt_log_check_usable(void);
int pt_log_enable(void);
int pt_log_disable(void);
int pt_log_reconfigure(const struct pt_log_config *config);
int pt_log_release(void);
void pt_log_resume(void);
void pt_log_resume_soon(void);
int pt_log_rings_init(void);
#ifdef PT_LOG_MODULE
void pt_log_rings_stop(void);
void pt_log_rings_exit(void);
#endif

/* pt_log_snapshot.c. The first two need pt_log_lock(). */
int pt_log_snapshot_begin(void);
int pt_log_snapshot_end(void);
#ifdef PT_LOG_MODULE
void pt_log_snapshot_exit(void);
#endif

/* pt_log_settings.c */
void pt_log_preset(const char *name, char *value);
int pt_log_settings_init(void);
int pt_log_settings_add_files(struct kobject *dir);

/* pt_log_sysfs.c */
extern struct kobject *pt_log_dir;

int pt_log_sysfs_init(void);
void pt_log_sysfs_exit(void);

/* pt_log_params.c */
int pt_log_apply_params(void);
#ifndef PT_LOG_MODULE

/* pt_log_hooks.c */
int pt_log_follow_tasks(bool on);
#endif

/* pt_log_range.c */
int pt_log_ranges_parse(struct pt_log_ranges *ranges, char *list,
			bool wait_for_modules);
bool pt_log_ranges_follow(struct pt_log_ranges *ranges, struct module *mod,
			  bool loaded);

#else /* !CONFIG_INTEL_PT_LOG */

static inline bool pt_log_event_start(struct perf_event *event, u64 ctl) { return false; }
static inline void pt_log_event_stop(struct perf_event *event) { }
static inline void pt_log_event_vmx(struct perf_event *event) { }
static inline bool pt_log_has_event(struct perf_event *event) { return false; }

#endif /* CONFIG_INTEL_PT_LOG */
#endif /* __INTEL_PT_LOG_H__ */
