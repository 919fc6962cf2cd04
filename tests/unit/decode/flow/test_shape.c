// SPDX-License-Identifier: GPL-2.0
/* Seeded: what is recalled of an instruction's head is what Zydis says of the whole of it. */
#include "decode/flow/shape.h"

#include "fake_dump.h"
#include "scene.h"

#define ROUNDS 300000

static void make_bytes(uint64_t *seed, uint8_t bytes[PTD_MAX_INSN_SIZE])
{
	static const uint8_t common[] = { 0x0f, 0x48, 0x66, 0x67, 0xf3, 0x84, 0x05, 0x24,
					  0xe8, 0xeb, 0x74, 0xff, 0xc7, 0xf7, 0xf8, 0x01 };

	for (size_t i = 0; i < PTD_MAX_INSN_SIZE; i++) {
		uint64_t random = fake_random(seed) >> 16;

		bytes[i] = i < 5 && random % 4 ? common[random / 4 % sizeof(common)] : random / 4;
	}
}

static void a_recalled_shape_is_that_of_the_instruction(void **state)
{
	static struct ptd_shapes known;
	unsigned int branches = 0;
	ZydisDecoder decoder;
	uint64_t seed = 20;

	(void)state;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t round = 0; round < ROUNDS; round++) {
		uint8_t bytes[PTD_MAX_INSN_SIZE];
		struct ptd_shape shape;
		struct ptd_insn insn;
		bool is_valid;

		make_bytes(&seed, bytes);
		is_valid = ptd_insn_decode(&decoder, bytes, sizeof(bytes), &insn);
		assert_int_equal(ptd_shape_read(&known, &decoder, bytes, sizeof(bytes), &shape),
				 is_valid);
		if (!is_valid)
			continue;
		assert_int_equal(shape.length, insn.zydis.length);
		assert_int_equal(shape.kind == PTD_STEP_RETURN,
				 insn.zydis.mnemonic == ZYDIS_MNEMONIC_RET &&
					 insn.zydis.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR);
		if (insn.zydis.raw.imm[0].is_relative) {
			assert_int_equal(shape.distance, insn.zydis.raw.imm[0].value.s);
			branches++;
		}
	}
	assert_true(branches > ROUNDS / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recalled_shape_is_that_of_the_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
