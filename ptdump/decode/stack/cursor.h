/* SPDX-License-Identifier: GPL-2.0 */
/* Stands at one point of a ring, with its call stack. */
#ifndef PTD_DECODE_STACK_CURSOR_H
#define PTD_DECODE_STACK_CURSOR_H

#include "decode/stack/index.h"

/* Set the first three members of `replay` in a zeroed one. It must not be moved. */
struct ptd_cursor {
	struct ptd_replay replay;
	struct ptd_backtrace trace;
};

/* Goes to the last point within @bound. ptd_replay_cpu() then says where that is. */
enum ptd_status ptd_cursor_seek(struct ptd_cursor *cursor, struct ptd_bound bound,
				struct ptd_error *err);
void ptd_cursor_fini(struct ptd_cursor *cursor);

#endif
