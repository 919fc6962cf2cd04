/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the debuginfo about a place in the trace. */
#ifndef PTD_QUERY_SOURCE_H
#define PTD_QUERY_SOURCE_H

#include "decode/stack/call_stack.h"
#include "dump/debug/debuginfo.h"

struct ptd_code_address ptd_code_address_of(const struct ptd_capture *capture,
					    struct ptd_place place);
/* As ptd_debuginfo_frames(), but code with no symbol has no frame at all. */
void ptd_frames_at(struct ptd_debuginfo *debuginfo, const struct ptd_capture *capture,
		   struct ptd_place place, bool with_lines, struct ptd_source_frames *frames);

/* Where entry @number of a stack is in its function. A return address may lie past its call's line. */
static inline struct ptd_place ptd_stack_entry_code(const struct ptd_stack_entry *entry,
						    size_t number)
{
	return (struct ptd_place){ entry->at.ip - (number && entry->left_by <= PTD_FRAME_MISSED),
				   entry->at.sym };
}

#endif
