// SPDX-License-Identifier: GPL-2.0
/* Both front ends' options. An input is words with zero bytes between; what parses is also run. */
#include "generator.h"

#define MAX_WORDS 32

static void try(enum ptd_front_end front_end, int argc, char **argv)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	struct ptd_error err = { "" };
	enum ptd_status status = ptd_options_parse(&options, front_end, argc, argv, &err);

	fuzz_require(status == PTD_OK || status == PTD_USAGE);
	fuzz_check_status(status, &err);
	if (status == PTD_OK && front_end == PTD_IN_CRASH)
		fuzz_run(&options, &(struct ptd_source){ .folder = fuzz_folder() });
}

void fuzz_one(struct fuzz_input input)
{
	char *argv[MAX_WORDS] = { "ptdump" };
	int argc = 1;

	story_save_usual();
	while (input.size && argc < MAX_WORDS) {
		struct fuzz_input word = fuzz_take_until(&input, "", 1);

		argv[argc] = strndup((const char *)word.bytes, word.size);
		fuzz_require(argv[argc++]);
	}
	try(PTD_IN_CRASH, argc, argv);
	try(PTD_STANDALONE, argc, argv);
	while (--argc)
		free(argv[argc]);
}
