// SPDX-License-Identifier: GPL-2.0
/* Places each CPU: at its end, where it is put, or at the time of another. */
#include "query/travel/travel.h"

#include "decode/flow/locate.h"

void ptd_travel_fini(struct ptd_travel *travel)
{
	ptd_reels_fini(&travel->reels);
	ptd_vec_fini(&travel->lanes);
}

enum ptd_status ptd_travel_verdict(const struct ptd_travel *travel, struct ptd_error *err)
{
	if (travel->reels.status != PTD_OK)
		*err = travel->reels.error;
	return ptd_values_verdict(travel->question->values, travel->reels.status, err);
}

static struct ptd_stand stand_at(const struct ptd_spot *spot)
{
	return (struct ptd_stand){ *spot, spot->stop.pos, .ahead = ptd_pos_next(spot->stop.pos) };
}

/* Where a CPU is once all within @bound has run. False if no instruction of its ever ran. */
static bool stand_past(struct ptd_travel *travel, const struct ptd_ring *ring,
		       struct ptd_bound bound, struct ptd_stand *stand)
{
	struct ptd_reels *reels = &travel->reels;
	struct ptd_spot last;
	struct ptd_pos cut;
	bool has_last;

	reels->status = reels->status ?:
					ptd_pos_past(reels->engine, ring, bound, &cut, &reels->error);
	if (reels->status != PTD_OK)
		return false;
	*stand = (struct ptd_stand){ .behind = cut, .ahead = cut };
	has_last = ptd_spot_find_stand(reels, ring, cut, PTD_BACKWARD, &last);
	if (!has_last) {
		stand->presence = PTD_NOT_YET;
		return ptd_spot_find_stand(reels, ring, cut, PTD_FORWARD, &stand->spot);
	}
	stand->spot = last;
	while (ptd_spot_move(reels, &last, PTD_FORWARD)) {
		if (ptd_stop_is_stand(&last.stop)) {
			stand->spot = last;
			break;
		}
		if (last.stop.kind == PTD_STOP_GAP && !ptd_gaps[last.stop.gap].is_remark) {
			stand->presence = ptd_pos_before(last.stop.pos, cut) ? PTD_AWAY :
									       PTD_PRESENT;
			stand->away_for = last.stop.gap;
			break;
		}
	}
	return true;
}

/* The instruction that a position names, or the interrupt that closes its period. */
static bool find_named(struct ptd_travel *travel, const struct ptd_ring *ring, struct ptd_pos pos,
		       struct ptd_spot *spot)
{
	return (!pos.psb || ptd_is_psb(ring, pos.psb)) &&
	       ptd_spot_find_stand(&travel->reels, ring, (struct ptd_pos){ pos.psb, pos.key + 2 },
				   PTD_BACKWARD, spot) &&
	       !ptd_pos_before(spot->stop.pos, pos);
}

/* A scope that ends with a fault or a call takes in the way there, and so the CPU stands there. */
static bool find_end(struct ptd_travel *travel, struct ptd_lane *lane)
{
	const struct ptd_query *query = travel->question->query;
	const struct ptd_scope *scope = lane->scope;
	const struct ptd_frame *frame = &scope->ending.frame;
	struct ptd_spot spot;
	bool is_exact;

	if (query->has_end && !ptd_ring_id_compare(scope->ring->id, query->end_ring))
		is_exact = find_named(travel, scope->ring,
				      (struct ptd_pos){ query->end_psb, 2 * query->end_count },
				      &spot);
	else
		is_exact = ptd_ending_has_frame(&scope->ending) && !query->has_end &&
			   !query->to_trace_end &&
			   ptd_within(scope->end, frame->pos, frame->when) &&
			   ptd_spot_find_stand(&travel->reels, scope->ring, frame->pos, PTD_FORWARD,
					       &spot);
	if (is_exact)
		lane->stand = stand_at(&spot);
	else if (!stand_past(travel, scope->ring, scope->end, &lane->stand))
		return false;
	lane->end = lane->stand.spot;
	return true;
}

static bool leads_at_first(const struct ptd_question *question, const struct ptd_ring *ring)
{
	return question->query->has_end ?
		       !ptd_ring_id_compare(ring->id, question->query->end_ring) :
		       ptd_ring_crashed(question->capture, ring);
}

enum ptd_status ptd_travel_open(struct ptd_travel *travel, const struct ptd_question *question,
				struct ptd_error *err)
{
	size_t leader = 0;

	travel->question = question;
	travel->reels = (struct ptd_reels){ question->indexes, .engine = question->engine };
	question->values->seeks_stores = !question->query->only_proved;
	ptd_vec_for_each(scope, &question->scopes) {
		struct ptd_lane lane = { .scope = scope };

		if (!scope->ring->length || !find_end(travel, &lane))
			continue;
		if (leads_at_first(question, scope->ring))
			leader = travel->lanes.count;
		if (!ptd_vec_push(&travel->lanes, lane))
			return ptd_fail_memory(err);
	}
	PTD_TRY(ptd_travel_verdict(travel, err));
	if (!travel->lanes.count)
		return ptd_fail(err, PTD_NO_TRACE,
				"the trace shows no instruction of the kernel's");
	travel->first_leader = &travel->lanes.items[leader];
	/* A ring that does not reach the crash was not cut there. */
	ptd_vec_for_each(lane, &travel->lanes)
		if (lane != travel->first_leader && lane->scope->reach != PTD_REACHES_CRASH)
			lane->stand.wanted_at = travel->first_leader->end.stop.when.since;
	return PTD_OK;
}

const struct ptd_stand *ptd_lane_stand(struct ptd_travel *travel, struct ptd_lane *lane)
{
	struct ptd_bound bound = lane->scope->end;
	uint64_t wanted = lane->stand.wanted_at;
	struct ptd_stand stand;

	bound.tsc = PTD_MIN(bound.tsc, wanted);
	if (wanted != lane->stand.placed_at &&
	    stand_past(travel, ptd_lane_ring(lane), bound, &stand)) {
		lane->stand = ptd_spot_before(&lane->end, &stand.spot) ? stand_at(&lane->end) :
									 stand;
		lane->stand.placed_at = lane->stand.wanted_at = wanted;
	}
	return &lane->stand;
}

void ptd_lane_put(struct ptd_lane *lane, const struct ptd_spot *spot)
{
	lane->stand = stand_at(ptd_spot_before(&lane->end, spot) ? &lane->end : spot);
}

void ptd_travel_follow(struct ptd_travel *travel, const struct ptd_lane *leader)
{
	uint64_t now = leader->stand.spot.stop.when.since;

	ptd_vec_for_each(lane, &travel->lanes)
		if (lane != leader && now != PTD_TSC_UNKNOWN)
			lane->stand.wanted_at = now + (lane < leader);
}

enum ptd_status ptd_travel_find(struct ptd_travel *travel, struct ptd_ring_id ring,
				struct ptd_pos pos, struct ptd_lane **lane, struct ptd_spot *spot,
				struct ptd_error *err)
{
	char name[PTD_RING_NAME_SIZE];

	*lane = NULL;
	ptd_vec_for_each(one, &travel->lanes)
		if (!ptd_ring_id_compare(ptd_lane_ring(one)->id, ring))
			*lane = one;
	if (!*lane)
		return ptd_fail(err, PTD_NOT_FOUND, "no thread has the trace of %s %s",
				ring.kind == PTD_RING_OF_CPU ? "CPU" : "ring",
				ptd_ring_id_write(name, ring));
	if (ptd_pos_before((*lane)->end.stop.pos, pos) && pos.psb < ptd_lane_ring(*lane)->length &&
	    !travel->question->query->to_trace_end)
		return ptd_fail(
			err, PTD_NOT_FOUND,
			"that lies past the end of this session; one with -a goes on to the trace's end");
	if (!find_named(travel, ptd_lane_ring(*lane), pos, spot))
		return ptd_fail(err, PTD_NOT_FOUND,
				"the trace has no instruction at that position");
	return PTD_OK;
}

bool ptd_spot_point(const struct ptd_travel *travel, const struct ptd_spot *spot,
		    struct ptd_point *point)
{
	return ptd_point_at(travel->question->values, spot->ring, spot->stop.pos,
			    spot->stop.place.ip, point);
}

static struct ptd_register_values registers_at(const struct ptd_travel *travel,
					       struct ptd_point point, bool is_after)
{
	struct ptd_register_values registers = { 0 };
	struct ptd_sight sight;

	if (ptd_point_look(travel->question->values, point, &sight))
		ptd_registers_before(sight.window, sight.record + is_after, &registers);
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		registers.of[reg] = ptd_shown_value(travel->question, registers.of[reg]);
	return registers;
}

struct ptd_register_values ptd_spot_registers(const struct ptd_travel *travel,
					      const struct ptd_spot *spot)
{
	struct ptd_point point;

	return ptd_spot_point(travel, spot, &point) ? registers_at(travel, point, false) :
						      (struct ptd_register_values){ 0 };
}

struct ptd_register_values ptd_caller_registers(const struct ptd_travel *travel,
						const struct ptd_ring *ring,
						const struct ptd_stack_entry *entry)
{
	struct ptd_values *values = travel->question->values;
	bool is_call = entry[1].left_by < PTD_FRAME_INTERRUPT;
	struct ptd_point point;

	if ((entry->entered.psb || entry->entered.key) &&
	    (is_call ? ptd_point_before(values, ring, entry->entered, &point) :
		       ptd_point_at(values, ring, entry->entered, entry[1].at.ip, &point)))
		return registers_at(travel, point, is_call);
	return (struct ptd_register_values){ 0 };
}
