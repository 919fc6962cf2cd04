// SPDX-License-Identifier: GPL-2.0
/* Pages that are read in turn must come from the file only once, wherever they lie. */
#include "toy_dump.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dump/file/memory.h"

#define PAGES 4096
#define IN_TURN 6 /* five levels of tables, and the page that they map */

static const struct ptd_host host;

static const struct {
	uint32_t magic, version;
	uint64_t first, last, reserved;
} lime = { 0x4c694d45, 1, 0, PAGES *PTD_PAGE_SIZE - 1, 0 };

static void stamp(int fd, uint64_t pfn, uint64_t value)
{
	assert_int_equal(pwrite(fd, &value, sizeof(value), sizeof(lime) + pfn * PTD_PAGE_SIZE),
			 sizeof(value));
}

static uint64_t stamp_of(struct ptd_memory *memory, uint64_t pfn)
{
	uint64_t value;

	assert_true(ptd_memory_read(memory, pfn * PTD_PAGE_SIZE, &value, sizeof(value)));
	return value;
}

static void at_any_stride(void **state)
{
	PTD_AUTO(ptd_memory_fini) struct ptd_memory memory = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = memfd_create("lime", 0);
	struct ptd_error err;
	char path[32];

	(void)state;
	assert_int_equal(write(fd, &lime, sizeof(lime)), sizeof(lime));
	assert_int_equal(ftruncate(fd, sizeof(lime) + lime.last + 1), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(ptd_memory_open(&memory, (const char *[]){ path }, 1, &host, &err),
			 PTD_OK);
	for (uint64_t stride = 1; stride < PAGES / IN_TURN; stride++) {
		ptd_memory_forget(&memory);
		for (uint64_t i = 0; i < IN_TURN; i++) {
			stamp(fd, i * stride, stride + i);
			assert_int_equal(stamp_of(&memory, i * stride), stride + i);
			stamp(fd, i * stride, 0);
		}
		for (uint64_t i = 0; i < IN_TURN; i++)
			assert_int_equal(stamp_of(&memory, i * stride), stride + i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(at_any_stride) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
