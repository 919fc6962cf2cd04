// SPDX-License-Identifier: GPL-2.0
/* The flow walker, the tracker and every view. An input is two commands' numbers, and a story. */
#include "generator.h"

void fuzz_one(struct fuzz_input input)
{
	const struct ptd_source source = { .folder = fuzz_folder() };
	unsigned int first = fuzz_take(&input, 1), second = fuzz_take(&input, 1);

	story_save(input);
	/* A story may lack what a command names, but its folder is sound. */
	for (unsigned int i = 0; i < 2; i++)
		fuzz_require(fuzz_run_choice(i ? second : first, &source) != PTD_CORRUPT);
}
