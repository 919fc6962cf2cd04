/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every CPU standing at one moment of the trace. One of them leads, and the others follow by time.
 * Instructions are in one order across CPUs: by their earliest time, then by ring, then by position.
 */
#ifndef PTD_QUERY_TRAVEL_TRAVEL_H
#define PTD_QUERY_TRAVEL_TRAVEL_H

#include "decode/stack/reel.h"
#include "query/value/look.h"

enum ptd_presence {
	PTD_PRESENT,
	PTD_AWAY, /* in a gap. It is shown at its last instruction before that */
	PTD_NOT_YET, /* its trace begins later. It is shown at its first instruction */
};

/* Where one CPU is. */
struct ptd_stand {
	struct ptd_spot spot;
	/* A search goes back from before the first of these, and on from the second. */
	struct ptd_pos behind, ahead;
	enum ptd_presence presence;
	enum ptd_gap away_for;
	uint64_t placed_at, wanted_at; /* the times that a follower is placed by; 0 for a leader */
};

struct ptd_lane {
	const struct ptd_scope *scope;
	struct ptd_spot end;
	struct ptd_stand stand; /* see ptd_lane_stand() */
};

/* Starts zeroed. */
struct ptd_travel {
	const struct ptd_question *question;
	struct ptd_reels reels;
	PTD_VEC(struct ptd_lane) lanes; /* the scopes in which any instruction ran */
	struct ptd_lane *first_leader; /* that of the crash, or of -e */
};

/* Puts each CPU at the end of its scope. Release @travel even after a failure. */
enum ptd_status ptd_travel_open(struct ptd_travel *travel, const struct ptd_question *question,
				struct ptd_error *err);
void ptd_travel_fini(struct ptd_travel *travel);
/* The first failure sticks, and from then on nothing is found. */
enum ptd_status ptd_travel_verdict(const struct ptd_travel *travel, struct ptd_error *err);

/* A follower is placed only when it is looked at. */
const struct ptd_stand *ptd_lane_stand(struct ptd_travel *travel, struct ptd_lane *lane);
/* Moves that CPU alone, to a spot at which it can stand, but no further than its end. */
void ptd_lane_put(struct ptd_lane *lane, const struct ptd_spot *spot);
/* Makes the others follow @leader, if its time is known. */
void ptd_travel_follow(struct ptd_travel *travel, const struct ptd_lane *leader);
/* The spot of a position as views print it. Fails with PTD_NOT_FOUND if there is none. */
enum ptd_status ptd_travel_find(struct ptd_travel *travel, struct ptd_ring_id ring,
				struct ptd_pos pos, struct ptd_lane **lane, struct ptd_spot *spot,
				struct ptd_error *err);

/* The record of what is about to happen at @spot. */
bool ptd_spot_point(const struct ptd_travel *travel, const struct ptd_spot *spot,
		    struct ptd_point *point);
/* With -P, these leave out what is assumed. The second is for the way into a stack's entry. */
struct ptd_register_values ptd_spot_registers(const struct ptd_travel *travel,
					      const struct ptd_spot *spot);
struct ptd_register_values ptd_caller_registers(const struct ptd_travel *travel,
						const struct ptd_ring *ring,
						const struct ptd_stack_entry *entry);

static inline const struct ptd_ring *ptd_lane_ring(const struct ptd_lane *lane)
{
	return lane->scope->ring;
}

static inline struct ptd_pos ptd_pos_next(struct ptd_pos pos)
{
	return (struct ptd_pos){ pos.psb, pos.key + 1 };
}

#endif
