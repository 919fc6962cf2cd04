/* SPDX-License-Identifier: GPL-2.0 */
/* Lets several threads write the numbered parts of one text, which comes out in their order. */
#ifndef PTD_BASE_THREADS_TURNS_H
#define PTD_BASE_THREADS_TURNS_H

#include <pthread.h>

#include "base/out.h"

/* A part with more text than this waits for its turn, and writes what it has. */
#define PTD_MAX_HELD_TEXT (8u << 20)

struct ptd_turns {
	struct ptd_out *out; /* NULL if there is no text */
	atomic_bool is_over; /* no more text will be taken */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct ptd_waiting_text *waiting; /* `window` places */
	size_t window;
	uint64_t written; /* parts */
};

/* One thread's place in the order. */
struct ptd_turn {
	struct ptd_turns *turns;
	struct ptd_out *text;
	uint64_t part;
};

/* False when memory is short. */
bool ptd_turns_init(struct ptd_turns *turns, struct ptd_out *out, unsigned int threads);
void ptd_turns_fini(struct ptd_turns *turns);

/* Aims the text of @turn, which is empty, at its part. Every part from 0 on must be begun and ended. */
void ptd_turn_begin(struct ptd_turn *turn);
/* Leaves the text empty. If @is_last, that of later parts is dropped. */
void ptd_turn_end(struct ptd_turn *turn, bool is_last);

#endif
