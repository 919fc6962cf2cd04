// SPDX-License-Identifier: GPL-2.0
/* Code that stays in the dump is fetched once, and only if it is read. */
#include <errno.h>

#include "capture/code.h"
#include "scene.h"

#define BASE 0xffffffff81000000

/* The pages, in order. */
enum fate {
	SOUND,
	ALSO_SOUND,
	ZEROS,
	DAMAGED,
	NO_MEMORY,
	FATES
};

static unsigned int fetches[FATES];

static bool fetch(const struct ptd_stored_page *stored, uint8_t *page)
{
	enum fate fate = stored->offset;

	fetches[fate]++;
	memset(page, fate == ZEROS ? 0 : 0x90 + (int)fate, PTD_PAGE_SIZE);
	errno = fate == NO_MEMORY ? ENOMEM : EIO;
	return fate < DAMAGED;
}

static int set_up(void **state)
{
	static struct ptd_code code;

	memset(fetches, 0, sizeof(fetches));
	code = (struct ptd_code){ .lazy = malloc(sizeof(*code.lazy)) };
	*state = &code;
	if (!code.lazy)
		return -1;
	*code.lazy = (struct ptd_lazy_code){ .fetch = fetch, .lock = PTHREAD_MUTEX_INITIALIZER };
	for (uint32_t i = 0; i < FATES; i++)
		if (!ptd_vec_push(&code.lazy->pages,
				  (struct ptd_lazy_page){ .stored.offset = i }) ||
		    !ptd_vec_push(&code.pages,
				  (struct ptd_code_page){ .addr = BASE + i * PTD_PAGE_SIZE,
							  .lack = PTD_CODE_LOST,
							  .lazy = i + 1 }))
			return -1;
	return 0;
}

static int tear_down(void **state)
{
	ptd_code_fini(*state);
	return 0;
}

static void only_pages_that_are_read_are_fetched(void **state)
{
	uint8_t bytes[2];

	for (int i = 0; i < 2; i++) {
		assert_int_equal(ptd_code_read(*state, BASE + PTD_PAGE_SIZE - 1, bytes, 2), 2);
		assert_memory_equal(bytes, "\x90\x91", 2);
	}
	for (unsigned int fate = 0; fate < FATES; fate++)
		assert_int_equal(fetches[fate], fate <= ALSO_SOUND);
}

static void a_want_of_memory_is_told_from_a_lost_page(void **state)
{
	uint8_t byte;

	for (unsigned int fate = ZEROS; fate < FATES; fate++) {
		uint64_t addr = BASE + fate * PTD_PAGE_SIZE;

		assert_int_equal(ptd_code_read(*state, addr, &byte, 1), 0);
		assert_int_equal(ptd_code_why_lacking(*state, addr), PTD_CODE_LOST);
		assert_int_equal(fetches[fate], 1);
		assert_int_equal(ptd_code_is_out_of_memory(*state), fate == NO_MEMORY);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_pages_that_are_read_are_fetched, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_want_of_memory_is_told_from_a_lost_page, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
