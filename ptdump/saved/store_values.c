// SPDX-License-Identifier: GPL-2.0
/* The section of capture.bin that holds data: registers, and the summary's few words of memory. */
#include "saved/store_values.h"

#define MAX_STEPS 3

static void store_value(struct ptd_wire *wire, struct ptd_value *value)
{
	ptd_wire_field(wire, value->bits);
	ptd_wire_field(wire, value->known);
	ptd_wire_field(wire, value->proved);
}

static void store_holding(struct ptd_wire *wire, struct ptd_holding *holding)
{
	ptd_wire_field(wire, holding->size);
	if (!holding->size)
		return;
	ptd_wire_field(wire, holding->reg);
	ptd_wire_field(wire, holding->is_on_stack);
	ptd_wire_field(wire, holding->is_doubtful);
	store_value(wire, &holding->address);
	store_value(wire, &holding->value);
	ptd_wire_require(wire, holding->size <= PTD_WORD && holding->reg <= PTD_NO_REGISTER,
			 "the place of a value is impossible");
}

static void store_trail_step(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_trail_step *step = item;

	(void)unused;
	ptd_wire_field(wire, step->ring.kind);
	ptd_wire_field(wire, step->ring.number);
	ptd_wire_field(wire, step->ring.copy);
	ptd_wire_field(wire, step->psb);
	ptd_wire_field(wire, step->key);
	ptd_wire_field(wire, step->tsc);
	ptd_wire_field(wire, step->ip);
	store_holding(wire, &step->read);
	store_holding(wire, &step->wrote);
}

void ptd_store_values(struct ptd_wire *wire, struct ptd_capture *capture)
{
	struct ptd_trail *trail = &capture->trail;

	ptd_vec_for_each(ring, &capture->rings) {
		if (ring->left_out)
			continue;
		ptd_wire_field(wire, ring->per_cpu);
		ptd_wire_field(wire, ring->saved.is_known);
		if (!ring->saved.is_known)
			continue;
		ptd_wire_field(wire, ring->saved.ip);
		for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
			ptd_wire_field(wire, ring->saved.values[reg]);
	}
	ptd_wire_field(wire, trail->start);
	ptd_wire_field(wire, trail->end);
	ptd_wire_field(wire, trail->lacks_page);
	ptd_wire_field(wire, trail->insns_searched);
	ptd_wire_field(wire, trail->unplaced_stores);
	ptd_wire_field(wire, trail->rings_unsearched);
	store_holding(wire, &trail->first);
	ptd_wire_list(wire, &trail->steps, MAX_STEPS, store_trail_step, NULL);
	ptd_wire_require(wire,
			 trail->start < PTD_TRAIL_STARTS && trail->end < PTD_TRAIL_ENDS &&
				 (!trail->end || (trail->steps.count && trail->first.size)),
			 "the way that a value came is impossible");
}
