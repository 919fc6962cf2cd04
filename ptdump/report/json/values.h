/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The forms that values have in manifest.json and with -J; docs/json.md lists them. Each function
 * gives NULL when memory is short, which json_pack() passes on, so only the whole needs a check.
 */
#ifndef PTD_REPORT_JSON_VALUES_H
#define PTD_REPORT_JSON_VALUES_H

#include <jansson.h>

#include "report/text/format.h"

/* Addresses and registers are hex strings, since many JSON readers would round a 64-bit number. */
json_t *ptd_json_hex(uint64_t value);
json_t *ptd_json_hex_if(bool is_known, uint64_t value);
json_t *ptd_json_time(const struct ptd_capture *capture, uint64_t tsc);
json_t *ptd_json_position(const struct ptd_ring *ring, struct ptd_pos pos);
json_t *ptd_json_cpu(const struct ptd_ring *ring);
json_t *ptd_json_task(const struct ptd_task *task);
json_t *ptd_json_place(const struct ptd_capture *capture, struct ptd_place place);
json_t *ptd_json_address(const struct ptd_capture *capture, uint64_t ip);
json_t *ptd_json_finding(const struct ptd_finding *finding);
json_t *ptd_json_gaps(uint32_t gaps);
json_t *ptd_json_log_line(const struct ptd_log_line *line);
/* With -l, the keys `file` and `line`. Otherwise none. */
json_t *ptd_json_source_line(const struct ptd_question *question, uint64_t ip);

/* Each of these two empties @text. */
json_t *ptd_json_text(struct ptd_out *text);
json_t *ptd_json_lines(struct ptd_out *text);

/* These take their arguments over. */
void ptd_json_append(json_t **array, json_t *item);
/* The keys of both. */
json_t *ptd_json_join(json_t *object, json_t *more);
/* @flags are those of json_dumps(). */
void ptd_json_write(struct ptd_out *out, json_t *value, size_t flags);
/* One line: an object with a `kind`, and then the keys of @rest. */
void ptd_json_write_entry(struct ptd_out *out, const char *kind, json_t *rest);

#endif
