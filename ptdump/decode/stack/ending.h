/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where a CPU's own work ends, and the kernel's handling of the crash begins. */
#ifndef PTD_DECODE_STACK_ENDING_H
#define PTD_DECODE_STACK_ENDING_H

#include "decode/stack/index.h"

enum ptd_ending_kind {
	PTD_END_OF_TRACE, /* it shows no crash */
	PTD_END_FAULT,
	PTD_END_PANIC,
	PTD_END_FREEZE, /* a call that froze the logger */
	PTD_END_STOPPED, /* by an interrupt from the crashing CPU */
	PTD_END_IN_REPORT, /* the report began before the part of the ring that was read */
};

struct ptd_ending {
	enum ptd_ending_kind kind;
	struct ptd_frame frame; /* the fault, call or interrupt, for the kinds that have one */
	bool is_for_good; /* the interrupt that stopped it is kdump's, and not the logger's */
	/* The interrupt that a call was made in; and whether that ran a watchdog or a machine check. */
	bool is_in_interrupt, has_alarm;
	struct ptd_frame alarm;
};

enum ptd_status ptd_ending_find(struct ptd_engine *engine, const struct ptd_ring *ring,
				struct ptd_ending *ending, struct ptd_error *err);

static inline bool ptd_ending_has_frame(const struct ptd_ending *ending)
{
	return ending->kind != PTD_END_OF_TRACE && ending->kind != PTD_END_IN_REPORT;
}

/* Takes in the entry to @frame, but none of its instructions. */
static inline struct ptd_bound ptd_bound_at(const struct ptd_frame *frame)
{
	return (struct ptd_bound){ { frame->pos.psb, frame->pos.key + 1 }, PTD_TSC_NEVER };
}

#endif
