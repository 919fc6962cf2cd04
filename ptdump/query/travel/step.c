// SPDX-License-Identifier: GPL-2.0
/* Moves a CPU by one instruction. */
#include "query/travel/run.h"

/* An interrupt that takes longer is entered, so that a step is never long. */
#define MAX_PASSED_STOPS (1u << 20)

struct stepper {
	const struct ptd_run_plan *run;
	struct ptd_spot spot;
	struct ptd_halt halt;
};

static bool move(struct stepper *stepper)
{
	const struct ptd_run_plan *run = stepper->run;

	return (run->direction == PTD_BACKWARD ||
		ptd_spot_before(&stepper->spot, &run->lane->end)) &&
	       ptd_spot_move(&run->travel->reels, &stepper->spot, run->direction);
}

static bool meets_breakpoint(struct stepper *stepper)
{
	const struct ptd_stop *stop = &stepper->spot.stop;
	const struct ptd_trap *trap = stop->kind == PTD_STOP_INSN ?
					      ptd_breakpoint_in(stepper->run->traps, stop->place.ip,
								1) :
					      NULL;

	if (trap && stepper->halt.kind == PTD_HALT_STEPPED) {
		stepper->halt.kind = PTD_HALT_TRAP;
		stepper->halt.trap = *trap;
	}
	return trap;
}

/* Goes to the other end of an interrupt, or to a breakpoint in it. False if the task is left. */
static bool pass_interrupt(struct stepper *stepper)
{
	enum ptd_stop_kind opens = stepper->spot.stop.kind;
	unsigned int depth = 1;

	for (unsigned int i = 0; i < MAX_PASSED_STOPS && move(stepper); i++) {
		const struct ptd_stop *stop = &stepper->spot.stop;

		if (stop->kind >= PTD_STOP_SWITCH)
			return false;
		if (stop->kind != PTD_STOP_INSN)
			depth += stop->kind == opens ? 1 : -1;
		if (!depth || meets_breakpoint(stepper))
			return true;
	}
	return false;
}

/* False at the trace's edge. */
static bool find_target(struct stepper *stepper)
{
	const struct ptd_run_plan *run = stepper->run;
	const struct ptd_stop *stop = &stepper->spot.stop;
	enum ptd_stop_kind opens = run->direction == PTD_FORWARD ? PTD_STOP_INTERRUPT :
								   PTD_STOP_IRET;
	bool passes_thunks = !stop->is_in_thunk;

	while (stepper->halt.kind != PTD_HALT_TRAP && move(stepper)) {
		struct stepper before = *stepper;
		bool is_end = !ptd_spot_before(&stepper->spot, &run->lane->end);

		if (stop->kind == PTD_STOP_GAP &&
		    (stepper->halt.kind != PTD_HALT_GAP || stop->gap > stepper->halt.gap)) {
			stepper->halt.kind = PTD_HALT_GAP;
			stepper->halt.gap = stop->gap;
		} else if (stop->kind == opens && stepper->halt.kind == PTD_HALT_STEPPED &&
			   !is_end) {
			if (pass_interrupt(stepper))
				continue;
			*stepper = before;
			stepper->halt.kind = PTD_HALT_INTERRUPT;
		}
		if (ptd_stop_is_stand(stop) &&
		    (meets_breakpoint(stepper) || !(stop->is_in_thunk && passes_thunks) || is_end ||
		     stepper->halt.kind != PTD_HALT_STEPPED))
			return true;
	}
	return stepper->halt.kind == PTD_HALT_TRAP;
}

struct ptd_halt ptd_halt_at_watch(const struct ptd_run_plan *run, struct ptd_lane *lane,
				  const struct ptd_watcher *watcher)
{
	struct ptd_spot spot = lane->end;

	ptd_spot_find_stand(&run->travel->reels, watcher->ring,
			    run->direction == PTD_FORWARD ? ptd_pos_next(watcher->pos) :
							    watcher->pos,
			    PTD_FORWARD, &spot);
	ptd_lane_put(lane, &spot);
	if (run->direction == PTD_BACKWARD)
		lane->stand.behind = watcher->pos;
	return (struct ptd_halt){ PTD_HALT_TRAP, lane, *watcher->hit,
				  .is_doubtful = watcher->is_doubtful };
}

struct ptd_halt ptd_run_step(const struct ptd_run_plan *run)
{
	struct ptd_lane *lane = run->lane;
	struct stepper stepper = { run, ptd_lane_stand(run->travel, lane)->spot,
				   .halt.lane = lane };
	struct ptd_watcher watcher = { ptd_lane_ring(lane), run->direction,
				       .pos = stepper.spot.stop.pos };

	if (!find_target(&stepper))
		return (struct ptd_halt){ PTD_HALT_EDGE, .lane = lane };
	if (run->traps->data.count)
		ptd_watcher_run(&watcher, run->travel, run->traps, stepper.spot.stop.pos,
				UINT64_MAX);
	if (watcher.hit)
		stepper.halt = ptd_halt_at_watch(run, lane, &watcher);
	else
		ptd_lane_put(lane, &stepper.spot);
	if (!run->is_alone)
		ptd_travel_follow(run->travel, lane);
	return stepper.halt;
}
