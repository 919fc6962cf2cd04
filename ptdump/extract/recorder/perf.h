/* SPDX-License-Identifier: GPL-2.0 */
/* What the search through perf's structures passes to the reader of one buffer. */
#ifndef PTD_EXTRACT_RECORDER_PERF_H
#define PTD_EXTRACT_RECORDER_PERF_H

#include "extract/ring/buffer.h"

#define PTD_EVENT_ACTIVE 1 /* PERF_EVENT_STATE_ACTIVE */

enum ptd_rb_state {
	PTD_RB_LIVE,
	PTD_RB_FREED, /* as __rb_free_aux() leaves it */
	PTD_RB_INVALID, /* freed and used again, or damaged: it cannot tell which */
};

/* Any address may be 0. */
struct ptd_perf_ring {
	uint64_t rb; /* struct perf_buffer */
	uint64_t event; /* struct perf_event */
	uint64_t pt; /* the struct pt whose handle used this buffer last */
	enum ptd_rb_state state;
};

/* @free_aux is the address of pt_buffer_free_aux(), or 0. @why says what is wrong. */
enum ptd_rb_state ptd_perf_check_rb(struct ptd_kernel *kernel, uint64_t rb, uint64_t free_aux,
				    const char **why);

/* Fills @buffer from whichever of the structures are sound, or sets its failure. */
enum ptd_status ptd_perf_read_buffer(struct ptd_kernel *kernel, const struct ptd_perf_ring *found,
				     struct ptd_buffer *buffer, struct ptd_error *err);

#endif
