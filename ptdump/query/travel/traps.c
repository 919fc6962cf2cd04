// SPDX-License-Identifier: GPL-2.0
/* Breakpoints and watchpoints, and what sets them off. */
#include "query/travel/traps.h"

typedef __typeof__(((struct ptd_traps *)0)->code) trap_list;

static trap_list *list_for(struct ptd_traps *traps, struct ptd_trap trap)
{
	return trap.kind < PTD_TRAP_WRITE ? &traps->code : &traps->data;
}

static size_t count_below(const trap_list *list, uint64_t address)
{
	return ptd_bisect(i, list->count, list->items[i].address < address);
}

/* Sets @place to where @trap is, or belongs. */
static bool has_trap(const trap_list *list, struct ptd_trap trap, size_t *place)
{
	for (*place = count_below(list, trap.address);
	     *place < list->count && list->items[*place].address == trap.address; ++*place)
		if (list->items[*place].kind == trap.kind && list->items[*place].size == trap.size)
			return true;
	return false;
}

bool ptd_traps_add(struct ptd_traps *traps, struct ptd_trap trap)
{
	trap_list *list = list_for(traps, trap);
	size_t place;

	if (has_trap(list, trap, &place))
		return true;
	if (list->count == PTD_MAX_TRAPS || !ptd_vec_reserve(list, 1))
		return false;
	memmove(list->items + place + 1, list->items + place,
		(list->count++ - place) * sizeof(trap));
	list->items[place] = trap;
	return true;
}

void ptd_traps_remove(struct ptd_traps *traps, struct ptd_trap trap)
{
	trap_list *list = list_for(traps, trap);
	size_t place;

	if (has_trap(list, trap, &place))
		memmove(list->items + place, list->items + place + 1,
			(--list->count - place) * sizeof(trap));
}

void ptd_traps_fini(struct ptd_traps *traps)
{
	ptd_vec_fini(&traps->code);
	ptd_vec_fini(&traps->data);
}

const struct ptd_trap *ptd_breakpoint_in(const struct ptd_traps *traps, uint64_t address,
					 uint64_t size)
{
	size_t place = count_below(&traps->code, address);

	return place < traps->code.count && traps->code.items[place].address - address < size ?
		       &traps->code.items[place] :
		       NULL;
}

static void check_access(struct ptd_watcher *watcher, const struct ptd_question *question,
			 const struct ptd_traps *traps, struct ptd_access access)
{
	bool writes = ptd_access_writes(&access),
	     is_placed = ptd_access_is_placed(question, &access);
	bool is_doubtful = ptd_access_take_doubtful(&access);

	watcher->unplaced_stores += writes && !is_placed && !access.is_on_stack;
	if (access.kind == PTD_ACCESS_RELEASE || !(is_placed || is_doubtful))
		return;
	ptd_vec_for_each(trap, &traps->data) {
		if (trap->kind != (writes ? PTD_TRAP_READ : PTD_TRAP_WRITE) &&
		    ptd_access_overlaps(&access, trap->address, trap->size)) {
			watcher->hit = trap;
			watcher->is_doubtful = is_doubtful;
		}
	}
}

static bool move_point(struct ptd_values *values, struct ptd_point *point,
		       enum ptd_direction direction)
{
	return (direction == PTD_FORWARD ? ptd_point_on : ptd_point_back)(values, point);
}

void ptd_watcher_run(struct ptd_watcher *watcher, const struct ptd_travel *travel,
		     const struct ptd_traps *traps, struct ptd_pos limit, uint64_t count)
{
	struct ptd_values *values = travel->question->values;
	bool is_forward = watcher->direction == PTD_FORWARD;
	struct ptd_point point;
	struct ptd_sight sight;
	bool is_on = is_forward ? ptd_point_from(values, watcher->ring, watcher->pos, &point) :
				  ptd_point_before(values, watcher->ring, watcher->pos, &point);

	for (; is_on && ptd_point_look(values, point, &sight);
	     is_on = move_point(values, &point, watcher->direction)) {
		struct ptd_pos pos = ptd_record_pos(sight.window, sight.record);

		if (ptd_pos_before(pos, limit) != is_forward)
			break;
		watcher->when = ptd_record_when(sight.window, sight.record);
		ptd_for_each_access(access, sight.window, sight.record)
			check_access(watcher, travel->question, traps, *access);
		/* Only an instruction has a position to itself, to go on from. */
		count -= count > 0;
		if (watcher->hit || (!count && sight.record->kind == PTD_RECORD_INSN)) {
			watcher->pos = is_forward && !watcher->hit ? ptd_pos_next(pos) : pos;
			return;
		}
	}
	watcher->is_done = true;
}
