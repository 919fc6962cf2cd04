// SPDX-License-Identifier: GPL-2.0
/* Bugs that take two CPUs. */
#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "bugs.h"

/* Far longer than an MTC period, so that a trace's clock can tell the order of the steps. */
#define STEP_MICROSECONDS 50

static int step;

traceable void reach_step(int number)
{
	udelay(STEP_MICROSECONDS);
	smp_store_release(&step, number);
}

traceable void await_step(int number)
{
	while (smp_load_acquire(&step) < number)
		cpu_relax();
}

/* use-after-free: session_send() uses a session that session_destroy() freed on another CPU. */

struct session {
	unsigned long id[8];
	unsigned long *bytes_sent;
};

static traceable void session_destroy(struct session *session)
{
	kfree_sensitive(session);
}

static traceable void session_expire(struct session *session)
{
	session_destroy(session);
}

static traceable int session_reaper(void *session)
{
	session_expire(session);
	reach_step(1);
	return 0;
}

static traceable void session_send(struct session *session)
{
	++*session->bytes_sent;
}

traceable void session_use(void)
{
	static unsigned long bytes_sent;
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL | __GFP_NOFAIL);

	session->bytes_sent = &bytes_sent;
	session_send(session);
	start_on_other_cpu(session_reaper, session, "reaper");
	await_step(1);
	session_send(session);
}

/* race: another CPU's queue_flush() runs between queue_has_item() and queue_take(). */

static int queue_item;
static int *queue_head = &queue_item;

static traceable bool queue_has_item(void)
{
	return READ_ONCE(queue_head);
}

static traceable int queue_take(void)
{
	return *READ_ONCE(queue_head);
}

static traceable void queue_flush(void)
{
	WRITE_ONCE(queue_head, NULL);
}

static traceable int queue_flusher(void *unused)
{
	await_step(1);
	queue_flush();
	reach_step(2);
	return 0;
}

traceable void queue_consume(void)
{
	start_on_other_cpu(queue_flusher, NULL, "flusher");
	if (queue_has_item()) {
		reach_step(1);
		await_step(2);
		queue_item = queue_take();
	}
}

/*
 * deadlock: account_debit() holds the account's lock and wants the ledger's; ledger_audit(), on
 * another CPU, holds the ledger's and wants the account's. A timer panics before their spinning
 * can overwrite the rings. abba is the same, but left to the kernel's watchdog.
 */

#define DEADLOCK_MILLISECONDS 2

static DEFINE_SPINLOCK(account_lock);
static DEFINE_SPINLOCK(ledger_lock);

static traceable void deadlock_watchdog(void)
{
	panic("bugs: a transfer is stuck");
}

static traceable void ledger_audit(void)
{
	spin_lock(&ledger_lock);
	reach_step(1);
	await_step(2);
	spin_lock(&account_lock);
	spin_unlock(&account_lock);
	spin_unlock(&ledger_lock);
}

static traceable int ledger_auditor(void *unused)
{
	ledger_audit();
	return 0;
}

static traceable void account_debit(bool has_timer)
{
	spin_lock(&account_lock);
	await_step(1);
	reach_step(2);
	if (has_timer)
		call_from_interrupt(deadlock_watchdog, DEADLOCK_MILLISECONDS);
	spin_lock(&ledger_lock);
	spin_unlock(&ledger_lock);
	spin_unlock(&account_lock);
}

traceable void account_transfer(void)
{
	start_on_other_cpu(ledger_auditor, NULL, "auditor");
	account_debit(true);
}

traceable void account_close(void)
{
	start_on_other_cpu(ledger_auditor, NULL, "auditor");
	account_debit(false);
}
