// SPDX-License-Identifier: GPL-2.0
/*
 * kdump saves each CPU's registers, and the log has those of a fault or a watchdog's interrupt. An
 * equal address is not enough to tie them, since a CPU may be interrupted at one place many times.
 */
#include "decode/value/anchors.h"

#include "capture/logged_registers.h"
#include "decode/flow/known_functions.h"

#define MAX_PANIC_STACK 4096

/* Where the logger froze, a CPU ran on untraced until kdump stopped it. */
static bool was_saved_at_ending(const struct ptd_capture *capture, const struct ptd_ring *ring,
				const struct ptd_ending *ending)
{
	if (!ring->saved.is_known || ring->saved.ip != ending->frame.from.ip || ring->ended_early ||
	    capture->freeze.held || ptd_freeze_is_passing(&capture->freeze))
		return false;
	return ending->kind == PTD_END_FAULT || ending->is_for_good;
}

/* The first that were printed after the interrupt; or without a clock, the only ones. */
static struct ptd_saved_registers find_logged(const struct ptd_capture *capture,
					      const struct ptd_ring *ring,
					      const struct ptd_frame *frame)
{
	bool has_time = capture->timebase.is_dmesg && ptd_has_time(capture, frame->when.since);
	struct ptd_logged_registers logged = { 0 };
	struct ptd_saved_registers found = { 0 };

	while (ptd_logged_registers_next(capture, ring->cpu, frame->from.ip, &logged)) {
		if (has_time && (int64_t)logged.ns >= ptd_tsc_to_ns(capture, frame->when.since))
			return logged.registers;
		if (found.is_known &&
		    memcmp(found.values, logged.registers.values, sizeof(found.values)) != 0)
			return (struct ptd_saved_registers){ 0 };
		found = has_time ? found : logged.registers;
	}
	return found;
}

static void add(struct ptd_anchors *anchors, const struct ptd_frame *frame,
		struct ptd_saved_registers registers)
{
	if (registers.is_known)
		anchors->items[anchors->count++] = (struct ptd_anchor){ frame->pos, registers };
}

struct ptd_anchors ptd_anchors_find(const struct ptd_capture *capture, const struct ptd_ring *ring,
				    const struct ptd_ending *ending)
{
	struct ptd_anchors anchors = { 0 };

	if (!ptd_ending_has_frame(ending) || ring->cpu < 0)
		return anchors;
	if (ending->frame.kind >= PTD_FRAME_INTERRUPT && was_saved_at_ending(capture, ring, ending))
		add(&anchors, &ending->frame, ring->saved);
	else if (ending->frame.kind >= PTD_FRAME_INTERRUPT && ending->kind == PTD_END_FAULT)
		add(&anchors, &ending->frame, find_logged(capture, ring, &ending->frame));
	if (ending->is_in_interrupt)
		add(&anchors, &ending->alarm, find_logged(capture, ring, &ending->alarm));
	return anchors;
}

/* panic() never returns, so its return address lies somewhere above where kdump found rsp. */
void ptd_anchors_find_call(struct ptd_anchors *anchors, struct ptd_final_memory *memory,
			   const struct ptd_ring *ring, const struct ptd_ending *ending)
{
	uint64_t rsp = ring->saved.values[PTD_RSP], found = 0;

	if (!ptd_ending_has_frame(ending) || ending->frame.kind != PTD_FRAME_CALL ||
	    !ring->saved.is_known)
		return;
	for (uint64_t slot = rsp;
	     slot - rsp < MAX_PANIC_STACK && ptd_final_word(memory, slot).is_there;
	     slot += PTD_WORD) {
		if (ptd_final_word(memory, slot).bits != ending->frame.back)
			continue;
		if (found)
			return;
		found = slot;
	}
	anchors->entry = ending->frame.pos;
	anchors->entry_rsp = found;
}
