// SPDX-License-Identifier: GPL-2.0
/* Reads each ring's stores backward, from a little after its end. */
#include "query/travel/later_stores.h"

/* The crash's own handling changes memory too, as far as the trace goes on to show. */
#define RECORDS_PAST_END (PTD_WINDOW_INSNS / 2)
#define MAX_RING_RECORDS (RECORDS_PAST_END + PTD_ASSUMING_WINDOWS * PTD_WINDOW_INSNS)
#define MAX_RECORDS (16 * MAX_RING_RECORDS)

void ptd_later_stores_fini(struct ptd_later_stores *stores)
{
	ptd_vec_fini(&stores->all);
	free(stores->readers);
}

static void take_record(struct ptd_later_stores *stores, struct ptd_travel *travel,
			const struct ptd_lane *lane, struct ptd_store_reader *reader)
{
	struct ptd_sight sight;
	struct ptd_when when;

	if (!ptd_point_look(travel->question->values, reader->point, &sight))
		return;
	when = ptd_record_when(sight.window, sight.record);
	reader->pos = ptd_record_pos(sight.window, sight.record);
	reader->by = when.by;
	reader->records++;
	stores->records++;
	ptd_for_each_access(one, sight.window, sight.record) {
		struct ptd_access access = *one;

		ptd_access_take_doubtful(&access);
		if (access.base)
			access.length = 0;
		if (access.kind != PTD_ACCESS_LOAD &&
		    !ptd_vec_push(&stores->all,
				  (struct ptd_later_store){ access.address, access.length, lane,
							    reader->pos, when }))
			travel->reels.status = ptd_fail_memory(&travel->reels.error);
	}
}

static void begin(struct ptd_later_stores *stores, struct ptd_travel *travel,
		  const struct ptd_lane *lane, struct ptd_store_reader *reader)
{
	reader->has_begun = true;
	reader->is_over = !ptd_spot_point(travel, &lane->end, &reader->point);
	if (reader->is_over)
		return;
	for (int i = 0; i < RECORDS_PAST_END; i++)
		ptd_point_on(travel->question->values, &reader->point);
	take_record(stores, travel, lane, reader);
}

/* Returns whether it has come to the moment of @now. */
static bool read_back(struct ptd_later_stores *stores, struct ptd_travel *travel,
		      const struct ptd_lane *lane, const struct ptd_spot *now)
{
	struct ptd_store_reader *reader = &stores->readers[lane - travel->lanes.items];
	bool is_own = ptd_lane_ring(lane) == now->ring;
	bool is_needed = is_own || lane == travel->first_leader;

	if (!is_own && now->stop.when.since == PTD_TSC_UNKNOWN)
		return false;
	if (!reader->has_begun && (is_needed || stores->records < MAX_RECORDS))
		begin(stores, travel, lane, reader);
	while (!reader->records || (is_own ? ptd_pos_before(now->stop.pos, reader->pos) :
					     reader->by > now->stop.when.since)) {
		if (reader->is_over || reader->records >= MAX_RING_RECORDS ||
		    (!is_needed && stores->records >= MAX_RECORDS))
			return false;
		reader->is_over = !ptd_point_back(travel->question->values, &reader->point);
		if (!reader->is_over)
			take_record(stores, travel, lane, reader);
	}
	return true;
}

bool ptd_later_stores_cover(struct ptd_later_stores *stores, struct ptd_travel *travel,
			    struct ptd_lane *lane)
{
	const struct ptd_spot *now = &ptd_lane_stand(travel, lane)->spot;
	struct ptd_point point;

	stores->readers = stores->readers ?: calloc(travel->lanes.count, sizeof(*stores->readers));
	if (!stores->readers) {
		travel->reels.status = ptd_fail_memory(&travel->reels.error);
		return false;
	}
	/* With -e, the end itself may lie too far back. */
	if (!ptd_spot_point(travel, &travel->first_leader->end, &point) || point.window > 0 ||
	    !read_back(stores, travel, travel->first_leader, now) ||
	    !read_back(stores, travel, lane, now))
		return false;
	ptd_vec_for_each(other, &travel->lanes)
		read_back(stores, travel, other, now);
	return true;
}
