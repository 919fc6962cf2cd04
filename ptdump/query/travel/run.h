/* SPDX-License-Identifier: GPL-2.0 */
/* Moves a CPU by one instruction, or on to whatever stops it. */
#ifndef PTD_QUERY_TRAVEL_RUN_H
#define PTD_QUERY_TRAVEL_RUN_H

#include "query/travel/traps.h"

struct ptd_run_plan {
	struct ptd_travel *travel;
	const struct ptd_traps *traps;
	struct ptd_lane *lane;
	enum ptd_direction direction;
	bool is_alone; /* the other CPUs stay where they are */
	/* Asked every few milliseconds. True stops the run where it has come to. */
	bool (*is_broken_off)(void *ctx);
	void *ctx;
};

enum ptd_halt_kind {
	PTD_HALT_STEPPED,
	PTD_HALT_TRAP,
	PTD_HALT_GAP, /* which it has just crossed */
	PTD_HALT_INTERRUPT, /* that cannot be stepped over */
	PTD_HALT_EDGE, /* of the trace */
	PTD_HALT_BROKEN_OFF,
};

struct ptd_halt {
	enum ptd_halt_kind kind;
	struct ptd_lane *lane;
	struct ptd_trap trap;
	bool is_doubtful; /* the address that set the watchpoint off is */
	enum ptd_gap gap;
	uint64_t unplaced_stores; /* that were passed with a watchpoint set */
	/* Another CPU whose trace does not cover all the time that was passed with a trap set. */
	const struct ptd_lane *uncovered;
};

/* Thunks and interrupts are passed, unless a trap lies in them. */
struct ptd_halt ptd_run_step(const struct ptd_run_plan *run);
/* Traps count on every CPU, and gaps on the run's own. User and guest mode are no gaps here. */
struct ptd_halt ptd_run_on(const struct ptd_run_plan *run);

/* For those two: puts the CPU at what @watcher hit, or going forward just past it. */
struct ptd_halt ptd_halt_at_watch(const struct ptd_run_plan *run, struct ptd_lane *lane,
				  const struct ptd_watcher *watcher);

#endif
