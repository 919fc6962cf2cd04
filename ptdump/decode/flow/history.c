// SPDX-License-Identifier: GPL-2.0
/* Uses the logger's sideband to say what the code was, and which task ran. */
#include "decode/flow/history.h"

#include <string.h>

#include "capture/ranges.h"
#include "decode/flow/known_functions.h"
#include "decode/packet/clock.h"

/* More versions of one instruction than this, and the older ones are not worked out. */
#define MAX_VERSIONS 1024

static int compare_addr(const void *a, const void *b)
{
	const struct ptd_patch *const *x = a, *const *y = b;

	return (*x)->addr < (*y)->addr ? -1 : (*x)->addr > (*y)->addr;
}

static int compare_age(const void *a, const void *b)
{
	const struct ptd_patch *const *x = a, *const *y = b;

	return *x < *y ? -1 : *x > *y;
}

bool ptd_history_init(struct ptd_history *history, const struct ptd_capture *capture)
{
	*history = (struct ptd_history){ .capture = capture };
	ptd_vec_for_each(patch, &capture->sideband.patches)
		if (!ptd_vec_push(&history->by_addr, patch))
			return false;
	if (history->by_addr.count)
		qsort(history->by_addr.items, history->by_addr.count, sizeof(void *), compare_addr);
	return true;
}

void ptd_history_fini(struct ptd_history *history)
{
	ptd_vec_fini(&history->by_addr);
}

/* Iterates over the patches that touch @len bytes at @addr. Start with *@next at SIZE_MAX. */
static const struct ptd_patch *next_patch(const struct ptd_history *history, uint64_t addr,
					  size_t len, size_t *next)
{
	if (*next == SIZE_MAX)
		*next = ptd_bisect(i, history->by_addr.count,
				   history->by_addr.items[i]->addr + PTD_PATCH_BYTES <= addr);
	while (*next < history->by_addr.count) {
		const struct ptd_patch *patch = history->by_addr.items[(*next)++];

		if (patch->addr >= addr + len)
			break;
		if (patch->addr + patch->len > addr)
			return patch;
	}
	return NULL;
}

uint64_t ptd_history_patched(const struct ptd_history *history, uint64_t addr, size_t len)
{
	const struct ptd_patch *patch;
	size_t next = SIZE_MAX;
	uint64_t latest = 0;

	while ((patch = next_patch(history, addr, len, &next)))
		latest = PTD_MAX(latest, patch->tsc);
	return latest;
}

const struct ptd_code_event *ptd_history_unloaded(const struct ptd_history *history, uint64_t addr,
						  uint64_t tsc)
{
	const struct ptd_code_event *last = NULL;

	ptd_vec_for_each(event, &history->capture->sideband.code_events) {
		if (!event->gone || addr - event->addr >= event->size)
			continue;
		if (event->tsc >= tsc)
			return event;
		last = event;
	}
	return ptd_history_replaced(history, addr) == PTD_TSC_NEVER ? last : NULL;
}

uint64_t ptd_history_replaced(const struct ptd_history *history, uint64_t addr)
{
	uint64_t gone_at = 0;
	bool gone = false;

	ptd_vec_for_each(event, &history->capture->sideband.code_events) {
		if (addr - event->addr >= event->size)
			continue;
		gone = event->gone;
		if (gone)
			gone_at = event->tsc;
	}
	return gone ? PTD_TSC_NEVER : gone_at;
}

uint64_t ptd_history_next_patch(const struct ptd_history *history, uint64_t addr, size_t len,
				uint64_t tsc)
{
	const struct ptd_patch *patch;
	uint64_t first = PTD_TSC_NEVER;
	size_t next = SIZE_MAX;

	while ((patch = next_patch(history, addr, len, &next)))
		if (patch->tsc > tsc && patch->tsc != PTD_PATCH_UNFINISHED)
			first = PTD_MIN(first, patch->tsc);
	return first;
}

static int compare_site(const void *addr, const void *site)
{
	uint64_t a = *(const uint64_t *)addr, b = ((const struct ptd_site *)site)->addr;

	return (a > b) - (a < b);
}

const struct ptd_site *ptd_history_site(const struct ptd_history *history, uint64_t addr)
{
	__auto_type sites = &history->capture->sideband.sites;

	return sites->count ? bsearch(&addr, sites->items, sites->count, sizeof(*sites->items),
				      compare_site) :
			      NULL;
}

uint64_t ptd_patches_known_from(const struct ptd_sideband *sideband)
{
	if (sideband->patches_lost)
		return sideband->patches.count ? sideband->patches.items[0].tsc : PTD_TSC_NEVER;
	return sideband->unrecorded_until;
}

bool ptd_history_covers(const struct ptd_history *history, const struct ptd_ring *ring,
			uint64_t tsc)
{
	const struct ptd_sideband *sideband = &history->capture->sideband;
	bool hides_patches = ptd_ring_is_partial(ring);

	if (ring->recorder != PTD_RECORDER_LOGGER && !sideband->cpus.count &&
	    sideband->code_events_lost)
		return !hides_patches && sideband->code_events_lost != PTD_UNLOADS_UNPLACED;
	if (ring->recorder != PTD_RECORDER_LOGGER && !hides_patches)
		return true;
	if (tsc == PTD_TSC_UNKNOWN)
		return !sideband->patches.count && !sideband->code_events.count &&
		       !sideband->unrecorded_until;
	if (tsc < ptd_patches_known_from(sideband))
		return false;
	return !sideband->code_events_lost ||
	       (sideband->code_events.count && sideband->code_events.items[0].tsc <= tsc);
}

static bool is_synced(const struct ptd_history *history,
		      const struct ptd_sideband_progress *progress, const struct ptd_patch *patch)
{
	const struct ptd_sideband *sideband = &history->capture->sideband;

	return progress->sideband && progress->next_sync &&
	       sideband->patches_lost + (patch - sideband->patches.items) <
		       progress->sideband->syncs.items[progress->next_sync - 1].patches;
}

static void undo(const struct ptd_patch *patch, uint64_t addr, uint8_t *bytes)
{
	for (size_t i = 0; i < patch->len; i++)
		if (patch->addr + i - addr < PTD_MAX_INSN_SIZE)
			bytes[patch->addr + i - addr] = patch->old_bytes[i];
}

/* The dump's @bytes as they were with only the first @applied of @patches in place. */
static void make_version(uint8_t *version, const uint8_t *bytes, uint64_t addr,
			 const struct ptd_patch **patches, size_t count, size_t applied)
{
	memcpy(version, bytes, PTD_MAX_INSN_SIZE);
	while (count > applied)
		undo(patches[--count], addr, version);
}

static bool is_kprobe_slot(const struct ptd_capture *capture, uint64_t addr)
{
	const struct ptd_symbols *symbols = &capture->symbols;

	ptd_vec_for_each(event, &capture->sideband.code_events)
		if (addr - event->addr < event->size &&
		    (ptd_function_traits(event->name) & PTD_FN_IS_KPROBE_SLOT))
			return true;
	return ptd_symbol_traits(symbols, ptd_symbols_find(symbols, addr)) & PTD_FN_IS_KPROBE_SLOT;
}

/* A new page of slots holds zeros or int3s, and freeing a slot changes nothing. */
static bool overwrites_code(const struct ptd_patch *patch)
{
	const uint8_t *old = patch->old_bytes;
	bool was_blank = (!old[0] || old[0] == PTD_INT3) && !memcmp(old, old + 1, patch->len - 1);

	return !was_blank && memcmp(old, patch->new_bytes, patch->len);
}

/*
 * A patch is logged while its site holds an int3, and every CPU syncs before the int3 goes. So a CPU
 * that runs the site without trapping runs the old bytes until that sync, and the new ones after.
 */
bool ptd_history_rewind(const struct ptd_history *history,
			const struct ptd_sideband_progress *progress, struct ptd_when when,
			uint64_t addr, uint8_t bytes[PTD_MAX_INSN_SIZE])
{
	const struct ptd_patch *patches[MAX_VERSIONS], *patch;
	size_t count = 0, applied = 0, next = SIZE_MAX;
	uint8_t version[PTD_MAX_INSN_SIZE];

	while ((patch = next_patch(history, addr, PTD_MAX_INSN_SIZE, &next))) {
		if (count == MAX_VERSIONS)
			return false;
		if (patch->tsc == PTD_PATCH_UNFINISHED && patch->addr == addr &&
		    patch->old_bytes[0] == PTD_INT3)
			return false;
		patches[count++] = patch;
	}
	qsort(patches, count, sizeof(void *), compare_age);
	while (applied < count && (patches[applied]->tsc <= when.since ||
				   is_synced(history, progress, patches[applied])))
		applied++;
	/* A slot is filled with no int3 and no sync. What ran there was its new code, or an old one. */
	if (applied < count && is_kprobe_slot(history->capture, addr)) {
		for (; applied < count && patches[applied]->tsc <= when.by; applied++)
			if (overwrites_code(patches[applied]))
				return false;
	}
	if (applied < count && !progress->sync_sure && patches[applied]->tsc <= when.by &&
	    patches[applied]->tsc != PTD_PATCH_UNFINISHED)
		return false;

	make_version(version, bytes, addr, patches, count, applied);
	if (version[0] == PTD_INT3 && count) {
		/* It did not trap, so a kprobe's int3 had not yet come, or had just gone. */
		if (applied < count &&
		    (!applied || is_synced(history, progress, patches[applied - 1])))
			applied++;
		else
			applied--;
		make_version(version, bytes, addr, patches, count, applied);
	}
	memcpy(bytes, version, sizeof(version));
	return true;
}

const struct ptd_cpu_sideband *ptd_ring_sideband(const struct ptd_capture *capture,
						 const struct ptd_ring *ring)
{
	if (ring->recorder != PTD_RECORDER_LOGGER || ring->cpu < 0 ||
	    (size_t)ring->cpu >= capture->sideband.cpus.count)
		return NULL;
	return &capture->sideband.cpus.items[ring->cpu];
}

/* Sideband entries of every kind begin with their TSC. */
static uint64_t tsc_at(const void *entries, size_t size, size_t index)
{
	return *(const uint64_t *)((const char *)entries + index * size);
}

/* Finds the first entry not before @when. True if it is surely the next to be written. */
static bool seek(const void *entries, size_t size, size_t count, uint64_t lost,
		 struct ptd_when when, size_t *next)
{
	*next = ptd_bisect(i, count, tsc_at(entries, size, i) < when.since);
	return when.since != PTD_TSC_UNKNOWN && (*next || !lost) &&
	       (*next == count || tsc_at(entries, size, *next) >= when.by);
}

static bool seek_switch(const struct ptd_cpu_sideband *sideband, struct ptd_when when, size_t *next)
{
	return seek(sideband->switches.items, sizeof(struct ptd_switch), sideband->switches.count,
		    sideband->switches_lost, when, next) &&
	       !(*next && ptd_switch_is_lapse(&sideband->switches.items[*next - 1]));
}

void ptd_sideband_seek(struct ptd_sideband_progress *progress,
		       const struct ptd_cpu_sideband *sideband, struct ptd_when when)
{
	*progress = (struct ptd_sideband_progress){ .sideband = sideband };
	if (!sideband)
		return;
	progress->switch_sure = seek_switch(sideband, when, &progress->next_switch);
	progress->sync_sure = seek(sideband->syncs.items, sizeof(struct ptd_sync),
				   sideband->syncs.count, sideband->syncs_lost, when,
				   &progress->next_sync);
}

const struct ptd_task *ptd_sideband_task(const struct ptd_cpu_sideband *sideband,
					 uint64_t next_switch)
{
	if (!sideband || next_switch > sideband->switches.count || !sideband->switches.count)
		return NULL;
	return next_switch ? &sideband->switches.items[next_switch - 1].next :
			     &sideband->switches.items[0].prev;
}

bool ptd_sideband_task_stayed(const struct ptd_capture *capture, int cpu, int32_t pid,
			      struct ptd_when during)
{
	/* Each CPU has an idle task of its own. */
	for (size_t other = 0; pid && other < capture->sideband.cpus.count; other++) {
		const struct ptd_cpu_sideband *sideband = &capture->sideband.cpus.items[other];
		size_t next;

		if (other == (size_t)cpu)
			continue;
		if (!sideband->traced ||
		    !seek_switch(sideband, (struct ptd_when){ during.since, during.since }, &next))
			return false;
		for (; next < sideband->switches.count &&
		       sideband->switches.items[next].tsc <= during.by;
		     next++)
			if (sideband->switches.items[next].next.pid == pid ||
			    ptd_switch_is_lapse(&sideband->switches.items[next]))
				return false;
	}
	return true;
}
