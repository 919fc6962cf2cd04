/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AUX tracing for events made by perf_event_create_kernel_counter(), which
 * have no file to mmap() or ioctl().
 */
#ifndef _LINUX_PERF_AUX_H
#define _LINUX_PERF_AUX_H

struct perf_event;

void *perf_event_alloc_aux(struct perf_event *event, int nr_pages, int chunk_pages);
void perf_event_free_aux(struct perf_event *event);
int perf_event_set_kernel_filter(struct perf_event *event, char *filter);

#endif /* _LINUX_PERF_AUX_H */
