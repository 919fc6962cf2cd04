// SPDX-License-Identifier: GPL-2.0
/*
 * A new module usually gets the addresses of the last one that was unloaded, and perf records
 * neither step. Both leave TIPs, though. Unloading leaves one on the CPU that does it, and loading
 * leaves some on every CPU. Trace from before both may have run other code than the dump has.
 */
#include "extract/recorder/replaced.h"

#include "capture/ranges.h"
#include "decode/flow/known_functions.h"
#include "decode/flow/locate.h"
#include "decode/packet/tip_search.h"
#include "extract/kernel/steps.h"

/* The time from which the rings show what every CPU did. */
static uint64_t find_all_seen(struct ptd_kernel *kernel)
{
	const struct ptd_capture *capture = kernel->capture;
	struct ptd_cpuset seen = { 0 };
	uint64_t since = 0;

	ptd_vec_for_each(ring, &capture->rings) {
		if (ring->cpu >= 0 && !ptd_ring_failed(ring) && !ptd_ring_is_partial(ring)) {
			ptd_cpuset_add(&seen, ring->cpu);
			since = PTD_MAX(since,
					ptd_ring_times(capture, ring).since ?: PTD_TSC_NEVER);
		}
	}
	return ptd_kernel_has_only(kernel, &seen) ? since : PTD_TSC_NEVER;
}

/* Sets @by to a time after which no module was unloaded, or to 0 if none is known to have been. */
static enum ptd_status find_last_unload(struct ptd_kernel *kernel, uint64_t *by,
					struct ptd_error *err)
{
	const struct ptd_capture *capture = kernel->capture;
	uint64_t ip = ptd_function_with_trait(&capture->symbols, PTD_FN_UNLOADS), initial;
	struct ptd_tips tips;

	ptd_kernel_variable(kernel, "last_unloaded_module", 1, &initial);
	*by = initial ? find_all_seen(kernel) : 0;
	ptd_vec_for_each(ring, &capture->rings) {
		PTD_TRY(ptd_tips_find(&tips, capture, ring, ip, ring->length, kernel->host, err));
		*by = PTD_MAX(*by, tips.by);
	}
	return PTD_OK;
}

/* Leaves in @loads the most that any ring has, and the latest time. */
static enum ptd_status find_loads(struct ptd_kernel *kernel, uint64_t ip, struct ptd_tips *loads,
				  struct ptd_error *err)
{
	const struct ptd_capture *capture = kernel->capture;
	struct ptd_tips tips;

	ptd_vec_for_each(ring, &capture->rings) {
		PTD_TRY(ptd_tips_find(&tips, capture, ring, ip, ring->length, kernel->host, err));
		loads->count = PTD_MAX(loads->count, tips.count);
		loads->since = PTD_MAX(loads->since, tips.since);
	}
	return PTD_OK;
}

/* Other code may have lain at @addr up to @tsc. The events stay in order of time. */
static bool add_doubt(struct ptd_sideband *sideband, uint64_t addr, uint64_t size, uint64_t tsc)
{
	__auto_type events = &sideband->code_events;
	size_t at = events->count;

	if (!addr || !size)
		return true;
	if (!ptd_vec_reserve(events, 2))
		return false;
	for (; at && events->items[at - 1].tsc > tsc; at--)
		events->items[at + 1] = events->items[at - 1];
	events->items[at] = (struct ptd_code_event){ tsc, addr, size, .gone = true };
	events->items[at + 1] = (struct ptd_code_event){ tsc, addr, size, .gone = false };
	events->count += 2;
	return true;
}

enum ptd_status ptd_find_replaced_modules(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_sideband *sideband = &kernel->capture->sideband;
	struct ptd_tips loads = { 0 };
	uint64_t unloaded, load_ip;

	if (sideband->cpus.count || !kernel->module_texts.count)
		return PTD_OK;
	PTD_TRY(find_last_unload(kernel, &unloaded, err));
	if (!unloaded)
		return PTD_OK;
	load_ip = ptd_function_with_trait(&kernel->capture->symbols, PTD_FN_PROTECTS);
	PTD_TRY(find_loads(kernel, load_ip, &loads, err));
	sideband->code_events_lost = PTD_UNLOADS_UNRECORDED;
	if (!load_ip || (loads.count && !loads.since)) {
		sideband->code_events_lost = PTD_UNLOADS_UNPLACED;
		return PTD_OK;
	}
	for (size_t i = 0; i < PTD_MIN(loads.count, kernel->module_texts.count); i++) {
		const struct ptd_module_text *text = &kernel->module_texts.items[i];

		for (size_t part = 0; part < PTD_ARRAY_SIZE(text->parts); part++)
			if (!add_doubt(sideband, text->parts[part].start,
				       text->parts[part].end - text->parts[part].start,
				       PTD_MIN(unloaded, loads.since)))
				return ptd_fail_memory(err);
	}
	return PTD_OK;
}
