// SPDX-License-Identifier: GPL-2.0
/*
 * Tells whether a period begins while the CPU runs a virtual machine. A PSB+ holds a PIP only if
 * the present privilege level is traced, so one in a guest's user mode may have just a VMCS.
 */
#include "decode/packet/guest.h"

/* The host's tick makes a guest exit, and so writes a PIP, well within this much trace. */
#define LOOK_BACK (64u << 10)

/* The state after the last PIP, if there is one. */
static bool scan(struct ptd_packet_cursor *cursor, bool only_psb, struct ptd_vmx *vmx)
{
	struct ptd_packet packet;
	bool has_pip = false;

	while (ptd_packet_next(cursor, &packet) == PTD_PACKET_OK &&
	       !(only_psb && (packet.pt.type == ppt_psbend || packet.pt.type == ppt_ovf))) {
		has_pip |= packet.pt.type == ppt_pip || packet.pt.type == ppt_ovf;
		if (ptd_vmx_heeds(&packet.pt))
			ptd_vmx_take(vmx, cursor, &packet.pt);
	}
	return has_pip;
}

bool ptd_packet_cursor_seek_with_mode(struct ptd_packet_cursor *cursor,
				      const struct ptd_machine *machine,
				      const struct ptd_ring *ring, const struct ptd_period *period,
				      struct ptd_vmx *vmx)
{
	struct ptd_period earlier = *period;
	bool is_told;

	if (!ptd_packet_cursor_seek(cursor, machine, ring, period))
		return false;
	*vmx = (struct ptd_vmx){ 0 };
	is_told = scan(cursor, true, vmx);
	while (vmx->is_in_use && !is_told && earlier.start &&
	       period->start - earlier.start < LOOK_BACK) {
		earlier = ptd_period_at(ring, ptd_period_start(ring, earlier.start - 1));
		ptd_packet_cursor_seek(cursor, machine, ring, &earlier);
		is_told = scan(cursor, false, vmx);
	}
	return ptd_packet_cursor_seek(cursor, machine, ring, period);
}

/* Whether the rest of the period shows a guest. Only an exit has a PIP between a FUP and its TIP. */
static bool shows_guest(struct ptd_packet_cursor *from)
{
	struct ptd_packet_cursor cursor = ptd_packet_cursor_fork(from);
	bool is_async = false, is_resumed = false, changed_cr3 = false;
	struct ptd_packet packet;

	while (ptd_packet_next(&cursor, &packet) == PTD_PACKET_OK) {
		enum pt_packet_type type = packet.pt.type;

		if (type == ppt_vmcs || (type == ppt_pip && packet.pt.payload.pip.nr) ||
		    (type == ppt_tip && is_async && changed_cr3))
			return true;
		if (type == ppt_pip) {
			changed_cr3 = true;
		} else if (type == ppt_ovf || (type >= ppt_fup && type <= ppt_tnt_64)) {
			is_async = type == ppt_fup && is_resumed;
			is_resumed = type != ppt_ovf;
			changed_cr3 = false;
		}
	}
	return false;
}

void ptd_vmx_take(struct ptd_vmx *vmx, struct ptd_packet_cursor *cursor,
		  const struct pt_packet *packet)
{
	if (packet->type == ppt_pip)
		vmx->mode = packet->payload.pip.nr ? PTD_VMX_NON_ROOT : PTD_VMX_ROOT;
	vmx->is_in_use |= packet->type == ppt_vmcs || vmx->mode == PTD_VMX_NON_ROOT;
	if (packet->type != ppt_ovf)
		return;
	if (!vmx->is_in_use && !vmx->has_looked_ahead)
		vmx->is_in_use = shows_guest(cursor);
	vmx->has_looked_ahead = true;
	if (vmx->is_in_use)
		vmx->mode = PTD_VMX_UNKNOWN;
}
