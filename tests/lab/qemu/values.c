// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers the registers before each of a ring's last instructions, and their loads and stores.
 * docs/lab.md describes the file.
 */
#include "unit.h"
#include "exec/helper-proto.h"

/* The oldest chunk is dropped whole, so each begins with every register. */
#define CHUNK_INSTRUCTIONS 65536
#define CHUNKS 64

#define IS_STORE 0x80

struct pt_values {
	GQueue chunks;
	uint64_t first_index;
	uint64_t registers[CPU_NB_REGS];
};

struct pt_values *pt_values_new(void)
{
	return g_new0(struct pt_values, 1);
}

void pt_values_begin(struct pt_unit *pt)
{
	memcpy(pt->effects.registers, pt->env->regs, sizeof(pt->effects.registers));
	pt->effects.count = 0;
}

void helper_pt_address(CPUX86State *env, target_ulong address)
{
	if (env->hflags & HF_PT_MASK)
		pt_unit_of(env)->effects.address = address;
}

void helper_pt_access(CPUX86State *env, uint64_t value, uint32_t size, uint32_t is_store)
{
	struct pt_effects *effects = env->hflags & HF_PT_MASK ? &pt_unit_of(env)->effects : NULL;

	if (!effects || effects->count == PT_ACCESSES)
		return;
	effects->accesses[effects->count].size = size | (is_store ? IS_STORE : 0);
	effects->accesses[effects->count].address = effects->address;
	effects->accesses[effects->count++].value = extract64(value, 0, 8 * size);
}

void helper_pt_access32(CPUX86State *env, uint32_t value, uint32_t size, uint32_t is_store)
{
	helper_pt_access(env, value, size, is_store);
}

static void begin_chunk(struct pt_values *values)
{
	g_queue_push_tail(&values->chunks, g_byte_array_new());
	if (values->chunks.length > CHUNKS) {
		g_byte_array_unref(g_queue_pop_head(&values->chunks));
		values->first_index += CHUNK_INSTRUCTIONS;
	}
}

void pt_values_retire(struct pt_values *values, const struct pt_effects *effects, uint64_t index)
{
	uint8_t record[3 + sizeof(*effects)], *end = record + 3;
	bool whole = index % CHUNK_INSTRUCTIONS == 0;
	unsigned int changed = 0;

	if (whole)
		begin_chunk(values);
	for (int n = 0; n < CPU_NB_REGS; n++) {
		if (whole || values->registers[n] != effects->registers[n]) {
			changed |= 1u << n;
			values->registers[n] = effects->registers[n];
			end = mempcpy(end, &values->registers[n], sizeof(uint64_t));
		}
	}
	stw_le_p(record, changed);
	record[2] = effects->count;
	end = mempcpy(end, effects->accesses, effects->count * sizeof(effects->accesses[0]));
	g_byte_array_append(values->chunks.tail->data, record, end - record);
}

void pt_values_write(FILE *file, const struct pt_values *values, uint64_t first)
{
	int64_t index = values->first_index - first;

	fwrite(&index, sizeof(index), 1, file);
	for (const GList *link = values->chunks.head; link; link = link->next) {
		const GByteArray *chunk = link->data;

		fwrite(chunk->data, 1, chunk->len, file);
	}
}
