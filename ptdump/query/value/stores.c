// SPDX-License-Identifier: GPL-2.0
/*
 * Looks back on the load's own CPU, and then on the others for a store that came in between. Times
 * are only bounds, so where two may have come in either order, the values decide.
 */
#include "query/value/stores.h"

struct hit {
	struct ptd_point point;
	struct ptd_access access;
	struct ptd_when when;
	bool differs, is_doubtful;
};

struct hunt {
	struct ptd_values *values;
	const struct ptd_cell *cell;
	struct ptd_store_search *search;
	struct ptd_when loaded;
	uint64_t since; /* what ran before this is of no interest */
};

static bool has_hit(struct hunt *hunt, struct ptd_point point, struct ptd_sight sight,
		    struct hit *hit)
{
	const struct ptd_cell *cell = hunt->cell;
	bool is_own = point.owner == cell->point.owner, is_hit = false;

	ptd_for_each_access(one, sight.window, sight.record) {
		struct hit found = { point, *one,
				     .when = ptd_record_when(sight.window, sight.record) };

		if (!ptd_access_writes(one))
			continue;
		found.is_doubtful = !cell->base && ptd_access_take_doubtful(&found.access);
		hunt->search->unplaced_stores += one->base && one->base != cell->base &&
						 !one->is_on_stack;
		if (found.access.base != cell->base ||
		    !ptd_access_overlaps(&found.access, cell->address, cell->size))
			continue;
		found.differs = ptd_values_differ(
			cell->value, ptd_access_value(&found.access, cell->address, cell->size));
		if (found.differs &&
		    (found.is_doubtful || (!is_own && found.when.by >= hunt->loaded.since)))
			continue;
		*hit = found;
		is_hit = true;
	}
	return is_hit;
}

/* From @point itself, back through at most @windows of them. */
static bool look_back(struct hunt *hunt, struct ptd_point point, unsigned int windows,
		      struct hit *hit)
{
	const int64_t first_window = point.window;
	uint64_t insns = 0;
	struct ptd_sight sight;

	while (ptd_point_look(hunt->values, point, &sight) &&
	       ptd_record_when(sight.window, sight.record).by >= hunt->since) {
		if (sight.record->kind == PTD_RECORD_GAP && sight.record->gap > PTD_GAP_GUEST &&
		    insns) {
			hunt->search->met_gap |= point.owner == hunt->cell->point.owner;
			break;
		}
		insns += sight.record->kind == PTD_RECORD_INSN;
		hunt->search->insns += sight.record->kind == PTD_RECORD_INSN;
		if (has_hit(hunt, point, sight, hit))
			return true;
		if ((!point.record && point.window - first_window + 1 >= windows) ||
		    !ptd_point_back(hunt->values, &point))
			break;
	}
	return false;
}

static bool is_better(const struct hit *hit, const struct hit *best)
{
	bool is_surely_later = hit->when.since > best->when.by;

	if (is_surely_later || hit->differs == best->differs)
		return hit->when.since >= best->when.since;
	return best->differs;
}

/* What follows a ring's ending is the crash's handling, which is costly to go through. */
static bool look_elsewhere(struct hunt *hunt, const struct ptd_ring *ring, struct hit *hit)
{
	struct ptd_bound bound = { PTD_POS_MAX,
				   hunt->loaded.by + (hunt->loaded.by != PTD_TSC_NEVER) };
	struct ptd_ring_values *owner = hunt->values->is_at_limit ?
						NULL :
						ptd_values_of(hunt->values, ring);
	struct ptd_point point;

	if (owner && hunt->cell->point.window >= 0 && ptd_ending_has_frame(&owner->ending))
		bound.pos = owner->ending.frame.pos;
	if (owner && ptd_point_within(hunt->values, ring, bound, &point) &&
	    look_back(hunt, point, hunt->search->other_windows, hit))
		return true;
	hunt->search->rings_unsearched += hunt->values->is_at_limit;
	return false;
}

void ptd_find_store(struct ptd_values *values, const struct ptd_cell *cell,
		    struct ptd_store_search *search)
{
	struct hunt hunt = { values, cell, .search = search };
	struct ptd_point before = cell->point;
	struct hit best = { 0 }, hit;
	struct ptd_sight sight;

	*search = (struct ptd_store_search){ search->rings, search->ring_count, search->own_windows,
					     .other_windows = search->other_windows };
	if (!ptd_point_look(values, cell->point, &sight))
		return;
	hunt.loaded = ptd_record_when(
		sight.window, sight.record - (cell->point.record == sight.window->records.count));
	/* An unknown address has a name only within its window. */
	if ((before.record || !cell->base) && ptd_point_back(values, &before))
		search->is_found = look_back(&hunt, before, cell->base ? 1 : search->own_windows,
					     &best);
	for (size_t i = 0; i < search->ring_count && !cell->base &&
			   !(search->is_found && cell->is_on_stack && !best.differs);
	     i++) {
		if (search->rings[i] == cell->point.owner->ring || !search->rings[i]->length)
			continue;
		/* With no times, what another CPU did cannot be put in order. */
		if (hunt.loaded.since == PTD_TSC_UNKNOWN) {
			search->rings_unsearched++;
			continue;
		}
		hunt.since = search->is_found ? best.when.since : 0;
		if (look_elsewhere(&hunt, search->rings[i], &hit) &&
		    (!search->is_found || is_better(&hit, &best))) {
			best = hit;
			search->is_found = true;
		}
	}
	search->point = best.point;
	search->access = best.access;
	search->is_doubtful = best.is_doubtful;
}
