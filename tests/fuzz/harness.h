/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share: taking an input apart, and running the command with checks. */
#ifndef PTD_FUZZ_HARNESS_H
#define PTD_FUZZ_HARNESS_H

#include "command/command.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *what, const char *file, int line);
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

/* What is left of an input. */
struct fuzz_input {
	const uint8_t *bytes;
	size_t size;
};

/* Each target defines this. */
void fuzz_one(struct fuzz_input input);

/* A little-endian number of @width bytes. Past its end, an input reads as zeros. */
uint64_t fuzz_take(struct fuzz_input *input, size_t width);
/* The bytes before the next @separator, or all that are left. */
struct fuzz_input fuzz_take_until(struct fuzz_input *input, const void *separator, size_t len);

/* Requires each warning to be one printable line. */
extern const struct ptd_host fuzz_host;
/* Requires a failure to have such a message. */
void fuzz_check_status(enum ptd_status status, const struct ptd_error *err);

/* A folder that lasts until the program exits, and files in it. */
const char *fuzz_folder(void);
void fuzz_write_file(const char *name, const void *bytes, size_t len);

/* Runs the command, and requires all that it writes to be text. Any OUTDIR is made our own. */
enum ptd_status fuzz_run(struct ptd_options *options, const struct ptd_source *source);
/* The first few of these commands decode nothing. */
#define FUZZ_CAPTURE_CHOICES 3
/* Runs command number @choice of a list that has every view, option and export. */
enum ptd_status fuzz_run_choice(unsigned int choice, const struct ptd_source *source);

#endif
