// SPDX-License-Identifier: GPL-2.0
/* Looks a word up in the later windows, the nearest first, and then in the dump. */
#include "decode/value/future.h"

/* The size of a CPU's own variables is not on record. Few kernels have more. */
#define PER_CPU_BYTES (256u << 10)

struct ptd_bits ptd_future_word(const struct ptd_future *future, uint64_t address,
				bool may_use_dump)
{
	struct ptd_carried_word sum = { 0 };
	bool is_open = true;

	for (size_t i = future->carry_count; is_open && i--;) {
		const struct ptd_carry *carry = &future->carries[i];
		uint32_t number = ptd_table_get(&carry->by_address, address);

		if (number) {
			struct ptd_carried_word later = carry->words.items[number - 1];

			sum.bits |= ptd_bits_in_bytes(later.bits, later.known & ~sum.touched).bits;
			sum.known |= later.known & ~sum.touched;
			sum.touched |= later.touched;
		}
		is_open = !carry->is_closed && sum.touched != UINT8_MAX;
	}
	if (is_open && may_use_dump && future->reaches_dump) {
		struct ptd_final_word word = ptd_final_word(future->memory, address);

		sum.bits |= ptd_bits_in_bytes(word.bits, ~sum.touched).bits;
		sum.known |= word.is_there ? ~sum.touched : 0;
	}
	return ptd_bits_in_bytes(sum.bits, sum.known);
}

bool ptd_future_is_own_variable(const struct ptd_future *future, uint64_t address)
{
	return future->per_cpu && address - future->per_cpu < PER_CPU_BYTES;
}

/* One of a CPU's variables is this_cpu_off, which says where they all are. */
bool ptd_future_is_settled(const struct ptd_future *future, uint64_t address)
{
	return ptd_final_is_rodata(future->memory, address) ||
	       (ptd_future_is_own_variable(future, address) &&
		ptd_final_word(future->memory, address).bits == future->per_cpu);
}

void ptd_carry_fini(struct ptd_carry *carry)
{
	ptd_table_fini(&carry->by_address);
	ptd_vec_fini(&carry->words);
}
