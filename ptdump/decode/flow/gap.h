/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons why the flow has a gap. */
#ifndef PTD_DECODE_FLOW_GAP_H
#define PTD_DECODE_FLOW_GAP_H

#include "capture/ring.h"

enum ptd_gap {
	PTD_GAP_USER,
	PTD_GAP_GUEST,
	PTD_GAP_FILTER,
	PTD_GAP_OFF,
	PTD_GAP_STOP,
	PTD_GAP_GUEST_STOP,
	PTD_GAP_OVERFLOW,
	PTD_GAP_DOUBT,
	PTD_GAP_UNPROVED,
	PTD_GAP_SPIN,
	PTD_GAP_UNVERIFIED,
	PTD_GAP_PATCHED,
	PTD_GAP_STATIC_CALL,
	PTD_GAP_ASTRAY,
	PTD_GAP_RETURN,
	PTD_GAP_MODE,
	PTD_GAP_NO_CODE,
	PTD_GAP_UNLOADED,
	PTD_GAP_REPLACED,
	PTD_GAP_PATCHING,
	PTD_GAP_EITHER,
	PTD_GAP_CHANGED,
	PTD_GAP_UNKNOWN_INSN,
	PTD_GAP_MISMATCH,
	PTD_GAP_CODE_LOST,
	PTD_GAP_TRACE_MISSING,
	PTD_GAP_TRACE_ZEROS,
	PTD_GAP_BAD_PACKET,
	PTD_GAP_FOREIGN_PACKET,
	PTD_GAP_CODE_LEFT_OUT,
	PTD_GAP_ALTERED,
	PTD_GAP_OVERWRITTEN,
	PTD_GAP_KINDS,
};

_Static_assert(PTD_GAP_KINDS <= 32, "sets of gaps are 32 bits wide");

union ptd_gap_detail {
	const char *unloaded; /* the name of what a PTD_GAP_UNLOADED lacks */
	uint64_t lasted; /* the length of a PTD_GAP_OVERWRITTEN, in TSC ticks */
};

struct ptd_gap_info {
	const char *name; /* for scripts; never changes */
	const char *text;
	bool is_damage; /* it makes the result partial */
	bool is_note; /* nothing is missing here, but what is shown may be wrong */
	bool is_remark; /* the flow goes on from the same address */
	bool doubts_code; /* a note that the code may have differed from the dump's */
};

extern const struct ptd_gap_info ptd_gaps[PTD_GAP_KINDS];

static inline enum ptd_gap ptd_gap_of_hole(const struct ptd_hole *hole)
{
	if (hole->cause == PTD_HOLE_DOUBT)
		return PTD_GAP_DOUBT;
	if (hole->cause == PTD_HOLE_ALTERED)
		return PTD_GAP_ALTERED;
	if (hole->cause == PTD_HOLE_OVERWRITTEN)
		return PTD_GAP_OVERWRITTEN;
	return hole->cause == PTD_HOLE_ZEROS ? PTD_GAP_TRACE_ZEROS : PTD_GAP_TRACE_MISSING;
}

#endif
