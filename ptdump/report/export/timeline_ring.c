// SPDX-License-Identifier: GPL-2.0
/* Draws one ring's lane of the timeline. */
#include "report/export/timeline_ring.h"

#include "decode/flow/locate.h"
#include "query/even_clock.h"
#include "query/slices.h"
#include "report/text/format.h"

/* Slices are followed from this far before the first that is drawn, to know the jumps that it is in. */
#define WARM_UP (512u << 10)
#define FIRST_LOOK_BACK (128u << 10)
/* Perfetto drops a slice that is nested more than 255 deep. */
#define MAX_NESTING 250

static const char *const categories[] = {
	[PTD_SLICE_TASK] = "task",	     [PTD_SLICE_GAP] = "gap",
	[PTD_SLICE_CALL] = "call",	     [PTD_SLICE_JUMP] = "jump",
	[PTD_SLICE_INTERRUPT] = "interrupt", [PTD_SLICE_EXCEPTION] = "exception",
};

/* The part of a ring that is read. */
struct stretch {
	uint64_t warm_from, first; /* periods: where decoding starts, and where slices do */
	uint64_t skip; /* slices to leave out */
};

struct painter {
	struct ptd_canvas *canvas;
	const struct ptd_capture *capture;
	const struct ptd_scope *scope;
	const struct stretch *stretch;
	struct ptd_timeline_lane lane; /* has no `out` when only counting */
	bool is_timed;

	struct ptd_replay replay;
	struct ptd_slices slices;
	struct ptd_even_clock clock;
	struct ptd_out name;
	uint64_t count;
	uint64_t first_index; /* of the first instruction that is followed */
	unsigned int nesting;
	bool has_flow, has_moved, out_of_memory, is_drawing, has_drawn, has_ended, is_too_deep;
	/* The moment being drawn. */
	uint64_t ns;
	struct ptd_pos pos;
	struct ptd_when when;
};

static void painter_fini(struct painter *p)
{
	ptd_replay_fini(&p->replay);
	ptd_vec_fini(&p->slices.stack);
	ptd_even_clock_fini(&p->clock);
	ptd_out_fini(&p->name);
}

static void set_time(struct painter *p, uint64_t tsc)
{
	if (p->is_timed && ptd_has_time(p->capture, tsc) &&
	    ptd_tsc_to_ns(p->capture, tsc) > p->canvas->origin_ns)
		p->ns = PTD_MAX(p->ns,
				(uint64_t)ptd_tsc_to_ns(p->capture, tsc) - p->canvas->origin_ns);
}

static void set_moment(struct painter *p, uint64_t tsc, uint64_t index, struct ptd_pos pos,
		       struct ptd_when when)
{
	p->pos = pos;
	p->when = when;
	if (!p->is_timed)
		p->ns = index - p->first_index;
	set_time(p, PTD_MIN(tsc, p->scope->end.tsc));
}

/* Writes an event at the present moment, with the bounds that the trace really gives it. */
static void put_event(struct painter *p, struct ptd_timeline_lane lane, enum ptd_phase phase,
		      const char *category, const char *note)
{
	char pos[PTD_POS_SIZE], time[2 * PTD_TIME_SIZE], *at;
	bool is_first = true;

	ptd_event_open(lane, phase, p->ns, category, ptd_out_take(&p->name));
	ptd_event_arg(lane, &is_first, "position", ptd_pos_text(pos, p->scope->ring, p->pos));
	if (p->is_timed) {
		at = ptd_put_str(ptd_put_time(time, p->capture, p->when.since), " to ");
		*ptd_put_time(at, p->capture, p->when.by) = '\0';
		ptd_event_arg(lane, &is_first, "interpolated_within", time);
	}
	if (note)
		ptd_event_arg(lane, &is_first, "note", note);
	ptd_event_close(lane);
}

static void put_mark(struct painter *p, const char *category, const char *note)
{
	put_event(p, p->lane, PTD_PHASE_INSTANT, category, note);
}

static void name_slice(struct painter *p, const struct ptd_slice *slice)
{
	char *at;

	if (slice->kind == PTD_SLICE_TASK) {
		ptd_out_puts(&p->name, "task ");
		ptd_out_task(&p->name, &slice->task);
	} else if (slice->kind == PTD_SLICE_GAP) {
		ptd_out_gap(&p->name, p->capture, slice->gap,
			    slice->gap == PTD_GAP_USER ? (struct ptd_place){ 0 } : slice->place,
			    slice->detail);
	} else {
		if (slice->kind >= PTD_SLICE_INTERRUPT)
			ptd_out_printf(&p->name, "%s: ", categories[slice->kind]);
		at = ptd_out_begin(&p->name, ptd_place_size(p->capture, slice->place.sym));
		if (at)
			ptd_out_end(&p->name,
				    ptd_put_module(ptd_put_function(at, p->capture, slice->place),
						   p->capture, slice->place.sym));
	}
}

static void begin_slice(struct painter *p, struct ptd_slice *slice)
{
	if (p->nesting == MAX_NESTING) {
		if (!p->is_too_deep) {
			ptd_out_puts(&p->name, "deeper calls are left out");
			put_mark(p, "note", "the calls view has them");
		}
		p->is_too_deep = true;
		return;
	}
	name_slice(p, slice);
	put_event(p, p->lane, PTD_PHASE_BEGIN, categories[slice->kind],
		  slice->is_new || slice->kind == PTD_SLICE_TASK ? NULL : "began earlier");
	slice->is_open = true;
	p->nesting++;
}

static void end_slice(void *ctx, struct ptd_slice *slice, bool is_seen)
{
	struct painter *p = ctx;
	bool is_first = true;

	ptd_event_open(p->lane, PTD_PHASE_END, p->ns, NULL, NULL);
	if (!is_seen && slice->kind != PTD_SLICE_TASK)
		ptd_event_arg(p->lane, &is_first, "end", "not seen here");
	ptd_event_close(p->lane);
	slice->is_open = p->is_too_deep = false;
	p->nesting--;
}

/* A task is drawn only once something in it is, so that a filter leaves no empty ones. */
static void begin_slices(struct painter *p, size_t from)
{
	struct ptd_slice *stack = p->slices.stack.items;

	for (size_t i = from; i < p->slices.stack.count; i++) {
		if (!stack[i].passes || stack[i].is_open)
			continue;
		if (stack[0].kind == PTD_SLICE_TASK && !stack[0].is_open)
			begin_slice(p, &stack[0]);
		begin_slice(p, &stack[i]);
	}
}

static void stop_drawing(struct painter *p)
{
	for (size_t i = p->slices.stack.count; p->is_drawing && i--;) {
		if (p->slices.stack.items[i].is_open)
			end_slice(p, &p->slices.stack.items[i], false);
	}
	if (p->is_drawing && p->is_timed)
		p->canvas->last_ns = PTD_MAX(p->canvas->last_ns, p->ns);
	p->is_drawing = false;
}

static bool is_cut(const struct painter *p)
{
	return p->stretch->skip || p->stretch->first > p->scope->first;
}

static void start_drawing(struct painter *p)
{
	if (!p->has_drawn) {
		ptd_out_puts(&p->name, is_cut(p)	  ? "earlier calls are left out" :
				       p->scope->from_tsc ? "the time span starts here" :
				       p->scope->by_task  ? "the task is first seen here" :
							    "the trace starts here");
		put_mark(p, "note", is_cut(p) ? "-n all or -t SPAN exports more" : NULL);
		p->canvas->is_cut |= is_cut(p);
		if (p->is_timed)
			p->canvas->first_ns = PTD_MIN(p->canvas->first_ns, p->ns);
	}
	p->is_drawing = p->has_drawn = true;
	begin_slices(p, 0);
}

static void mark_oddity(struct painter *p, const struct ptd_move *move)
{
	if (move->kind == PTD_MOVE_STRAY) {
		ptd_out_puts(&p->name, "stray return from ");
		ptd_out_full_place(&p->name, p->capture, move->from);
		ptd_out_puts(&p->name, " to ");
		ptd_out_full_place(&p->name, p->capture, move->to);
		put_mark(p, "stray", NULL);
	} else if (move->kind == PTD_MOVE_ABORT) {
		ptd_out_puts(&p->name, "transaction aborted");
		put_mark(p, "note", NULL);
	} else if (move->kind == PTD_MOVE_GAP && ptd_gaps[move->gap].is_remark) {
		ptd_out_gap(&p->name, p->capture, move->gap, move->from, move->detail);
		put_mark(p, "gap", NULL);
	}
}

static void name_ending(struct painter *p, const struct ptd_ending *ending)
{
	ptd_out_ring(&p->name, p->scope->ring);
	ptd_out_puts(&p->name, ending->kind == PTD_END_FAULT   ? ": fault, " :
			       ending->kind == PTD_END_STOPPED ? ": stopped by " :
								 ": call to ");
	ptd_out_function(&p->name, p->capture, ending->frame.entry);
	ptd_out_puts(&p->name, " at ");
	ptd_out_full_place(&p->name, p->capture, ending->frame.from);
}

/* No filter hides the crash. */
static void mark_ending(struct painter *p)
{
	const struct ptd_ending *ending = &p->scope->ending;

	if (p->has_ended || !ptd_ending_has_frame(ending) ||
	    ptd_pos_before(p->pos, ending->frame.pos))
		return;
	p->has_ended = true;
	if (p->pos.psb != ending->frame.pos.psb || p->clock.now < p->scope->from_tsc)
		return;
	name_ending(p, ending);
	put_mark(p, "end", NULL);
	if (ending->kind != PTD_END_STOPPED) {
		name_ending(p, ending);
		put_event(p, p->canvas->crash_lane, PTD_PHASE_INSTANT, "crash", NULL);
	}
}

/* A CPU may wait or spin through the start of a time span. Draws it from there, up to @tsc. */
static void catch_up(struct painter *p, uint64_t tsc)
{
	const struct ptd_scope *scope = p->scope;

	if (!p->lane.out || p->has_drawn || is_cut(p) || !scope->from_tsc ||
	    !p->slices.stack.count || tsc < scope->from_tsc ||
	    (scope->by_task && !ptd_scope_has_task_at(scope, p->pos)))
		return;
	set_time(p, scope->from_tsc);
	p->when = (struct ptd_when){ p->when.since, tsc };
	ptd_vec_for_each(slice, &p->slices.stack)
		slice->is_new = false;
	start_drawing(p);
}

/* A switch shares its position with the last move of the task before, which -p must not show. */
static bool is_other_task(const struct painter *p, const struct ptd_task *task)
{
	return p->scope->by_task && task && !ptd_question_has_task(p->canvas->question, task);
}

static void on_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct painter *p = ctx;
	const struct ptd_slices *slices = &p->slices;
	uint64_t tsc;
	bool in_scope;

	/* A ring may hold nothing but a loop, so one of those can open the lane. */
	if (move->kind == PTD_MOVE_LOOP && p->has_moved)
		return;
	p->has_moved = true;
	p->replay.listener.wanted = PTD_SLICE_MOVES;
	tsc = ptd_even_clock_read(&p->clock, move->index, move->when);
	in_scope = move->pos.psb >= p->stretch->first && !is_other_task(p, ptd_cpu_task(cpu)) &&
		   ptd_scope_has(p->scope, move->pos, (struct ptd_when){ tsc, tsc });
	catch_up(p, tsc);
	set_moment(p, tsc, move->index, move->pos, move->when);
	if (!in_scope)
		stop_drawing(p);
	ptd_slices_follow(&p->slices, cpu, move);
	for (size_t i = slices->settled; in_scope && i < slices->stack.count; i++)
		p->count += slices->stack.items[i].is_new && slices->stack.items[i].passes;
	if (!p->lane.out || tsc > p->scope->end.tsc)
		return;
	if (in_scope && (!p->stretch->skip || p->count > p->stretch->skip)) {
		if (p->is_drawing)
			begin_slices(p, slices->settled);
		else
			start_drawing(p);
		mark_oddity(p, move);
	}
	mark_ending(p);
}

static bool on_flows(void *ctx, const struct ptd_flow *flows, size_t count, uint64_t index)
{
	struct painter *p = ctx;

	if (!p->has_flow)
		p->first_index = index;
	p->has_flow = true;
	p->out_of_memory |= !ptd_even_clock_load(&p->clock, flows, count, index);
	return !p->out_of_memory && !(p->lane.out && p->lane.out->error);
}

static void finish(struct painter *p)
{
	const struct ptd_cpu *cpu = ptd_replay_cpu(&p->replay);
	uint64_t tsc = ptd_even_clock_read(&p->clock, cpu->index, cpu->when);

	catch_up(p, tsc);
	set_moment(p, tsc, cpu->index, cpu->pos, cpu->when);
	stop_drawing(p);
}

/* Goes through @stretch, and sets @count to the number of slices that begin in it. */
static enum ptd_status paint(struct ptd_canvas *canvas, const struct ptd_scope *scope,
			     const struct stretch *stretch, struct ptd_timeline_lane lane,
			     uint64_t *count, struct ptd_error *err)
{
	const struct ptd_capture *capture = canvas->question->capture;
	PTD_AUTO(painter_fini)
	struct painter p = {
		.canvas = canvas,
		.capture = capture,
		.scope = scope,
		.stretch = stretch,
		.lane = lane,
		.is_timed = ptd_has_time(capture, ptd_ring_times(capture, scope->ring).since),
		.slices = { .question = canvas->question, .on_end = end_slice, .ctx = &p },
		.replay = ptd_scope_replay(canvas->question, scope, PTD_RECALLED_FRAMES),
	};

	p.replay.first = stretch->warm_from;
	p.replay.listener = (struct ptd_listener){ .on_move = on_move,
						   .ctx = &p,
						   .wanted = PTD_SLICE_MOVES | PTD_MOVES(LOOP) };
	p.replay.on_flows = on_flows;
	PTD_TRY(ptd_replay_run(&p.replay, err));
	if (p.out_of_memory || p.slices.out_of_memory || p.name.error)
		return ptd_fail_memory(err);
	finish(&p);
	*count = p.count;
	return PTD_OK;
}

static struct stretch last_stretch(const struct ptd_scope *scope, uint64_t look_back)
{
	uint64_t first = PTD_MAX(scope->first,
				 ptd_period_before(scope->ring, scope->last, look_back));

	return (struct stretch){ .warm_from = ptd_period_before(scope->ring, first, WARM_UP),
				 .first = first };
}

enum ptd_status ptd_canvas_draw(struct ptd_canvas *canvas, const struct ptd_scope *scope,
				struct ptd_timeline_lane lane, struct ptd_error *err)
{
	struct stretch stretch = last_stretch(scope, UINT64_MAX);
	uint64_t count = 0;

	for (uint64_t look_back = FIRST_LOOK_BACK; canvas->wanted != PTD_COUNT_ALL;
	     look_back *= 8) {
		stretch = last_stretch(scope, look_back);
		PTD_TRY(paint(canvas, scope, &stretch, (struct ptd_timeline_lane){ 0 }, &count,
			      err));
		if (count > canvas->wanted || stretch.first == scope->first)
			break;
	}
	stretch.skip = count - PTD_MIN(count, canvas->wanted);
	return paint(canvas, scope, &stretch, lane, &count, err);
}
