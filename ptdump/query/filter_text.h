/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what -f or -X was given. It may be pasted from an oops, from bt or from a view. */
#ifndef PTD_QUERY_FILTER_TEXT_H
#define PTD_QUERY_FILTER_TEXT_H

#include "base/limits.h"
#include "base/status.h"

struct ptd_filter_text {
	enum {
		PTD_FILTER_NAME,
		PTD_FILTER_OFFSET, /* `number` within `name` */
		PTD_FILTER_ADDRESS, /* `number`, and perhaps the `name` that stood beside it */
		PTD_FILTER_SOURCE, /* the file `name`, and its line `number` unless that is 0 */
	} kind;
	char name[PTD_MAX_SYMBOL_LENGTH + 1];
	uint64_t number;
	bool is_frame; /* a line of a backtrace, which names a function as well as a place in it */
};

/* What cannot be understood is all a name. */
void ptd_filter_text_read(struct ptd_filter_text *text, const char *typed);

#endif
