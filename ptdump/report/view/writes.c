// SPDX-License-Identifier: GPL-2.0
/* The writes view: the stores to some bytes, in order of time, each with its task and stack. */
#include "query/value/writes.h"

#include <inttypes.h>

#include "report/json/data.h"
#include "report/json/stacks.h"
#include "report/text/backtrace.h"
#include "report/text/value_words.h"
#include "report/view/views.h"

#define MAX_ROWS 12

static void write_text(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_write *write, const struct ptd_backtrace *trace)
{
	const struct ptd_ring *ring = write->scope->ring;
	char *at = ptd_out_begin(out, sizeof(struct ptd_stamp) + PTD_POS_SIZE);

	if (at)
		ptd_out_end(out, ptd_put_stamp(at, &(struct ptd_stamp){ 0 }, question->capture,
					       ring, write->when.since, write->pos));
	ptd_out_blamed_place(out, question->capture, write->place);
	ptd_out_puts(out, " on ");
	ptd_out_ring(out, ring);
	ptd_out_puts(out, ", task ");
	ptd_out_task(out, &trace->task);
	ptd_out_puts(out, write->pos.key % 2 ? ": " : ", as it was interrupted: ");
	ptd_out_access(out, question, &write->access);
	ptd_out_puts(out, write->is_doubtful ? PTD_DOUBTFUL_TEXT "\n" : "\n");
	ptd_backtrace_write(out, question, trace, MAX_ROWS);
}

static void write_json(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_write *write, const struct ptd_backtrace *trace)
{
	const struct ptd_ring *ring = write->scope->ring;
	json_t *head = json_pack("{sb so so so so}", "doubtful", write->is_doubtful, "cpu",
				 ptd_json_cpu(ring), "time",
				 ptd_json_time(question->capture, write->when.since), "position",
				 ptd_json_position(ring, write->pos), "at",
				 ptd_json_place(question->capture, write->place));

	ptd_json_write_entry(
		out, "write",
		ptd_json_join(ptd_json_join(head, ptd_json_access(question, &write->access)),
			      ptd_json_backtrace(question, trace, UINT64_MAX)));
}

/* A store may lie in any gap that hides the kernel's code. */
static uint32_t find_gaps(const struct ptd_question *question)
{
	uint32_t gaps = 0;

	ptd_vec_for_each(scope, &question->scopes)
		gaps |= ptd_question_shown_gaps(question, scope->ring);
	return gaps & ~0u << PTD_GAP_FILTER;
}

static void write_totals(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_writes *writes, bool lacks_page)
{
	if (!writes->all.count)
		ptd_out_puts(out, "-- no store is known to have hit it\n");
	if (writes->has_more)
		ptd_out_puts(out, "-- there are earlier ones; -n all shows them\n");
	ptd_out_printf(
		out,
		"-- %" PRIu64 " of the %" PRIu64
		" stores that were searched have no %s address, and may have hit it too; %" PRIu64
		" of those are to a stack\n",
		writes->unplaced, writes->stores, question->query->only_proved ? "proved" : "known",
		writes->unplaced_on_stack);
	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (find_gaps(question) >> gap & 1)
			ptd_out_printf(out, "-- one may lie in a gap: %s\n", ptd_gaps[gap].text);
	if (lacks_page)
		ptd_out_puts(out, "-- the dump lacks that page\n");
}

enum ptd_status ptd_view_writes(const struct ptd_question *question, struct ptd_out *out,
				struct ptd_error *err)
{
	PTD_AUTO(ptd_writes_fini) struct ptd_writes writes = { 0 };
	PTD_AUTO(ptd_cursor_fini) struct ptd_cursor cursor = { 0 };
	bool lacks_page = false;

	PTD_TRY(ptd_writes_read(&writes, question, err));
	ptd_vec_for_each(write, &writes.all) {
		PTD_TRY(ptd_seek_insn(&cursor, question, write->scope->ring, write->pos, err));
		(question->query->json ? write_json : write_text)(out, question, write,
								  &cursor.trace);
	}
	if (!writes.watched.is_per_cpu)
		ptd_final_value(question->values, writes.watched.address, 1, &lacks_page);
	if (!question->query->json) {
		write_totals(out, question, &writes, lacks_page);
		return PTD_OK;
	}
	ptd_json_write_entry(out, "searched",
			     json_pack("{sI sI sI sb sb so}", "stores", (json_int_t)writes.stores,
				       "unknown_address_stores", (json_int_t)writes.unplaced,
				       "unknown_stack_stores", (json_int_t)writes.unplaced_on_stack,
				       "has_earlier", writes.has_more, "page_missing", lacks_page,
				       "gaps", ptd_json_gaps(find_gaps(question))));
	return PTD_OK;
}
