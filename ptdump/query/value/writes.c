// SPDX-License-Identifier: GPL-2.0
/* Goes back through each ring's stores. */
#include "query/value/writes.h"

#define DEFAULT_COUNT 100

void ptd_writes_fini(struct ptd_writes *writes)
{
	ptd_vec_fini(&writes->all);
}

/* Returns false when memory is short. */
static bool take_record(struct ptd_writes *writes, const struct ptd_question *question,
			const struct ptd_scope *scope, struct ptd_sight sight)
{
	uint64_t watched = ptd_watched_address(&writes->watched, scope->ring);

	ptd_for_each_access(access, sight.window, sight.record) {
		const struct ptd_opcode *opcode = sight.record->opcode;
		struct ptd_write write = { scope,
					   ptd_record_pos(sight.window, sight.record),
					   ptd_record_when(sight.window, sight.record),
					   { opcode->ip, opcode->sym },
					   .access = *access };
		bool is_placed = ptd_access_is_placed(question, access);

		if (!ptd_access_writes(access))
			continue;
		write.is_doubtful = ptd_access_take_doubtful(&write.access);
		writes->stores++;
		writes->unplaced += !is_placed;
		writes->unplaced_on_stack += !is_placed && access->is_on_stack;
		if ((is_placed || write.is_doubtful) &&
		    ptd_access_overlaps(&write.access, watched, writes->watched.size) &&
		    !ptd_vec_push(&writes->all, write))
			return false;
	}
	return true;
}

static enum ptd_status read_ring(struct ptd_writes *writes, const struct ptd_question *question,
				 const struct ptd_scope *scope, uint64_t count,
				 struct ptd_error *err)
{
	struct ptd_values *values = question->values;
	size_t first = writes->all.count;
	struct ptd_point point;
	struct ptd_sight sight;

	for (bool is_on = ptd_point_within(values, scope->ring, scope->end, &point);
	     is_on && ptd_point_look(values, point, &sight);
	     is_on = ptd_point_back(values, &point)) {
		struct ptd_pos pos = ptd_record_pos(sight.window, sight.record);

		if (pos.psb < scope->first || writes->all.count - first > count)
			break;
		if (!point.record)
			ptd_progress(question->engine->host, "looking for stores",
				     scope->last - pos.psb, scope->last - scope->first + 1);
		if (!ptd_scope_has(scope, pos, ptd_record_when(sight.window, sight.record)))
			continue;
		if (sight.record->kind == PTD_RECORD_GAP && sight.record->gap < PTD_GAP_KINDS)
			ptd_question_note_gap(question, scope->ring, sight.record->gap);
		if (!take_record(writes, question, scope, sight))
			return ptd_fail_memory(err);
	}
	ptd_progress(question->engine->host, NULL, 0, 0);
	return ptd_values_verdict(values, PTD_OK, err);
}

static int by_time(const void *left, const void *right)
{
	const struct ptd_write *a = left, *b = right;

	if (a->when.since != b->when.since)
		return a->when.since < b->when.since ? -1 : 1;
	if (a->scope != b->scope)
		return a->scope < b->scope ? -1 : 1;
	if (ptd_pos_before(a->pos, b->pos) || ptd_pos_before(b->pos, a->pos))
		return ptd_pos_before(a->pos, b->pos) ? -1 : 1;
	return (a->access.address < b->access.address) - (a->access.address > b->access.address);
}

enum ptd_status ptd_writes_read(struct ptd_writes *writes, const struct ptd_question *question,
				struct ptd_error *err)
{
	uint64_t count = ptd_entry_count(question->query, DEFAULT_COUNT);
	__auto_type all = &writes->all;

	PTD_TRY(ptd_watched_find(&writes->watched, question, err));
	question->values->seeks_stores = !question->query->only_proved;
	ptd_vec_for_each(scope, &question->scopes) {
		if (writes->watched.is_per_cpu && !scope->ring->per_cpu)
			return ptd_fail(
				err, PTD_NOT_FOUND,
				"-w: each CPU has its own %s, and where that of dump.%s lies is not known here",
				question->query->what.name, scope->ring->name);
		PTD_TRY(read_ring(writes, question, scope, count, err));
	}
	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), by_time);
	writes->has_more = all->count > count;
	if (writes->has_more) {
		memmove(all->items, all->items + all->count - count, count * sizeof(*all->items));
		all->count = count;
	}
	return PTD_OK;
}

enum ptd_status ptd_seek_insn(struct ptd_cursor *cursor, const struct ptd_question *question,
			      const struct ptd_ring *ring, struct ptd_pos pos,
			      struct ptd_error *err)
{
	ptd_replay_fini(&cursor->replay);
	cursor->replay = (struct ptd_replay){ .indexes = question->indexes,
					      .engine = question->engine,
					      .ring = ring };
	return ptd_cursor_seek(cursor,
			       (struct ptd_bound){ { pos.psb, pos.key + 1 }, PTD_TSC_NEVER }, err);
}
