// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: side data.
 *
 * A trace holds only the outcomes of branches. To follow it, a decoder needs
 * the code as it was at the time, while a dump has the code as it ended up. So
 * log what changes the code, and which task ran when.
 */

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

#include <asm/msr.h>

#include "pt_log.h"

#define PT_LOG_NR_PATCHES	4096U
#define PT_LOG_NR_CODE		1024U
#define PT_LOG_NR_SYNCS		1024U
#define PT_LOG_MIN_SWITCHES	1024U
#define PT_LOG_MAX_SWITCHES	65536U

/* Guards the two global rings. Each CPU writes its own with interrupts off. */
static DEFINE_RAW_SPINLOCK(pt_log_side_lock);

static __always_inline void *side_begin(struct pt_log_side *side)
{
	size_t slot = side->count & (side->nr_entries - 1);
	struct pt_log_entry *entry = side->entries + slot * side->entry_size;

	WRITE_ONCE(entry->seq, 0);
	/* A dump can be taken between any two stores. */
	smp_wmb();
	entry->tsc = rdtsc_ordered();

	return entry;
}

static __always_inline void side_commit(struct pt_log_side *side,
					struct pt_log_entry *entry)
{
	/* As in side_begin(). */
	smp_wmb();
	WRITE_ONCE(entry->seq, side->count + 1);
	WRITE_ONCE(side->count, side->count + 1);
}

/*
 * The record gives the addresses of these two functions. Each runs once for
 * each entry that it writes, so a decoder that counts them in the trace can
 * place every entry to the instruction, however coarse the trace's clock is.
 */
static noinline __noclone void pt_log_write_switch(struct pt_log_cpu *rec,
						   struct task_struct *prev,
						   struct task_struct *next,
						   const char *next_comm)
{
	struct pt_log_switch_entry *entry = side_begin(&rec->switches);

	entry->prev_pid = task_pid_nr(prev);
	entry->next_pid = task_pid_nr(next);
	memcpy(entry->prev_comm, prev->comm, sizeof(entry->prev_comm));
	memcpy(entry->next_comm, next_comm, sizeof(entry->next_comm));
	side_commit(&rec->switches, &entry->head);
}

static noinline __noclone void pt_log_write_sync(struct pt_log_cpu *rec)
{
	struct pt_log_sync_entry *entry = side_begin(&rec->syncs);

	entry->patches = READ_ONCE(intel_pt_log_record.patches.count);
	side_commit(&rec->syncs, &entry->head);
}

/* This CPU's part of the record, if what it executes now is in its trace. */
static __always_inline struct pt_log_cpu *pt_log_traced_cpu(void)
{
	struct pt_log_ring *ring = this_cpu_ptr(&pt_log_rings);

	if (!ring->ctl)
		return NULL;

	/* TraceStop raises no interrupt, so it has to be looked for. */
	if (unlikely(ring->may_stop) && ring->rec->state == PT_LOG_RUNNING &&
	    pt_hw_hit_tracestop()) {
		intel_pt_log_cpu_stop(ring, PT_LOG_NO_REASON);
		irq_work_queue(&ring->stop_work);
	}

	return READ_ONCE(ring->rec->state) == PT_LOG_RUNNING ? ring->rec : NULL;
}

/* For the sched_switch tracepoint. */
void intel_pt_log_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct pt_log_cpu *rec = pt_log_traced_cpu();

	if (rec)
		pt_log_write_switch(rec, prev, next, next->comm);
}

/*
 * A switch from the running task to itself says who it is from here on: when
 * the trace starts, and when the task takes a new name. Interrupts are off.
 */
void pt_log_note_task(struct pt_log_cpu *rec)
{
	pt_log_write_switch(rec, current, current, current->comm);
}

/* For the task_rename tracepoint. Any task but this one will show its name at its next switch. */
void intel_pt_log_rename(void *data, struct task_struct *task, const char *comm)
{
	char padded[sizeof_field(struct pt_log_switch_entry, next_comm)];
	struct pt_log_cpu *rec;
	unsigned long flags;

	if (task != current || pt_log_state() == PT_LOG_OFF)
		return;

	strscpy_pad(padded, comm, sizeof(padded));

	local_irq_save(flags);
	rec = pt_log_traced_cpu();
	if (rec)
		pt_log_write_switch(rec, task, task, padded);
	local_irq_restore(flags);
}

/* This CPU is serializing after a text patch. Interrupts are off. */
void intel_pt_log_sync_core(void)
{
	struct pt_log_cpu *rec = pt_log_traced_cpu();

	if (rec)
		pt_log_write_sync(rec);
}

/*
 * Takes the arguments of perf_event_text_poke(), where out-of-line code comes
 * with no old bytes and goes with no new ones. Memory has what is missing.
 *
 * Unlike a CPU's own rings, this one is written during a freeze too: the
 * decoder has to undo every patch from the end of the trace up to the dump.
 */
void intel_pt_log_text_poke(const void *addr, const void *old, size_t old_len,
			    const void *new, size_t new_len)
{
	struct pt_log_side *side = &intel_pt_log_record.patches;
	size_t done, len = max(old_len, new_len);
	struct pt_log_patch_entry *entry;
	unsigned long flags;

	if (!READ_ONCE(side->entries))
		return;

	if (!old_len)
		old = addr;
	if (!new_len)
		new = addr;

	raw_spin_lock_irqsave(&pt_log_side_lock, flags);
	for (done = 0; side->entries && done < len; done += PT_LOG_PATCH_BYTES) {
		entry = side_begin(side);
		entry->addr = (unsigned long)addr + done;
		entry->len = min_t(size_t, len - done, PT_LOG_PATCH_BYTES);
		memcpy_and_pad(entry->old, sizeof(entry->old), old + done, entry->len, 0);
		memcpy_and_pad(entry->new, sizeof(entry->new), new + done, entry->len, 0);
		side_commit(side, &entry->head);
	}
	raw_spin_unlock_irqrestore(&pt_log_side_lock, flags);
}

/* Executable memory has been filled and has yet to run, or has run its last. */
void intel_pt_log_code(enum pt_log_code_kind kind, unsigned long addr,
		       unsigned long size, bool gone, const char *name)
{
	struct pt_log_side *side = &intel_pt_log_record.code;
	struct pt_log_code_entry *entry;
	unsigned long flags;

	if (!size || !READ_ONCE(side->entries))
		return;

	raw_spin_lock_irqsave(&pt_log_side_lock, flags);
	if (side->entries) {
		entry = side_begin(side);
		entry->addr = addr;
		entry->size = size;
		entry->kind = kind;
		entry->gone = gone;
		strscpy_pad(entry->name, name, sizeof(entry->name));
		side_commit(side, &entry->head);
	}
	raw_spin_unlock_irqrestore(&pt_log_side_lock, flags);
}

/* Called by the JIT, since classic programs have no symbol and no perf event. */
void intel_pt_log_bpf_prog(const struct bpf_prog *prog, bool gone)
{
	char name[sizeof_field(struct pt_log_code_entry, name)];

	if (!READ_ONCE(intel_pt_log_record.code.entries))
		return;

	snprintf(name, sizeof(name), "bpf_prog_%*phN%s%s", BPF_TAG_SIZE, prog->tag,
		 prog->aux->name[0] ? "_" : "", prog->aux->name);
	intel_pt_log_code(PT_LOG_CODE_BPF, (unsigned long)prog->bpf_func, prog->jited_len,
			  gone, name);
}

#ifdef CONFIG_MODULES
void pt_log_module_text(struct module *mod, bool init, unsigned long *start,
			unsigned long *size)
{
#ifdef HAVE_MODULE_MEMORY
	struct module_memory *mem = &mod->mem[init ? MOD_INIT_TEXT : MOD_TEXT];

	*start = (unsigned long)mem->base;
	*size = mem->size;
#else
	struct module_layout *layout = init ? &mod->init_layout : &mod->core_layout;

	*start = (unsigned long)layout->base;
	*size = layout->text_size;
#endif
}

void pt_log_module(struct module *mod, unsigned long state)
{
	bool gone = state != MODULE_STATE_COMING;
	char name[MODULE_NAME_LEN + sizeof(":init")];
	unsigned long start, size;

	if (!READ_ONCE(intel_pt_log_record.code.entries))
		return;

	if (state != MODULE_STATE_LIVE) {
		pt_log_module_text(mod, false, &start, &size);
		intel_pt_log_code(PT_LOG_CODE_MODULE, start, size, gone, mod->name);
	}

	/* A module that is going still has init text only if its init failed. */
	snprintf(name, sizeof(name), "%s:init", mod->name);
	pt_log_module_text(mod, true, &start, &size);
	intel_pt_log_code(PT_LOG_CODE_MODULE, start, size, gone, name);
}
#endif /* CONFIG_MODULES */

static int side_alloc(struct pt_log_side *side, u32 entry_size, u32 nr_entries, int node)
{
	void *entries = vzalloc_node(array_size(entry_size, nr_entries), node);
	unsigned long flags;

	if (!entries)
		return -ENOMEM;

	raw_spin_lock_irqsave(&pt_log_side_lock, flags);
	*side = (struct pt_log_side){ entries, entry_size, nr_entries };
	raw_spin_unlock_irqrestore(&pt_log_side_lock, flags);

	return 0;
}

static void side_free(struct pt_log_side *side)
{
	void *entries = side->entries;
	unsigned long flags;

	raw_spin_lock_irqsave(&pt_log_side_lock, flags);
	*side = (struct pt_log_side){};
	raw_spin_unlock_irqrestore(&pt_log_side_lock, flags);

	vfree(entries);
}

/* Call pt_log_side_cpu_exit() even if this fails. */
int pt_log_side_cpu_init(struct pt_log_cpu *rec, int node)
{
	u32 nr_switches = clamp_t(u64, rec->nr_pages * PT_LOG_SWITCHES_PER_PAGE,
				  PT_LOG_MIN_SWITCHES, PT_LOG_MAX_SWITCHES);

	return side_alloc(&rec->switches, sizeof(struct pt_log_switch_entry), nr_switches, node) ?:
	       side_alloc(&rec->syncs, sizeof(struct pt_log_sync_entry), PT_LOG_NR_SYNCS, node);
}

void pt_log_side_cpu_exit(struct pt_log_cpu *rec)
{
	side_free(&rec->switches);
	side_free(&rec->syncs);
}

/* Call pt_log_side_exit() even if this fails. */
int pt_log_side_init(void)
{
	struct pt_log_record *record = &intel_pt_log_record;

	record->switch_fn = pt_log_write_switch;
	record->sync_fn = pt_log_write_sync;

	return side_alloc(&record->patches, sizeof(struct pt_log_patch_entry),
			  PT_LOG_NR_PATCHES, NUMA_NO_NODE) ?:
	       side_alloc(&record->code, sizeof(struct pt_log_code_entry),
			  PT_LOG_NR_CODE, NUMA_NO_NODE);
}

void pt_log_side_exit(void)
{
	side_free(&intel_pt_log_record.patches);
	side_free(&intel_pt_log_record.code);
}
