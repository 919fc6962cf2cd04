/* SPDX-License-Identifier: GPL-2.0 */
/* -J: any entry of a listing, as one line of JSON. docs/json.md lists the keys. */
#ifndef PTD_REPORT_LIST_JSON_ENTRIES_H
#define PTD_REPORT_LIST_JSON_ENTRIES_H

#include "query/list/listing.h"

extern const size_t ptd_json_scratch_size;

void ptd_json_write_listed(const struct ptd_output *output, const struct ptd_entry *entry);
void ptd_json_write_calls(const struct ptd_output *output, const struct ptd_call_line *const *lines,
			  size_t count);

#endif
