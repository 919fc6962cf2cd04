/* SPDX-License-Identifier: GPL-2.0 */
/* The dump's memory, as the value engine reads it: a word at a time, on the main thread. */
#ifndef PTD_DECODE_VALUE_MEMORY_H
#define PTD_DECODE_VALUE_MEMORY_H

#include "base/vec.h"
#include "decode/value/table.h"
#include "dump/paging.h"

struct ptd_final_word {
	uint64_t bits;
	bool is_there; /* in the dump */
	bool is_constant; /* mapped read-only, and never written since the kernel was built */
};

/* Set `dump`, which may be NULL, in a zeroed one. */
struct ptd_final_memory {
	struct ptd_dump *dump;
	bool is_ready;
	uint64_t rodata, rodata_end, settled, settled_end; /* the latter is written during boot */
	struct ptd_table by_address;
	PTD_VEC(struct ptd_final_word) words;
	struct ptd_paging paging;
	bool out_of_memory;
};

/* Looks up all the symbols that it needs. Otherwise that is done on first use. */
void ptd_final_memory_prepare(struct ptd_final_memory *memory);
/* Whether it is in the kernel's .rodata, which has what is written only during boot too. */
bool ptd_final_is_rodata(struct ptd_final_memory *memory, uint64_t addr);
/* The aligned word that holds @addr. */
struct ptd_final_word ptd_final_word(struct ptd_final_memory *memory, uint64_t addr);
void ptd_final_memory_fini(struct ptd_final_memory *memory);

#endif
