// SPDX-License-Identifier: GPL-2.0
/* A saved folder. An input is a command's number, then the files with a separator between them. */
#include "harness.h"

#define SEPARATOR "\n--8<--\n"

void fuzz_one(struct fuzz_input input)
{
	static const char *const names[] = { PTD_MANIFEST_FILE, PTD_CAPTURE_FILE, "dump.0",
					     "dump.1" };
	static uint8_t code[4 * PTD_PAGE_SIZE];
	unsigned int choice = fuzz_take(&input, 1);

	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++) {
		struct fuzz_input file = fuzz_take_until(&input, SEPARATOR, strlen(SEPARATOR));

		fuzz_write_file(names[i], file.bytes, file.size);
	}
	/* The rest starts code.bin, and is filled out to whole pages. */
	input.size = PTD_MIN(input.size, sizeof(code));
	memcpy(memset(code, 0, sizeof(code)), input.bytes, input.size);
	fuzz_write_file(PTD_CODE_FILE, code, (input.size + PTD_PAGE_SIZE - 1) & -PTD_PAGE_SIZE);
	fuzz_run_choice(choice, &(struct ptd_source){ .folder = fuzz_folder() });
}
