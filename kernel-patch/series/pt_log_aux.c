// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel PT logger: output to perf's AUX buffers.
 *
 * A ring's event is pinned, and has an overwriting buffer. perf and the driver
 * run it like any other, and perf's reboot notifier stops it before a kexec.
 */

#include <linux/perf_aux.h>
#include <linux/perf_event.h>

#include <asm/io.h>

#include "pt_log.h"

int pt_log_output_alloc(struct pt_log_ring *ring, int cpu)
{
	struct pt_log_cpu *rec = ring->rec;
	void *buf = perf_event_alloc_aux(ring->event, rec->nr_pages, ring->region ?: rec->nr_pages);
	unsigned int i;

	if (IS_ERR(buf))
		return PTR_ERR(buf);

	ring->buf = buf;
	for (i = 0; i < rec->nr_pages; i++)
		rec->pages[i] = virt_to_phys(pt_hw_page(buf, i));
	if (ring->region)
		pt_hw_interrupt_every(buf, ring->region);

	return 0;
}

void pt_log_output_free(struct pt_log_ring *ring)
{
	perf_event_free_aux(ring->event);
}

int pt_log_output_start(struct pt_log_ring *ring, int cpu)
{
	perf_event_enable(ring->event);

	return READ_ONCE(ring->event->state) == PERF_EVENT_STATE_ERROR ? -EIO : 0;
}

void pt_log_output_stop(struct pt_log_ring *ring, int cpu)
{
	perf_event_disable(ring->event);
}

static size_t format_ranges(char *buf, size_t size, const char *action,
			    const struct pt_log_ranges *ranges)
{
	size_t len = 0;
	unsigned int i;

	/* A range whose module is not loaded becomes the byte at address 0. */
	for (i = 0; i < ranges->nr; i++)
		len += scnprintf(buf + len, size - len, "%s %#lx/%#lx,", action,
				 ranges->range[i].start, ranges->range[i].size ?: 1);

	return len;
}

int pt_log_output_set_ranges(struct pt_log_ring *ring, int cpu)
{
	char buf[PT_LOG_MAX_RANGES * sizeof("filter 0x0123456789abcdef/0x0123456789abcdef,")];
	size_t len;

	len = format_ranges(buf, sizeof(buf), "filter", &pt_log_config.filter);
	len += format_ranges(buf + len, sizeof(buf) - len, "stop", &pt_log_config.stop);

	return len ? perf_event_set_kernel_filter(ring->event, buf) : 0;
}

static bool pt_log_is_active(const struct pt_log_ring *ring)
{
	return ring->event && ring->event->state == PERF_EVENT_STATE_ACTIVE;
}

void pt_log_output_suspend(struct pt_log_ring *ring)
{
	if (pt_log_is_active(ring))
		ring->event->pmu->stop(ring->event, PERF_EF_UPDATE);
}

void pt_log_output_resume(struct pt_log_ring *ring)
{
	if (pt_log_is_active(ring))
		ring->event->pmu->start(ring->event, 0);
}
