// SPDX-License-Identifier: GPL-2.0
/* A ring's holes and its identity. */
#include "capture/ring.h"

#include <string.h>

#include "dump/dump.h"

/* The longest run in the real CPUs' traces that we have is 21 bytes, and a disk's sector is 512. */
#define MIN_ZEROS 128
/* Unless in snapshot mode, perf's driver may blank this much of a region's end (TOPA_PMI_MARGIN). */
#define MAX_BLANKED (512 + MIN_ZEROS)

void ptd_ring_identify(struct ptd_ring *ring, struct ptd_ring_id id)
{
	ring->id = id;
	ring->cpu = id.kind == PTD_RING_OF_CPU ? (int)id.number : -1;
	ptd_ring_id_write(ring->name, id);
}

void ptd_ring_fini(struct ptd_ring *ring)
{
	ptd_finding_fini(&ring->failure);
	ptd_finding_fini(&ring->found_by);
	ptd_finding_fini(&ring->head_by);
	ptd_finding_fini(&ring->why_inferred);
	ptd_findings_fini(&ring->notes);
	ptd_vec_fini(&ring->holes);
	*ring = (struct ptd_ring){ 0 };
}

bool ptd_ring_add_hole(struct ptd_ring *ring, struct ptd_hole hole)
{
	ring->damaged |= ptd_hole_is_damage(&hole);
	if (ring->holes.count) {
		struct ptd_hole *last = ptd_vec_last(&ring->holes);

		if (last->cause == hole.cause && last->offset + last->size == hole.offset) {
			last->size += hole.size;
			return true;
		}
	}
	return ptd_vec_push(&ring->holes, hole);
}

enum ptd_status ptd_ring_find_holes(struct ptd_ring *ring, ptd_hole_finder find,
				    struct ptd_error *err)
{
	__auto_type known = ring->holes;
	bool has_room = true;
	uint64_t at = 0;

	memset(&ring->holes, 0, sizeof(ring->holes));
	ptd_vec_for_each(hole, &known) {
		has_room = has_room && find(ring, at, hole->offset) &&
			   ptd_ring_add_hole(ring, *hole);
		at = hole->offset + hole->size;
	}
	ptd_vec_fini(&known);
	return has_room && find(ring, at, ring->length) ? PTD_OK : ptd_fail_memory(err);
}

static bool is_blanked_by_driver(const struct ptd_ring *ring, const struct ptd_hole *zeros)
{
	uint64_t end = (ring->wrapped ? ring->head : 0) + zeros->offset + zeros->size;

	return ring->recorder == PTD_RECORDER_PERF_STREAM && zeros->size <= MAX_BLANKED &&
	       end % PTD_PAGE_SIZE < MIN_ZEROS;
}

static bool find_zeros(struct ptd_ring *ring, uint64_t start, uint64_t end)
{
	/* Any such run covers one of these bytes. */
	for (uint64_t at = start + MIN_ZEROS - 1; at < end; at += MIN_ZEROS) {
		struct ptd_hole hole = { .offset = at, .cause = PTD_HOLE_ZEROS };

		if (ring->data[at])
			continue;
		while (hole.offset > start && !ring->data[hole.offset - 1])
			hole.offset--;
		while (at < end && !ring->data[at])
			at++;
		hole.size = at - hole.offset;
		if (hole.size >= MIN_ZEROS && !is_blanked_by_driver(ring, &hole) &&
		    !ptd_ring_add_hole(ring, hole))
			return false;
	}
	return true;
}

enum ptd_status ptd_ring_mark_zeros(struct ptd_ring *ring, struct ptd_error *err)
{
	return ptd_ring_find_holes(ring, find_zeros, err);
}
