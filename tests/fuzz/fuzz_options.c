// SPDX-License-Identifier: GPL-2.0
/* Both front ends' options. An input is words with zero bytes between; what parses is also run. */
#include "fake_dump.h"
#include "generator.h"

#define MAX_WORDS 32

static void save_a_story(void)
{
	uint8_t script[1500];
	uint64_t seed = 1;

	for (size_t i = 0; i < sizeof(script); i++)
		script[i] = fake_random(&seed);
	story_save((struct fuzz_input){ script, sizeof(script) });
}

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
	static bool is_saved;
	int argc = 1;

	if (!is_saved)
		save_a_story();
	is_saved = true;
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
