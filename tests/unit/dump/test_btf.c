// SPDX-License-Identifier: GPL-2.0
/* Struct layouts from BTF that libbpf itself wrote. */
#include "toy_dump.h"

#include <bpf/btf.h>

#include "dump/file/types.h"

static int build(void **state)
{
	struct btf *btf = btf__new_empty();
	int word = btf__add_int(btf, "long", 8, 0), inner, loop;
	int array = btf__add_array(btf, word, word, 3);
	struct ptd_error err;
	const void *bytes;
	uint32_t size;

	btf__add_struct(btf, "ring_buffer", 8);
	btf__add_field(btf, "cpus", word, 0, 0);
	inner = btf__add_struct(btf, NULL, 32);
	btf__add_field(btf, "head", array, 64, 0);
	inner = btf__add_const(btf, inner);
	btf__add_struct(btf, "ring_buffer", 80);
	btf__add_field(btf, "named", inner, 0, 0);
	btf__add_field(btf, NULL, inner, 256, 0);
	btf__add_field(btf, "aux_pages", word, 512, 0);
	btf__add_field(btf, "flag", word, 576 + 17, 1);

	loop = btf__add_struct(btf, "loop", 8);
	for (unsigned int i = 0; i < 50; i++)
		btf__add_field(btf, NULL, i ? loop : 9999, 0, 0);
	bytes = btf__raw_data(btf, &size);
	assert_int_equal(ptd_types_from_btf((struct ptd_types **)state, bytes, size - 20, &err),
			 PTD_CORRUPT);
	assert_int_equal(ptd_types_from_btf((struct ptd_types **)state, bytes, size, &err), PTD_OK);
	btf__free(btf);
	return 0;
}

static int release(void **state)
{
	((struct ptd_types *)*state)->free(*state);
	return 0;
}

static void finds_members(void **state)
{
	static const struct {
		const char *type, *member;
		long offset, size;
	} cases[] = {
		{ "ring_buffer", NULL, 0, 8 },	   { "ring_buffer", "aux_pages", 64, 8 },
		{ "ring_buffer", "head", 40, 24 }, { "ring_buffer", "flag", 74, 8 },
		{ "ring_buffer", "tail", -1, -1 }, { "perf_buffer", NULL, -1, -1 },
		{ "loop", "anything", -1, -1 },
	};
	struct ptd_types *types = *state;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(cases); i++) {
		struct ptd_member found;

		if (!types->find(types, cases[i].type, cases[i].member, &found))
			found = (struct ptd_member){ -1, -1 };
		assert_int_equal(found.offset, cases[i].offset);
		assert_int_equal(found.size, cases[i].size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(finds_members, build, release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
