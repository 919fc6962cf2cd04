/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether the CPU was running a virtual machine. */
#ifndef PTD_DECODE_PACKET_GUEST_H
#define PTD_DECODE_PACKET_GUEST_H

#include "decode/packet/packet.h"

enum ptd_vmx_mode {
	PTD_VMX_ROOT,
	PTD_VMX_NON_ROOT,
	PTD_VMX_UNKNOWN, /* an overflow may have swallowed an entry or an exit */
};

struct ptd_vmx {
	enum ptd_vmx_mode mode;
	bool is_in_use, has_looked_ahead;
};

/* Seeks to @period, and sets @vmx to what holds at its start. False when memory is short. */
bool ptd_packet_cursor_seek_with_mode(struct ptd_packet_cursor *cursor,
				      const struct ptd_machine *machine,
				      const struct ptd_ring *ring, const struct ptd_period *period,
				      struct ptd_vmx *vmx);

/* Takes the PIP, VMCS or OVF that @cursor has just passed. */
void ptd_vmx_take(struct ptd_vmx *vmx, struct ptd_packet_cursor *cursor,
		  const struct pt_packet *packet);

static inline bool ptd_vmx_heeds(const struct pt_packet *packet)
{
	return packet->type == ppt_pip || packet->type == ppt_vmcs || packet->type == ppt_ovf;
}

#endif
