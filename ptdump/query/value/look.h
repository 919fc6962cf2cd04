/* SPDX-License-Identifier: GPL-2.0 */
/* What the questions about values share: where a view ends, and what an access means. */
#ifndef PTD_QUERY_VALUE_LOOK_H
#define PTD_QUERY_VALUE_LOOK_H

#include "query/question.h"

/* With -P, less what is assumed. */
static inline struct ptd_value ptd_shown_value(const struct ptd_question *question,
					       struct ptd_value value)
{
	if (question->query->only_proved)
		value.known = value.proved;
	return value;
}

static inline struct ptd_value ptd_assumed(struct ptd_value value)
{
	return (struct ptd_value){ value.bits, value.known, 0 };
}

static inline bool ptd_access_writes(const struct ptd_access *access)
{
	return access->kind != PTD_ACCESS_LOAD && access->kind != PTD_ACCESS_RELEASE;
}

/* Whether its bytes are known; with -P, proved. */
static inline bool ptd_access_is_placed(const struct ptd_question *question,
					const struct ptd_access *access)
{
	return question->query->only_proved ?
		       access->is_address_proved && access->is_length_proved :
		       !access->base && access->length != PTD_UNKNOWN_LENGTH;
}

/* One of unknown length counts for its first byte. */
static inline bool ptd_access_overlaps(const struct ptd_access *access, uint64_t address,
				       uint64_t size)
{
	uint64_t length = access->length == PTD_UNKNOWN_LENGTH ? 1 : access->length;

	return length && (access->address - address < size || address - access->address < length);
}

/* Gives @access its doubtful place if it has no other. False if that changes nothing. */
static inline bool ptd_access_take_doubtful(struct ptd_access *access)
{
	if ((!access->base && access->length != PTD_UNKNOWN_LENGTH) || !access->doubtful_length)
		return false;
	access->base = 0;
	access->address = access->doubtful_address;
	access->length = access->doubtful_length;
	return true;
}

/* What @access read or left in the @size bytes at @address, which has the same base. */
struct ptd_value ptd_access_value(const struct ptd_access *access, uint64_t address,
				  unsigned int size);
/* What the dump has there, as an assumption. Sets @lacks_page if that is why it is not known. */
struct ptd_value ptd_final_value(struct ptd_values *values, uint64_t address, unsigned int size,
				 bool *lacks_page);

/* The last record within @bound. False if there is none. */
bool ptd_point_within(struct ptd_values *values, const struct ptd_ring *ring,
		      struct ptd_bound bound, struct ptd_point *point);

/* The bytes that -w names. */
struct ptd_watched {
	uint64_t address;
	uint32_t size;
	bool is_per_cpu; /* each CPU has its own, at this offset */
};

/* Fails with PTD_NOT_FOUND unless just one variable has the name. */
enum ptd_status ptd_watched_find(struct ptd_watched *watched, const struct ptd_question *question,
				 struct ptd_error *err);

static inline uint64_t ptd_watched_address(const struct ptd_watched *watched,
					   const struct ptd_ring *ring)
{
	return watched->address + (watched->is_per_cpu ? ring->per_cpu : 0);
}

#endif
