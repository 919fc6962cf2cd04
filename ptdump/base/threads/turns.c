// SPDX-License-Identifier: GPL-2.0
/* A part that ends before its turn leaves its text, for the thread that ends the part before it. */
#include "base/threads/turns.h"

#include <errno.h>

/* Each thread may run this many parts ahead of the one being written. */
#define PARTS_AHEAD 2

struct ptd_waiting_text {
	__typeof__(((struct ptd_out *)0)->text) text;
	uint64_t part;
	bool is_ready, is_last;
};

bool ptd_turns_init(struct ptd_turns *turns, struct ptd_out *out, unsigned int threads)
{
	*turns = (struct ptd_turns){ .out = out,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER,
				     .window = (size_t)threads * PARTS_AHEAD };
	turns->waiting = calloc(turns->window, sizeof(*turns->waiting));
	return turns->waiting;
}

void ptd_turns_fini(struct ptd_turns *turns)
{
	for (size_t i = 0; turns->waiting && i < turns->window; i++)
		ptd_vec_fini(&turns->waiting[i].text);
	free(turns->waiting);
}

/* Takes the lock, once fewer than @ahead parts before that of @turn are still to be written. */
static void wait_within(const struct ptd_turn *turn, size_t ahead)
{
	struct ptd_turns *turns = turn->turns;

	pthread_mutex_lock(&turns->lock);
	while (turn->part - turns->written >= ahead)
		pthread_cond_wait(&turns->changed, &turns->lock);
}

/* Only for the thread that has the part whose turn it is. */
static void write_text(struct ptd_turns *turns, const char *bytes, size_t len)
{
	if (turns->is_over || !turns->out)
		return;
	ptd_out_write(turns->out, bytes, len);
	turns->is_over = turns->out->error;
}

static int drain_early(struct ptd_out *text, const char *bytes, size_t len)
{
	struct ptd_turn *turn = text->ctx;
	struct ptd_turns *turns = turn->turns;

	wait_within(turn, 1);
	pthread_mutex_unlock(&turns->lock);
	write_text(turns, bytes, len);
	return turns->is_over ? turns->out->error ?: ECANCELED : 0;
}

void ptd_turn_begin(struct ptd_turn *turn)
{
	turn->text->drain = drain_early;
	turn->text->drain_at = PTD_MAX_HELD_TEXT;
	turn->text->ctx = turn;
	turn->text->name = turn->turns->out ? turn->turns->out->name : NULL;
	turn->text->error = 0;
}

/* Writes @part, which is next in line, letting go of the lock meanwhile. */
static void write_part(struct ptd_turns *turns, struct ptd_waiting_text *part)
{
	pthread_mutex_unlock(&turns->lock);
	write_text(turns, part->text.items, part->text.count);
	pthread_mutex_lock(&turns->lock);
	turns->is_over = turns->is_over || part->is_last;
	turns->written++;
	part->text.count = 0;
	part->is_ready = false;
	pthread_cond_broadcast(&turns->changed);
}

/* The place of the part whose turn it is, or NULL. */
static struct ptd_waiting_text *find_next(const struct ptd_turns *turns)
{
	for (size_t i = 0; i < turns->window; i++)
		if (turns->waiting[i].is_ready && turns->waiting[i].part == turns->written)
			return &turns->waiting[i];
	return NULL;
}

void ptd_turn_end(struct ptd_turn *turn, bool is_last)
{
	struct ptd_turns *turns = turn->turns;
	struct ptd_waiting_text own = { turn->text->text, turn->part, true, is_last };
	struct ptd_waiting_text *place = turns->waiting;

	wait_within(turn, turns->window);
	if (turn->part == turns->written) {
		write_part(turns, &own);
		while ((place = find_next(turns)))
			write_part(turns, place);
	} else {
		/* The first that is free, so that few buffers go round, and stay in the CPU's cache. */
		while (place->is_ready)
			place++;
		PTD_SWAP(own, *place);
	}
	pthread_mutex_unlock(&turns->lock);
	turn->text->text = own.text;
}
