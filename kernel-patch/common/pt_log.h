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
#include <linux/mutex.h>
#include <linux/percpu.h>

#ifdef PT_LOG_MODULE
#include "intel_pt_log.h"
#include "unexported.h"
#endif
#include "pt_log_record.h"

struct kobject;
struct module;
struct perf_event;
struct pmu;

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
 * @filter:	if any, trace only inside these
 * @stop:	stop for good on entering one of these
 */
struct pt_log_config {
	struct cpumask		cpus;
	unsigned int		pages;
	u64			ctl;
	struct pt_log_ranges	filter;
	struct pt_log_ranges	stop;
};

/**
 * struct pt_log_ring - one CPU's trace
 * @event:	owns the PT unit
 * @buf:	the buffer, as the pt_log_output_ functions see it
 * @rec:	this CPU's part of the record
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
bool pt_hw_save(void *buf, struct pt_log_cpu *rec);
#ifndef PT_LOG_MODULE
void *pt_hw_page(void *buf, unsigned int index);
void pt_hw_forget_msrs(void);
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
void intel_pt_log_cpu_stop(struct pt_log_ring *ring, enum pt_log_reason reason);
void intel_pt_log_stop_all(enum pt_log_reason reason, unsigned long ip);
bool intel_pt_log_pause(void);
void pt_log_unpause(void);
void pt_log_hold_freeze(void);
void pt_log_drop_hold(void);
bool pt_log_thaw(void);
int pt_log_freeze_init(void);
#ifdef PT_LOG_MODULE
void pt_log_freeze_exit(void);
#endif

static inline enum pt_log_state pt_log_state(void)
{
	return READ_ONCE(intel_pt_log_record.state);
}

/* pt_log_report.c */
extern unsigned long pt_log_freeze_on;
extern bool pt_log_hold;
extern bool pt_log_final;

bool pt_log_is_reporting(const struct task_struct *task);
void pt_log_end_reports(const struct task_struct *task, unsigned long reasons);

/* pt_log_side.c */
int pt_log_side_init(void);
void pt_log_side_exit(void);
int pt_log_side_cpu_init(struct pt_log_cpu *rec, int node);
void pt_log_side_cpu_exit(struct pt_log_cpu *rec);
void pt_log_note_task(struct pt_log_cpu *rec);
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
void pt_log_resume_soon(void);
int pt_log_rings_init(void);
#ifdef PT_LOG_MODULE
void pt_log_rings_stop(void);
void pt_log_rings_exit(void);
#endif

/* pt_log_sysfs.c */
extern struct kobject *pt_log_dir;

bool pt_log_preset(const char *name, char *value);
int pt_log_settings_init(void);
int pt_log_sysfs_init(void);
void pt_log_sysfs_exit(void);

/* pt_log_range.c */
int pt_log_ranges_parse(struct pt_log_ranges *ranges, char *list,
			bool wait_for_modules);
bool pt_log_ranges_follow(struct pt_log_ranges *ranges, struct module *mod,
			  bool loaded);

#else /* !CONFIG_INTEL_PT_LOG */

static inline bool pt_log_event_start(struct perf_event *event, u64 ctl) { return false; }
static inline void pt_log_event_stop(struct perf_event *event) { }

#endif /* CONFIG_INTEL_PT_LOG */
#endif /* __INTEL_PT_LOG_H__ */
