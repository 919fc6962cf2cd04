/* SPDX-License-Identifier: GPL-2.0 */
/* Works out one window: runs its instructions on the model, and then assumes what it may. */
#ifndef PTD_DECODE_VALUE_SOLVER_H
#define PTD_DECODE_VALUE_SOLVER_H

#include "decode/value/anchors.h"
#include "decode/value/links.h"
#include "decode/value/moments.h"

/* Room that is kept from one window to the next. Starts zeroed. */
struct ptd_solver {
	struct ptd_opcodes opcodes;
	struct ptd_model model;
	struct ptd_links links;
	PTD_VEC(struct ptd_term) changes; /* one for each of the window's */
};

struct ptd_problem {
	struct ptd_moments *moments;
	const struct ptd_anchors *anchors;
	int64_t first, last; /* the moments that the window is to hold */
	int64_t lead_in; /* it is run from this earlier one */
	struct ptd_future future;
	struct ptd_carry *carry; /* a zeroed one to fill, or NULL */
	/* If stores are to get doubtful addresses: the same for those, which have carries of their own. */
	bool dares;
	struct ptd_future doubtful_future;
	struct ptd_carry *doubtful_carry;
};

/* Fills a zeroed @window. Release it, and the carries, even after a failure. */
enum ptd_status ptd_solve(struct ptd_solver *solver, const struct ptd_problem *problem,
			  struct ptd_window *window, struct ptd_error *err);
void ptd_solver_fini(struct ptd_solver *solver);

/* feed.c: gives @window its records, with room for their changes, and the model what they prove. */
struct ptd_fed {
	struct ptd_term first_registers[PTD_REGISTERS];
	size_t first_access; /* of the model's, after the lead-in */
	bool ends_unsure; /* in flow that may be wrong, to which nothing may be carried back */
};

enum ptd_status ptd_feed(struct ptd_solver *solver, const struct ptd_problem *problem,
			 struct ptd_window *window, struct ptd_fed *fed, struct ptd_error *err);

#endif
