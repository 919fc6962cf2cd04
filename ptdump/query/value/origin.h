/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a value back, through registers and memory, to where it was made. */
#ifndef PTD_QUERY_VALUE_ORIGIN_H
#define PTD_QUERY_VALUE_ORIGIN_H

#include "query/value/stores.h"

/* Where a value was just before a point. */
struct ptd_lead {
	struct ptd_cell cell;
	uint8_t reg; /* or PTD_NO_REGISTER, for the memory of `cell` */
	bool is_address_proved, is_doubtful;
};

/* fault.c: the value that the crash was about, and in @start how. False if there is none. */
bool ptd_find_fault_lead(struct ptd_values *values, const struct ptd_ring *ring,
			 struct ptd_lead *lead, enum ptd_trail_start *start);

/* lead.c. Both take the record at @point, which @sight shows. */
struct ptd_lead ptd_register_lead(struct ptd_point point, struct ptd_sight sight, unsigned int reg,
				  unsigned int size);
struct ptd_lead ptd_load_lead(struct ptd_point point, const struct ptd_access *load);
/* The first load of @sight's record, or NULL. */
const struct ptd_access *ptd_first_load(struct ptd_sight sight);
/* The input that most of @made came from. False if there is none. */
bool ptd_find_input(struct ptd_point point, struct ptd_sight sight, const struct ptd_lead *made,
		    struct ptd_lead *input);

/* Each fills a zeroed @trail. Release it even after a failure. This one follows -w, or the fault. */
enum ptd_status ptd_origin_read(struct ptd_trail *trail, const struct ptd_question *question,
				struct ptd_error *err);
/*
 * The summary's: only the fault, the load of its value, and the store before that. It gives up
 * early. @rings has the crashing CPU's, and then the others, the likeliest first.
 */
enum ptd_status ptd_origin_read_briefly(struct ptd_trail *trail,
					const struct ptd_question *question,
					const struct ptd_ring *const *rings, size_t count,
					struct ptd_error *err);

/* The ring of @step, or NULL. */
const struct ptd_ring *ptd_step_ring(const struct ptd_capture *capture,
				     const struct ptd_trail_step *step);

#endif
