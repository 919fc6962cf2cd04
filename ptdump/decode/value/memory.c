// SPDX-License-Identifier: GPL-2.0
/* Reads words from the dump, once each, and knows which of them cannot have changed. */
#include "decode/value/memory.h"

#include "base/registers.h"

#define MAX_CACHED_WORDS (1u << 18)

void ptd_final_memory_prepare(struct ptd_final_memory *memory)
{
	struct ptd_dump *dump = memory->dump;
	struct ptd_error ignored;

	memory->is_ready = true;
	if (!dump || !dump->symbol(dump, "__start_rodata", &memory->rodata) ||
	    !dump->symbol(dump, "__end_rodata", &memory->rodata_end) ||
	    !dump->symbol(dump, "__start_ro_after_init", &memory->settled) ||
	    !dump->symbol(dump, "__end_ro_after_init", &memory->settled_end) ||
	    ptd_paging_init(&memory->paging, dump, &ignored) != PTD_OK)
		memory->rodata = memory->rodata_end = 0;
}

bool ptd_final_is_rodata(struct ptd_final_memory *memory, uint64_t addr)
{
	if (!memory->is_ready)
		ptd_final_memory_prepare(memory);
	return addr >= memory->rodata && addr < memory->rodata_end;
}

struct ptd_final_word ptd_final_word(struct ptd_final_memory *memory, uint64_t addr)
{
	struct ptd_final_word word = { 0 };
	uint32_t number;

	addr -= addr % PTD_WORD;
	number = ptd_table_get(&memory->by_address, addr);
	if (number)
		return memory->words.items[number - 1];
	word.is_there = memory->dump && addr >> 63 &&
			memory->dump->read_virt(memory->dump, addr, &word.bits, sizeof(word.bits));
	/* A page that a dump has lost may read as zeros, so those prove nothing. */
	word.is_constant = word.is_there && word.bits && ptd_final_is_rodata(memory, addr) &&
			   (addr < memory->settled || addr >= memory->settled_end) &&
			   ptd_paging_is_read_only(&memory->paging, addr);
	if (memory->words.count == MAX_CACHED_WORDS) {
		ptd_table_fini(&memory->by_address);
		memory->words.count = 0;
	}
	memory->out_of_memory |= !ptd_vec_push(&memory->words, word) ||
				 !ptd_table_put(&memory->by_address, addr, memory->words.count);
	return word;
}

void ptd_final_memory_fini(struct ptd_final_memory *memory)
{
	ptd_table_fini(&memory->by_address);
	ptd_vec_fini(&memory->words);
}
