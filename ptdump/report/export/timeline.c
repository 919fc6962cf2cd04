// SPDX-License-Identifier: GPL-2.0
/* The timeline: a lane for each ring, below those of the crash and the kernel log. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/flow/locate.h"
#include "report/export/exports.h"
#include "report/export/timeline_ring.h"

/* By default the rings share this many slices, which come to about 12 MB. */
#define DEFAULT_SLICES 50000
#define MIN_RING_SLICES 500

enum {
	CRASH_LANE = 2,
	LOG_LANE,
	FIRST_RING_LANE,
};

/* Viewers drop what has a negative time, as an estimated clock may give. */
static int64_t find_origin(const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	int64_t origin = 0;

	ptd_vec_for_each(scope, &question->scopes) {
		uint64_t first = ptd_ring_times(capture, scope->ring).since;

		if (ptd_has_time(capture, first))
			origin = PTD_MIN(origin, ptd_tsc_to_ns(capture, first));
	}
	return origin;
}

static void name_ring_lane(struct ptd_timeline_lane lane, const struct ptd_capture *capture,
			   const struct ptd_ring *ring)
{
	const char *remark = "times interpolated";
	char name[sizeof(ring->name) + 64];

	if (ptd_ring_failed(ring))
		remark = "unreadable";
	else if (!ptd_has_time(capture, ptd_ring_times(capture, ring).since))
		remark = "no times: 1 ns stands for 1 instruction";
	snprintf(name, sizeof(name), "%s %s (%s)", ring->cpu >= 0 ? "CPU" : "Ring", ring->name,
		 remark);
	ptd_lane_name(lane, name);
}

static void put_mark(struct ptd_timeline_lane lane, uint64_t ns, const char *category,
		     const char *text)
{
	ptd_event_open(lane, PTD_PHASE_INSTANT, ns, category, text);
	ptd_event_close(lane);
}

static void draw_log(const struct ptd_canvas *canvas, struct ptd_timeline_lane lane)
{
	const struct ptd_capture *capture = canvas->question->capture;

	ptd_lane_name(lane, "Kernel log");
	if (canvas->first_ns > canvas->last_ns)
		return;
	if (!capture->timebase.is_dmesg) {
		put_mark(lane, canvas->first_ns, "note",
			 "the log is left out, since these times are not exactly dmesg's");
		return;
	}
	ptd_vec_for_each(line, &capture->log) {
		uint64_t ns = line->ns - canvas->origin_ns;

		if (ns >= canvas->first_ns && ns <= canvas->last_ns && *line->text)
			put_mark(lane, ns, "log", line->text);
	}
}

enum ptd_status ptd_timeline(const struct ptd_question *question, struct ptd_out *out,
			     struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	size_t share = DEFAULT_SLICES / PTD_MAX(question->scopes.count, 1);
	struct ptd_canvas canvas = {
		.question = question,
		.wanted = ptd_entry_count(question->query, PTD_MAX(share, MIN_RING_SLICES)),
		.origin_ns = find_origin(question),
		.crash_lane = { out, CRASH_LANE },
		.first_ns = UINT64_MAX,
	};
	struct ptd_timeline_lane lane = { out, FIRST_RING_LANE };
	char title[sizeof(capture->machine.release) + 8];

	snprintf(title, sizeof(title), "Linux %s", capture->machine.release);
	ptd_events_start(out, title);
	ptd_lane_name(canvas.crash_lane, "Crash");
	ptd_vec_for_each(scope, &question->scopes) {
		name_ring_lane(lane, capture, scope->ring);
		if (scope->ring->length)
			PTD_TRY(ptd_canvas_draw(&canvas, scope, lane, err));
		PTD_TRY(ptd_out_flush(out, err));
		lane.id++;
	}
	draw_log(&canvas, (struct ptd_timeline_lane){ out, LOG_LANE });
	ptd_events_finish(out);
	if (canvas.is_cut && !question->query->count)
		ptd_warn(question->engine->host,
			 "timeline.json has only each CPU's last %" PRIu64
			 " calls; -n COUNT, -n all or -t SPAN exports more",
			 canvas.wanted);
	return PTD_OK;
}
