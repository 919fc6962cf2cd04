/* SPDX-License-Identifier: GPL-2.0 */
/* Picks, from a CPU's last moves, the calls that the summary shows. */
#ifndef PTD_QUERY_SUMMARY_LAST_CALLS_H
#define PTD_QUERY_SUMMARY_LAST_CALLS_H

#include "decode/stack/fold.h"

struct ptd_last_calls {
	struct ptd_call_lines lines;
	/* What is left out among them. */
	bool hides_deeper_calls, hides_interrupts, hides_scheduler;
};

struct ptd_call_reader;

/* NULL when memory is short. One reader serves ring after ring, which saves getting its memory. */
struct ptd_call_reader *ptd_call_reader_new(void);
void ptd_call_reader_free(struct ptd_call_reader **reader);

#define PTD_LAST_CALL_MOVES (PTD_FOLD_MOVES | PTD_MOVES(IRET))

void ptd_call_reader_restart(struct ptd_call_reader *reader);
void ptd_call_reader_take(struct ptd_call_reader *reader, const struct ptd_cpu *cpu,
			  const struct ptd_move *move);
/* Whether moves from before those that it took would change nothing. */
bool ptd_call_reader_has_all(const struct ptd_call_reader *reader);
/* The last @wanted lines of the task that @cpu ends in. False when memory is short. */
bool ptd_call_reader_pick(struct ptd_call_reader *reader, const struct ptd_cpu *cpu,
			  uint64_t wanted, bool with_scheduler, struct ptd_last_calls *calls);

#endif
