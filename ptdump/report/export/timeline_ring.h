/* SPDX-License-Identifier: GPL-2.0 */
/* Draws one ring's lane of the timeline. */
#ifndef PTD_REPORT_EXPORT_TIMELINE_RING_H
#define PTD_REPORT_EXPORT_TIMELINE_RING_H

#include "query/question.h"
#include "report/export/timeline_json.h"

/* What the lanes have in common. */
struct ptd_canvas {
	const struct ptd_question *question;
	uint64_t wanted; /* the last this many slices of each ring, or PTD_COUNT_ALL */
	int64_t origin_ns; /* the time that is drawn at 0 */
	struct ptd_timeline_lane crash_lane;
	/* Results. */
	uint64_t first_ns, last_ns; /* of the lanes that have times */
	bool is_cut; /* `wanted` left something out */
};

enum ptd_status ptd_canvas_draw(struct ptd_canvas *canvas, const struct ptd_scope *scope,
				struct ptd_timeline_lane lane, struct ptd_error *err);

#endif
