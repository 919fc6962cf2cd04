/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON forms of data values. As in values.h, each gives NULL when memory is short. */
#ifndef PTD_REPORT_JSON_DATA_H
#define PTD_REPORT_JSON_DATA_H

#include "report/json/values.h"

/* The keys `address`, `size`, `value` and `assumed`, and those of a range. */
json_t *ptd_json_access(const struct ptd_question *question, const struct ptd_access *access);
/* The keys `arguments` and `returns`, as by ptd_arguments_read(); with no @ring, none is known. */
json_t *ptd_json_arguments(const struct ptd_question *question, const struct ptd_ring *ring,
			   struct ptd_pos pos, uint32_t function, uint64_t call_ip);
json_t *ptd_json_trail_step(const struct ptd_question *question, const struct ptd_trail_step *step);
/* All but its steps. */
json_t *ptd_json_trail(const struct ptd_question *question, const struct ptd_trail *trail);
/* Writes the keys that the values view adds to an instruction or an interrupt, each after a comma. */
void ptd_json_write_effects(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_ring *ring, struct ptd_pos pos, uint64_t ip);

#endif
