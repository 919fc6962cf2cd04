// SPDX-License-Identifier: GPL-2.0
/* Tells what SOURCE is from its content. */
#include "command/program/recognise.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command/program/crash_folder.h"
#include "dump/dump.h"
#include "dump/file/running.h"
#include "dump/file/unpack.h"
#include "dump/format/identify.h"

/* Longer than the usual PSB periods. */
#define SAMPLE_BYTES (256 << 10)

static const char psb[] = "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

static enum ptd_status classify(const struct ptd_input *input, bool expect_raw,
				enum ptd_source_kind *kind, struct ptd_error *err)
{
	size_t len = PTD_MIN(input->stored_size, SAMPLE_BYTES);
	PTD_AUTO(ptd_free_ptr) uint8_t *start = calloc(SAMPLE_BYTES, 1);
	const char *advice;

	if (!start)
		return ptd_fail_memory(err);
	if (!len)
		return ptd_fail(err, PTD_CORRUPT, "the file is empty");
	/* In a capture kernel, reading more of /proc/vmcore than its header is not free. */
	if (!ptd_input_read_stored(input, 0, start, PTD_MIN(len, PTD_PAGE_SIZE)))
		return ptd_fail_errno(err, "cannot read it");
	*kind = PTD_SOURCE_DUMP;
	if (ptd_is_packed(input) || ptd_is_dump(input))
		return PTD_OK;
	advice = ptd_lookalike_advice(input);
	if (advice)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s", advice);
	*kind = PTD_SOURCE_RAW;
	if (expect_raw || (ptd_input_read_stored(input, 0, start, len) &&
			   memmem(start, len, psb, sizeof(psb) - 1)))
		return PTD_OK;
	return ptd_fail(
		err, PTD_UNSUPPORTED,
		"not a dump in any known format (" PTD_KNOWN_FORMS
		", perhaps in gzip, xz, zstd, bzip2 or lz4), or its header is damaged; if it is raw PT bytes, use -v packets");
}

static bool is_folder(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISDIR(info.st_mode);
}

static enum ptd_status recognise(const struct ptd_options *options, const char *path,
				 struct ptd_recognised *source, struct ptd_error *err)
{
	PTD_AUTO(ptd_input_fini) struct ptd_input input = { .fd = -1 };

	source->kind = PTD_SOURCE_FOLDER;
	if (ptd_is_running_kernel(path)) {
		source->kind = PTD_SOURCE_RUNNING;
	} else if (!is_folder(path)) {
		PTD_TRY(ptd_input_open(&input, path, err));
		PTD_TRY(classify(&input, options->query.view == PTD_VIEW_PACKETS, &source->kind,
				 err));
	}
	if (source->kind != PTD_SOURCE_DUMP && options->sources.count > 1)
		return ptd_fail(err, PTD_USAGE, "--split is for dump files, and this is not one");
	snprintf(source->path, sizeof(source->path), "%s", path);
	if (source->kind != PTD_SOURCE_FOLDER)
		return PTD_OK;
	PTD_TRY(ptd_crash_folder_look(path, source->path, err));
	source->kind = is_folder(source->path) ? PTD_SOURCE_FOLDER : PTD_SOURCE_DUMP;
	return PTD_OK;
}

enum ptd_status ptd_recognise(const struct ptd_options *options, struct ptd_recognised *source,
			      struct ptd_error *err)
{
	const char *path = options->sources.items[0];
	enum ptd_status status = recognise(options, path, source, err);

	return status == PTD_OK ? PTD_OK : ptd_context(err, status, "%s", path);
}
