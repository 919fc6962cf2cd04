// SPDX-License-Identifier: GPL-2.0
/* Tells a full turn of a loop from a jump into its middle. */
#include "decode/stack/track.h"

bool ptd_tracker_ran_loop_head(const struct ptd_cpu *cpu)
{
	const struct ptd_tracker *tracker = (const struct ptd_tracker *)cpu;
	const struct ptd_step **steps = tracker->flow->steps.items;
	const struct ptd_step *head = steps[tracker->step];

	for (size_t i = tracker->step; i-- && tracker->step - i < PTD_LOOP_LOOK_BACK;) {
		if (ptd_step_is_event(steps[i]) || steps[i]->sym != head->sym ||
		    head->ip - steps[i]->ip < steps[i]->size)
			return true;
		if (steps[i]->flags & PTD_STEP_AT_ENTRY)
			return false;
	}
	return true;
}
