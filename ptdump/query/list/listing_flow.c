// SPDX-License-Identifier: GPL-2.0
/* The entries that come straight from the flow: instructions, branches and gaps. */
#include "query/list/entry_source.h"

/* -f and -X hide the gaps that are routine, and never those that hide something. */
static void emit_gap(const struct ptd_step_cursor *cursor, struct ptd_sink *sink)
{
	const struct ptd_question *question = sink->output.question;
	const struct ptd_step *gap = cursor->step;
	struct ptd_entry entry = { PTD_ENTRY_GAP, cursor->pos, cursor->when,
				   .gap = { gap->gap, { gap->ip, gap->sym }, gap->detail } };

	if ((gap->gap > PTD_GAP_FILTER || !question->query->only.count) &&
	    ptd_lister_has(sink->lister, entry.pos, entry.when) && ptd_sink_put(sink, &entry))
		ptd_question_note_gap(question, sink->output.ring, gap->gap);
}

static inline void emit_branch(const struct ptd_step_cursor *cursor, struct ptd_sink *sink)
{
	const struct ptd_step *step = cursor->step, *next = cursor->flow->steps.items[cursor->next];
	struct ptd_entry entry;

	entry.pos = step->count ? ptd_insn_pos(cursor, step->count - 1) : cursor->pos;
	if (!ptd_lister_has(sink->lister, entry.pos, cursor->when))
		return;
	entry.kind = PTD_ENTRY_BRANCH;
	entry.when = cursor->when;
	entry.branch.kind = step->kind;
	entry.branch.from = (struct ptd_place){ ptd_step_last_ip(step), step->sym };
	entry.branch.to = (struct ptd_place){ next->ip, next->sym };
	entry.branch.has_to = next->flags & PTD_STEP_HAS_IP;
	entry.branch.is_exception = step->kind == PTD_STEP_INTERRUPT &&
				    next->fn_kind == PTD_FN_EXCEPTION;
	ptd_sink_put(sink, &entry);
}

static bool is_taken(const struct ptd_step *step, const struct ptd_step *next)
{
	if (step->kind == PTD_STEP_CONDITIONAL || step->kind == PTD_STEP_VM_ENTRY)
		return next->ip != ptd_step_end(step);
	return (step->kind >= PTD_STEP_JUMP && step->kind <= PTD_STEP_FAR) ||
	       step->kind == PTD_STEP_INTERRUPT || step->kind == PTD_STEP_ABORT;
}

static bool shows_branch(const struct ptd_question *question, const struct ptd_step *step,
			 const struct ptd_step *next)
{
	struct ptd_place from = { ptd_step_last_ip(step), step->sym }, to = { next->ip, next->sym };

	return !question->matches ||
	       ptd_question_passes(question,
				   ptd_matches_at(question, from) | ptd_matches_at(question, to));
}

static void emit_branches(struct ptd_worker *worker, struct ptd_sink *sink)
{
	const struct ptd_question *question = sink->output.question;

	for (size_t i = 0; i < worker->flow_count; i++) {
		struct ptd_step_cursor cursor = { .flow = &worker->flows[i] };

		while (ptd_step_next(&cursor) && cursor.step->kind != PTD_STEP_END) {
			const struct ptd_step *next = cursor.flow->steps.items[cursor.next];

			if (cursor.step->kind == PTD_STEP_GAP)
				emit_gap(&cursor, sink);
			else if (is_taken(cursor.step, next) &&
				 shows_branch(question, cursor.step, next))
				emit_branch(&cursor, sink);
		}
	}
}

static void emit_block(const struct ptd_blocks *blocks, const struct ptd_step_cursor *cursor,
		       struct ptd_sink *sink)
{
	const struct ptd_question *question = sink->output.question;
	const struct ptd_step *block = cursor->step;
	struct ptd_entry entry = { PTD_ENTRY_INSN, .when = cursor->when,
				   .insn = { block->ip, block } };
	/* Tasks change only between blocks. */
	bool is_all_in = ptd_lister_has(sink->lister, ptd_insn_pos(cursor, 0), cursor->when) &&
			 ptd_lister_has(sink->lister, ptd_insn_pos(cursor, block->count - 1),
					cursor->when);

	if (is_all_in && !question->places && !sink->output.out && !sink->listing->wants) {
		sink->count += block->count;
		return;
	}
	for (unsigned int i = 0; i < block->count; i++) {
		if (i)
			entry.insn.ip += ptd_blocks_insn_size(blocks, block, i - 1, entry.insn.ip);
		entry.pos = ptd_insn_pos(cursor, i);
		if ((is_all_in || ptd_lister_has(sink->lister, entry.pos, entry.when)) &&
		    (!question->places ||
		     ptd_question_shows(question, (struct ptd_place){ entry.insn.ip, block->sym })))
			ptd_sink_put(sink, &entry);
	}
}

void ptd_emit_event(const struct ptd_step_cursor *cursor, struct ptd_sink *sink)
{
	const struct ptd_step *event = cursor->step;

	if (event->kind == PTD_STEP_GAP)
		emit_gap(cursor, sink);
	else if ((event->kind == PTD_STEP_INTERRUPT || event->kind == PTD_STEP_ABORT) &&
		 ptd_question_shows(sink->output.question,
				    (struct ptd_place){ event->ip, event->sym }))
		emit_branch(cursor, sink);
}

static void emit_insns(struct ptd_worker *worker, struct ptd_sink *sink)
{
	const struct ptd_question *question = sink->output.question;

	for (size_t i = 0; i < worker->flow_count; i++) {
		struct ptd_step_cursor cursor = { .flow = &worker->flows[i] };

		while (ptd_step_next(&cursor)) {
			if (!cursor.step->count)
				ptd_emit_event(&cursor, sink);
			else if (question->places ||
				 ptd_question_shows(question,
						    (struct ptd_place){ .sym = cursor.step->sym }))
				emit_block(&worker->walker.blocks, &cursor, sink);
		}
	}
}

const struct ptd_entry_source ptd_branch_entries = { .emit = emit_branches };
const struct ptd_entry_source ptd_insn_entries = { .emit = emit_insns };
