// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: keeps the rings still while a task copies them from /proc/kcore.
 *
 * A crash during a snapshot is not traced, so a snapshot must not outlast its
 * task, nor wait for one that has been stopped. sysfs does not say when a file
 * is closed, so a work item looks in on the task instead.
 */

#include <linux/sched.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "pt_log.h"

#define PT_LOG_SNAPSHOT_POLL	msecs_to_jiffies(10)

/* Guarded by pt_log_lock(). */
static struct task_struct *pt_log_copier;

/* Returns false if the freeze had been released already. */
static bool pt_log_snapshot_drop(void)
{
	bool lasted = pt_log_end_reports(pt_log_copier, BIT(PT_LOG_SNAPSHOT));

	put_task_struct(pt_log_copier);
	pt_log_copier = NULL;
	pt_log_resume();

	return lasted;
}

static void pt_log_snapshot_drop_stale(void)
{
	struct task_struct *task = pt_log_copier;

	if (task && ((READ_ONCE(task->flags) & PF_EXITING) || task_is_stopped(task) ||
		     !pt_log_is_reporting(task)))
		pt_log_snapshot_drop();
}

static void pt_log_snapshot_workfn(struct work_struct *work)
{
	pt_log_lock();
	pt_log_snapshot_drop_stale();
	if (pt_log_copier)
		queue_delayed_work(system_highpri_wq, to_delayed_work(work), PT_LOG_SNAPSHOT_POLL);
	pt_log_unlock();
}
static DECLARE_DELAYED_WORK(pt_log_snapshot_work, pt_log_snapshot_workfn);

/* Freeze for the current task. A freeze that is already there keeps its reason. */
int pt_log_snapshot_begin(void)
{
	pt_log_snapshot_drop_stale();
	if (pt_log_state() == PT_LOG_OFF)
		return pt_log_refuse(-EINVAL, "the logger is off");
	if (pt_log_copier)
		return pt_log_refuse(-EBUSY, "task %d is taking a snapshot",
				     task_pid_nr(pt_log_copier));
	if (!pt_log_open_report(PT_LOG_SNAPSHOT))
		return pt_log_refuse(-EBUSY, "the kernel is reporting too many failures");

	intel_pt_log_stop_all(PT_LOG_SNAPSHOT, 0);
	pt_log_copier = get_task_struct(current);
	queue_delayed_work(system_highpri_wq, &pt_log_snapshot_work, PT_LOG_SNAPSHOT_POLL);

	return 0;
}

/* Success tells the task that the rings have not changed since it began. */
int pt_log_snapshot_end(void)
{
	if (pt_log_copier != current || !pt_log_snapshot_drop())
		return pt_log_refuse(-ESTALE, "this task's snapshot has ended, or never began");

	return 0;
}
#ifdef PT_LOG_MODULE

/* The sysfs files are gone. Needs no lock. */
void pt_log_snapshot_exit(void)
{
	cancel_delayed_work_sync(&pt_log_snapshot_work);
	if (pt_log_copier)
		put_task_struct(pt_log_copier);
}
#endif
