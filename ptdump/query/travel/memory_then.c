// SPDX-License-Identifier: GPL-2.0
/* A byte has three witnesses: the CPU's last access to it, its next one, and the dump. */
#include "query/travel/memory_then.h"

#include "decode/value/future.h"

#define REACH_RECORDS (2 * PTD_WINDOW_INSNS)
/* So near, an access is believed by itself. Further off, another witness must agree. */
#define NEAR_RECORDS 100
/* After more stores to addresses that are not known, the dump alone counts only for globals. */
#define MAX_STRAYS 4
#define STACK_BYTES (16u << 10)
#define FIELD_BITS 12

struct witness {
	enum {
		UNSEEN,
		SILENT, /* the access says nothing of this moment */
		SPEAKS,
	} state;
	uint8_t value;
	bool is_proved, is_near;
	bool is_clear; /* no store that may have hit the byte comes between */
	bool is_stored_later; /* of `after`: by any CPU, at any time until the dump */
	uint32_t distance;
	struct ptd_when when;
};

struct inquiry {
	struct ptd_travel *travel;
	struct ptd_lane *lane;
	struct ptd_stop now;
	uint64_t address;
	size_t size;
	struct ptd_graded_byte *bytes;
	struct witness *before, *after;
	size_t strays; /* from now to the crash, on this CPU and on the one that crashed */
};

/* One way from the moment. */
struct access_walk {
	struct inquiry *inquiry;
	struct witness *witnesses;
	size_t unseen;
	uint32_t distance;
	bool is_forward;
	bool has_lost_stack; /* it has passed a store to a stack whose address is not known */
	/* The fields that were stored to through addresses that are not known, by a hash. */
	uint64_t strays[(1u << FIELD_BITS) / 64];
};

/* Code is as the dump has it, unless it is known to have changed since. */
static bool read_constant(const struct inquiry *inquiry, uint64_t address,
			  struct ptd_graded_byte *byte)
{
	const struct ptd_question *question = inquiry->travel->question;
	const struct ptd_history *history = question->engine->history;
	uint64_t since = inquiry->now.when.since;
	struct ptd_final_word word;

	if (ptd_code_read(&question->capture->code, address, &byte->value, 1)) {
		if (ptd_history_next_patch(history, address, 1, since) == PTD_TSC_NEVER &&
		    ptd_history_replaced(history, address) <= since)
			byte->grade = PTD_PROVED;
		return true;
	}
	if (!ptd_final_is_rodata(&question->values->memory, address))
		return false;
	word = ptd_final_word(&question->values->memory, address);
	byte->value = word.bits >> address % PTD_WORD * 8;
	byte->grade = word.is_constant ? PTD_PROVED : word.is_there ? PTD_ASSUMED : PTD_NOT_KNOWN;
	return true;
}

static unsigned int field_of(const struct ptd_sight *sight, const struct ptd_access *access)
{
	return (sight->record->opcode->memory.displacement * 16 + access->size) *
		       0x9e3779b97f4a7c15ull >>
	       (64 - FIELD_BITS);
}

/* Narrows the inquiry's bytes to those of a range. False if none is left. */
static bool clip(const struct inquiry *inquiry, uint64_t address, uint32_t length, size_t *first,
		 size_t *end)
{
	struct ptd_access range = { address, .length = length };

	if (!ptd_access_overlaps(&range, inquiry->address, inquiry->size))
		return false;
	*first = address - inquiry->address < inquiry->size ? address - inquiry->address : 0;
	*end = length == PTD_UNKNOWN_LENGTH ?
		       inquiry->size :
		       PTD_MIN(address + length - inquiry->address, inquiry->size);
	return true;
}

static void hear(struct access_walk *walk, const struct ptd_sight *sight, struct ptd_access access)
{
	const struct inquiry *inquiry = walk->inquiry;
	unsigned int field = field_of(sight, &access);
	bool is_mute;
	size_t first, end;

	if (access.base && access.kind == PTD_ACCESS_STORE && !access.is_on_stack)
		walk->strays[field / 64] |= 1ull << field % 64;
	walk->has_lost_stack |= access.base && access.is_on_stack;
	is_mute = ptd_access_take_doubtful(&access) ||
		  (walk->is_forward && access.kind != PTD_ACCESS_LOAD);
	if (access.base || !clip(inquiry, access.address, access.length, &first, &end))
		return;
	for (size_t i = first; i < end; i++) {
		struct ptd_value value = ptd_access_value(&access, inquiry->address + i, 1);

		if (walk->witnesses[i].state != UNSEEN)
			continue;
		walk->unseen--;
		walk->witnesses[i] = (struct witness){
			.state = value.known && !is_mute ? SPEAKS : SILENT,
			.value = value.bits,
			.is_proved = walk->is_forward && !walk->distance && value.proved &&
				     access.is_address_proved,
			.is_near = (access.is_on_stack && !walk->has_lost_stack) ||
				   walk->distance <= NEAR_RECORDS,
			.is_clear = access.is_on_stack ||
				    !(walk->strays[field / 64] >> field % 64 & 1),
			.distance = walk->distance,
			.when = ptd_record_when(sight->window, sight->record),
		};
	}
}

static void walk_from(struct inquiry *inquiry, struct ptd_point point, bool is_forward)
{
	struct ptd_values *values = inquiry->travel->question->values;
	struct access_walk walk = { inquiry, is_forward ? inquiry->after : inquiry->before,
				    inquiry->size, .is_forward = is_forward };
	uint32_t reach = inquiry->travel->question->query->only_proved ? is_forward : REACH_RECORDS;
	bool is_on = is_forward || ptd_point_back(values, &point);
	struct ptd_sight sight;

	for (;
	     is_on && walk.unseen && walk.distance < reach && ptd_point_look(values, point, &sight);
	     walk.distance++) {
		uint32_t first = sight.record->first_access,
			 count = sight.record[1].first_access - first;

		if (sight.record->kind == PTD_RECORD_GAP && sight.record->gap > PTD_GAP_GUEST)
			break;
		for (uint32_t i = 0; i < count; i++)
			hear(&walk, &sight,
			     sight.window->accesses
				     .items[first + (is_forward ? i : count - 1 - i)]);
		/* What follows the end is the crash's handling. */
		is_on = is_forward ? ptd_pos_before(ptd_record_pos(sight.window, sight.record),
						    inquiry->lane->end.stop.pos) &&
					     ptd_point_on(values, &point) :
				     ptd_point_back(values, &point);
	}
}

static void hear_later_stores(struct inquiry *inquiry, const struct ptd_later_stores *stores)
{
	const struct ptd_stop *now = &inquiry->now;
	size_t first, end;

	ptd_vec_for_each(store, &stores->all) {
		bool is_own = store->lane == inquiry->lane;
		bool may_follow = is_own ? !ptd_pos_before(store->pos, now->pos) :
					   store->when.by > now->when.since;

		inquiry->strays += !store->length && may_follow &&
				   (is_own || store->lane == inquiry->travel->first_leader) &&
				   ptd_pos_before(store->pos, store->lane->end.stop.pos);
		if (!clip(inquiry, store->address, store->length, &first, &end))
			continue;
		for (size_t i = first; i < end; i++) {
			struct witness *before = &inquiry->before[i], *after = &inquiry->after[i];

			after->is_stored_later |= may_follow;
			before->is_clear &= is_own || store->when.by <= before->when.since ||
					    store->when.since >= now->when.by;
			after->is_clear &= is_own || !may_follow || !after->distance ||
					   store->when.since >= after->when.by;
		}
	}
}

/* Below rsp nothing is kept. A CPU that ran on untraced changed its stack and its own variables. */
static bool was_overwritten_unseen(const struct inquiry *inquiry, struct ptd_value rsp,
				   uint64_t address)
{
	bool is_on_stack = ptd_value_is_known(rsp, PTD_WORD) && (address ^ rsp.bits) < STACK_BYTES;

	if (is_on_stack && address < rsp.bits)
		return true;
	ptd_vec_for_each(lane, &inquiry->travel->lanes) {
		const struct ptd_ring *ring = ptd_lane_ring(lane);

		if (!ptd_ring_crashed(inquiry->travel->question->capture, ring) &&
		    !lane->scope->ending.is_for_good &&
		    ((is_on_stack && lane == inquiry->lane) ||
		     ptd_future_is_own_variable(&(struct ptd_future){ .per_cpu = ring->per_cpu },
						address)))
			return true;
	}
	return false;
}

static bool agrees(const struct witness *witness, uint8_t value)
{
	return witness->state == SPEAKS && witness->value == value;
}

static bool is_believed(const struct witness *witness)
{
	return witness->state == SPEAKS && witness->is_clear && witness->is_near;
}

/* @dumped is NULL if the dump may not speak. Unless it @is_trusted, an access must agree with it. */
static struct ptd_graded_byte judge(const struct witness *before, const struct witness *after,
				    const uint8_t *dumped, bool is_trusted)
{
	if (is_believed(after) && (!is_believed(before) || after->distance <= before->distance))
		return (struct ptd_graded_byte){ after->value,
						 after->is_proved ? PTD_PROVED : PTD_ASSUMED };
	if (is_believed(before) || (before->state == SPEAKS && before->is_clear &&
				    after->is_clear && agrees(after, before->value)))
		return (struct ptd_graded_byte){ before->value, PTD_ASSUMED };
	if (dumped && (after->state == UNSEEN || agrees(after, *dumped)) &&
	    (before->state == SPEAKS ? before->value == *dumped : is_trusted))
		return (struct ptd_graded_byte){ *dumped, PTD_ASSUMED };
	return (struct ptd_graded_byte){ 0 };
}

static void inquire(struct inquiry *inquiry, struct ptd_later_stores *stores,
		    struct ptd_point point)
{
	struct ptd_travel *travel = inquiry->travel;
	struct ptd_values *values = travel->question->values;
	struct ptd_lane *lane = inquiry->lane;
	struct ptd_value rsp = ptd_spot_registers(travel, &lane->stand.spot).of[PTD_RSP];
	bool is_at_end = lane == travel->first_leader &&
			 !ptd_spot_before(&lane->stand.spot, &lane->end);
	bool reaches_dump = !travel->question->query->only_proved &&
			    ptd_later_stores_cover(stores, travel, lane) &&
			    ptd_values_reach_dump(values, ptd_lane_ring(lane));

	walk_from(inquiry, point, false);
	walk_from(inquiry, point, true);
	hear_later_stores(inquiry, stores);
	for (size_t i = 0; i < inquiry->size; i++) {
		uint64_t address = inquiry->address + i;
		struct ptd_final_word word = { 0 };
		uint8_t dumped;

		if (read_constant(inquiry, address, &inquiry->bytes[i]))
			continue;
		if (reaches_dump && !inquiry->after[i].is_stored_later &&
		    !was_overwritten_unseen(inquiry, rsp, address))
			word = ptd_final_word(&values->memory, address);
		dumped = word.bits >> address % PTD_WORD * 8;
		if (word.is_there && is_at_end && !inquiry->after[i].is_proved)
			inquiry->bytes[i] = (struct ptd_graded_byte){ dumped, PTD_ASSUMED };
		else
			inquiry->bytes[i] = judge(&inquiry->before[i], &inquiry->after[i],
						  word.is_there ? &dumped : NULL,
						  inquiry->strays <= MAX_STRAYS ||
							  address >= PTD_KERNEL_MAP);
	}
}

void ptd_memory_then(struct ptd_travel *travel, struct ptd_later_stores *stores,
		     struct ptd_lane *lane, uint64_t address, size_t size,
		     struct ptd_graded_byte *bytes)
{
	const struct ptd_spot *spot = &ptd_lane_stand(travel, lane)->spot;
	PTD_AUTO(ptd_free_ptr) struct witness *witnesses = calloc(2 * size + 1, sizeof(*witnesses));
	struct inquiry inquiry = { travel, lane,  spot->stop,	      address,
				   size,   bytes, .before = witnesses };
	bool is_constant = true;
	struct ptd_point point;

	memset(bytes, 0, size * sizeof(*bytes));
	if (!witnesses)
		return;
	inquiry.after = witnesses + size;
	for (size_t i = 0; i < size; i++)
		is_constant &= read_constant(&inquiry, address + i, &bytes[i]);
	if (!is_constant && ptd_spot_point(travel, spot, &point))
		inquire(&inquiry, stores, point);
	for (size_t i = 0; travel->question->query->only_proved && i < size; i++)
		bytes[i].grade = bytes[i].grade == PTD_PROVED ? PTD_PROVED : PTD_NOT_KNOWN;
}
