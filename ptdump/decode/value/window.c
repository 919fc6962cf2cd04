// SPDX-License-Identifier: GPL-2.0
/* Looks things up in a window. It keeps the registers' changes, and now and then all of them. */
#include "decode/value/window.h"

void ptd_record_apply(const struct ptd_window *window, const struct ptd_value_record *record,
		      struct ptd_register_values *registers)
{
	uint32_t change = record->first_change;

	for (unsigned int left = record->changed; left; left &= left - 1)
		registers->of[__builtin_ctz(left)] = window->changes.items[change++];
}

void ptd_registers_before(const struct ptd_window *window, const struct ptd_value_record *record,
			  struct ptd_register_values *registers)
{
	size_t number = record - window->records.items;

	*registers = window->checkpoints.items[number / PTD_RECORDS_PER_CHECKPOINT];
	for (const struct ptd_value_record *at = record - number % PTD_RECORDS_PER_CHECKPOINT;
	     at < record; at++)
		ptd_record_apply(window, at, registers);
}

size_t ptd_window_find(const struct ptd_window *window, struct ptd_pos pos)
{
	return ptd_bisect(i, window->records.count,
			  ptd_pos_before(ptd_record_pos(window, &window->records.items[i]), pos));
}

#define BYTES(vec) ((vec).count * sizeof(*(vec).items))

size_t ptd_window_bytes(const struct ptd_window *window)
{
	return BYTES(window->records) + BYTES(window->stretches) + BYTES(window->changes) +
	       BYTES(window->accesses) + BYTES(window->checkpoints);
}

void ptd_window_fini(struct ptd_window *window)
{
	ptd_vec_fini(&window->records);
	ptd_vec_fini(&window->stretches);
	ptd_vec_fini(&window->changes);
	ptd_vec_fini(&window->accesses);
	ptd_vec_fini(&window->checkpoints);
}
