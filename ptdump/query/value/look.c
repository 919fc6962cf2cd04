// SPDX-License-Identifier: GPL-2.0
/* What the questions about values share. */
#include "query/value/look.h"

#include <inttypes.h>

#include "decode/flow/locate.h"
#include "query/nearest.h"

struct ptd_value ptd_access_value(const struct ptd_access *access, uint64_t address,
				  unsigned int size)
{
	struct ptd_value found = { 0 };

	if (access->kind > PTD_ACCESS_FILL || access->length == PTD_UNKNOWN_LENGTH)
		return found;
	for (unsigned int i = 0; i < size; i++) {
		uint64_t offset = address + i - access->address;
		unsigned int byte = offset % access->size;

		if (offset >= access->length)
			continue;
		found.bits |= (access->value.bits >> 8 * byte & UINT8_MAX) << 8 * i;
		found.known |= (access->value.known >> byte & 1) << i;
		found.proved |= (access->value.proved >> byte & 1) << i;
	}
	return found;
}

struct ptd_value ptd_final_value(struct ptd_values *values, uint64_t address, unsigned int size,
				 bool *lacks_page)
{
	struct ptd_value found = { 0 };

	for (unsigned int i = 0; i < size; i++) {
		struct ptd_final_word word = ptd_final_word(&values->memory, address + i);

		found.bits |= (word.bits >> (address + i) % PTD_WORD * 8 & UINT8_MAX) << 8 * i;
		found.known |= word.is_there << i;
		found.proved |= word.is_constant << i;
	}
	*lacks_page = values->memory.dump && !ptd_value_is_known(found, size);
	return found;
}

bool ptd_point_within(struct ptd_values *values, const struct ptd_ring *ring,
		      struct ptd_bound bound, struct ptd_point *point)
{
	struct ptd_pos after = bound.pos;

	if (!ring->length)
		return false;
	if (values->status == PTD_OK)
		values->status = ptd_pos_past(values->engine, ring, bound, &after, &values->error);
	return ptd_point_before(values, ring, after, point);
}

static bool is_per_cpu(struct ptd_dump *dump, uint64_t address)
{
	uint64_t start, end;

	return !(address >> 63) ||
	       (dump && dump->symbol(dump, "__per_cpu_start", &start) &&
		dump->symbol(dump, "__per_cpu_end", &end) && address >= start && address < end);
}

enum ptd_status ptd_watched_find(struct ptd_watched *watched, const struct ptd_question *question,
				 struct ptd_error *err)
{
	const struct ptd_what *what = &question->query->what;
	const struct ptd_data_names *names = &question->capture->data_names;
	struct ptd_nearest nearest = { .wanted = what->name };
	struct ptd_dump *dump = question->values->memory.dump;
	uint64_t found = 0;
	bool is_found = false;

	*watched = (struct ptd_watched){ what->number, .size = what->size };
	if (what->kind == PTD_WHAT_ADDRESS)
		return PTD_OK;
	ptd_vec_for_each(entry, &names->table) {
		const char *name = ptd_data_name(names, entry);

		if (name && strcmp(name, what->name) != 0) {
			ptd_nearest_add(&nearest, name);
		} else if (name && is_found && found != entry->addr) {
			return ptd_fail(
				err, PTD_NOT_FOUND,
				"-w: several variables are named %s; give the address, such as %" PRIx64
				" or %" PRIx64,
				what->name, found, (uint64_t)entry->addr);
		} else if (name) {
			is_found = true;
			found = entry->addr;
		}
	}
	if (!is_found && !(dump && dump->symbol(dump, what->name, &found))) {
		ptd_error_set(err, "-w: no variable is named %s", what->name);
		ptd_nearest_tell(&nearest, err);
		return PTD_NOT_FOUND;
	}
	watched->address += found;
	watched->is_per_cpu = is_per_cpu(dump, found);
	return PTD_OK;
}
