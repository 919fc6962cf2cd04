/* SPDX-License-Identifier: GPL-2.0 */
/* Writes events in the Trace Event format. */
#ifndef PTD_REPORT_EXPORT_TIMELINE_JSON_H
#define PTD_REPORT_EXPORT_TIMELINE_JSON_H

#include "base/out.h"

/* One row of the viewer. */
struct ptd_timeline_lane {
	struct ptd_out *out;
	unsigned int id; /* from 2 up; viewers sort by it */
};

/* These open and close the file. @title names the group that holds all lanes. */
void ptd_events_start(struct ptd_out *out, const char *title);
void ptd_events_finish(struct ptd_out *out);

void ptd_lane_name(struct ptd_timeline_lane lane, const char *name);

enum ptd_phase {
	PTD_PHASE_BEGIN = 'B',
	PTD_PHASE_END = 'E',
	PTD_PHASE_INSTANT = 'i',
};

/* Writes an event, up to its arguments. Only the end of a slice has a NULL @category and @name. */
void ptd_event_open(struct ptd_timeline_lane lane, enum ptd_phase phase, uint64_t ns,
		    const char *category, const char *name);
/* Adds an argument to the open event; @is_first is cleared. */
void ptd_event_arg(struct ptd_timeline_lane lane, bool *is_first, const char *key,
		   const char *value);
void ptd_event_close(struct ptd_timeline_lane lane);

#endif
