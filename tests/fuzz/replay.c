// SPDX-License-Identifier: GPL-2.0
/* Runs a fuzz target on the files named, without libFuzzer. */
#include <stdio.h>
#include <sys/stat.h>

#include "harness.h"

static void replay(const char *path)
{
	PTD_AUTO(ptd_free_ptr) uint8_t *data = NULL;
	FILE *file = fopen(path, "rb");
	struct stat info;

	fprintf(stderr, "%s\n", path);
	fuzz_require(file && !fstat(fileno(file), &info));
	/* Of the exact size, so that ASan sees a read past the end. */
	data = malloc(info.st_size);
	fuzz_require(data && fread(data, 1, info.st_size, file) == (size_t)info.st_size);
	fclose(file);
	LLVMFuzzerTestOneInput(data, info.st_size);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		replay(argv[i]);
	return argc < 2;
}
