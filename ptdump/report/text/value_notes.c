// SPDX-License-Identifier: GPL-2.0
/* Says what limited the values that a question has shown. */
#include "report/text/value_notes.h"

#include "report/text/format.h"

static void warn_of_memory(const struct ptd_question *question, const struct ptd_ring *ring)
{
	const struct ptd_host *host = question->engine->host;
	const struct ptd_dump *dump = question->values->memory.dump;

	if (!dump)
		ptd_warn(
			host,
			"a saved folder has %s, so fewer values are known; the vmcore would give more",
			question->capture->is_shared ? "no memory, and this one no registers" :
						       "next to none of the kernel's memory");
	else if (!ptd_values_reach_dump(question->values, ring))
		ptd_warn(
			host,
			"the kernel ran on after the trace ended, so nothing is assumed from its writable memory");
}

void ptd_warn_of_values(const struct ptd_question *question)
{
	const struct ptd_host *host = question->engine->host;
	const struct ptd_ring_values *all = question->values->rings, *first = NULL,
				     *unanchored = NULL;
	bool has_passed_limit = false;
	size_t unanchored_count = 0;
	char pos[PTD_POS_SIZE];

	for (const struct ptd_ring_values *one = all;
	     all && one < all + question->capture->rings.count; one++) {
		if (!one->is_open)
			continue;
		if (one->is_contradicted)
			ptd_warn(
				host,
				"proved values contradict each other at %s, so none is shown near there; the dump is damaged, or ptdump has a bug",
				ptd_pos_text(pos, one->ring, one->contradiction));
		first = first ?: one;
		has_passed_limit |= one->has_passed_limit &&
				    ptd_values_reach_dump(question->values, one->ring);
		unanchored_count += !one->anchors.count;
		if (!one->anchors.count &&
		    (!unanchored || ptd_ring_crashed(question->capture, one->ring)))
			unanchored = one;
	}
	if (!ptd_query_is_of_values(question->query) || !question->scopes.count)
		return;
	warn_of_memory(question, first ? first->ring : question->scopes.items[0].ring);
	if (unanchored)
		ptd_warn(
			host,
			"%s %s%s: no saved registers can be tied to the trace, so fewer values are known",
			unanchored->ring->cpu < 0 ? "ring" : "CPU", unanchored->ring->name,
			unanchored_count > 1 ? " and others" : "");
	if (has_passed_limit)
		ptd_warn(
			host,
			"before a CPU's last %u instructions nothing is assumed from the dump's writable memory, as too much would be wrong",
			PTD_ASSUMING_WINDOWS * PTD_WINDOW_INSNS);
}
