/* SPDX-License-Identifier: GPL-2.0 */
/* The machine, a ring and how its CPU ended, as manifest.json, info and the summary have them. */
#ifndef PTD_REPORT_JSON_OBJECTS_H
#define PTD_REPORT_JSON_OBJECTS_H

#include "query/summary/signature.h"
#include "report/json/values.h"

/* `kernel`, `host`, `date`, `reason`, `shared`, `crashed_cpu`, `freeze` and `first_warn`. */
json_t *ptd_json_machine(const struct ptd_question *question);
/* @signature may be NULL. */
json_t *ptd_json_signature(const struct ptd_capture *capture,
			   const struct ptd_signature *signature);
/* All that can be said without decoding it. */
json_t *ptd_json_ring(const struct ptd_capture *capture, const struct ptd_ring *ring);
json_t *ptd_json_state(const struct ptd_question *question, const struct ptd_final_state *state);

#endif
