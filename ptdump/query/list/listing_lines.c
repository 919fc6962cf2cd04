// SPDX-License-Identifier: GPL-2.0
/* The source lines that ran: an entry wherever the line, or the calls that it is inlined by, change. */
#include <xxhash.h>

#include "query/list/entry_source.h"

#define CACHE_BITS 15

/* One worker's. A key stands for a line with all its inlined calls, and 0 for none that is shown. */
struct line_keys {
	uint64_t before; /* that of the instruction before the worker's flows */
	struct {
		uint64_t ip, key;
	} cache[1u << CACHE_BITS];
};

struct line_state {
	uint64_t last;
	struct line_keys workers[];
};

static uint64_t key_of(struct line_keys *keys, const struct ptd_question *question,
		       struct ptd_place place)
{
	__auto_type slot = &keys->cache[(place.ip ^ place.ip >> CACHE_BITS) % (1u << CACHE_BITS)];
	struct ptd_source_frames frames;

	if (!ptd_question_shows(question, place))
		return 0;
	if (!place.sym)
		return 1;
	if (slot->ip != place.ip) {
		ptd_frames_at(question->debuginfo, question->capture, place, true, &frames);
		slot->ip = place.ip;
		slot->key = XXH64(frames.items, frames.count * sizeof(*frames.items), 0);
	}
	return slot->key;
}

static bool breaks_line(const struct ptd_step *event)
{
	return event->kind == PTD_STEP_GAP || event->kind == PTD_STEP_INTERRUPT ||
	       event->kind == PTD_STEP_ABORT;
}

/* A line may have begun in the period before. */
static enum ptd_status open_lines(struct ptd_lister *lister, struct ptd_error *err)
{
	lister->state = calloc(1, sizeof(struct line_state) + lister->question->engine->threads *
								      sizeof(struct line_keys));
	lister->next = ptd_period_before(lister->scope->ring, lister->first, 1);
	return lister->state ? PTD_OK : ptd_fail_memory(err);
}

static void close_lines(struct ptd_lister *lister)
{
	free(lister->state);
}

static bool follow(struct ptd_lister *lister, struct ptd_worker *worker)
{
	struct line_state *state = lister->state;
	struct line_keys *keys = &state->workers[worker->index];

	keys->before = state->last;
	for (size_t i = 0; i < worker->flow_count; i++) {
		const struct ptd_step **steps = worker->flows[i].steps.items, *last = NULL;

		for (size_t at = worker->flows[i].steps.count; at-- && !last;)
			last = steps[at]->count || breaks_line(steps[at]) ? steps[at] : NULL;
		if (last && last->count)
			state->last =
				key_of(keys, lister->question,
				       (struct ptd_place){ ptd_step_last_ip(last), last->sym });
		else if (last)
			state->last = 0;
	}
	return !worker->flow_count ||
	       worker->flows[worker->flow_count - 1].psb <= lister->scope->last;
}

static uint64_t emit_block(struct ptd_worker *worker, const struct ptd_step_cursor *cursor,
			   uint64_t last, struct ptd_sink *sink)
{
	struct line_keys *keys =
		&((struct line_state *)sink->lister->state)->workers[worker->index];
	const struct ptd_step *block = cursor->step;
	struct ptd_entry entry = { PTD_ENTRY_LINE, .when = cursor->when,
				   .insn = { block->ip, block } };

	for (unsigned int i = 0; i < block->count; i++) {
		uint64_t key;

		if (i)
			entry.insn.ip += ptd_blocks_insn_size(&worker->walker.blocks, block, i - 1,
							      entry.insn.ip);
		entry.pos = ptd_insn_pos(cursor, i);
		key = key_of(keys, sink->output.question,
			     (struct ptd_place){ entry.insn.ip, block->sym });
		if (key && key != last && ptd_lister_has(sink->lister, entry.pos, entry.when))
			ptd_sink_put(sink, &entry);
		last = key;
	}
	return last;
}

static void emit(struct ptd_worker *worker, struct ptd_sink *sink)
{
	uint64_t last = ((struct line_state *)sink->lister->state)->workers[worker->index].before;

	for (size_t i = 0; i < worker->flow_count; i++) {
		struct ptd_step_cursor cursor = { .flow = &worker->flows[i] };

		while (ptd_step_next(&cursor)) {
			if (cursor.step->count) {
				last = emit_block(worker, &cursor, last, sink);
			} else if (breaks_line(cursor.step)) {
				ptd_emit_event(&cursor, sink);
				last = 0;
			}
		}
	}
}

const struct ptd_entry_source ptd_line_entries = {
	.open = open_lines, .follow = follow, .close = close_lines, .emit = emit
};
