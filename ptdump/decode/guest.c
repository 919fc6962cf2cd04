// SPDX-License-Identifier: GPL-2.0
/*
 * Tells whether a segment begins while the CPU runs a virtual machine. A PSB+ holds a PIP only if
 * the present privilege level is traced, so one in a guest's user mode may have just a VMCS.
 */
#include "decode/guest.h"

/* The host's tick makes a guest exit, and so writes a PIP, well within this much trace. */
#define LOOK_BACK (64u << 10)

struct findings {
	bool has_pip, non_root, has_vmcs;
};

static struct findings scan(struct ptd_cursor *cursor, bool only_psb)
{
	struct findings found = { 0 };
	struct ptd_packet packet;

	while (ptd_packet_next(cursor, &packet) == PTD_PACKET_OK &&
	       !(only_psb && (packet.pt.type == ppt_psbend || packet.pt.type == ppt_ovf))) {
		found.has_vmcs |= packet.pt.type == ppt_vmcs;
		if (packet.pt.type == ppt_pip) {
			found.has_pip = true;
			found.non_root = packet.pt.payload.pip.nr;
		}
	}
	return found;
}

bool ptd_cursor_seek_with_mode(struct ptd_cursor *cursor, const struct ptd_ring *ring,
			       const struct ptd_segment *segment, bool *non_root)
{
	struct ptd_segment earlier = *segment;
	struct findings found;
	bool in_vmx;

	if (!ptd_cursor_seek(cursor, ring, segment))
		return false;
	found = scan(cursor, true);
	in_vmx = found.has_vmcs;
	while (in_vmx && !found.has_pip && earlier.start &&
	       segment->start - earlier.start < LOOK_BACK) {
		earlier = ptd_segment_at(ring, ptd_segment_start(ring, earlier.start - 1));
		ptd_cursor_seek(cursor, ring, &earlier);
		found = scan(cursor, false);
	}
	*non_root = found.non_root;
	return ptd_cursor_seek(cursor, ring, segment);
}
